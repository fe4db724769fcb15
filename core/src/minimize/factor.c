/* The factors of a positive definite point: by the manifold's own slots, or else by Cholesky. */
#include "minimize/space.h"

static toise_status cholesky_factor(const void *self, toise_context *context,
                                    toise_manifold_call *call)
{
    const toise_space space = space_of_call(self, call);
    toise_matrix lower;
    TOISE_TRY(toise_scratch_matrix(context, space.rows, space.rows, &lower));
    TOISE_TRY(toise_space_matrix(context, &space, call->point, lower.data));
    TOISE_TRY(toise_cholesky(context, lower));
    call->value = 0;
    for (int64_t i = 0; i < space.rows; i++) {
        call->value += 2 * log(toise_row(lower, i)[i]);
        toise_fill(toise_columns(toise_rows(lower, i, 1), i + 1, space.rows), 0);
    }
    if (call->result) {
        toise_copy(lower, shaped(&space, call->result));
    }
    if (call->other_result) {
        TOISE_TRY(toise_invert_lower(context, lower));
        toise_copy(lower, shaped(&space, call->other_result));
    }
    return TOISE_OK;
}

toise_status toise_space_factor(toise_context *context, const toise_space *space,
                                const double *point, double *factor, double *inverse,
                                double *log_determinant)
{
    const toise_manifold *slots = slots_of(space);
    if (!(slots->flags & TOISE_POSITIVE_DEFINITE)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "manifold.%s has no factors: its matrices are not positive definite",
                          slots->name);
    }
    toise_manifold_call call = {.point = point, .result = factor, .other_result = inverse};
    TOISE_TRY(invoke(context, space, slots->factor ? slots->factor : cholesky_factor, &call));
    if (log_determinant) {
        *log_determinant = call.value;
    }
    return TOISE_OK;
}

/* The Euclidean gradient is F^-T whitened F^-1. */
static toise_status unwhiten_gradient(toise_context *context, const toise_space *space,
                                      const double *point, toise_matrix whitened, double *tangent)
{
    toise_matrix inverse;
    toise_matrix half;
    toise_matrix euclidean;
    TOISE_TRY(close_gaps(context, space, &whitened));
    TOISE_TRY(toise_scratch_matrix(context, space->rows, space->columns, &inverse));
    TOISE_TRY(toise_scratch_matrix(context, space->rows, space->columns, &half));
    TOISE_TRY(toise_scratch_matrix(context, space->rows, space->columns, &euclidean));
    TOISE_TRY(toise_space_factor(context, space, point, NULL, inverse.data, NULL));
    toise_multiply(context, TOISE_AB, whitened, inverse, half);
    toise_multiply(context, TOISE_ATB, inverse, half, euclidean);
    return toise_space_gradient(context, space, point, euclidean, tangent);
}

toise_status toise_space_whitened_gradient(toise_context *context, const toise_space *space,
                                           const double *point, toise_matrix whitened,
                                           double *tangent)
{
    if (!slots_of(space)->whitened_gradient) {
        const toise_mark mark = toise_scratch_mark(context);
        return toise_rewind(context, mark,
                            unwhiten_gradient(context, space, point, whitened, tangent));
    }
    toise_manifold_call call = {.point = point, .matrix = whitened, .result = tangent};
    return invoke(context, space, slots_of(space)->whitened_gradient, &call);
}
