/* The Gaussian loss, rho(t) = t: least squares, and the sample covariance. */
#include <toise/loss.h>

static toise_status evaluate(const void *self, toise_context *context, toise_loss_block *block)
{
    for (int64_t i = 0; i < block->count; i++) {
        block->value[i] = block->distance2[i];
        block->slope[i] = 1;
    }
    return TOISE_OK;
}

TOISE_LOSS(gaussian, .help = "The squared distance itself: efficient, but not robust",
           .flags = TOISE_LINEAR, .evaluate = evaluate);
