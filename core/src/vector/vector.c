/* The plain versions of the vector kernels, and the choice between the versions. */
#include "vector/vector.h"

#include <toise/vector.h>

static void plain_exp(int64_t count, double *x)
{
    for (int64_t i = 0; i < count; i++) {
        x[i] = x[i] < -708 ? 0 : exp(x[i]);
    }
}

static void plain_log(int64_t count, double *x)
{
    for (int64_t i = 0; i < count; i++) {
        x[i] = log(x[i]);
    }
}

static void plain_log1p(int64_t count, double *x)
{
    for (int64_t i = 0; i < count; i++) {
        x[i] = log1p(x[i]);
    }
}

static void plain_sqrt(int64_t count, double *x)
{
    for (int64_t i = 0; i < count; i++) {
        x[i] = sqrt(x[i]);
    }
}

static void plain_scale(int64_t count, double factor, double *x)
{
    for (int64_t i = 0; i < count; i++) {
        x[i] *= factor;
    }
}

static void plain_add_scaled(int64_t count, double factor, const double *x, double *y)
{
    for (int64_t i = 0; i < count; i++) {
        y[i] += factor * x[i];
    }
}

static void plain_add_product(const double *x, toise_matrix a, double *y)
{
    for (int64_t j = 0; j < a.rows; j++) {
        plain_add_scaled(a.columns, x[j], toise_row(a, j), y);
    }
}

static double plain_sum(int64_t count, const double *x)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += x[i];
    }
    return sum;
}

static double plain_dot(int64_t count, const double *x, const double *y)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += x[i] * y[i];
    }
    return sum;
}

static double plain_distance2(int64_t count, const double *x, const double *y)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += (x[i] - y[i]) * (x[i] - y[i]);
    }
    return sum;
}

const vector_kernels vector_reference = {
    .exp = plain_exp,
    .log = plain_log,
    .log1p = plain_log1p,
    .sqrt = plain_sqrt,
    .scale = plain_scale,
    .add_scaled = plain_add_scaled,
    .add_product = plain_add_product,
    .sum = plain_sum,
    .dot = plain_dot,
    .distance2 = plain_distance2,
};

void toise_exp(const toise_context *context, int64_t count, double *x)
{
    TOISE_SIMD_SELECT(context, vector)->exp(count, x);
}

void toise_log(const toise_context *context, int64_t count, double *x)
{
    TOISE_SIMD_SELECT(context, vector)->log(count, x);
}

void toise_log1p(const toise_context *context, int64_t count, double *x)
{
    TOISE_SIMD_SELECT(context, vector)->log1p(count, x);
}

void toise_sqrt(const toise_context *context, int64_t count, double *x)
{
    TOISE_SIMD_SELECT(context, vector)->sqrt(count, x);
}

void toise_scale(const toise_context *context, int64_t count, double factor, double *x)
{
    TOISE_SIMD_SELECT(context, vector)->scale(count, factor, x);
}

void toise_add_scaled(const toise_context *context, int64_t count, double factor, const double *x,
                      double *y)
{
    TOISE_SIMD_SELECT(context, vector)->add_scaled(count, factor, x, y);
}

double toise_sum(const toise_context *context, int64_t count, const double *x)
{
    return TOISE_SIMD_SELECT(context, vector)->sum(count, x);
}

double toise_dot(const toise_context *context, int64_t count, const double *x, const double *y)
{
    return TOISE_SIMD_SELECT(context, vector)->dot(count, x, y);
}

double toise_distance2(const toise_context *context, int64_t count, const double *x,
                       const double *y)
{
    return TOISE_SIMD_SELECT(context, vector)->distance2(count, x, y);
}
