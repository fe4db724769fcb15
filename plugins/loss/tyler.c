/* Tyler's loss (1987), rho(t) = p log t: only directions count, so no outlier is far away. */
#include <toise/loss.h>

static toise_status evaluate(const void *self, toise_context *context, toise_loss_block *block)
{
    const double dimension = (double)block->dimension;
    for (int64_t i = 0; i < block->count; i++) {
        block->value[i] = block->distance2[i];
        block->slope[i] = dimension / block->distance2[i];
    }
    toise_log(context, block->count, block->value);
    toise_scale(context, block->count, dimension, block->value);
    return TOISE_OK;
}

TOISE_LOSS(tyler, .help = "Tyler's loss: the most robust, and blind to scale",
           .flags = TOISE_SCALE_INVARIANT, .evaluate = evaluate);
