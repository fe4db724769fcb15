/* Replaces each missing value by its column's mean over the training rows. */
#include <toise/learner.h>

typedef struct {
    toise_matrix means;
} stage;

static toise_status warn_empty(toise_context *context, const toise_data *data, int64_t column)
{
    const char *name = toise_list_get(data->features, column).string;
    return name ? toise_warn(context, "impute: column \"%s\" has no value, and becomes 0", name)
                : toise_warn(context, "impute: column %lld has no value, and becomes 0",
                             (long long)column + 1);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_matrix x = fitting->data->x;
    double *means = NULL;
    double *totals = NULL;
    TOISE_SCRATCH(context, means, x.columns);
    TOISE_SCRATCH(context, totals, x.columns);
    for (int64_t i = 0; i < x.rows; i++) {
        const double *row = toise_row(x, i);
        const double weight = toise_row_weight(fitting->data, i);
        for (int64_t j = 0; j < x.columns; j++) {
            /* A running mean leaves a constant column exactly constant. */
            if (!isnan(row[j])) {
                totals[j] += weight;
                means[j] += (row[j] - means[j]) / (totals[j] / weight);
            }
        }
    }
    for (int64_t j = 0; j < x.columns; j++) {
        if (totals[j] <= 0) {
            TOISE_TRY(warn_empty(context, fitting->data, j));
        }
    }
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_map_set_matrix(context, state, "means", toise_view(means, 1, x.columns)));
    return toise_add_stage(context, fitting, state);
}

static toise_status open_stage(void *self, toise_context *context, toise_opening *opening)
{
    opening->keeps_columns = true;
    return toise_expect_matrix(context, opening->state, "means", 1, opening->inputs,
                               &((stage *)self)->means);
}

static toise_status transform(const void *self, toise_context *context, toise_query *query)
{
    const double *means = ((const stage *)self)->means.data;
    for (int64_t i = 0; i < query->x.rows; i++) {
        const double *row = toise_row(query->x, i);
        for (int64_t j = 0; j < query->x.columns; j++) {
            toise_row(query->result, i)[j] = isnan(row[j]) ? means[j] : row[j];
        }
    }
    return TOISE_OK;
}

/* On complete rows it is the identity. */
static toise_status affine(const void *self, toise_context *context, toise_query *query)
{
    toise_set_identity(query->result);
    toise_fill(query->other, 0);
    return TOISE_OK;
}

TOISE_LEARNER(impute, .help = "Replaces missing values by the means of the training rows",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_UNSUPERVISED | TOISE_TAKES_MISSING, .fit = fit,
              .stage_size = sizeof(stage), .open = open_stage, .transform = transform,
              .affine = affine);
