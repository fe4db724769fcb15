/* The tuned loop of a kernel that is a function of distance / sigma, for its loops.simd.c.
 *
 * Distances come from the differences of the coordinates. From dot products they would be noise
 * near 0, and duplicate rows would make the Laplacian kernel indefinite. */
#ifndef KERNEL_DISTANCE_LOOP_H
#define KERNEL_DISTANCE_LOOP_H

#include "loops.h"

#define INLINED static inline __attribute__((always_inline))

/* Longer distances count as this one, so that no product of kernel values is subnormal. */
#define FARTHEST 20.0F

typedef enum { EUCLIDEAN, MANHATTAN } norm;

/* Gives the kernel's values at these distances, which are in units of sigma, and its slopes. */
typedef simd_float (*profile)(simd_float distance, simd_float *slope);

/* The distances between ROWS rows and VECTORS vectors of columns stay in registers. So do those
 * between a single row and LONG_VECTORS. */
enum { ROWS = 4, VECTORS = 2, WIDTH = VECTORS * SIMD_FLOATS };
enum { LONG_VECTORS = ROWS * VECTORS, LONG_WIDTH = LONG_VECTORS * SIMD_FLOATS };

static inline simd_float load(const float *from)
{
    simd_float v;
    memcpy(&v, from, sizeof v);
    return v;
}

static inline simd_float where(simd_float_mask mask, simd_float v)
{
    return (simd_float)(mask & (simd_float_mask)v);
}

static inline simd_float root(simd_float v)
{
    for (int i = 0; i < SIMD_FLOATS; i++) {
        v[i] = sqrtf(v[i]);
    }
    return v;
}

static inline simd_float at_most(simd_float v, float bound)
{
    const simd_float_mask below = v < bound;
    return where(below, v) + where(~below, bound - (simd_float){0});
}

/* exp(-d) for d from 0 to FARTHEST, as 2^n exp(r) with |r| at most log(2) / 2. */
static inline simd_float decay_of(simd_float d)
{
    const simd_float_mask n = __builtin_convertvector(d * -1.44269504F - 0.5F, simd_float_mask);
    const simd_float whole = __builtin_convertvector(n, simd_float);
    const simd_float r = (whole * -0.693359375F - d) + whole * 2.12194440e-4F;
    simd_float series = r * (1.0F / 5040) + 1.0F / 720;
    series = series * r + 1.0F / 120;
    series = series * r + 1.0F / 24;
    series = series * r + 1.0F / 6;
    series = series * r + 0.5F;
    series = series * r + 1;
    return (series * r + 1) * (simd_float)((n + 127) << 23);
}

INLINED void fill_block(const toise_float_tile *tile, norm kind, profile kernel, float scale,
                        int count, int vectors, int64_t i, int64_t j)
{
    simd_float sums[ROWS * VECTORS] = {{0}};
    for (int64_t c = 0; c < tile->a.columns; c++) {
        const float *others = toise_floats_row(tile->b_transposed, c) + j;
        for (int r = 0; r < count; r++) {
            const float own = toise_floats_row(tile->a, i + r)[c];
            for (int64_t v = 0; v < vectors; v++) {
                const simd_float difference = own - load(others + v * SIMD_FLOATS);
                sums[r * vectors + v] += kind == MANHATTAN
                                             ? (simd_float)((simd_float_mask)difference & INT32_MAX)
                                             : difference * difference;
            }
        }
    }
    for (int r = 0; r < count; r++) {
        for (int64_t v = 0; v < vectors; v++) {
            const int64_t column = j + v * SIMD_FLOATS;
            const simd_float sum = sums[r * vectors + v];
            const simd_float distance = kind == MANHATTAN ? sum : root(sum);
            simd_float slope;
            const simd_float value = kernel(at_most(scale * distance, FARTHEST), &slope);
            memcpy(toise_floats_row(tile->values, i + r) + column, &value, sizeof value);
            if (tile->slopes.data) {
                slope *= kind == MANHATTAN ? scale : scale * scale;
                memcpy(toise_floats_row(tile->slopes, i + r) + column, &slope, sizeof slope);
            }
        }
    }
}

/* `scale` is 1 / sigma. The tile is a copy, so that no store can seem to change it. */
INLINED void fill_by_distance(toise_float_tile tile, norm kind, profile kernel, float scale)
{
    int64_t j = 0;
    for (; tile.a.rows == 1 && j + LONG_WIDTH <= tile.b_transposed.columns; j += LONG_WIDTH) {
        fill_block(&tile, kind, kernel, scale, 1, LONG_VECTORS, 0, j);
    }
    for (; j < tile.b_transposed.columns; j += WIDTH) {
        int64_t i = 0;
        for (; i + ROWS <= tile.a.rows; i += ROWS) {
            fill_block(&tile, kind, kernel, scale, ROWS, VECTORS, i, j);
        }
        for (; i < tile.a.rows; i++) {
            fill_block(&tile, kind, kernel, scale, 1, VECTORS, i, j);
        }
    }
}

#endif
