/* PLUGIN_NAME: a kernel for toise. Its contract is in <toise/kernel.h>.
 *
 * A kernel gives the similarity of two rows, and must be symmetric and positive semidefinite. This
 * one is Cauchy's, k(a, b) = 1 / (1 + |a - b|^2 / sigma^2): put your own formula in `tile`.
 *
 * To let `toise fit` try it: --also 'kernel_ridge{ kernel = "PLUGIN_NAME" }' */
#include <toise/kernel.h>
#include <toise/neighbors.h>

/* toise checks the options against the schema below, and fills this struct with them. */
typedef struct {
    double sigma;
} settings;

/* With no default, sigma is 0 until the user or `resolve` sets it. */
static const toise_option options[] = {
    {TOISE_FIELD(settings, sigma), .types = TOISE_NUMBER, .rules = TOISE_ABOVE_MINIMUM,
     .maximum = INFINITY, .help = "The width; by default, the spread of the training rows"},
    {0},
};

/* Runs on many threads at once. A matrix may have gaps, so find each row with toise_row. */
static toise_status tile(const void *self, toise_context *context, toise_kernel_tile *tile)
{
    const double sigma = ((const settings *)self)->sigma;
    TOISE_TRY(toise_distance_tile(context, tile->a, tile->b, tile->values));
    for (int64_t i = 0; i < tile->values.rows; i++) {
        double *row = toise_row(tile->values, i);
        for (int64_t j = 0; j < tile->values.columns; j++) {
            row[j] = 1 / (1 + row[j] / (sigma * sigma));
        }
    }
    return TOISE_OK;
}

/* Optional: sets the options that depend on the training rows. They are saved with the model. */
static toise_status resolve(const void *self, toise_context *context,
                            toise_kernel_resolution *resolution)
{
    if (((const settings *)self)->sigma > 0) {
        return TOISE_OK;
    }
    const toise_matrix x = resolution->x;
    double *mean = NULL;
    TOISE_SCRATCH(context, mean, x.columns); /* Zeroed, and freed when the slot returns. */
    for (int64_t i = 0; i < x.rows; i++) {
        toise_add_scaled(context, x.columns, 1 / (double)x.rows, toise_row(x, i), mean);
    }
    double variance = 0;
    for (int64_t i = 0; i < x.rows; i++) {
        variance += toise_distance2(context, x.columns, toise_row(x, i), mean) / (double)x.rows;
    }
    const double sigma = variance > 0 ? sqrt(2 * variance) : 1;
    return toise_map_set(context, resolution->options, "sigma", toise_number(sigma));
}

TOISE_KERNEL(PLUGIN_NAME, .help = "Cauchy's kernel", .options = options, .tile = tile,
             .resolve = resolve);
