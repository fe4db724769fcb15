/* A training row was stored under codes that had not seen its outcome, and a query is coded with
 * all the outcomes. So a query that equals a training row does not land exactly on it. The model
 * therefore keeps a hash of each training row, by which that row is listed first all the same. */
#include "model/model.h"

#include <stdlib.h>
#include <string.h>

/* The columns of a model's `fingerprints`, whose rows are sorted. */
enum { HASH, ROW, LABEL, FIELDS };

/* A hash has few enough bits to be a double. */
enum { HASH_SHIFT = 12 };

static double hash_row(int64_t count, const double *cells)
{
    uint64_t hash = 0;
    for (int64_t j = 0; j < count; j++) {
        const double cell = cells[j] + 0.0; /* Which turns -0 into 0. */
        uint64_t bits = UINT64_MAX;
        if (!isnan(cell)) {
            memcpy(&bits, &cell, sizeof bits);
        }
        hash = toise_mix(hash, bits);
    }
    return (double)(hash >> HASH_SHIFT);
}

static int by_hash_and_row(const void *left, const void *right)
{
    const double *a = left;
    const double *b = right;
    const int field = a[HASH] != b[HASH] ? HASH : ROW;
    return (a[field] > b[field]) - (a[field] < b[field]);
}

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
    TOISE_TRY(toise_array_new(context, count, FIELDS, &made));
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = kept ? (int64_t)kept->matrix.data[i] : i;
        double *entry = toise_row(made->matrix, i);
        entry[HASH] = hash_row(data->x.columns, toise_row(data->x, row));
        entry[ROW] = (double)row;
        entry[LABEL] = data->labels ? data->labels[row] : 0;
    }
    qsort(made->matrix.data, (size_t)count, FIELDS * sizeof(double), by_hash_and_row);
    model->fingerprints = made;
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

/* The first entry whose hash is not below this one. */
static int64_t find_first(toise_matrix entries, double hash)
{
    int64_t low = 0;
    for (int64_t high = entries.rows; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (toise_row(entries, middle)[HASH] < hash) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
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

void list_equal_rows_first(const toise_model *model, toise_matrix x, toise_query *query)
{
    const toise_matrix entries = model->fingerprints->matrix;
    for (int64_t i = 0; i < x.rows; i++) {
        const double hash = hash_row(x.columns, toise_row(x, i));
        const int64_t end = (i + 1) * query->k;
        int64_t place = i * query->k;
        for (int64_t at = find_first(entries, hash);
             place < end && at < entries.rows && toise_row(entries, at)[HASH] == hash; at++) {
            insert_row(toise_row(entries, at), place++, end, query);
        }
    }
}
