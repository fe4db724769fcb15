/* What a model remembers of its training data: which rows they were, and how their columns vary. */
#include "data/deferred.h"
#include "data/retrieval.h"
#include "model/columns.h"

#include <toise/texts.h>

/* Columns are summarised from this many evenly spaced rows, at most. */
enum { SUMMARISED_ROWS = 2048, ROWS_AHEAD = 8 };

/* Welford's update of each column's summaries by the `count`-th row, which has no gap. The loop
 * has no branch and no division, as it takes much of a quick fit. */
static void summarise_row(const double *row, double count, toise_matrix summaries)
{
    double *mean = toise_row(summaries, COLUMN_MEAN);
    double *squares = toise_row(summaries, COLUMN_DEVIATION);
    double *least = toise_row(summaries, COLUMN_LEAST);
    double *greatest = toise_row(summaries, COLUMN_GREATEST);
    const double share = 1 / count;
#pragma omp simd
    for (int64_t j = 0; j < summaries.columns; j++) {
        const double value = row[j], low = least[j], high = greatest[j];
        const double change = value - mean[j];
        mean[j] += change * share;
        squares[j] += change * (value - mean[j]);
        least[j] = value < low ? value : low;
        greatest[j] = value > high ? value : high;
    }
}

/* Fills the summaries, which are zeros, from evenly spaced rows. Gaps are left out. */
static toise_status summarise_columns(toise_context *context, toise_matrix x, bool has_gaps,
                                      toise_matrix summaries)
{
    const int64_t count = x.rows < SUMMARISED_ROWS ? x.rows : SUMMARISED_ROWS;
    double *counts = NULL; /* Of each column's values, if there are gaps. */
    TOISE_SCRATCH(context, counts, x.columns);
    toise_fill(toise_rows(summaries, COLUMN_LEAST, 1), INFINITY);
    toise_fill(toise_rows(summaries, COLUMN_GREATEST, 1), -INFINITY);
    for (int64_t i = 0; i < count; i++) {
        const double *row = toise_row(x, i * x.rows / count);
        /* The rows lie too far apart for the hardware's prefetcher. */
        __builtin_prefetch(toise_row(x, (i + ROWS_AHEAD) % count * x.rows / count));
        if (!has_gaps) {
            summarise_row(row, (double)i + 1, summaries);
        }
        for (int64_t j = 0; has_gaps && j < x.columns; j++) {
            if (!isnan(row[j])) {
                summarise_row(row + j, ++counts[j], toise_columns(summaries, j, 1));
            }
        }
    }
    double *deviations = toise_row(summaries, COLUMN_DEVIATION);
    for (int64_t j = 0; j < x.columns; j++) {
        const double values = has_gaps ? counts[j] : (double)count;
        if (values > 0) {
            deviations[j] = sqrt(deviations[j] / values);
        } else {
            toise_fill(toise_columns(summaries, j, 1), 0);
        }
    }
    return TOISE_OK;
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
    TOISE_HOLD(context, columns, toise_array_new(context, COLUMN_SUMMARIES, x.columns, &columns));
    TOISE_TRY(summarise_columns(context, x, data->has_missing, columns->matrix));
    for (int64_t j = 0; j < x.columns; j++) {
        if (is_hashed(type_of(data->column_types, j))) { /* A hash is no quantity. */
            toise_fill(toise_columns(columns->matrix, j, 1), toise_cell_hash("", 0));
            toise_row(columns->matrix, COLUMN_DEVIATION)[j] = 0;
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
