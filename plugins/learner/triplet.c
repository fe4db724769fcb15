/* A linear map, by the objective triplet. */
#include <toise/kit/cosine.h>
#include <toise/kit/embedding.h>
#include <toise/kit/pairs.h>

typedef struct {
    toise_adaptation adaptation;
    double margin;
    bool normalize;
} triplet;

static const toise_option options[] = {
    TOISE_ADAPTATION_OPTIONS,
    TOISE_POSITIVE(triplet, margin, 0.2, "As in the objective"),
    TOISE_SWITCH(triplet, normalize, true, "Whether the model scales each row to length 1"),
    {0},
};

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    TOISE_TRY(toise_require_classmates(context, fitting->data, "triplet"));
    const toise_part *objective = NULL;
    TOISE_TRY(toise_objective_of(context, self, "triplet", &objective));
    return toise_fit_adaptation(context, self, objective, ((const triplet *)self)->normalize,
                                fitting);
}

TOISE_LEARNER(triplet, .help = "Brings each anchor closer to its nearer row than to its farther",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_PAIRS | TOISE_TAKES_TRIPLETS |
                       TOISE_READS_BLOCKS,
              .options = options, .fit = fit);
