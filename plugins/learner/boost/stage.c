#include "stage.h"

enum { BLOCK = 512 }; /* Rows that pass through a tree together. */

toise_status save_meaning(toise_context *context, const meaning *scores, const toise_data *data,
                          bool robust, toise_matrix left_out, toise_map *state)
{
    TOISE_TRY(toise_map_set_matrix(context, state, "center", scores->center));
    TOISE_TRY(toise_map_set_matrix(context, state, "unit", toise_view(&scores->unit, 1, 1)));
    if (data->targets) {
        const toise_number_calibration fitted = toise_keep_sign(data, left_out.data);
        toise_calibrate_numbers(fitted, left_out);
        return toise_save_number_calibration(context, state, fitted);
    }
    if (has_logits(scores) && !robust) {
        return TOISE_OK;
    }
    toise_calibration fitted;
    TOISE_TRY(toise_save_decoder(context, &scores->decoder, state));
    TOISE_TRY(toise_fit_calibration(context, left_out, data, &fitted));
    toise_calibrate(context, fitted, left_out);
    return toise_map_set_matrix(context, state, "calibration",
                                toise_view((double[]){fitted.sharpness, fitted.power}, 1, 2));
}

static toise_status open_meaning(toise_context *context, const toise_map *state, boost_stage *self)
{
    meaning *scores = &self->scores;
    int64_t outputs = scores->class_count > 2 ? scores->class_count : 1;
    if (scores->class_count == 1) {
        return TOISE_FAIL(context, TOISE_INVALID, "boost needs at least two classes");
    }
    TOISE_TRY(toise_open_decoder(context, state, scores->class_count, &scores->decoder));
    if (toise_has_prototypes(&scores->decoder)) {
        outputs = scores->decoder.prototypes.columns;
    }
    toise_matrix numbers;
    TOISE_TRY(toise_expect_matrix(context, state, "center", 1, outputs, &scores->center));
    TOISE_TRY(toise_expect_matrix(context, state, "unit", 1, 1, &numbers));
    scores->unit = numbers.data[0];
    self->is_calibrated = toise_map_find(state, "calibration") >= 0;
    if (self->is_calibrated) {
        TOISE_TRY(toise_expect_matrix(context, state, "calibration", 1, 2, &numbers));
        self->calibration = (toise_calibration){numbers.data[0], numbers.data[1]};
    }
    return toise_open_number_calibration(context, state, &self->number_calibration);
}

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    boost_stage *self = stage;
    self->scores.class_count = opening->class_count;
    opening->outputs = opening->class_count > 0 ? opening->class_count : 1;
    TOISE_TRY(open_meaning(context, opening->state, self));
    toise_tree_sum *sum = NULL;
    TOISE_TRY(toise_open_tree_sum(context, opening->state, opening->inputs,
                                  self->scores.center.columns, &sum));
    self->sum = opening->cache = sum;
    return TOISE_OK;
}

typedef struct {
    const boost_stage *self;
    const toise_query *query;
} predicting;

static toise_status predict_block(void *state, toise_context *context, int64_t block)
{
    const predicting *job = state;
    const boost_stage *self = job->self;
    const toise_matrix result = toise_rows(job->query->result, block * BLOCK, BLOCK);
    toise_floats sums;
    TOISE_TRY(toise_sum_trees(context, self->sum, toise_rows(job->query->x, block * BLOCK, BLOCK),
                              &sums));
    TOISE_TRY(interpret_sums(context, &self->scores, sums, NULL, result));
    if (self->scores.class_count == 0) {
        toise_calibrate_numbers(self->number_calibration, result);
    } else if (self->is_calibrated) {
        toise_calibrate(context, self->calibration, result);
    }
    return TOISE_OK;
}

toise_status predict_rows(const void *stage, toise_context *context, toise_query *query)
{
    const boost_stage *self = stage;
    const double row_work = (double)(self->sum->trees->count * (self->sum->values.rows + 2));
    return toise_parallel(context, (query->x.rows + BLOCK - 1) / BLOCK,
                          (double)query->x.rows * row_work, predict_block,
                          &(predicting){self, query});
}

toise_status predict_classes(const void *stage, toise_context *context, toise_query *query)
{
    const int64_t classes = ((const boost_stage *)stage)->scores.class_count;
    return toise_predict_most_probable(stage, context, query, classes, predict_rows);
}
