#include "tiles.h"

#include <toise/parallel.h>

static void fill(const kernel_tile *tile)
{
    for (int64_t i = 0; i < tile->rows.rows; i++) {
        const float *row = toise_floats_row(tile->rows, i);
        for (int64_t j = 0; j < tile->columns.columns; j++) {
            float sum = 0;
            for (int64_t c = 0; c < tile->rows.columns; c++) {
                const float difference = row[c] - toise_floats_row(tile->columns, c)[j];
                sum += tile->shape == PRODUCT ? fabsf(difference) : difference * difference;
            }
            const float d = fminf(tile->shape == PRODUCT ? sum : sqrtf(sum), FARTHEST);
            const float decay = expf(-d);
            toise_floats_row(tile->values, i)[j] = tile->shape == MATERN ? (1 + d) * decay : decay;
            if (tile->slopes.data) {
                const float kinked = d > KINK ? decay / d : 0;
                toise_floats_row(tile->slopes, i)[j] = tile->shape == LAPLACIAN ? kinked : decay;
            }
        }
    }
}

static void sum_signs(toise_floats columns, toise_floats weights, toise_floats sums)
{
    for (int64_t i = 0; i < sums.rows; i++) {
        for (int64_t c = 0; c < sums.columns; c++) {
            const float *z = toise_floats_row(columns, c);
            float sum = 0;
            for (int64_t j = 0; j < sums.rows; j++) {
                sum += toise_floats_row(weights, j)[i] * (float)((z[j] > z[i]) - (z[j] < z[i]));
            }
            toise_floats_row(sums, i)[c] = sum;
        }
    }
}

const tile_loops tile_loops_reference = {.fill = fill, .sum_signs = sum_signs};

toise_status find_shape(toise_context *context, const char *name, kernel_shape *shape)
{
    static const char *const names[] = {"laplacian", "matern", "product"};
    for (*shape = LAPLACIAN; *shape <= PRODUCT; ++*shape) {
        if (strcmp(name, names[*shape]) == 0) {
            return TOISE_OK;
        }
    }
    return TOISE_FAIL(context, TOISE_INVALID, "the kernel \"%s\" is unknown", name);
}

toise_status padded_floats(toise_context *context, int64_t rows, int64_t columns,
                           toise_floats *matrix)
{
    /* An odd count of groups keeps the rows of a column in different sets of the cache. */
    const int64_t groups = (padded(columns) / TILE_PADDING) | 1;
    TOISE_TRY(toise_scratch_floats(context, rows, groups * TILE_PADDING, matrix));
    matrix->columns = columns;
    return TOISE_OK;
}

toise_status padded_transpose(toise_context *context, toise_floats from, toise_floats *to)
{
    TOISE_TRY(padded_floats(context, from.columns, from.rows, to));
    for (int64_t first = 0; first < from.rows; first += TILE_PADDING) {
        const toise_floats strip = toise_floats_rows(from, first, TILE_PADDING);
        for (int64_t c = 0; c < from.columns; c++) {
            for (int64_t i = 0; i < strip.rows; i++) {
                toise_floats_row(*to, c)[first + i] = toise_floats_row(strip, i)[c];
            }
        }
    }
    return TOISE_OK;
}

static toise_status fill_strip(void *state, toise_context *context, int64_t index)
{
    kernel_tile strip = *(const kernel_tile *)state;
    const int64_t first = index * TILE_PADDING;
    strip.rows = toise_floats_rows(strip.rows, first, TILE_PADDING);
    strip.columns = toise_floats_columns(strip.columns, first, strip.columns.columns);
    strip.values.data += first * (strip.values.stride + 1);
    if (strip.slopes.data) {
        strip.slopes.data += first * (strip.slopes.stride + 1);
    }
    TOISE_SIMD_SELECT(context, tile_loops)->fill(&strip);
    return TOISE_OK;
}

toise_status fill_upper(toise_context *context, const kernel_tile *tile)
{
    const int64_t count = tile->rows.rows;
    const double work = (double)count * (double)count * (double)(tile->rows.columns + 10) / 2;
    kernel_tile shared = *tile;
    return toise_parallel(context, padded(count) / TILE_PADDING, work, fill_strip, &shared);
}
