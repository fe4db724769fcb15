/* The offset and the slope are found by a compass search, which needs no derivative of the measure.
 */
#include "aim.h"

#include "stage.h"

#include <toise/kit/statistics.h>

enum { MOST_ROUNDS = 60 };

/* Steps are in units of the slope, and of the median residual for the offset. */
static const double first_step = 0.5;
static const double last_step = 1e-3;

static toise_status measure_rows(toise_context *context, const scorer *self, toise_matrix predicted,
                                 double *score)
{
    toise_predictions predictions = {.values = predicted};
    if (self->data->labels) {
        int32_t *labels = NULL;
        toise_matrix votes;
        TOISE_SCRATCH(context, labels, predicted.rows);
        TOISE_TRY(toise_scratch_copy(context, predicted, &votes));
        cast_votes(context, self->emphasis, votes, labels);
        /* A class that these rows lack stands as any wrong one. */
        const int32_t classes = (int32_t)self->data->class_count;
        for (int64_t i = 0; i < predicted.rows; i++) {
            labels[i] = labels[i] < classes ? labels[i] : (self->data->labels[i] + 1) % classes;
        }
        predictions = (toise_predictions){toise_columns(predicted, 0, classes), labels};
    }
    return toise_measure_predictions(context, self->measure, &predictions, self->data, score);
}

toise_status score_predictions(toise_context *context, const scorer *self, toise_matrix predicted,
                               double *score)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, measure_rows(context, self, predicted, score));
}

typedef struct {
    const scorer *scorer;
    toise_matrix left_out;
    toise_matrix room;
    toise_number_calibration best;
    double least_loss;
} search;

/* Keeps a calibration if it is the best so far. One for which the measure has no value is not. */
static toise_status try_calibration(toise_context *context, search *self,
                                    toise_number_calibration tried)
{
    double score = 0;
    toise_copy(self->left_out, self->room);
    toise_calibrate_numbers(tried, self->room);
    const toise_status status = score_predictions(context, self->scorer, self->room, &score);
    const double loss =
        toise_part_is(self->scorer->measure, TOISE_LOWER_IS_BETTER) ? score : -score;
    if (status == TOISE_OK && loss < self->least_loss) {
        self->best = tried;
        self->least_loss = loss;
    }
    return status == TOISE_DOMAIN ? toise_poll(context) : status;
}

static toise_status descend(toise_context *context, search *self)
{
    const double *targets = self->scorer->data->targets;
    const int64_t rows = self->left_out.rows;
    TOISE_TRY(toise_scratch_copy(context, self->left_out, &self->room));
    const double pivot = toise_median(rows, self->room.data);
    for (int64_t i = 0; i < rows; i++) {
        self->room.data[i] = fabs(self->left_out.data[i] - targets[i]);
    }
    const double unit = toise_median(rows, self->room.data);
    TOISE_TRY(try_calibration(context, self, self->best));
    double step = first_step;
    for (int round = 0; round < MOST_ROUNDS && step > last_step; round++) {
        const double before = self->least_loss;
        for (int sign = -1; sign <= 1; sign += 2) {
            toise_number_calibration shifted = self->best;
            shifted.offset += sign * step * unit;
            TOISE_TRY(try_calibration(context, self, shifted));
            /* Turning about a typical prediction leaves the best offset about where it was. */
            toise_number_calibration turned = self->best;
            turned.slope = fmax(0, turned.slope + sign * step);
            turned.offset -= (turned.slope - self->best.slope) * pivot;
            TOISE_TRY(try_calibration(context, self, turned));
        }
        step = self->least_loss < before ? step : step / 2;
    }
    return TOISE_OK;
}

toise_status aim_at_measure(toise_context *context, const scorer *self, toise_matrix left_out,
                            toise_number_calibration *fitted)
{
    search state = {.scorer = self,
                    .left_out = left_out,
                    .best = toise_keep_sign(self->data, left_out.data),
                    .least_loss = INFINITY};
    if (!toise_part_is(self->measure, TOISE_WANTS_MEAN)) {
        TOISE_TRY(descend(context, &state));
    }
    *fitted = state.best;
    toise_calibrate_numbers(*fitted, left_out);
    return TOISE_OK;
}
