/* `minimize` with the objective mlkr. */
#include <toise/kit/embedding.h>

static const toise_option options[] = {TOISE_EMBEDDING_OPTIONS, {0}};

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_part *objective;
    TOISE_TRY(toise_objective_of(context, self, "mlkr", &objective));
    return toise_fit_embedding(context, self, objective, fitting);
}

TOISE_LEARNER(mlkr, .help = "Metric learning for kernel regression",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_TARGETS, .options = options, .fit = fit);
