/* Codes a sample of the rows, from which the map is learned. */
#include "fitter.h"
#include "work.h"

#include <toise/kit/weights.h>

/* A row of this share of the typical weight always takes part. */
static const double full_weight = 0.5;
enum { FEWEST_THINNED = 12 };

toise_status thin_rows(toise_context *context, const toise_data *sample, int64_t *count,
                       int64_t *rows)
{
    if (!sample->weights) {
        return TOISE_OK;
    }
    double *weights;
    int64_t *kept;
    TOISE_SCRATCH(context, weights, *count);
    TOISE_SCRATCH(context, kept, *count);
    for (int64_t i = 0; i < *count; i++) {
        weights[i] = sample->weights[rows[i]];
    }
    const int64_t kept_count = toise_repeat_by_weight(*count, weights, full_weight, 1, kept);
    if (kept_count >= FEWEST_THINNED) {
        *count = kept_count;
        for (int64_t i = 0; i < kept_count; i++) {
            rows[i] = rows[kept[i]];
        }
    }
    return TOISE_OK;
}

static toise_status fit_coder(toise_context *context, fitter *self, const toise_data *sample,
                              uint64_t seed)
{
    if (sample->weights) {
        int64_t *rows;
        int64_t count = sample->x.rows;
        TOISE_TRY(toise_scratch_range(context, count, &rows));
        TOISE_TRY(thin_rows(context, sample, &count, rows));
        TOISE_TRY(toise_unweighted_rows(context, sample, count, rows, &sample));
    }
    return toise_fit(context, self->options->codes, sample, seed, &self->coder);
}

static toise_status draw_sample(toise_context *context, fitter *self, const double *targets,
                                const toise_data **sample)
{
    const toise_data *data = self->originals;
    toise_data *made = NULL;
    *sample = data;
    if (targets || self->weights) {
        toise_data description = *data;
        description.targets = targets;
        description.weights = self->weights;
        TOISE_HOLD(context, made, toise_data_new(context, &description, &made));
        *sample = made;
    }
    const int64_t count = plan_sample(data->x.columns, toise_effort(context));
    if (count >= data->x.rows) {
        return TOISE_OK;
    }
    int64_t *rows;
    TOISE_SCRATCH(context, rows, count);
    toise_sample(toise_stream(context), data->x.rows, count, rows);
    self->sampled = rows;
    TOISE_HOLD(context, made, toise_data_rows(context, *sample, count, rows, &made));
    *sample = made;
    return TOISE_OK;
}

toise_status code_sample(toise_context *context, fitter *self, const double *targets, uint64_t seed)
{
    const toise_part *codes = self->options->codes;
    const toise_data *sample = NULL;
    toise_data *coded = NULL;
    TOISE_TRY(draw_sample(context, self, targets, &sample));
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_HOLD(context, self->coder,
               toise_rewind(context, mark, fit_coder(context, self, sample, seed)));
    if (toise_model_predicts(self->coder)) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s predicts, so it cannot give the codes",
                          toise_part_plugin(codes)->name);
    }
    TOISE_HOLD(context, coded, toise_transform_data(context, self->coder, sample, &coded));
    if (coded->has_missing) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the codes have missing values: use expand, or start them with impute");
    }
    self->sample = coded;
    return TOISE_OK;
}
