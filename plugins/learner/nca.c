/* `minimize` with the objective nca. */
#include <toise/kit/embedding.h>

static const toise_option options[] = {TOISE_EMBEDDING_OPTIONS, {0}};

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_part *objective;
    TOISE_TRY(toise_objective_of(context, self, "nca", &objective));
    return toise_fit_embedding(context, self, objective, fitting);
}

TOISE_LEARNER(nca, .help = "Neighbourhood components analysis", .flags = TOISE_NEEDS_LABELS,
              .options = options, .fit = fit);
