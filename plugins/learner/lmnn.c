/* `minimize` with the objective lmnn. */
#include "support/embedding/embedding.h"
#include "support/margins/margins.h"

typedef struct {
    embedding_options embedding;
    int64_t k;
    double push;
    toise_value passes;
} lmnn;

static const toise_option options[] = {
    MARGIN_OPTIONS(lmnn), PASSES_OPTION(lmnn), EMBEDDING_OPTIONS, {0}};

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_part *objective;
    TOISE_TRY(objective_of(context, self, "lmnn", &objective));
    return fit_embedding(context, self, objective, fitting);
}

TOISE_LEARNER(lmnn, .help = "Large-margin nearest neighbours", .flags = TOISE_NEEDS_LABELS,
              .options = options, .fit = fit);
