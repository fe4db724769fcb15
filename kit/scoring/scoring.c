/* What the measures share. */
#include <stdlib.h>
#include <string.h>
#include <toise/kit/scoring.h>
#include <toise/sort.h>

static toise_status require_model(toise_context *context, const toise_scoring *scoring,
                                  const char *flag)
{
    return scoring->model
               ? TOISE_OK
               : TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                            "the measure reads what its flags do not ask for: it needs %s", flag);
}

toise_status toise_residuals(toise_context *context, const toise_scoring *scoring,
                             double **residuals)
{
    TOISE_SCRATCH(context, *residuals, scoring->x.rows);
    if (scoring->numbers) {
        memcpy(*residuals, scoring->numbers, (size_t)scoring->x.rows * sizeof **residuals);
    } else {
        TOISE_TRY(require_model(context, scoring, "of_targets"));
        TOISE_TRY(toise_predict_numbers(context, scoring->model, scoring->x, *residuals));
    }
    toise_add_scaled(context, scoring->x.rows, -1, scoring->data->targets, *residuals);
    return TOISE_OK;
}

double toise_mean_square(const toise_data *data, const double *values)
{
    double sum = 0;
    for (int64_t i = 0; i < data->x.rows; i++) {
        sum += toise_row_weight(data, i) * values[i] * values[i];
    }
    return sum / toise_total_weight(data);
}

toise_status toise_count_right(toise_context *context, const toise_scoring *scoring,
                               double **counts)
{
    const int32_t *predicted = scoring->predicted;
    if (!predicted) {
        int32_t *asked = NULL;
        TOISE_SCRATCH(context, asked, scoring->x.rows);
        TOISE_TRY(require_model(context, scoring, "of_predictions"));
        TOISE_TRY(toise_predict(context, scoring->model, scoring->x, asked));
        predicted = asked;
    }
    TOISE_SCRATCH(context, *counts, scoring->data->class_count);
    for (int64_t i = 0; i < scoring->x.rows; i++) {
        (*counts)[scoring->data->labels[i]] +=
            predicted[i] == scoring->labels[i] ? toise_row_weight(scoring->data, i) : 0;
    }
    return TOISE_OK;
}

/* ---- Rankings by probability ---- */

/* The rule's value for one of the data's classes. A class that the model lacks ties all rows.
 * `rows` has room for twice the rows. */
static double score_class(const toise_scoring *scoring, toise_matrix probabilities, int64_t class,
                          toise_keyed *rows, toise_rank *ranks, toise_ranking_rule rule)
{
    const toise_data *data = scoring->data;
    const int32_t column = scoring->labels[data->class_rows[data->class_start[class]]];
    for (int64_t i = 0; i < data->x.rows; i++) {
        const double probability = column >= 0 ? toise_row(probabilities, i)[column] : 0;
        rows[i] = (toise_keyed){isnan(probability) ? 0 : -probability, (double)i};
    }
    toise_sort_keyed(data->x.rows, rows, rows + data->x.rows);
    int64_t count = 0;
    toise_rank total = {0};
    for (int64_t i = 0; i < data->x.rows; i++) {
        if (i == 0 || rows[i].key != rows[i - 1].key) {
            ranks[count++] = (toise_rank){0};
        }
        const int64_t row = (int64_t)rows[i].item;
        const double weight = toise_row_weight(data, row);
        const bool is_positive = data->labels[row] == class;
        const toise_rank own = {is_positive ? weight : 0, is_positive ? 0 : weight};
        ranks[count - 1].positives += own.positives;
        ranks[count - 1].negatives += own.negatives;
        total.positives += own.positives;
        total.negatives += own.negatives;
    }
    return rule(count, ranks, total);
}

toise_status toise_score_rankings(toise_context *context, toise_scoring *scoring,
                                  toise_ranking_rule rule)
{
    const toise_data *data = scoring->data;
    if (data->class_count < 2) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a ranking can be scored only on rows of two classes or more");
    }
    toise_matrix probabilities = scoring->probabilities;
    toise_keyed *rows = NULL;
    toise_rank *ranks = NULL;
    TOISE_SCRATCH(context, rows, 2 * data->x.rows);
    TOISE_SCRATCH(context, ranks, data->x.rows);
    if (!probabilities.data) {
        TOISE_TRY(require_model(context, scoring, "of_probabilities"));
        TOISE_TRY(toise_scratch_matrix(context, data->x.rows, toise_list_count(scoring->classes),
                                       &probabilities));
        TOISE_TRY(toise_probabilities(context, scoring->model, scoring->x, probabilities));
    }
    if (data->class_count == 2) {
        const int64_t rarer = toise_class_weight(data, 1) <= toise_class_weight(data, 0);
        scoring->value = score_class(scoring, probabilities, rarer, rows, ranks, rule);
        return TOISE_OK;
    }
    scoring->value = 0;
    for (int64_t k = 0; k < data->class_count; k++) {
        TOISE_TRY(toise_poll(context));
        scoring->value += score_class(scoring, probabilities, k, rows, ranks, rule);
    }
    scoring->value /= (double)data->class_count;
    return TOISE_OK;
}
