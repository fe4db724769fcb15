/* The Euclidean distance, as a baseline. */
#include <toise/learner.h>

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    return toise_add_linear_stage(context, fitting, NULL, NULL, NULL);
}

TOISE_LEARNER(identity, .help = "Leaves the rows as they are: the Euclidean distance",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_UNSUPERVISED | TOISE_READS_BLOCKS, .fit = fit);
