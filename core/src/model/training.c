/* What a model remembers of its training data: which rows they were, and how their columns vary. */
#include "data/deferred.h"
#include "model/model.h"

#include <inttypes.h>

/* Columns are summarised from this many evenly spaced rows, at most. */
enum { SUMMARISED_ROWS = 2048 };

/* Welford's update of each column's summaries by one row. Gaps are left out of `counts`. */
static void summarise_row(const double *row, double *counts, toise_matrix summaries)
{
    double *mean = toise_row(summaries, COLUMN_MEAN);
    double *squares = toise_row(summaries, COLUMN_DEVIATION);
    double *least = toise_row(summaries, COLUMN_LEAST);
    double *greatest = toise_row(summaries, COLUMN_GREATEST);
    for (int64_t j = 0; j < summaries.columns; j++) {
        if (!isnan(row[j])) {
            const double change = row[j] - mean[j];
            least[j] = counts[j] == 0 || row[j] < least[j] ? row[j] : least[j];
            greatest[j] = counts[j] == 0 || row[j] > greatest[j] ? row[j] : greatest[j];
            mean[j] += change / ++counts[j];
            squares[j] += change * (row[j] - mean[j]);
        }
    }
}

toise_status model_remember_data(toise_context *context, toise_model *model, const toise_data *data)
{
    const toise_extras extras = toise_data_extras(data);
    toise_array *sample = NULL;
    if (deferred(data->array)) {
        TOISE_HOLD(context, sample,
                   deferred(data->array)->sample(context, data->array, SUMMARISED_ROWS, &sample));
    }
    const toise_matrix x = sample ? sample->matrix : data->x;
    model->row_count = data->x.rows;
    model->source_rows = toise_retain(extras.source_rows);
    model->ids = toise_retain(extras.ids);
    model->targets = toise_retain(extras.targets);
    toise_array *columns = NULL;
    double *counts = NULL;
    TOISE_HOLD(context, columns, toise_array_new(context, COLUMN_SUMMARIES, x.columns, &columns));
    TOISE_SCRATCH(context, counts, x.columns);
    const int64_t count = x.rows < SUMMARISED_ROWS ? x.rows : SUMMARISED_ROWS;
    for (int64_t i = 0; i < count; i++) {
        summarise_row(toise_row(x, i * x.rows / count), counts, columns->matrix);
    }
    double *deviations = toise_row(columns->matrix, COLUMN_DEVIATION);
    for (int64_t j = 0; j < x.columns; j++) {
        deviations[j] = sqrt(deviations[j] / fmax(counts[j], 1));
    }
    model->columns = toise_is_finite(columns->matrix) ? toise_retain(columns) : NULL;
    return TOISE_OK;
}

void model_share_data(toise_model *to, const toise_model *from)
{
    to->row_count = from->row_count;
    to->source_rows = toise_retain(from->source_rows);
    to->ids = toise_retain(from->ids);
    to->targets = toise_retain(from->targets);
    to->columns = toise_retain(from->columns);
}

bool model_finds_rows(const toise_model *model)
{
    const toise_learner *slots = model->stages[model->stage_count - 1]->slots;
    return slots->neighbors && !(slots->flags & TOISE_FINDS_CENTERS);
}

toise_status toise_restore_origins(toise_context *context, int64_t count, const int64_t *rows,
                                   toise_model **model)
{
    const toise_model *inner = *model;
    if (!model_finds_rows(inner)) {
        return TOISE_OK;
    }
    const toise_array *earlier = inner->kept_rows;
    toise_array *kept = NULL;
    TOISE_HOLD(context, kept,
               toise_array_new(context, 1, earlier ? earlier->matrix.columns : count, &kept));
    for (int64_t i = 0; i < kept->matrix.columns; i++) {
        const int64_t row = earlier ? (int64_t)earlier->matrix.data[i] : i;
        if (row >= count) {
            return TOISE_FAIL(context, TOISE_INVALID, "the model has more than %" PRId64 " rows",
                              count);
        }
        kept->matrix.data[i] = (double)rows[row];
    }
    TOISE_TRY(model_start(context, &inner->origin, model));
    TOISE_TRY(model_append(context, *model, inner));
    (*model)->report = toise_retain(inner->report);
    toise_release((*model)->kept_rows);
    (*model)->kept_rows = toise_retain(kept);
    return TOISE_OK;
}

toise_status toise_neighbor_id(toise_context *context, const toise_model *model, int64_t row,
                               const char **id)
{
    const bool known = model_finds_rows(model) && row >= 0 && row < model->row_count;
    const int64_t source = known && model->source_rows ? model->source_rows[row] : row;
    if (known && model->ids) {
        *id = toise_list_get(model->ids, source).string;
        return TOISE_OK;
    }
    return toise_sprintf(context, id, "%" PRId64, source + 1);
}

double toise_neighbor_target(const toise_model *model, int64_t row)
{
    const bool known = model_finds_rows(model) && row >= 0 && row < model->row_count;
    return known && model->targets ? model->targets[row] : NAN;
}
