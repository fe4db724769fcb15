/* Any objective of the embedded rows, over linear maps on any manifold. */
#include <toise/kit/embedding.h>

typedef struct {
    toise_embedding_options embedding;
    const toise_part *objective;
} minimize;

static const toise_option options[] = {
    {TOISE_FIELD(minimize, objective), .types = TOISE_PART, .kind = "objective",
     .rules = TOISE_REQUIRED, .help = "What to minimise"},
    TOISE_EMBEDDING_OPTIONS,
    {0},
};

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const minimize *given = self;
    return toise_fit_embedding(context, &given->embedding, given->objective, fitting);
}

TOISE_LEARNER(minimize, .help = "The linear map that minimises an objective",
              .flags = TOISE_NEEDS_LABELS, .options = options, .fit = fit);
