/* `minimize` with the objective mcml. */
#include <toise/kit/embedding.h>

static const toise_option options[] = {TOISE_EMBEDDING_OPTIONS, {0}};

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_part *objective;
    TOISE_TRY(toise_objective_of(context, self, "mcml", &objective));
    return toise_fit_embedding(context, self, objective, fitting);
}

TOISE_LEARNER(mcml, .help = "Maximally collapsing metric learning", .flags = TOISE_NEEDS_LABELS,
              .options = options, .fit = fit);
