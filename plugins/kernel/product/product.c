/* The product over the columns of exp(-|a - b| / sigma), which is exp(-d / sigma) for the Manhattan
 * distance d. Where the columns' weights are small, it is nearly a sum of functions of one column.
 */
#include "../loops.h"

/* The default sigma is a mean over the pairs of at most so many rows. */
enum { MOST_ROWS = 500 };

static double manhattan(int64_t count, const double *a, const double *b)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t c = 0; c < count; c++) {
        sum += fabs(a[c] - b[c]);
    }
    return sum;
}

static toise_status fill(const void *self, toise_context *context, toise_kernel_tile *tile)
{
    const toise_bandwidth *kernel = self;
    TOISE_TRY(toise_require_bandwidth(context, kernel));
    for (int64_t i = 0; i < tile->a.rows; i++) {
        double *row = toise_row(tile->values, i);
        for (int64_t j = 0; j < tile->b.rows; j++) {
            row[j] = manhattan(tile->a.columns, toise_row(tile->a, i), toise_row(tile->b, j));
        }
        toise_scale(context, tile->b.rows, -1 / kernel->sigma, row);
        toise_exp(context, tile->b.rows, row);
    }
    return TOISE_OK;
}

static toise_status resolve(const void *self, toise_context *context,
                            toise_kernel_resolution *resolution)
{
    if (((const toise_bandwidth *)self)->sigma > 0) {
        return TOISE_OK;
    }
    const toise_matrix x = resolution->x;
    const int64_t count = x.rows < MOST_ROWS ? x.rows : MOST_ROWS;
    int64_t rows[MOST_ROWS];
    toise_sample(toise_stream(context), x.rows, count, rows);
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = 0; j < i; j++) {
            sum += manhattan(x.columns, toise_row(x, rows[i]), toise_row(x, rows[j]));
        }
    }
    /* Any width suits rows that are all alike. */
    const double sigma = sum == 0 ? 1 : 2 * sum / (double)(count * (count - 1));
    return toise_map_set(context, resolution->options, "sigma", toise_number(sigma));
}

static toise_status sum_signs(const void *self, toise_context *context, toise_float_gradient *sum)
{
    TOISE_SIMD_SELECT(context, loops)->sum_signs(sum);
    return TOISE_OK;
}

TOISE_KERNEL(product, .help = "exp(-d / sigma), with d the sum of the absolute differences",
             .options = toise_bandwidth_options, .tile = fill, .resolve = resolve,
             .float_tile = fill_floats, .float_gradient = sum_signs);
