/* Stochastic gradient descent on a manifold (Bonnabel, 2013), with momentum. Gradients are clipped,
 * so that one rate is safe for gentle costs and for steep ones. */
#include <toise/kit/stochastic.h>

typedef struct {
    int64_t batch;
    double momentum;
    double rate;
    double clip;
} sgd;

static const toise_option options[] = {
    TOISE_STOCHASTIC_OPTIONS(sgd),
    TOISE_POSITIVE(
        sgd, rate, 1,
        "The multiple of the gradient in a step; it falls to 0 in the run's second half"),
    TOISE_POSITIVE(sgd, clip, 0.1,
                   "Shorten a gradient whose columns are longer than this on average"),
    {0},
};

/* The state is the running mean of the gradient. */
static toise_status start(const void *self, toise_context *context, toise_search *search)
{
    search->state = toise_scratch(context, search->dimension, sizeof(double));
    return search->state ? TOISE_OK : TOISE_NO_MEMORY;
}

static toise_status advance(const void *self, toise_context *context, toise_search *search)
{
    const sgd *given = self;
    double columns = 0;
    for (int64_t b = 0; b < search->block_count; b++) {
        columns += (double)search->blocks[b].columns;
    }
    double norm2 = 0;
    TOISE_TRY(toise_search_inner(context, search, search->gradient, search->gradient, &norm2));
    const double share = (1 - given->momentum) * fmin(1, given->clip * sqrt(columns / norm2));
    const double kept = search->iteration > 0 ? given->momentum : 0;

    double *mean = search->state;
    TOISE_TRY(toise_search_transport(context, search, mean));
    for (int64_t i = 0; i < search->dimension; i++) {
        mean[i] = kept * mean[i] + share * search->gradient[i];
        search->direction[i] = -mean[i];
    }
    return toise_stochastic_step(context, search, given->batch, given->rate);
}

TOISE_OPTIMIZER(sgd, .help = "Stochastic gradient descent with momentum, on batches of rows",
                .options = options, .start = start, .advance = advance);
