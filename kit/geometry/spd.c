/* Positive definite matrices under the affine-invariant metric. A point keeps its factor. */
#include "geometry/spd.h"

static double log_diagonal(toise_matrix a)
{
    /* A running product saves most of the logarithms. */
    double sum = 0;
    double product = 1;
    for (int64_t i = 0; i < a.rows; i++) {
        product *= toise_row(a, i)[i];
        if (product < 1e-100 || product > 1e100) {
            sum += log(product);
            product = 1;
        }
    }
    return sum + log(product);
}

toise_status toise_spd_sizes(const void *self, toise_context *context, toise_manifold_call *call)
{
    call->point_size = 2 * call->rows * call->rows + 1;
    call->tangent_size = toise_packed_size(call->rows);
    return TOISE_OK;
}

toise_status toise_spd_project(const void *self, toise_context *context, toise_manifold_call *call)
{
    const spd_point to = parts_of(call->result, call->rows);
    const toise_matrix lower = to.inverse;
    TOISE_TRY(toise_nearest_positive(context, call->matrix, to.transposed, lower));
    toise_transpose(lower, to.transposed);
    *to.log_determinant = 2 * log_diagonal(lower);
    return toise_invert_lower(context, lower);
}

/* to = (I - H) (I + H)^-1 from = 2 (I + H)^-1 from - from, where H is `step` times the tangent.
 * Also gives log det (I + H). */
static toise_status apply_cayley(toise_context *context, const double *tangent, double step,
                                 toise_matrix from, toise_matrix to, double *log_determinant)
{
    toise_matrix lower;
    TOISE_TRY(toise_scratch_matrix(context, from.rows, from.rows, &lower));
    toise_unpack_symmetric(tangent, step, lower);
    toise_add_diagonal(lower, 1);
    TOISE_TRY(toise_cholesky(context, lower));
    *log_determinant = 2 * log_diagonal(lower);
    toise_copy(from, to);
    toise_solve_cholesky(context, lower, to);
    for (int64_t i = 0; i < from.rows * from.columns; i++) {
        to.data[i] = 2 * to.data[i] - from.data[i];
    }
    return TOISE_OK;
}

/* The geodesic multiplies F by exp(2 H), with H a quarter of the step. (I + H) (I - H)^-1 agrees
 * with that to the second order, and needs no eigenvectors. It is defined while |H| < 1. */
toise_status toise_spd_retract(const void *self, toise_context *context, toise_manifold_call *call)
{
    const spd_point from = parts_of(call->point, call->rows);
    const spd_point to = parts_of(call->result, call->rows);
    const double quarter = call->step / 4;
    double plus = 0;
    double minus = 0;
    TOISE_TRY(apply_cayley(context, call->tangent, quarter, from.inverse, to.inverse, &plus));
    TOISE_TRY(
        apply_cayley(context, call->tangent, -quarter, from.transposed, to.transposed, &minus));
    *to.log_determinant = *from.log_determinant + 2 * (plus - minus);
    return TOISE_OK;
}

toise_status toise_spd_gradient(const void *self, toise_context *context, toise_manifold_call *call)
{
    const spd_point at = parts_of(call->point, call->rows);
    toise_matrix half;
    toise_matrix whitened;
    TOISE_TRY(toise_scratch_matrix(context, call->rows, call->rows, &half));
    TOISE_TRY(toise_scratch_matrix(context, call->rows, call->rows, &whitened));
    toise_multiply(context, TOISE_AB, at.transposed, call->matrix, half);
    toise_multiply(context, TOISE_ABT, half, at.transposed, whitened);
    toise_pack_symmetric(whitened, call->result);
    return TOISE_OK;
}

toise_status toise_spd_whitened_gradient(const void *self, toise_context *context,
                                         toise_manifold_call *call)
{
    toise_pack_symmetric(call->matrix, call->result);
    return TOISE_OK;
}

toise_status toise_spd_matrix(const void *self, toise_context *context, toise_manifold_call *call)
{
    toise_gram(context, TOISE_ATB, parts_of(call->point, call->rows).transposed,
               toise_view(call->result, call->rows, call->rows));
    return TOISE_OK;
}

toise_status toise_spd_velocity(const void *self, toise_context *context, toise_manifold_call *call)
{
    const toise_matrix transposed = parts_of(call->point, call->rows).transposed;
    const toise_matrix result = toise_shaped(call, call->result);
    toise_unpack_symmetric(call->tangent, 1, result);
    return toise_congruence(context, TOISE_ATB, transposed, result);
}

toise_status toise_spd_factor(const void *self, toise_context *context, toise_manifold_call *call)
{
    const spd_point at = parts_of(call->point, call->rows);
    if (call->result) {
        toise_transpose(at.transposed, toise_view(call->result, call->rows, call->rows));
    }
    if (call->other_result) {
        toise_copy(at.inverse, toise_view(call->other_result, call->rows, call->rows));
    }
    call->value = *at.log_determinant;
    return TOISE_OK;
}

/* The squared distance and its gradient at `from`, for points whose shapes differ so much that one
 * decomposition would lose the least eigenvalues. */
static toise_status graded_distance2(toise_context *context, spd_point from, spd_point to,
                                     double *distance2, double *tangent)
{
    const int64_t order = from.inverse.rows;
    toise_matrix gradient;
    toise_matrix vectors;
    double *logs = NULL;
    TOISE_TRY(toise_scratch_matrix(context, order, order, &gradient));
    TOISE_TRY(toise_scratch_matrix(context, order, order, &vectors));
    TOISE_SCRATCH(context, logs, order);
    TOISE_TRY(relative_eigen(context, from, to, logs, vectors));
    toise_log(context, order, logs);
    *distance2 = toise_dot(context, order, logs, logs);
    toise_scale(context, order, -2, logs);
    TOISE_TRY(toise_compose(context, logs, vectors, gradient));
    toise_pack_symmetric(gradient, tangent);
    return TOISE_OK;
}

/* With C = F_a^-1 F_b, the gradient is -2 log(C C^T) at a, and 2 log(C^T C) at b. The two have the
 * same eigenvalues, and C carries the eigenvectors of one to those of the other. */
toise_status toise_spd_distance2(const void *self, toise_context *context,
                                 toise_manifold_call *call)
{
    const int64_t order = call->rows;
    toise_matrix between;
    toise_matrix vectors;
    toise_matrix carried;
    double *values = NULL;
    double *logs = NULL;
    TOISE_TRY(toise_scratch_matrix(context, order, order, &between));
    TOISE_TRY(toise_scratch_matrix(context, order, order, &vectors));
    TOISE_TRY(toise_scratch_matrix(context, order, order, &carried));
    TOISE_SCRATCH(context, values, order);
    TOISE_SCRATCH(context, logs, order);

    const spd_point a = parts_of(call->point, order);
    const spd_point b = parts_of(call->other_point, order);
    toise_multiply(context, TOISE_ABT, a.inverse, b.transposed, between);
    toise_gram(context, TOISE_ABT, between, vectors);
    TOISE_TRY(toise_eigen(context, vectors, values, vectors));
    if (has_lost_digits(order, values)) {
        TOISE_TRY(graded_distance2(context, b, a, &call->value, call->other_result));
        return graded_distance2(context, a, b, &call->value, call->result);
    }
    toise_multiply(context, TOISE_AB, vectors, between, carried);
    toise_copy(toise_view(values, 1, order), toise_view(logs, 1, order));
    toise_log(context, order, logs);
    call->value = toise_dot(context, order, logs, logs);

    for (int64_t i = 0; i < order; i++) {
        values[i] = 2 * logs[i] / values[i];
        logs[i] *= -2;
    }
    const toise_matrix gradient = between;
    TOISE_TRY(toise_compose(context, logs, vectors, gradient));
    toise_pack_symmetric(gradient, call->result);
    TOISE_TRY(toise_compose(context, values, carried, gradient));
    toise_pack_symmetric(gradient, call->other_result);
    return TOISE_OK;
}

void toise_spd_normalize(const toise_context *context, int64_t order, double *point)
{
    const spd_point at = parts_of(point, order);
    const double size = exp(*at.log_determinant / (2 * (double)order));
    toise_scale(context, order * order, 1 / size, at.transposed.data);
    toise_scale(context, order * order, size, at.inverse.data);
    *at.log_determinant = 0;
}
