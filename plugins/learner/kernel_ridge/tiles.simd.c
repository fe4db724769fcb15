#include "tiles.h"

/* The distances between ROWS rows and VECTORS vectors of columns stay in registers. */
enum { ROWS = 4, VECTORS = 2, WIDTH = VECTORS * SIMD_FLOATS };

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

static inline void finish(const kernel_tile *tile, kernel_shape shape, simd_float sum, int64_t i,
                          int64_t j)
{
    simd_float d = shape == PRODUCT ? sum : root(sum);
    const simd_float_mask near = d < FARTHEST;
    d = where(near, d) + where(~near, FARTHEST - (simd_float){0});
    const simd_float decay = decay_of(d);
    const simd_float value = shape == MATERN ? (1 + d) * decay : decay;
    memcpy(toise_floats_row(tile->values, i) + j, &value, sizeof value);
    if (tile->slopes.data) {
        const simd_float slope = shape == LAPLACIAN ? where(d > KINK, decay / d) : decay;
        memcpy(toise_floats_row(tile->slopes, i) + j, &slope, sizeof slope);
    }
}

static inline __attribute__((always_inline)) void
fill_block(const kernel_tile *tile, kernel_shape shape, int count, int64_t i, int64_t j)
{
    simd_float sums[ROWS][VECTORS] = {{{0}}};
    for (int64_t c = 0; c < tile->rows.columns; c++) {
        const float *others = toise_floats_row(tile->columns, c) + j;
        for (int r = 0; r < count; r++) {
            const float own = toise_floats_row(tile->rows, i + r)[c];
            for (int64_t v = 0; v < VECTORS; v++) {
                const simd_float difference = own - load(others + v * SIMD_FLOATS);
                sums[r][v] += shape == PRODUCT
                                  ? (simd_float)((simd_float_mask)difference & INT32_MAX)
                                  : difference * difference;
            }
        }
    }
    for (int r = 0; r < count; r++) {
        for (int64_t v = 0; v < VECTORS; v++) {
            finish(tile, shape, sums[r][v], i + r, j + v * SIMD_FLOATS);
        }
    }
}

static inline __attribute__((always_inline)) void fill_shape(kernel_tile tile, kernel_shape shape)
{
    for (int64_t j = 0; j < tile.columns.columns; j += WIDTH) {
        int64_t i = 0;
        for (; i + ROWS <= tile.rows.rows; i += ROWS) {
            fill_block(&tile, shape, ROWS, i, j);
        }
        for (; i < tile.rows.rows; i++) {
            fill_block(&tile, shape, 1, i, j);
        }
    }
}

static void fill(const kernel_tile *tile)
{
    if (tile->shape == LAPLACIAN) {
        fill_shape(*tile, LAPLACIAN);
    } else if (tile->shape == MATERN) {
        fill_shape(*tile, MATERN);
    } else {
        fill_shape(*tile, PRODUCT);
    }
}

/* For one vector of rows from i, and ROWS columns from `first`. Past the last column, it repeats.
 */
static void sum_block(toise_floats columns, toise_floats weights, int64_t i, int64_t first,
                      toise_floats sums)
{
    const float *others[ROWS];
    simd_float own[ROWS];
    simd_float totals[ROWS] = {{0}};
    for (int64_t r = 0; r < ROWS; r++) {
        others[r] = toise_floats_row(columns, first + r < columns.rows ? first + r : first);
        own[r] = load(others[r] + i);
    }
    for (int64_t j = 0; j < sums.rows; j++) {
        const simd_float_mask weight = (simd_float_mask)load(toise_floats_row(weights, j) + i);
        for (int64_t r = 0; r < ROWS; r++) {
            const simd_float difference = others[r][j] - own[r];
            const simd_float_mask sign = (simd_float_mask)difference & INT32_MIN;
            totals[r] += where(difference != 0, (simd_float)(weight ^ sign));
        }
    }
    for (int64_t r = 0; r < ROWS && first + r < sums.columns; r++) {
        for (int64_t lane = 0; lane < SIMD_FLOATS && i + lane < sums.rows; lane++) {
            toise_floats_row(sums, i + lane)[first + r] = totals[r][lane];
        }
    }
}

static void sum_signs(toise_floats columns, toise_floats weights, toise_floats sums)
{
    for (int64_t i = 0; i < sums.rows; i += SIMD_FLOATS) {
        for (int64_t first = 0; first < sums.columns; first += ROWS) {
            sum_block(columns, weights, i, first, sums);
        }
    }
}

const tile_loops TOISE_SIMD_TABLE(tile_loops) = {.fill = fill, .sum_signs = sum_signs};
