/* The matrices with orthonormal columns: projections on a subspace (Absil, Mahony and Sepulchre,
 * 2008). Points and tangents are the matrices themselves. */
#include <toise/kit/geometry.h>

/* The part of G that is tangent at X is G - X sym(X^T G). */
static toise_status keep_tangent(toise_context *context, toise_matrix x, toise_matrix g,
                                 toise_matrix result)
{
    toise_matrix normal;
    TOISE_TRY(toise_scratch_matrix(context, x.columns, x.columns, &normal));
    toise_multiply(context, TOISE_ATB, x, g, normal);
    toise_symmetrize(normal, normal);
    toise_copy(g, result);
    toise_multiply_add(context, TOISE_AB, -1, x, normal, result);
    return TOISE_OK;
}

static toise_status gradient(const void *self, toise_context *context, toise_manifold_call *call)
{
    return keep_tangent(context, toise_shaped(call, call->point), call->matrix,
                        toise_shaped(call, call->result));
}

static toise_status transport(const void *self, toise_context *context, toise_manifold_call *call)
{
    return keep_tangent(context, toise_shaped(call, call->other_point),
                        toise_shaped(call, call->tangent), toise_shaped(call, call->result));
}

TOISE_MANIFOLD(stiefel, .help = "Matrices with orthonormal columns: projections on a subspace",
               .sizes = toise_orthonormal_sizes, .project = toise_orthonormal_project,
               .retract = toise_orthonormal_retract, .gradient = gradient, .transport = transport,
               .velocity = toise_flat_velocity);
