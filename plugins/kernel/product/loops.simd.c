#include "../distance_loop.h"

INLINED simd_float product(simd_float distance, simd_float *slope)
{
    *slope = decay_of(distance);
    return *slope;
}

static void fill(const toise_float_tile *tile, float scale)
{
    fill_by_distance(*tile, MANHATTAN, product, scale);
}

/* Sums weight times sign(x_j - x_i) over j, for one vector of rows from i, and for ROWS coordinates
 * from `first`. Past the last coordinate, it repeats the first. */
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

static void sum_signs(const toise_float_gradient *sum)
{
    for (int64_t i = 0; i < sum->gradient.rows; i += SIMD_FLOATS) {
        for (int64_t first = 0; first < sum->gradient.columns; first += ROWS) {
            sum_block(sum->x_transposed, sum->weights, i, first, sum->gradient);
        }
    }
}

const kernel_loops TOISE_SIMD_TABLE(loops) = {.fill = fill, .sum_signs = sum_signs};
