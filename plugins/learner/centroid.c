/* Classifies a row by the nearest class mean. */
#include "support/centers.h"
#include "support/moments.h"

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    toise_matrix means;
    TOISE_TRY(class_means(context, fitting->data, &means));
    return add_centers_stage(context, fitting, means, NULL);
}

TOISE_LEARNER(centroid, .help = "Classifies by the nearest class mean", .flags = TOISE_NEEDS_LABELS,
              .fit = fit, CENTERS_SLOTS);
