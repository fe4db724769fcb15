#include "vector/vector.h"

/* The last few items go through the same code, padded with ones, so position changes no bit. */
static inline void apply(int64_t count, double *x, simd_double (*function)(simd_double))
{
    int64_t i = 0;
    for (; i + SIMD_DOUBLES <= count; i += SIMD_DOUBLES) {
        simd_store(x + i, function(simd_load(x + i)));
    }
    if (i < count) {
        const size_t bytes = (size_t)(count - i) * sizeof(double);
        simd_double rest = simd_broadcast(1);
        memcpy(&rest, x + i, bytes);
        rest = function(rest);
        memcpy(x + i, &rest, bytes);
    }
}

static void tuned_exp(int64_t count, double *x)
{
    apply(count, x, simd_exp);
}

static void tuned_log(int64_t count, double *x)
{
    apply(count, x, simd_log);
}

static void tuned_log1p(int64_t count, double *x)
{
    apply(count, x, simd_log1p);
}

static void tuned_sqrt(int64_t count, double *x)
{
    apply(count, x, simd_sqrt);
}

static void tuned_scale(int64_t count, double factor, double *x)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        x[i] *= factor;
    }
}

static void tuned_add_scaled(int64_t count, double factor, const double *x, double *y)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        y[i] += factor * x[i];
    }
}

/* Four rows of `a` share each pass over y. */
static void tuned_add_product(const double *x, toise_matrix a, double *restrict y)
{
    int64_t j = 0;
    for (; j + 4 <= a.rows; j += 4) {
        const double *row = toise_row(a, j);
#pragma omp simd
        for (int64_t i = 0; i < a.columns; i++) {
            y[i] += x[j] * row[i];
            y[i] += x[j + 1] * row[i + a.stride];
            y[i] += x[j + 2] * row[i + 2 * a.stride];
            y[i] += x[j + 3] * row[i + 3 * a.stride];
        }
    }
    for (; j < a.rows; j++) {
        tuned_add_scaled(a.columns, x[j], toise_row(a, j), y);
    }
}

typedef enum { FIRST, PRODUCT, SQUARED_DIFFERENCE } term;

#define TERM(kind, a, b)                                                                           \
    ((kind) == FIRST ? (a) : (kind) == PRODUCT ? (a) * (b) : ((a) - (b)) * ((a) - (b)))

/* Four sums at once hide the latency of an addition. */
static inline double reduce(term kind, int64_t count, const double *x, const double *y)
{
    simd_double sums[4] = {{0}};
    int64_t i = 0;
    for (; i + 4 * SIMD_DOUBLES <= count; i += 4 * SIMD_DOUBLES) {
        for (int k = 0; k < 4; k++) {
            const int64_t at = i + k * SIMD_DOUBLES;
            sums[k] += TERM(kind, simd_load(x + at), simd_load(y + at));
        }
    }
    for (; i + SIMD_DOUBLES <= count; i += SIMD_DOUBLES) {
        sums[0] += TERM(kind, simd_load(x + i), simd_load(y + i));
    }
    double sum = simd_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (; i < count; i++) {
        sum += TERM(kind, x[i], y[i]);
    }
    return sum;
}

static double tuned_sum(int64_t count, const double *x)
{
    return reduce(FIRST, count, x, x);
}

static double tuned_dot(int64_t count, const double *x, const double *y)
{
    return reduce(PRODUCT, count, x, y);
}

static double tuned_distance2(int64_t count, const double *x, const double *y)
{
    return reduce(SQUARED_DIFFERENCE, count, x, y);
}

const vector_kernels TOISE_SIMD_TABLE(vector) = {
    .exp = tuned_exp,
    .log = tuned_log,
    .log1p = tuned_log1p,
    .sqrt = tuned_sqrt,
    .scale = tuned_scale,
    .add_scaled = tuned_add_scaled,
    .add_product = tuned_add_product,
    .sum = tuned_sum,
    .dot = tuned_dot,
    .distance2 = tuned_distance2,
};
