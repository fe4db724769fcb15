/* `minimize` with the objective mcml. */
#include "support/embedding/embedding.h"

static const toise_option options[] = {EMBEDDING_OPTIONS, {0}};

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_part *objective;
    TOISE_TRY(objective_of(context, self, "mcml", &objective));
    return fit_embedding(context, self, objective, fitting);
}

TOISE_LEARNER(mcml, .help = "Maximally collapsing metric learning", .flags = TOISE_NEEDS_LABELS,
              .options = options, .fit = fit);
