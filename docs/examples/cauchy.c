/* Cauchy's loss, rho(t) = (p + 1) log(1 + t / width). */
#include <toise/loss.h>

typedef struct {
    double width;
} cauchy;

static const toise_option options[] = {
    TOISE_POSITIVE(cauchy, width, 1, "A smaller width discounts far pairs more"),
    {0},
};

static toise_status evaluate(const void *self, toise_context *context, toise_loss_block *block)
{
    const double width = ((const cauchy *)self)->width;
    const double weight = (double)block->dimension + 1;
    for (int64_t i = 0; i < block->count; i++) {
        block->value[i] = block->distance2[i] / width;
        block->slope[i] = weight / (width + block->distance2[i]);
    }
    toise_log1p(context, block->count, block->value);
    toise_scale(context, block->count, weight, block->value);
    return TOISE_OK;
}

TOISE_LOSS(cauchy, .help = "Cauchy's loss", .options = options, .evaluate = evaluate);
