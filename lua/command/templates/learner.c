/* PLUGIN_NAME: a learner for toise. Its contract is in <toise/learner.h>.
 *
 * A learner fits a data set into stages. A linear one needs only `fit`: toise applies, saves and
 * loads its stage. This one divides each feature by its spread inside the classes: put your own
 * method in `fit`.
 *
 * To let `toise fit` try it: --also PLUGIN_NAME */
#include <toise/learner.h>

/* toise checks the options against the schema below, and fills this struct with them. */
typedef struct {
    double power;
} settings;

static const toise_option options[] = {
    TOISE_RANGE(settings, power, 1, 0, 2, "The power of the spread that divides a feature"),
    {0},
};

/* Scratch is zeroed, and freed when `fit` returns. TOISE_TRY returns on a failure. */
static toise_status class_means(toise_context *context, const toise_data *data, toise_matrix *means)
{
    TOISE_TRY(toise_scratch_matrix(context, data->class_count, data->x.columns, means));
    for (int64_t i = 0; i < data->x.rows; i++) {
        const int32_t label = data->labels[i];
        toise_add_scaled(context, data->x.columns, 1 / (double)data->class_sizes[label],
                         toise_row(data->x, i), toise_row(*means, label));
    }
    return TOISE_OK;
}

/* Long work should call toise_poll twice a second, so that the user can stop it. */
static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_data *data = fitting->data;
    const toise_matrix x = data->x;
    toise_matrix means;
    double *scales = NULL;
    TOISE_TRY(class_means(context, data, &means));
    TOISE_SCRATCH(context, scales, x.columns);
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < x.columns; j++) {
            const double deviation = toise_row(x, i)[j] - toise_row(means, data->labels[i])[j];
            scales[j] += deviation * deviation / (double)x.rows;
        }
    }
    for (int64_t j = 0; j < x.columns; j++) {
        const double spread = sqrt(scales[j]);
        const bool varies = spread > 1e-12 * fabs(toise_row(x, 0)[j]); /* By more than rounding. */
        scales[j] = varies ? pow(spread, -((const settings *)self)->power) : 1;
    }
    /* The stage is ((x - center) * scales) components, and each of the three may be NULL. For one
     * that is not linear, see toise_add_stage and the slots `open` and `transform`. */
    return toise_add_linear_stage(context, fitting, NULL, scales, NULL);
}

/* With TOISE_NEEDS_LABELS, `fit` only ever sees data that have two classes or more. */
TOISE_LEARNER(PLUGIN_NAME, .help = "Divides each feature by its spread inside the classes",
              .flags = TOISE_NEEDS_LABELS, .options = options, .fit = fit);
