/* Huber's loss: rho(t) = t up to c = threshold p, and 2 sqrt(c t) - c beyond. */
#include <toise/loss.h>

typedef struct {
    double threshold;
} huber;

static const toise_option options[] = {
    TOISE_POSITIVE(huber, threshold, 1,
                   "The squared distance, per dimension, past which outliers are discounted"),
    {0},
};

static toise_status evaluate(const void *self, toise_context *context, toise_loss_block *block)
{
    const double corner = ((const huber *)self)->threshold * (double)block->dimension;
    for (int64_t i = 0; i < block->count; i++) {
        const double t = block->distance2[i];
        const double slope = t <= corner ? 1 : sqrt(corner / t);
        block->value[i] = t * slope * (2 - slope);
        block->slope[i] = slope;
    }
    return TOISE_OK;
}

TOISE_LOSS(huber, .help = "Huber's loss: squared distances nearby, plain distances far away",
           .options = options, .evaluate = evaluate);
