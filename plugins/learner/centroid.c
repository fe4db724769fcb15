/* Classifies a row by the nearest class mean. */
#include <toise/kit/spaces.h>
#include <toise/kit/statistics.h>
#include <toise/kit/voting.h>
#include <toise/policy.h>

typedef struct {
    const toise_part *manifold;
    const toise_part *loss;
} centroid;

static const toise_option options[] = {
    TOISE_MANIFOLD_OF_ROWS(centroid),
    TOISE_SUBPART(centroid, loss, "loss", NULL, "A robust loss, for means that withstand outliers"),
    {0},
};

static toise_status fit_points(toise_context *context, const centroid *self, toise_fitting *fitting)
{
    const toise_data *data = fitting->data;
    const toise_part *manifold = self->manifold;
    toise_points given;
    toise_matrix means;
    if (!manifold) {
        TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_FLAT_MANIFOLD, NULL, &manifold));
    }
    TOISE_TRY(toise_data_points(context, manifold, data, &given));
    TOISE_TRY(toise_scratch_matrix(context, data->class_count, data->x.columns, &means));
    TOISE_TRY(toise_group_means(context, &given, data->labels, data->weights, self->loss, means));
    TOISE_TRY(toise_map_set_matrix(context, fitting->report, "centers", means));
    return toise_add_centers_in(context, fitting, self->manifold ? &given.space : NULL, means,
                                NULL);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const centroid *learner = self;
    if (learner->manifold || learner->loss) {
        return fit_points(context, learner, fitting);
    }
    toise_matrix means;
    TOISE_TRY(toise_check_units(context, fitting->data));
    TOISE_TRY(toise_class_means(context, fitting->data, &means));
    return toise_add_centers_stage(context, fitting, means, NULL);
}

TOISE_LEARNER(centroid, .help = "Classifies by the nearest class mean",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_NEEDS_LABELS | TOISE_FINDS_CENTERS,
              .options = options, .fit = fit, TOISE_CENTERS_SLOTS);
