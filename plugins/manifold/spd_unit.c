/* The positive definite matrices of determinant 1. Geodesics of spd stay among them, so distances
 * are the same; tangents are those of spd with no trace. */
#include <toise/kit/geometry.h>

/* A packed tangent starts with its diagonal. */
static void remove_trace(const toise_context *context, int64_t order, double *tangent)
{
    const double mean = toise_sum(context, order, tangent) / (double)order;
    for (int64_t i = 0; i < order; i++) {
        tangent[i] -= mean;
    }
}

static toise_status project(const void *self, toise_context *context, toise_manifold_call *call)
{
    TOISE_TRY(toise_spd_project(self, context, call));
    toise_spd_normalize(context, call->rows, call->result);
    return TOISE_OK;
}

static toise_status retract(const void *self, toise_context *context, toise_manifold_call *call)
{
    TOISE_TRY(toise_spd_retract(self, context, call));
    toise_spd_normalize(context, call->rows, call->result);
    return TOISE_OK;
}

static toise_status gradient(const void *self, toise_context *context, toise_manifold_call *call)
{
    TOISE_TRY(toise_spd_gradient(self, context, call));
    remove_trace(context, call->rows, call->result);
    return TOISE_OK;
}

static toise_status whitened_gradient(const void *self, toise_context *context,
                                      toise_manifold_call *call)
{
    TOISE_TRY(toise_spd_whitened_gradient(self, context, call));
    remove_trace(context, call->rows, call->result);
    return TOISE_OK;
}

TOISE_MANIFOLD(spd_unit, .help = "Positive definite matrices of determinant 1: shapes without size",
               .flags = TOISE_POSITIVE_DEFINITE | TOISE_UNIT_DETERMINANT |
                        TOISE_NONPOSITIVE_CURVATURE,
               .sizes = toise_spd_sizes, .project = project, .retract = retract,
               .gradient = gradient, .matrix = toise_spd_matrix, .factor = toise_spd_factor,
               .whitened_gradient = whitened_gradient, .distance2 = toise_spd_distance2,
               .velocity = toise_spd_velocity, .log = toise_spd_log, .exp = toise_spd_exp,
               .mean = toise_spd_mean, .distances2 = toise_spd_distances2);
