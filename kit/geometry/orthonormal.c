/* Matrices with orthonormal columns. */
#include <inttypes.h>
#include <toise/kit/geometry.h>

/* The Gram matrix squares the condition number: past this, it would cost too many digits. */
static const double widest_gram_ratio = 1e3;

/* A smaller eigenvalue may have lost digits to underflow. */
static const double least_eigenvalue = 1e-200;

/* The nearest point to U S V^T is U V^T. */
static toise_status by_svd(toise_context *context, toise_matrix a)
{
    toise_matrix u;
    toise_matrix vt;
    double *values = NULL;
    TOISE_TRY(toise_scratch_matrix(context, a.rows, a.columns, &u));
    TOISE_TRY(toise_scratch_matrix(context, a.columns, a.columns, &vt));
    TOISE_SCRATCH(context, values, a.columns);
    TOISE_TRY(toise_svd(context, a, u, values, vt));
    toise_multiply(context, TOISE_AB, u, vt, a);
    return TOISE_OK;
}

/* That is also A (A^T A)^(-1/2), which is several times quicker to find. */
static toise_status orthonormalize(toise_context *context, toise_matrix a)
{
    toise_matrix vectors;
    toise_matrix root;
    toise_matrix copy;
    double *values = NULL;
    TOISE_TRY(toise_scratch_matrix(context, a.columns, a.columns, &vectors));
    TOISE_TRY(toise_scratch_matrix(context, a.columns, a.columns, &root));
    TOISE_SCRATCH(context, values, a.columns);
    toise_gram(context, TOISE_ATB, a, vectors);
    const toise_status status = toise_eigen(context, vectors, values, vectors);
    if (status != TOISE_DOMAIN) {
        TOISE_TRY(status);
    }
    if (status == TOISE_DOMAIN ||
        !(values[0] > least_eigenvalue && values[0] * widest_gram_ratio > values[a.columns - 1])) {
        return by_svd(context, a);
    }
    for (int64_t i = 0; i < a.columns; i++) {
        values[i] = 1 / sqrt(values[i]);
    }
    TOISE_TRY(toise_compose(context, values, vectors, root));
    TOISE_TRY(toise_scratch_copy(context, a, &copy));
    toise_multiply(context, TOISE_AB, copy, root, a);
    return TOISE_OK;
}

toise_status toise_orthonormalize(toise_context *context, toise_matrix a)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, orthonormalize(context, a));
}

toise_status toise_remove_span(toise_context *context, toise_matrix basis, toise_matrix a)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_matrix along;
    TOISE_TRY(toise_scratch_matrix(context, basis.columns, a.columns, &along));
    toise_multiply(context, TOISE_ATB, basis, a, along);
    toise_multiply_add(context, TOISE_AB, -1, basis, along, a);
    return toise_rewind(context, mark, TOISE_OK);
}

toise_status toise_orthonormal_sizes(const void *self, toise_context *context,
                                     toise_manifold_call *call)
{
    if (call->columns > call->rows) {
        return TOISE_FAIL(
            context, TOISE_INVALID,
            "manifold.%s needs at least as many rows as columns, not %" PRId64 " x %" PRId64,
            toise_part_plugin(toise_self_part(self))->name, call->rows, call->columns);
    }
    return TOISE_OK;
}

toise_status toise_orthonormal_project(const void *self, toise_context *context,
                                       toise_manifold_call *call)
{
    toise_copy(call->matrix, toise_shaped(call, call->result));
    return toise_orthonormalize(context, toise_shaped(call, call->result));
}

toise_status toise_orthonormal_retract(const void *self, toise_context *context,
                                       toise_manifold_call *call)
{
    TOISE_TRY(toise_flat_retract(self, context, call));
    return toise_orthonormalize(context, toise_shaped(call, call->result));
}
