/* A record of bounded size of a model's left-out predictions, beside the true outcomes. */
#include "model/validation.h"

#include "model/columns.h"

#include <float.h>
#include <toise/answers.h>

enum {
    MOST_BINS = 10,
    FEWEST_BIN_ROWS = 10,  /* So that a bin's mean gives no row's outcome away. */
    MOST_CONFUSIONS = 400, /* All those of 20 classes. */
    WORST_ROWS = 50,
    SAMPLED_ROWS = 500, /* Enough for a scatter plot. */
};

/* One left-out row. With classes, the outcome and the prediction are positions among them. */
typedef struct {
    int64_t row;
    double weight;
    double outcome;
    double prediction;
    double confidence;  /* The probability of the predicted class... */
    double probability; /* ...and of the row's own. */
} verdict;

typedef struct {
    const toise_data *data;
    int64_t count;
    verdict *verdicts;
    toise_keyed_row *order; /* Room to sort them. */
    toise_map *record;
} recorder;

static verdict judge_row(const toise_data *data, const toise_validation *seen, int64_t i)
{
    const double *predicted = toise_row(seen->predictions, i);
    const int64_t row = seen->rows[i];
    const double weight = toise_row_weight(data, row);
    if (!data->labels) {
        return (verdict){row, weight, data->targets[row], predicted[0], 0, 0};
    }
    int64_t best = seen->labels ? seen->labels[i] : 0;
    for (int64_t k = 1; !seen->labels && k < data->class_count; k++) {
        best = predicted[k] > predicted[best] ? k : best;
    }
    const int32_t label = data->labels[row];
    return (verdict){row, weight, label, (double)best, predicted[best], predicted[label]};
}

/* A map with the outcome and the prediction, held in scratch. */
static toise_status start_entry(toise_context *context, const toise_data *data,
                                const verdict *judged, toise_map **entry)
{
    toise_value outcome = toise_number(judged->outcome);
    toise_value prediction = toise_number(judged->prediction);
    if (data->labels) {
        outcome = toise_list_get(data->classes, (int64_t)judged->outcome);
        prediction = toise_list_get(data->classes, (int64_t)judged->prediction);
    }
    TOISE_HOLD(context, *entry, toise_map_new(context, entry));
    TOISE_TRY(toise_map_set(context, *entry, "outcome", outcome));
    return toise_map_set(context, *entry, "prediction", prediction);
}

/* The log loss, and for each class its weight and how much of that was predicted rightly. */
static toise_status score_classes(toise_context *context, const recorder *self)
{
    toise_matrix classes;
    double total = 0;
    double loss = 0;
    TOISE_TRY(toise_scratch_matrix(context, self->data->class_count, 2, &classes));
    for (int64_t i = 0; i < self->count; i++) {
        const verdict *next = &self->verdicts[i];
        double *own = toise_row(classes, (int64_t)next->outcome);
        own[0] += next->weight;
        own[1] += next->outcome == next->prediction ? next->weight : 0;
        total += next->weight;
        loss -= next->weight * log(fmax(next->probability, DBL_EPSILON));
    }
    TOISE_TRY(toise_map_set(context, self->record, "log_loss", toise_number(loss / total)));
    return toise_map_set_matrix(context, self->record, "classes", classes);
}

/* The errors of the predictions, and those of always answering the mean outcome. */
static toise_status score_numbers(toise_context *context, const recorder *self)
{
    static const char *const names[2][2] = {{"rmse", "mae"}, {"baseline_rmse", "baseline_mae"}};
    double total = 0;
    double mean = 0;
    for (int64_t i = 0; i < self->count; i++) {
        total += self->verdicts[i].weight;
    }
    for (int64_t i = 0; i < self->count; i++) {
        mean += self->verdicts[i].weight / total * self->verdicts[i].outcome;
    }
    for (int is_baseline = 0; is_baseline < 2; is_baseline++) {
        double rmse = 0;
        double mae = 0;
        for (int64_t i = 0; i < self->count; i++) {
            const verdict *next = &self->verdicts[i];
            const double error = fabs(next->outcome - (is_baseline ? mean : next->prediction));
            rmse = hypot(rmse, sqrt(next->weight / total) * error);
            mae += next->weight / total * error;
        }
        TOISE_TRY(toise_map_set(context, self->record, names[is_baseline][0], toise_number(rmse)));
        TOISE_TRY(toise_map_set(context, self->record, names[is_baseline][1], toise_number(mae)));
    }
    return TOISE_OK;
}

/* Bins of equal counts, by what was expected: the prediction, or the confidence in it. */
static toise_status record_calibration(toise_context *context, const recorder *self)
{
    enum { EXPECTED, OBSERVED, WEIGHT, MEAN_ERROR, FIELDS };
    const bool has_classes = self->data->labels;
    const int64_t count = (int64_t)fmin(MOST_BINS, floor((double)self->count / FEWEST_BIN_ROWS));
    if (count == 0) {
        return TOISE_OK;
    }
    for (int64_t i = 0; i < self->count; i++) {
        const verdict *next = &self->verdicts[i];
        self->order[i] = (toise_keyed_row){has_classes ? next->confidence : next->prediction, i};
    }
    toise_sort_rows(self->count, self->order);
    toise_matrix bins;
    TOISE_TRY(toise_scratch_matrix(context, count, FIELDS, &bins));
    for (int64_t i = 0; i < self->count; i++) {
        const verdict *next = &self->verdicts[self->order[i].row];
        const double expected = self->order[i].key;
        const double observed = has_classes ? next->outcome == next->prediction : next->outcome;
        double *bin = toise_row(bins, i * count / self->count);
        bin[WEIGHT] += next->weight;
        const double share = next->weight / bin[WEIGHT];
        bin[EXPECTED] += share * (expected - bin[EXPECTED]);
        bin[OBSERVED] += share * (observed - bin[OBSERVED]);
        bin[MEAN_ERROR] += share * (fabs(observed - expected) - bin[MEAN_ERROR]);
    }
    return toise_map_set_matrix(context, self->record, "calibration", bins);
}

/* The weight of each pair of a class and a predicted class that occurs, the heaviest first. */
static toise_status record_confusions(toise_context *context, const recorder *self)
{
    toise_keyed_row *order = self->order;
    for (int64_t i = 0; i < self->count; i++) {
        const verdict *next = &self->verdicts[i];
        order[i] = (toise_keyed_row){
            next->outcome * (double)self->data->class_count + next->prediction, i};
    }
    toise_sort_rows(self->count, order);
    int64_t pairs = 0;
    for (int64_t first = 0, end = 0; first < self->count; first = end) {
        end = toise_end_of_ties(self->count, order, first);
        double weight = 0;
        for (int64_t i = first; i < end; i++) {
            weight += self->verdicts[order[i].row].weight;
        }
        order[pairs++] = (toise_keyed_row){-weight, order[first].row};
    }
    toise_sort_rows(pairs, order);
    toise_list *confusions = NULL;
    TOISE_HOLD(context, confusions, toise_list_new(context, &confusions));
    for (int64_t i = 0; i < pairs && i < MOST_CONFUSIONS; i++) {
        toise_map *entry = NULL;
        TOISE_TRY(start_entry(context, self->data, &self->verdicts[order[i].row], &entry));
        TOISE_TRY(toise_map_set(context, entry, "weight", toise_number(-order[i].key)));
        TOISE_TRY(toise_list_add(context, confusions, toise_map_value(entry)));
    }
    return toise_map_set(context, self->record, "confusions", toise_list_value(confusions));
}

static toise_status add_worst_row(toise_context *context, const toise_data *data,
                                  const verdict *judged, toise_list *worst)
{
    const int64_t source = toise_source_row(data, judged->row);
    toise_map *entry = NULL;
    TOISE_TRY(start_entry(context, data, judged, &entry));
    TOISE_TRY(toise_map_set(context, entry, "row", toise_number((double)source + 1)));
    if (data->ids && !data->ids_are_inferred) {
        TOISE_TRY(
            toise_map_set(context, entry, "id", toise_string(toise_data_id(data, judged->row))));
    }
    if (data->labels) {
        TOISE_TRY(toise_map_set(context, entry, "confidence", toise_number(judged->confidence)));
        TOISE_TRY(toise_map_set(context, entry, "probability", toise_number(judged->probability)));
    }
    return toise_list_add(context, worst, toise_map_value(entry));
}

/* Of the rows that were predicted wrongly, those with the least probable class or the largest
 * error. */
static toise_status record_worst(toise_context *context, const recorder *self)
{
    int64_t wrong = 0;
    for (int64_t i = 0; i < self->count; i++) {
        const verdict *next = &self->verdicts[i];
        const double error = fabs(next->outcome - next->prediction);
        if (error > 0) {
            self->order[wrong++] =
                (toise_keyed_row){self->data->labels ? next->probability : -error, i};
        }
    }
    toise_sort_rows(wrong, self->order);
    toise_list *worst = NULL;
    TOISE_HOLD(context, worst, toise_list_new(context, &worst));
    for (int64_t i = 0; i < wrong && i < WORST_ROWS; i++) {
        TOISE_TRY(add_worst_row(context, self->data, &self->verdicts[self->order[i].row], worst));
    }
    return toise_map_set(context, self->record, "worst", toise_list_value(worst));
}

static toise_status record_sample(toise_context *context, const recorder *self)
{
    toise_matrix sample;
    int64_t drawn[SAMPLED_ROWS] = {0};
    const int64_t count = self->count < SAMPLED_ROWS ? self->count : SAMPLED_ROWS;
    TOISE_TRY(toise_scratch_matrix(context, count, 2, &sample));
    draw_rows(self->count, count, drawn);
    for (int64_t i = 0; i < count; i++) {
        toise_row(sample, i)[0] = self->verdicts[drawn[i]].prediction;
        toise_row(sample, i)[1] = self->verdicts[drawn[i]].outcome;
    }
    return toise_map_set_matrix(context, self->record, "sample", sample);
}

toise_status model_keep_validation(toise_context *context, toise_model *model,
                                   const toise_data *data, const toise_validation *seen)
{
    recorder self = {.data = data, .count = seen->predictions.rows};
    TOISE_SCRATCH(context, self.verdicts, self.count);
    TOISE_SCRATCH(context, self.order, self.count);
    for (int64_t i = 0; i < self.count; i++) {
        self.verdicts[i] = judge_row(data, seen, i);
    }
    TOISE_HOLD(context, self.record, toise_map_new(context, &self.record));
    TOISE_TRY(toise_map_set(context, self.record, "count", toise_number((double)self.count)));
    TOISE_TRY((data->labels ? score_classes : score_numbers)(context, &self));
    TOISE_TRY(record_calibration(context, &self));
    TOISE_TRY((data->labels ? record_confusions : record_sample)(context, &self));
    TOISE_TRY(record_worst(context, &self));
    toise_release(model->validation);
    model->validation = toise_retain(self.record);
    return TOISE_OK;
}

toise_status model_finish_validation(toise_context *context, toise_model *model)
{
    static const char *const summaries[] = {"count",   "calibration",   "confusions",
                                            "classes", "log_loss",      "rmse",
                                            "mae",     "baseline_rmse", "baseline_mae"};
    if (!model->validation || model_finds_rows(model)) {
        return TOISE_OK;
    }
    toise_map *kept = NULL;
    TOISE_HOLD(context, kept, toise_map_new(context, &kept));
    for (size_t i = 0; i < sizeof summaries / sizeof *summaries; i++) {
        const toise_value summary = toise_map_get(model->validation, summaries[i]);
        if (summary.type != TOISE_NIL) {
            TOISE_TRY(toise_map_set(context, kept, summaries[i], summary));
        }
    }
    toise_release(model->validation);
    model->validation = toise_retain(kept);
    return TOISE_OK;
}

const toise_map *toise_model_validation(const toise_model *model)
{
    return model->validation;
}
