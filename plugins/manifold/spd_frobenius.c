/* The positive definite matrices as a cone in flat space. Points and tangents are the matrices
 * themselves, and the mean of several is the arithmetic one. */
#include <toise/kit/geometry.h>

static toise_status project(const void *self, toise_context *context, toise_manifold_call *call)
{
    toise_matrix lower;
    TOISE_TRY(toise_scratch_matrix(context, call->rows, call->rows, &lower));
    return toise_nearest_positive(context, call->matrix,
                                  toise_view(call->result, call->rows, call->rows), lower);
}

static toise_status retract(const void *self, toise_context *context, toise_manifold_call *call)
{
    const toise_matrix result = toise_view(call->result, call->rows, call->rows);
    toise_matrix lower;
    TOISE_TRY(toise_flat_retract(self, context, call));
    /* An optimizer may scale a tangent entry by entry. */
    toise_symmetrize(result, result);
    TOISE_TRY(toise_scratch_copy(context, result, &lower));
    /* It fails with TOISE_DOMAIN outside the cone. */
    return toise_cholesky(context, lower);
}

static toise_status gradient(const void *self, toise_context *context, toise_manifold_call *call)
{
    toise_symmetrize(call->matrix, toise_view(call->result, call->rows, call->rows));
    return TOISE_OK;
}

TOISE_MANIFOLD(spd_frobenius, .help = "Positive definite matrices, with the Frobenius distance",
               .flags = TOISE_POSITIVE_DEFINITE | TOISE_BOUNDED_CONE | TOISE_NONPOSITIVE_CURVATURE,
               .project = project, .retract = retract, .gradient = gradient,
               .distance2 = toise_flat_distance2, .velocity = toise_flat_velocity, .exp = retract,
               .mean = toise_flat_mean, .distances2 = toise_flat_distances2);
