/* A training row was stored under codes that had not seen its outcome, and a query is coded with
 * all the outcomes. So a query that equals a training row does not land exactly on it. The model
 * therefore keeps a hash of each training row, by which that row is listed first all the same. */
#include "model/model.h"

#include <toise/fingerprints.h>

/* The columns of a model's `fingerprints`, whose rows are sorted. */
enum { HASH, ROW, LABEL, FIELDS };

toise_status model_keep_fingerprints(toise_context *context, toise_model *model,
                                     const toise_data *data)
{
    const bool is_coded = data->column_types || model->coded.rows;
    if (model->fingerprints || !is_coded || !data->x.data || !model_finds_rows(model) ||
        toise_list_count(model->origin.classes) != data->class_count) {
        return TOISE_OK;
    }
    const toise_array *kept = model->kept_rows;
    const int64_t count = kept ? kept->matrix.columns : data->x.rows;
    toise_array *made = NULL;
    int64_t *rows = NULL;
    TOISE_HOLD(context, made, toise_array_new(context, count, FIELDS, &made));
    TOISE_SCRATCH(context, rows, count);
    for (int64_t i = 0; i < count; i++) {
        rows[i] = kept ? (int64_t)kept->matrix.data[i] : i;
    }
    TOISE_TRY(toise_sort_by_fingerprint(context, data->x, rows, made->matrix));
    for (int64_t i = 0; i < count; i++) {
        double *entry = toise_row(made->matrix, i);
        entry[ROW] = (double)rows[i];
        entry[LABEL] = data->labels ? data->labels[rows[i]] : 0;
    }
    model->fingerprints = toise_retain(made);
    return TOISE_OK;
}

toise_status model_read_fingerprints(toise_context *context, const toise_map *tree,
                                     toise_model *model)
{
    if (!model_finds_rows(model) || toise_map_find(tree, "fingerprints") < 0) {
        return TOISE_OK;
    }
    const double labels = fmax((double)toise_list_count(model->origin.classes), 1);
    toise_matrix entries;
    TOISE_TRY(toise_expect_matrix(context, tree, "fingerprints", -1, FIELDS, &entries));
    for (int64_t i = 0; i < entries.rows; i++) {
        const double *entry = toise_row(entries, i);
        if (entry[ROW] < 0 || entry[ROW] > 0x1p53 || entry[LABEL] < 0 || entry[LABEL] >= labels) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "\"fingerprints\" must hold positions of rows and of classes");
        }
    }
    model->fingerprints = toise_retain(toise_map_get(tree, "fingerprints").array);
    return TOISE_OK;
}

/* Puts an entry's row at `place` in a list that ends before `end`. The rows from there on move
 * back, as far as that row's old place, or else the last one drops out. */
static void insert_row(const double *entry, int64_t place, int64_t end, toise_query *query)
{
    int64_t at = place;
    while (at < end - 1 && query->rows[at] != (int64_t)entry[ROW]) {
        at++;
    }
    for (; at > place; at--) {
        query->rows[at] = query->rows[at - 1];
        query->distances[at] = query->distances[at - 1];
        if (query->labels) {
            query->labels[at] = query->labels[at - 1];
        }
    }
    query->rows[place] = (int64_t)entry[ROW];
    query->distances[place] = 0;
    if (query->labels) {
        query->labels[place] = (int32_t)entry[LABEL];
    }
}

void list_equal_rows_first(const toise_context *context, const toise_model *model, toise_matrix x,
                           toise_query *query)
{
    for (int64_t i = 0; i < x.rows; i++) {
        const toise_matrix equal =
            toise_match_fingerprint(context, model->fingerprints->matrix, x, i);
        for (int64_t e = 0; e < equal.rows && e < query->k; e++) {
            insert_row(toise_row(equal, e), i * query->k + e, (i + 1) * query->k, query);
        }
    }
}
