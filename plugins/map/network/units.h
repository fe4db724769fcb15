/* The loops over a layer's units. They are plain C, compiled once for each instruction set. All the
 * matrices are without gaps. */
#ifndef NETWORK_UNITS_H
#define NETWORK_UNITS_H

#include <toise/floats.h>
#include <toise/simd.h>

/* Adds the bias to each row, and raises what is below `least` to it. */
static inline void rectify(const float *bias, float least, toise_floats a)
{
    for (int64_t i = 0; i < a.rows; i++) {
        float *row = toise_floats_row(a, i);
#pragma omp simd
        for (int64_t j = 0; j < a.columns; j++) {
            const float sum = row[j] + bias[j];
            row[j] = sum < least ? least : sum;
        }
    }
}

/* Adds the bias, and multiplies each sum s by the gate (1 + t / sqrt(1 + t^2)) / 2, where t is
 * sharpness s. That is close to a GELU, and needs no exponential. `slopes` may be NULL. */
static inline void bend(const float *bias, float sharpness, toise_floats a, float *slopes)
{
    for (int64_t i = 0; i < a.rows; i++) {
        float *row = toise_floats_row(a, i);
        float *row_slopes = slopes ? slopes + i * a.columns : NULL;
#pragma omp simd
        for (int64_t j = 0; j < a.columns; j++) {
            const float sum = row[j] + bias[j];
            const float t = sharpness * sum;
            const float sine = t / sqrtf(1 + t * t);
            row[j] = sum * (0.5F + 0.5F * sine);
            if (row_slopes) {
                row_slopes[j] = 0.5F + sine * (1 - 0.5F * sine * sine);
            }
        }
    }
}

/* Zeroes a share of the entries, and of their slopes unless NULL, and raises the others to make up
 * for them. An entry's chance is a hash of its position, which vector instructions can compute. */
static inline void drop(float share, uint32_t seed, toise_floats a, float *slopes)
{
    const uint32_t threshold = (uint32_t)((double)share * UINT32_MAX);
    const float boost = 1 / (1 - share);
#pragma omp simd
    for (int64_t i = 0; i < a.rows * a.columns; i++) {
        const uint32_t spread = (seed + (uint32_t)i) * 0x9E3779B1U;
        const uint32_t hash = (spread ^ (spread >> 15)) * 0x85EBCA6BU;
        const float kept = hash < threshold ? 0 : boost;
        a.data[i] *= kept;
        if (slopes) {
            slopes[i] *= kept;
        }
    }
}

/* Takes a gradient back through the units. Without `slopes` they are rectifiers, whose slope is
 * `boost` where they were on. */
static inline void pass_back(toise_floats outputs, const float *slopes, float boost,
                             toise_floats gradient)
{
    const int64_t count = gradient.rows * gradient.columns;
    if (slopes) {
#pragma omp simd
        for (int64_t i = 0; i < count; i++) {
            gradient.data[i] *= slopes[i];
        }
        return;
    }
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        gradient.data[i] *= outputs.data[i] > 0 ? boost : 0;
    }
}

static inline void add_rows(toise_floats a, float *sum)
{
    for (int64_t i = 0; i < a.rows; i++) {
        const float *row = toise_floats_row(a, i);
#pragma omp simd
        for (int64_t j = 0; j < a.columns; j++) {
            sum[j] += row[j];
        }
    }
}

static inline void scale_columns(toise_floats from, const float *scales, toise_floats to)
{
    for (int64_t i = 0; i < from.rows; i++) {
#pragma omp simd
        for (int64_t j = 0; j < from.columns; j++) {
            toise_floats_row(to, i)[j] = toise_floats_row(from, i)[j] * scales[j];
        }
    }
}

/* Turns the gradient in the product diag(scales) weights into those in its two factors. */
static inline void split_gradient(toise_floats weights, const float *scales, toise_floats gradient,
                                  float *by_scales)
{
    for (int64_t i = 0; i < weights.rows; i++) {
        float *row = toise_floats_row(gradient, i);
        const float scale = scales[i];
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t j = 0; j < weights.columns; j++) {
            sum += row[j] * toise_floats_row(weights, i)[j];
            row[j] *= scale;
        }
        by_scales[i] = sum;
    }
}

typedef struct {
    __typeof__(rectify) *rectify;
    __typeof__(bend) *bend;
    __typeof__(drop) *drop;
    __typeof__(pass_back) *pass_back;
    __typeof__(add_rows) *add_rows;
    __typeof__(scale_columns) *scale_columns;
    __typeof__(split_gradient) *split_gradient;
} unit_loop_table;

#define UNIT_LOOPS                                                                                 \
    {                                                                                              \
        rectify, bend, drop, pass_back, add_rows, scale_columns, split_gradient                    \
    }

TOISE_SIMD_DECLARE(unit_loop_table, unit_loops);

#endif
