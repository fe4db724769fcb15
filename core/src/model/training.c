/* What a model remembers of its training data: which rows they were, and how their columns vary. */
#include "data/deferred.h"
#include "data/retrieval.h"
#include "model/columns.h"

#include <toise/texts.h>

/* Columns are summarised from this many evenly spaced rows, at most. */
enum { SUMMARISED_ROWS = 2048, ROWS_AHEAD = 8 };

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

void model_remember_rows(toise_model *model, const toise_data *data)
{
    model->row_count = data->document_count > 0 ? data->document_count : data->x.rows;
    model->source_rows = toise_retain(data->source_rows);
    model->ids = data->ids_are_inferred ? NULL : toise_retain(data->ids);
    model->first_id_row = data->first_id_row;
    model->targets = toise_retain(data->targets);
}

toise_status model_remember_data(toise_context *context, toise_model *model, const toise_data *data)
{
    model_remember_rows(model, data);
    const bool has_sides = data->document_count > 0;
    if (has_sides) { /* Its neighbours are documents, but its inputs are queries. */
        toise_data *queries = NULL;
        TOISE_TRY(pick_queries(context, data, &queries));
        data = queries;
    }
    toise_array *sample = NULL;
    if (deferred(data->array)) {
        TOISE_HOLD(context, sample,
                   sample_deferred(context, data->array, SUMMARISED_ROWS, &sample));
    }
    const toise_matrix x = sample ? sample->matrix : data->x;
    toise_array *columns = NULL;
    double *counts = NULL;
    TOISE_HOLD(context, columns, toise_array_new(context, COLUMN_SUMMARIES, x.columns, &columns));
    TOISE_SCRATCH(context, counts, x.columns);
    const int64_t count = x.rows < SUMMARISED_ROWS ? x.rows : SUMMARISED_ROWS;
    for (int64_t i = 0; i < count; i++) {
        /* The rows lie too far apart for the hardware's prefetcher. */
        __builtin_prefetch(toise_row(x, (i + ROWS_AHEAD) % count * x.rows / count));
        summarise_row(toise_row(x, i * x.rows / count), counts, columns->matrix);
    }
    double *deviations = toise_row(columns->matrix, COLUMN_DEVIATION);
    for (int64_t j = 0; j < x.columns; j++) {
        deviations[j] = sqrt(deviations[j] / fmax(counts[j], 1));
        if (is_hashed(type_of(data->column_types, j))) { /* A hash is no quantity. */
            toise_fill(toise_columns(columns->matrix, j, 1), toise_cell_hash("", 0));
            deviations[j] = 0;
        }
    }
    model->columns = toise_is_finite(columns->matrix) ? toise_retain(columns) : NULL;
    TOISE_TRY(model_keep_profile(context, model, data, sample));
    if (!has_sides) {
        TOISE_TRY(model_keep_fingerprints(context, model, data));
    }
    return model_keep_background(context, model, data->array, data->column_types);
}

void model_share_data(toise_model *to, const toise_model *from)
{
    to->row_count = from->row_count;
    to->source_rows = toise_retain(from->source_rows);
    to->ids = toise_retain(from->ids);
    to->first_id_row = from->first_id_row;
    to->added_ids = toise_retain(from->added_ids);
    to->targets = toise_retain(from->targets);
    to->profile = toise_retain(from->profile);
    to->columns = toise_retain(from->columns);
    to->background = toise_retain(from->background);
    to->fingerprints = toise_retain(from->fingerprints);
}

bool model_finds_rows(const toise_model *model)
{
    return last_stage(model)->slots->neighbors && last_stage(model)->holds_rows;
}
