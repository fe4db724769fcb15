/* Welsch's loss, rho(t) = w (1 - exp(-t / w)) with w = 8 p, in a tuned loop of its own. */
#include "loop.h"

static void fill(double width, toise_loss_block *block)
{
    for (int64_t i = 0; i < block->count; i++) {
        block->slope[i] = exp(-block->distance2[i] / width);
        block->value[i] = width * (1 - block->slope[i]);
    }
}

const loop_table loop_reference = {fill};

static toise_status evaluate(const void *self, toise_context *context, toise_loss_block *block)
{
    TOISE_SIMD_SELECT(context, loop)->fill(8 * (double)block->dimension, block);
    return TOISE_OK;
}

TOISE_LOSS(welsch, .help = "Welsch's loss", .evaluate = evaluate);
