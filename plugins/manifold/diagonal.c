/* The diagonal matrices with positive entries: one weight a feature. A point is the logarithms of
 * those entries, so that distances are the same as in spd. */
#include <toise/kit/geometry.h>

/* Writes the point's matrix, raised to `power`, unless `result` is NULL. */
static void write_power(const toise_manifold_call *call, double power, double *result)
{
    if (result) {
        const toise_matrix to = toise_view(result, call->rows, call->rows);
        toise_fill(to, 0);
        for (int64_t i = 0; i < call->rows; i++) {
            toise_row(to, i)[i] = exp(power * call->point[i]);
        }
    }
}

static toise_status sizes(const void *self, toise_context *context, toise_manifold_call *call)
{
    call->point_size = call->rows;
    call->tangent_size = call->rows;
    return TOISE_OK;
}

static toise_status take_diagonal(const void *self, toise_context *context,
                                  toise_manifold_call *call)
{
    for (int64_t i = 0; i < call->rows; i++) {
        call->result[i] = toise_row(call->matrix, i)[i];
    }
    return TOISE_OK;
}

static toise_status project(const void *self, toise_context *context, toise_manifold_call *call)
{
    TOISE_TRY(take_diagonal(self, context, call));
    for (int64_t i = 0; i < call->rows; i++) {
        if (call->result[i] <= 0) {
            toise_make_positive(call->rows, call->result);
        }
    }
    toise_log(context, call->rows, call->result);
    return TOISE_OK;
}

static toise_status retract(const void *self, toise_context *context, toise_manifold_call *call)
{
    TOISE_TRY(toise_flat_retract(self, context, call));
    for (int64_t i = 0; i < call->rows; i++) {
        if (!isnormal(exp(call->result[i]))) {
            return TOISE_FAIL(context, TOISE_DOMAIN, "an entry is out of a double's range");
        }
    }
    return TOISE_OK;
}

static toise_status gradient(const void *self, toise_context *context, toise_manifold_call *call)
{
    for (int64_t i = 0; i < call->rows; i++) {
        call->result[i] = exp(call->point[i]) * toise_row(call->matrix, i)[i];
    }
    return TOISE_OK;
}

static toise_status matrix(const void *self, toise_context *context, toise_manifold_call *call)
{
    write_power(call, 1, call->result);
    return TOISE_OK;
}

static toise_status velocity(const void *self, toise_context *context, toise_manifold_call *call)
{
    write_power(call, 1, call->result);
    for (int64_t i = 0; i < call->rows; i++) {
        call->result[i * (call->rows + 1)] *= call->tangent[i];
    }
    return TOISE_OK;
}

static toise_status factor(const void *self, toise_context *context, toise_manifold_call *call)
{
    write_power(call, 0.5, call->result);
    write_power(call, -0.5, call->other_result);
    call->value = toise_sum(context, call->rows, call->point);
    return TOISE_OK;
}

TOISE_MANIFOLD(diagonal, .help = "Positive diagonal matrices: one weight for each feature",
               .flags = TOISE_POSITIVE_DEFINITE | TOISE_AXIS_ALIGNED | TOISE_NONPOSITIVE_CURVATURE,
               .sizes = sizes, .project = project, .retract = retract, .gradient = gradient,
               .matrix = matrix, .factor = factor, .whitened_gradient = take_diagonal,
               .distance2 = toise_flat_distance2, .velocity = velocity, .exp = retract,
               .mean = toise_flat_mean, .distances2 = toise_flat_distances2);
