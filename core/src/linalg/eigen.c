/* Eigenvalues of symmetric matrices, and the functions of a matrix that follow from them. */
#include "linalg/krylov.h"
#include "linalg/routines.h"
#include "linalg/small.h"

#include <math.h>
#include <toise/vector.h>

/* LAPACK counts its workspace, twice the square of the size, in 32 bits. */
enum { LARGEST_SIZE = 32000 };

static toise_status check(toise_context *context, toise_matrix a)
{
    if (a.rows > LARGEST_SIZE) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a matrix of more than %d rows is too large for its eigenvalues",
                          LARGEST_SIZE);
    }
    return require_finite_lower(context, a);
}

static toise_status converged(toise_context *context, bool success)
{
    return success ? TOISE_OK
                   : TOISE_FAIL(context, TOISE_DOMAIN, "the eigenvalues did not converge");
}

static toise_status eigen(toise_context *context, toise_matrix a, double *values,
                          toise_matrix vectors)
{
    TOISE_TRY(check(context, a));
    if (is_small(context, a.rows)) {
        const small_eigen_kernels *kernels = TOISE_SIMD_SELECT(context, small_eigen);
        double *room =
            toise_scratch_raw(context, 2 * a.rows * (a.rows + SIMD_WIDEST), sizeof *room);
        return room ? converged(context, kernels->eigen(a, values, vectors, room))
                    : TOISE_NO_MEMORY;
    }
    const char *job = vectors.data ? "V" : "N";
    if (vectors.data) {
        toise_copy(a, vectors);
    } else {
        TOISE_TRY(toise_scratch_copy(context, a, &vectors));
    }
    const int size = (int)a.rows;
    const int stride = lapack_stride(vectors);
    /* LAPACK's least, and room for its blocked reduction. */
    const int work_size = 1 + 70 * size + 2 * size * size;
    const int index_size = 3 + 5 * size;
    double *work = toise_scratch_raw(context, work_size, sizeof *work);
    int *indices = toise_scratch_raw(context, index_size, sizeof *indices);
    if (!work || !indices) {
        return TOISE_NO_MEMORY;
    }
    int info = 0;
    TOISE_TRY(lapack_use(context, size));
    LAPACK_dsyevd(job, "U", &size, vectors.data, &stride, values, work, &work_size, indices,
                  &index_size, &info);
    return converged(context, info == 0);
}

toise_status toise_eigen(toise_context *context, toise_matrix a, double *values,
                         toise_matrix vectors)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, eigen(context, a, values, vectors));
}

/* The vectors.rows largest, rising. `values` has room for all. LAPACK may miss some copies of a
 * repeated eigenvalue: then `complete` is false, and the lower triangle of `a` is as it was. */
static toise_status some_eigen(toise_context *context, toise_matrix a, double *values,
                               toise_matrix vectors, bool *complete)
{
    TOISE_TRY(check(context, a));
    const int size = (int)a.rows;
    const int first = size - (int)vectors.rows + 1;
    const int strides[] = {lapack_stride(a), lapack_stride(vectors)};
    const int work_size = 70 * size;
    const int index_size = 10 * size;
    double *work = NULL;
    int *indices = NULL;
    TOISE_SCRATCH(context, work, work_size);
    TOISE_SCRATCH(context, indices, index_size + 2 * size);
    const toise_matrix diagonal = {a.data, a.rows, 1, a.stride + 1};
    toise_matrix saved;
    TOISE_TRY(toise_scratch_copy(context, diagonal, &saved));
    toise_mirror(a);
    const double zero = 0;
    int found = 0;
    int info = 0;
    TOISE_TRY(lapack_use(context, size));
    LAPACK_dsyevr("V", "I", "L", &size, a.data, &strides[0], &zero, &zero, &first, &size, &zero,
                  &found, values, vectors.data, &strides[1], indices + index_size, work, &work_size,
                  indices, &index_size, &info);
    toise_copy(saved, diagonal);
    *complete = info == 0 && found == vectors.rows;
    return TOISE_OK;
}

static toise_status leading_eigen(toise_context *context, toise_matrix a, double *values,
                                  toise_matrix vectors)
{
    bool done = false;
    TOISE_TRY(krylov_eigen(context, a, values, vectors, &done));
    if (done) {
        return TOISE_OK;
    }
    double *rising = NULL;
    toise_matrix found = a;
    TOISE_SCRATCH(context, rising, a.rows);
    /* Past about a quarter of them, it is quicker to find all. */
    if (4 * vectors.rows <= a.rows) {
        TOISE_TRY(toise_scratch_matrix(context, vectors.rows, a.rows, &found));
        TOISE_TRY(some_eigen(context, a, rising, found, &done));
    }
    if (!done) {
        found = a;
        TOISE_TRY(eigen(context, a, rising, a));
    }
    for (int64_t i = 0; i < vectors.rows; i++) {
        values[i] = rising[found.rows - 1 - i];
        toise_copy(toise_rows(found, found.rows - 1 - i, 1), toise_rows(vectors, i, 1));
    }
    return TOISE_OK;
}

toise_status toise_leading_eigen(toise_context *context, toise_matrix a, double *values,
                                 toise_matrix vectors)
{
    const toise_mark mark = toise_scratch_mark(context);
    return vectors.rows == 0
               ? TOISE_OK
               : toise_rewind(context, mark, leading_eigen(context, a, values, vectors));
}

/* Adds the terms whose values have this sign, as a Gram matrix. */
static void add_terms(toise_context *context, double sign, const double *values,
                      toise_matrix vectors, toise_matrix room, toise_matrix a)
{
    int64_t count = 0;
    for (int64_t i = 0; i < vectors.rows; i++) {
        if (copysign(1, values[i]) == sign) {
            toise_copy(toise_rows(vectors, i, 1), toise_rows(room, count, 1));
            toise_scale(context, room.columns, sqrt(fabs(values[i])), toise_row(room, count++));
        }
    }
    toise_gram_add(context, TOISE_ATB, sign, toise_rows(room, 0, count), a);
}

toise_status toise_compose(toise_context *context, const double *values, toise_matrix vectors,
                           toise_matrix a)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_matrix scaled;
    TOISE_TRY(toise_scratch_copy(context, vectors, &scaled));
    if (is_small(context, a.rows)) {
        for (int64_t i = 0; i < vectors.rows; i++) {
            toise_scale(context, vectors.columns, values[i], toise_row(scaled, i));
        }
        toise_multiply(context, TOISE_ATB, scaled, vectors, a);
    } else {
        /* Half the work of the product. */
        toise_fill(a, 0);
        add_terms(context, 1, values, vectors, scaled, a);
        add_terms(context, -1, values, vectors, scaled, a);
    }
    toise_mirror(a);
    return toise_rewind(context, mark, TOISE_OK);
}

/* An eigenvalue that is below zero by less than this share of the largest may be 0 in truth. */
static const double negative_by_rounding = 1e-10;

typedef double (*scalar_function)(double value, double parameter);

static toise_status map_eigenvalues(toise_context *context, toise_matrix a,
                                    scalar_function function, double parameter, toise_matrix result)
{
    double *values = NULL;
    toise_matrix vectors;
    TOISE_SCRATCH(context, values, a.rows);
    TOISE_TRY(toise_scratch_matrix(context, a.rows, a.rows, &vectors));
    TOISE_TRY(eigen(context, a, values, vectors));
    for (int64_t i = 0; i < a.rows; i++) {
        double mapped = function(values[i], parameter);
        if (isnan(mapped) && values[i] >= -negative_by_rounding * values[a.rows - 1]) {
            mapped = function(0, parameter);
        }
        if (!isfinite(mapped)) {
            return TOISE_FAIL(context, TOISE_DOMAIN,
                              values[i] <= 0 ? "a matrix is not positive definite"
                                             : "a function of a matrix overflows");
        }
        values[i] = mapped;
    }
    return toise_compose(context, values, vectors, result);
}

static toise_status apply(toise_context *context, toise_matrix a, scalar_function function,
                          double parameter, toise_matrix result)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, map_eigenvalues(context, a, function, parameter, result));
}

static double exponential(double value, double parameter)
{
    return exp(value);
}

static double logarithm(double value, double parameter)
{
    return log(value);
}

toise_status toise_symmetric_exp(toise_context *context, toise_matrix a, toise_matrix result)
{
    return apply(context, a, exponential, 0, result);
}

toise_status toise_symmetric_log(toise_context *context, toise_matrix a, toise_matrix result)
{
    return apply(context, a, logarithm, 0, result);
}

toise_status toise_symmetric_power(toise_context *context, toise_matrix a, double power,
                                   toise_matrix result)
{
    return apply(context, a, pow, power, result);
}
