/* A map for text and image vectors, by the objective contrastive. */
#include "adaptation.h"

typedef struct {
    adaptation common;
    double temperature;
    double uniform;
    bool single;
} contrastive;

static const toise_option options[] = {
    ADAPTATION_OPTIONS,
    TOISE_RANGE(contrastive, temperature, 0.1, 1e-4, 1e4, "As in the objective"),
    TOISE_RANGE(contrastive, uniform, 0.1, 0, 1, "As in the objective"),
    TOISE_SWITCH(contrastive, single, true, "As in the objective"),
    {0},
};

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    return fit_adaptation(context, self, "contrastive", true, fitting);
}

TOISE_LEARNER(contrastive, .help = "Adapts text or image vectors, for search by their cosine",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_PAIRS | TOISE_TAKES_TRIPLETS |
                       TOISE_READS_BLOCKS,
              .options = options, .fit = fit);
