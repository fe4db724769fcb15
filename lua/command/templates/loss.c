/* PLUGIN_NAME: a loss for toise. Its contract is in <toise/loss.h>.
 *
 * A loss says what a squared distance t costs. A typical t is about equal to the dimension p. This
 * one is Cauchy's, rho(t) = (p + 1) log(1 + t / width): put your own formula in `evaluate`.
 *
 * To let `toise fit` try it: --also 'kernel_ridge{ loss = "PLUGIN_NAME" }' */
#include <toise/loss.h>

/* toise checks the options against the schema below, and fills this struct with them. */
typedef struct {
    double width;
} settings;

static const toise_option options[] = {
    TOISE_POSITIVE(settings, width, 1, "A smaller width discounts far pairs more"),
    {0},
};

/* Runs on many threads at once, so it writes only its results. */
static toise_status evaluate(const void *self, toise_context *context, toise_loss_block *block)
{
    const double width = ((const settings *)self)->width;
    const double weight = (double)block->dimension + 1;
    for (int64_t i = 0; i < block->count; i++) {
        block->value[i] = block->distance2[i] / width;
        block->slope[i] = weight / (width + block->distance2[i]); /* rho'(t) */
    }
    /* These work on the whole block, with the processor's vector instructions. */
    toise_log1p(context, block->count, block->value);
    toise_scale(context, block->count, weight, block->value);
    return TOISE_OK;
}

/* Add .flags = TOISE_SCALE_INVARIANT or TOISE_LINEAR if your loss is so. */
TOISE_LOSS(PLUGIN_NAME, .help = "Cauchy's loss", .options = options, .evaluate = evaluate);
