/* The Gaussian kernel, exp(-d^2 / (2 sigma^2)). */
#include "../loops.h"

static toise_status fill(const void *self, toise_context *context, toise_kernel_tile *tile)
{
    const double sigma = ((const toise_bandwidth *)self)->sigma;
    TOISE_TRY(toise_bandwidth_distances2(self, context, tile));
    for (int64_t i = 0; i < tile->a.rows; i++) {
        double *row = toise_row(tile->values, i);
        toise_scale(context, tile->b.rows, -0.5 / (sigma * sigma), row);
        toise_exp(context, tile->b.rows, row);
    }
    return TOISE_OK;
}

TOISE_KERNEL(rbf, .help = "The Gaussian kernel, exp(-d^2 / (2 sigma^2))",
             .options = toise_bandwidth_options, .tile = fill, .resolve = toise_resolve_bandwidth,
             .float_tile = fill_floats);
