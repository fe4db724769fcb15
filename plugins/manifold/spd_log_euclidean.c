/* The positive definite matrices, made flat by the logarithm (Arsigny, Fillard, Pennec and Ayache,
 * 2007). A point A keeps log A, packed, with its eigenvectors V and eigenvalues l. Its factor is
 * F = V^T exp(l / 2). */
#include <toise/kit/geometry.h>

typedef struct {
    toise_matrix vectors;
    double *logs;
} spectrum;

static spectrum spectrum_of(const double *point, int64_t order)
{
    const toise_matrix vectors = toise_view(point + toise_packed_size(order), order, order);
    return (spectrum){vectors, toise_row(vectors, order)};
}

/* to = exp(power l) V */
static void scale_vectors(const toise_context *context, spectrum of, double power, toise_matrix to)
{
    toise_copy(of.vectors, to);
    for (int64_t i = 0; i < to.rows; i++) {
        toise_scale(context, to.columns, exp(power * of.logs[i]), toise_row(to, i));
    }
}

static toise_status sizes(const void *self, toise_context *context, toise_manifold_call *call)
{
    call->tangent_size = toise_packed_size(call->rows);
    call->point_size = call->tangent_size + call->rows * (call->rows + 1);
    return TOISE_OK;
}

static toise_status project(const void *self, toise_context *context, toise_manifold_call *call)
{
    const spectrum to = spectrum_of(call->result, call->rows);
    toise_matrix logarithm;
    TOISE_TRY(toise_scratch_matrix(context, call->rows, call->rows, &logarithm));
    TOISE_TRY(toise_positive_eigen(context, call->matrix, to.logs, to.vectors));
    toise_log(context, call->rows, to.logs);
    TOISE_TRY(toise_compose(context, to.logs, to.vectors, logarithm));
    toise_pack_symmetric(logarithm, call->result);
    return TOISE_OK;
}

static toise_status retract(const void *self, toise_context *context, toise_manifold_call *call)
{
    const spectrum to = spectrum_of(call->result, call->rows);
    TOISE_TRY(toise_flat_retract(self, context, call));
    toise_unpack_symmetric(call->result, 1, to.vectors);
    TOISE_TRY(toise_eigen(context, to.vectors, to.logs, to.vectors));
    if (!isnormal(exp(to.logs[0])) || !isnormal(exp(to.logs[call->rows - 1]))) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "an eigenvalue is out of a double's range");
    }
    return TOISE_OK;
}

static toise_status matrix(const void *self, toise_context *context, toise_manifold_call *call)
{
    toise_matrix transposed;
    TOISE_TRY(toise_scratch_matrix(context, call->rows, call->rows, &transposed));
    scale_vectors(context, spectrum_of(call->point, call->rows), 0.5, transposed);
    toise_gram(context, TOISE_ATB, transposed, toise_view(call->result, call->rows, call->rows));
    return TOISE_OK;
}

static toise_status factor(const void *self, toise_context *context, toise_manifold_call *call)
{
    const spectrum at = spectrum_of(call->point, call->rows);
    if (call->result) {
        toise_matrix transposed;
        TOISE_TRY(toise_scratch_matrix(context, call->rows, call->rows, &transposed));
        scale_vectors(context, at, 0.5, transposed);
        toise_transpose(transposed, toise_view(call->result, call->rows, call->rows));
    }
    if (call->other_result) {
        scale_vectors(context, at, -0.5, toise_view(call->other_result, call->rows, call->rows));
    }
    call->value = toise_sum(context, call->rows, at.logs);
    return TOISE_OK;
}

/* In the eigenvectors' basis, and seen through F, the derivative of the exponential multiplies
 * entry i, j by sinh(h) / h, where h = (l_i - l_j) / 2 (Daleckii and Krein). */
static void stretch_entries(spectrum at, toise_matrix a)
{
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < i; j++) {
            const double h = (at.logs[i] - at.logs[j]) / 2;
            const double stretch = h == 0 ? 1 : sinh(h) / h;
            toise_row(a, i)[j] *= stretch;
            toise_row(a, j)[i] *= stretch;
        }
    }
}

static toise_status whitened_gradient(const void *self, toise_context *context,
                                      toise_manifold_call *call)
{
    const spectrum at = spectrum_of(call->point, call->rows);
    toise_matrix gradient;
    TOISE_TRY(toise_scratch_copy(context, call->matrix, &gradient));
    stretch_entries(at, gradient);
    TOISE_TRY(toise_congruence(context, TOISE_ATB, at.vectors, gradient));
    toise_pack_symmetric(gradient, call->result);
    return TOISE_OK;
}

static toise_status velocity(const void *self, toise_context *context, toise_manifold_call *call)
{
    const spectrum at = spectrum_of(call->point, call->rows);
    const toise_matrix result = toise_shaped(call, call->result);
    toise_matrix transposed;
    TOISE_TRY(toise_scratch_matrix(context, call->rows, call->rows, &transposed));
    scale_vectors(context, at, 0.5, transposed);
    toise_unpack_symmetric(call->tangent, 1, result);
    TOISE_TRY(toise_congruence(context, TOISE_ABT, at.vectors, result));
    stretch_entries(at, result);
    return toise_congruence(context, TOISE_ATB, transposed, result);
}

static toise_status gradient(const void *self, toise_context *context, toise_manifold_call *call)
{
    toise_matrix transposed;
    toise_matrix half;
    toise_manifold_call whitened = *call;
    TOISE_TRY(toise_scratch_matrix(context, call->rows, call->rows, &transposed));
    TOISE_TRY(toise_scratch_matrix(context, call->rows, call->rows, &half));
    TOISE_TRY(toise_scratch_matrix(context, call->rows, call->rows, &whitened.matrix));
    scale_vectors(context, spectrum_of(call->point, call->rows), 0.5, transposed);
    toise_multiply(context, TOISE_AB, transposed, call->matrix, half);
    toise_multiply(context, TOISE_ABT, half, transposed, whitened.matrix);
    return whitened_gradient(self, context, &whitened);
}

TOISE_MANIFOLD(spd_log_euclidean,
               .help = "Positive definite matrices, with the distance between their logarithms",
               .flags = TOISE_POSITIVE_DEFINITE | TOISE_NONPOSITIVE_CURVATURE, .sizes = sizes,
               .project = project, .retract = retract, .gradient = gradient, .matrix = matrix,
               .factor = factor, .whitened_gradient = whitened_gradient,
               .distance2 = toise_flat_distance2, .velocity = velocity, .exp = retract,
               .mean = toise_flat_mean, .distances2 = toise_flat_distances2);
