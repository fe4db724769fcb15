/* `minimize` with the objective lmnn. */
#include <toise/kit/embedding.h>
#include <toise/kit/margins.h>

typedef struct {
    toise_embedding_options embedding;
    int64_t k;
    double push;
    toise_value passes;
} lmnn;

static const toise_option options[] = {
    TOISE_MARGIN_OPTIONS(lmnn), TOISE_PASSES_OPTION(lmnn), TOISE_EMBEDDING_OPTIONS, {0}};

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_part *objective;
    TOISE_TRY(toise_objective_of(context, self, "lmnn", &objective));
    return toise_fit_embedding(context, self, objective, fitting);
}

TOISE_LEARNER(lmnn, .help = "Large-margin nearest neighbours", .flags = TOISE_NEEDS_LABELS,
              .options = options, .fit = fit);
