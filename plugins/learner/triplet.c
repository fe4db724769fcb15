/* A map, by the objective triplet. */
#include "adaptation.h"

typedef struct {
    adaptation common;
    double margin;
    bool normalize;
} triplet;

static const toise_option options[] = {
    ADAPTATION_OPTIONS,
    TOISE_POSITIVE(triplet, margin, 0.2, "As in the objective"),
    TOISE_SWITCH(triplet, normalize, true, "Whether the model scales each row to length 1"),
    {0},
};

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    return fit_adaptation(context, self, "triplet", ((const triplet *)self)->normalize, fitting);
}

TOISE_LEARNER(triplet, .help = "Brings each anchor closer to its nearer row than to its farther",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_PAIRS | TOISE_TAKES_TRIPLETS |
                       TOISE_READS_BLOCKS,
              .options = options, .fit = fit);
