/* The kernel 1 / (1 + d^2), with the float tile that makes it quick in kernel_ridge. */
#include <string.h>
#include <toise/kernel.h>
#include <toise/neighbors.h>

static toise_status tile(const void *self, toise_context *context, toise_kernel_tile *tile)
{
    TOISE_TRY(toise_distance_tile(context, tile->a, tile->b, tile->values));
    for (int64_t i = 0; i < tile->values.rows; i++) {
        double *row = toise_row(tile->values, i);
        for (int64_t j = 0; j < tile->values.columns; j++) {
            row[j] = 1 / (1 + row[j]);
        }
    }
    return TOISE_OK;
}

static toise_status float_tile(const void *self, toise_context *context, toise_float_tile *tile)
{
    const int64_t count = tile->b_transposed.columns;
    for (int64_t i = 0; i < tile->a.rows; i++) {
        float *row = memset(toise_floats_row(tile->values, i), 0, (size_t)count * sizeof(float));
        for (int64_t c = 0; c < tile->a.columns; c++) {
            const float own = toise_floats_row(tile->a, i)[c];
            const float *others = toise_floats_row(tile->b_transposed, c);
            for (int64_t j = 0; j < count; j++) {
                row[j] += (own - others[j]) * (own - others[j]);
            }
        }
        for (int64_t j = 0; j < count; j++) {
            row[j] = 1 / (1 + row[j]);
        }
        for (int64_t j = 0; tile->slopes.data && j < count; j++) {
            toise_floats_row(tile->slopes, i)[j] = 2 * row[j] * row[j];
        }
    }
    return TOISE_OK;
}

TOISE_KERNEL(rational, .help = "1 / (1 + d^2)", .tile = tile, .float_tile = float_tile);
