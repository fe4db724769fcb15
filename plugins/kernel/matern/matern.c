/* Matern's kernel of order 3/2, (1 + s) exp(-s) with s = d / sigma: its functions have one
 * derivative, so it lies between laplacian and rbf. */
#include "../loops.h"

static toise_status fill(const void *self, toise_context *context, toise_kernel_tile *tile)
{
    const double sigma = ((const toise_bandwidth *)self)->sigma;
    const int64_t count = tile->b.rows;
    double *decay;
    TOISE_SCRATCH(context, decay, count);
    TOISE_TRY(toise_bandwidth_distances2(self, context, tile));
    for (int64_t i = 0; i < tile->a.rows; i++) {
        double *row = toise_row(tile->values, i);
        toise_sqrt(context, count, row);
        for (int64_t j = 0; j < count; j++) {
            /* The kernel is 0 long before this bound, and infinity times 0 would not be. */
            row[j] = row[j] < 1e3 * sigma ? row[j] / sigma : 1e3;
            decay[j] = -row[j];
        }
        toise_exp(context, count, decay);
        for (int64_t j = 0; j < count; j++) {
            row[j] = (1 + row[j]) * decay[j];
        }
    }
    return TOISE_OK;
}

TOISE_KERNEL(matern, .help = "(1 + d / sigma) exp(-d / sigma), with d the Euclidean distance",
             .options = toise_bandwidth_options, .tile = fill, .resolve = toise_resolve_bandwidth,
             .float_tile = fill_floats);
