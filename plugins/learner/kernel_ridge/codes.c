/* Codes a sample of the rows, from which the map is learned. */
#include "fitter.h"

/* The batches could not use more rows than this; wide data get fewer. */
enum { MOST_ROWS = 40000, FEWEST_ROWS = 4000, MOST_CELLS = 8 * 1000 * 1000 };

static toise_status draw_sample(toise_context *context, const toise_data *data,
                                const double *targets, const toise_data **sample)
{
    toise_data *made = NULL;
    *sample = data;
    if (targets) {
        toise_data description = *data;
        description.targets = targets;
        TOISE_HOLD(context, made, toise_data_new(context, &description, &made));
        *sample = made;
    }
    const int64_t count =
        (int64_t)fmax(FEWEST_ROWS, fmin(MOST_ROWS, MOST_CELLS / (double)data->x.columns));
    if (count >= data->x.rows) {
        return TOISE_OK;
    }
    int64_t *rows;
    TOISE_SCRATCH(context, rows, count);
    toise_sample(toise_stream(context), data->x.rows, count, rows);
    TOISE_HOLD(context, made, toise_data_rows(context, *sample, count, rows, &made));
    *sample = made;
    return TOISE_OK;
}

toise_status code_sample(toise_context *context, fitter *self, const double *targets, uint64_t seed)
{
    const toise_part *codes = self->options->codes;
    const toise_data *sample = NULL;
    toise_data *coded = NULL;
    TOISE_TRY(draw_sample(context, self->originals, targets, &sample));
    TOISE_HOLD(context, self->coder, toise_fit(context, codes, sample, seed, &self->coder));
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
