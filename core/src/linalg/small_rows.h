/* What the small kernels share: rows that are padded to whole vectors. For NAME.simd.c only. */
#ifndef LINALG_SMALL_ROWS_H
#define LINALG_SMALL_ROWS_H

#include "linalg/small.h"

#if defined(TOISE_SIMD_AVX512) || defined(TOISE_SIMD_AVX2)
#include <immintrin.h>
#endif

/* For a function whose loops unroll into registers once its first argument is a constant. */
#define UNROLLED static inline __attribute__((always_inline))

static inline int64_t round_down(int64_t columns)
{
    return columns / SIMD_DOUBLES * SIMD_DOUBLES;
}

static inline int64_t round_up(int64_t columns)
{
    return round_down(columns + SIMD_DOUBLES - 1);
}

/* The first `count` items, from 1 to a whole vector, and then zeros. It reads no other. */
static inline simd_double load_part(const double *from, int64_t count)
{
#if defined(TOISE_SIMD_AVX512)
    return _mm512_maskz_loadu_pd((__mmask8)((1 << count) - 1), from);
#elif defined(TOISE_SIMD_AVX2)
    return _mm256_maskload_pd(from, (__m256i)((simd_mask){0, 1, 2, 3} < count));
#else
    return (simd_double){from[0], count > 1 ? from[1] : 0};
#endif
}

static inline void store_part(double *to, simd_double v, int64_t count)
{
#ifdef TOISE_SIMD_AVX512
    _mm512_mask_storeu_pd(to, (__mmask8)((1 << count) - 1), v);
#else
    for (int k = 0; k < SIMD_DOUBLES; k++) {
        if (k < count) {
            to[k] = v[k];
        }
    }
#endif
}

/* Copies a matrix to `room`, and pads its rows with zeros. */
static inline toise_matrix pad(toise_matrix a, double *room)
{
    const toise_matrix padded = toise_view(room, a.rows, round_up(a.columns));
    const int64_t last = padded.columns - SIMD_DOUBLES;
    for (int64_t i = 0; i < a.rows; i++) {
        const double *from = toise_row(a, i);
        double *to = toise_row(padded, i);
        for (int64_t j = 0; j < last; j += SIMD_DOUBLES) {
            simd_store(to + j, simd_load(from + j));
        }
        simd_store(to + last, load_part(from + last, a.columns - last));
    }
    return padded;
}

/* The whole of a symmetric matrix from its lower triangle, padded and times `factor`. */
static inline toise_matrix pad_symmetric(toise_matrix lower, double factor, double *room)
{
    const toise_matrix padded = toise_view(room, lower.rows, round_up(lower.rows));
    for (int64_t i = 0; i < lower.rows; i++) {
        simd_store(toise_row(padded, i) + padded.columns - SIMD_DOUBLES, (simd_double){0});
        for (int64_t j = 0; j <= i; j++) {
            toise_row(padded, i)[j] = toise_row(padded, j)[i] = factor * toise_row(lower, i)[j];
        }
    }
    return padded;
}

UNROLLED void eliminate_vectors(int count, toise_matrix rows, const double *weights, int64_t step,
                                double factor, double *target)
{
    simd_double sums[4];
    for (int v = 0; v < count; v++) {
        sums[v] = simd_load(target + v * SIMD_DOUBLES);
    }
    for (int64_t i = 0; i < rows.rows; i++) {
        for (int v = 0; v < count; v++) {
            sums[v] -= weights[i * step] * simd_load(toise_row(rows, i) + v * SIMD_DOUBLES);
        }
    }
    for (int v = 0; v < count; v++) {
        simd_store(target + v * SIMD_DOUBLES, factor * sums[v]);
    }
}

/* target = factor (target - the sum of weights[i step] times row i), from column `first` on. */
static inline void eliminate(toise_matrix rows, int64_t first, const double *weights, int64_t step,
                             double factor, double *target)
{
    for (int64_t j = first; j < rows.columns; j += 4 * SIMD_DOUBLES) {
        const toise_matrix part = toise_columns(rows, j, 4 * SIMD_DOUBLES);
        switch (part.columns / SIMD_DOUBLES) {
        case 1:
            eliminate_vectors(1, part, weights, step, factor, target + j);
            break;
        case 2:
            eliminate_vectors(2, part, weights, step, factor, target + j);
            break;
        case 3:
            eliminate_vectors(3, part, weights, step, factor, target + j);
            break;
        default:
            eliminate_vectors(4, part, weights, step, factor, target + j);
        }
    }
}

#endif
