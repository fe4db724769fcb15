/* Classifies a row by the nearest class mean. */
#include <toise/kit/statistics.h>
#include <toise/kit/voting.h>

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    toise_matrix means;
    TOISE_TRY(toise_check_units(context, fitting->data));
    TOISE_TRY(toise_class_means(context, fitting->data, &means));
    return toise_add_centers_stage(context, fitting, means, NULL);
}

TOISE_LEARNER(centroid, .help = "Classifies by the nearest class mean",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_NEEDS_LABELS | TOISE_FINDS_CENTERS, .fit = fit,
              TOISE_CENTERS_SLOTS);
