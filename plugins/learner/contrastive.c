/* A linear map for text and image vectors, by the objective contrastive. */
#include <toise/kit/cosine.h>
#include <toise/kit/embedding.h>
#include <toise/kit/pairs.h>

typedef struct {
    toise_adaptation adaptation;
    double temperature;
    double uniform;
    bool single;
} contrastive;

static const toise_option options[] = {
    TOISE_ADAPTATION_OPTIONS,
    TOISE_RANGE(contrastive, temperature, 0.1, 1e-4, 1e4, "As in the objective"),
    TOISE_RANGE(contrastive, uniform, 0.1, 0, 1, "As in the objective"),
    TOISE_SWITCH(contrastive, single, true, "As in the objective"),
    {0},
};

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    TOISE_TRY(toise_require_classmates(context, fitting->data, "contrastive"));
    const toise_part *objective = NULL;
    TOISE_TRY(toise_objective_of(context, self, "contrastive", &objective));
    return toise_fit_adaptation(context, self, objective, true, fitting);
}

TOISE_LEARNER(contrastive, .help = "Adapts text or image vectors, for search by their cosine",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_PAIRS | TOISE_TAKES_TRIPLETS |
                       TOISE_READS_BLOCKS,
              .options = options, .fit = fit);
