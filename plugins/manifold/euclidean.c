/* All matrices of a shape. Points and tangents are the matrices themselves. */
#include <toise/kit/geometry.h>

static toise_status copy_matrix(const void *self, toise_context *context, toise_manifold_call *call)
{
    toise_copy(call->matrix, toise_view(call->result, call->rows, call->columns));
    return TOISE_OK;
}

TOISE_MANIFOLD(euclidean, .help = "All matrices, with no constraint",
               .flags = TOISE_UNCONSTRAINED | TOISE_NONPOSITIVE_CURVATURE, .project = copy_matrix,
               .retract = toise_flat_retract, .gradient = copy_matrix,
               .distance2 = toise_flat_distance2, .velocity = toise_flat_velocity,
               .exp = toise_flat_retract, .mean = toise_flat_mean,
               .distances2 = toise_flat_distances2);
