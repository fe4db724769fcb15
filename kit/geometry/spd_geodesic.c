/* The geodesics of the affine-invariant metric: from F F^T along V, they are F exp(t V) F^T. */
#include "geometry/spd.h"

static toise_status decompose(toise_context *context, spd_point from, spd_point to, double *values,
                              toise_matrix vectors)
{
    const int64_t order = from.inverse.rows;
    double *room = toise_scratch_raw(context, 2 * order * order, sizeof *room);
    if (!room) {
        return TOISE_NO_MEMORY;
    }
    const toise_matrix between = toise_view(room, order, order);
    const toise_matrix square = toise_view(room + order * order, order, order);
    toise_multiply(context, TOISE_ABT, to.transposed, from.inverse, between);
    toise_gram(context, TOISE_ATB, between, square);
    TOISE_TRY(toise_eigen(context, square, values, vectors));
    if (!has_lost_digits(order, values)) {
        return TOISE_OK;
    }
    toise_transpose(between, square);
    return graded_eigen(context, square, values, vectors.data ? vectors : between);
}

toise_status relative_eigen(toise_context *context, spd_point from, spd_point to, double *values,
                            toise_matrix vectors)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, decompose(context, from, to, values, vectors));
}

toise_status toise_spd_log(const void *self, toise_context *context, toise_manifold_call *call)
{
    const int64_t order = call->rows;
    toise_matrix vectors;
    toise_matrix logarithm;
    double *values = NULL;
    TOISE_TRY(toise_scratch_matrix(context, order, order, &vectors));
    TOISE_TRY(toise_scratch_matrix(context, order, order, &logarithm));
    TOISE_SCRATCH(context, values, order);
    TOISE_TRY(relative_eigen(context, parts_of(call->point, order),
                             parts_of(call->other_point, order), values, vectors));
    toise_log(context, order, values);
    TOISE_TRY(toise_compose(context, values, vectors, logarithm));
    toise_pack_symmetric(logarithm, call->result);
    return TOISE_OK;
}

toise_status toise_spd_exp(const void *self, toise_context *context, toise_manifold_call *call)
{
    const int64_t order = call->rows;
    const spd_point from = parts_of(call->point, order);
    const spd_point to = parts_of(call->result, order);
    toise_matrix vectors;
    toise_matrix stretch;
    double *values = NULL;
    TOISE_TRY(toise_scratch_matrix(context, order, order, &vectors));
    TOISE_TRY(toise_scratch_matrix(context, order, order, &stretch));
    TOISE_SCRATCH(context, values, order);
    toise_unpack_symmetric(call->tangent, call->step / 2, vectors);
    *to.log_determinant = *from.log_determinant + 2 * toise_trace(vectors);
    TOISE_TRY(toise_eigen(context, vectors, values, vectors));
    if (!isnormal(exp(2 * values[0])) || !isnormal(exp(2 * values[order - 1]))) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "an eigenvalue is out of a double's range");
    }
    toise_exp(context, order, values);
    TOISE_TRY(toise_compose(context, values, vectors, stretch));
    toise_multiply(context, TOISE_AB, stretch, from.transposed, to.transposed);
    for (int64_t i = 0; i < order; i++) {
        values[i] = 1 / values[i];
    }
    TOISE_TRY(toise_compose(context, values, vectors, stretch));
    toise_multiply(context, TOISE_AB, stretch, from.inverse, to.inverse);
    return TOISE_OK;
}

toise_status toise_spd_distances2(const void *self, toise_context *context,
                                  toise_manifold_call *call)
{
    const int64_t order = call->rows;
    const spd_point from = parts_of(call->point, order);
    double *values = NULL;
    TOISE_SCRATCH(context, values, order);
    for (int64_t i = 0; i < call->points.rows; i++) {
        const spd_point to = parts_of(toise_row(call->points, i), order);
        TOISE_TRY(relative_eigen(context, from, to, values, (toise_matrix){0}));
        toise_log(context, order, values);
        call->result[i] = toise_dot(context, order, values, values);
    }
    return TOISE_OK;
}
