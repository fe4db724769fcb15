/* Each block of rows is searched by itself, and offers its nearest to the lookup. */
#include "voting/block_search.h"

#include <toise/kit/voting.h>
#include <toise/rows.h>

static toise_status search_dense_block(toise_context *context, const toise_array *block,
                                       int64_t first, const toise_lookup *lookup)
{
    toise_array *dense = NULL;
    toise_index *index = NULL;
    toise_lookup found;
    TOISE_HOLD(context, dense, toise_array_dense(context, block, &dense));
    TOISE_HOLD(context, index, toise_index_new(context, dense, &index));
    TOISE_TRY(toise_lookup_new(context, lookup->queries, lookup->k, &found));
    TOISE_TRY(toise_index_search(context, index, &found));
    for (int64_t i = 0; i < lookup->queries.rows * lookup->k; i++) {
        if (found.rows[i] >= 0) {
            toise_lookup_offer(lookup, i / lookup->k, first + found.rows[i], found.distances2[i]);
        }
    }
    return TOISE_OK;
}

/* |x - q|^2 is |q|^2, corrected in the columns where x has entries. */
static double sparse_distance2(toise_sparse_row row, const double *query, double length2)
{
    double shared = 0;
    double apart = 0;
    for (int64_t k = 0; k < row.count; k++) {
        const double value = query[row.indices[k]];
        const double difference = toise_sparse_value(row, k) - value;
        shared += value * value;
        apart += difference * difference;
    }
    return apart + fmax(0, length2 - shared);
}

typedef struct {
    const toise_array *rows;
    const toise_lookup *lookup;
} sparse_search;

static toise_status search_sparse(void *state, toise_context *context, int64_t query)
{
    const sparse_search *job = state;
    const double *values = toise_row(job->lookup->queries, query);
    /* Summed in the order of the entries, so that a row is at exactly 0 from itself. */
    double length2 = 0;
    for (int64_t j = 0; j < job->rows->matrix.columns; j++) {
        length2 += values[j] * values[j];
    }
    for (int64_t i = 0; i < job->rows->matrix.rows; i++) {
        toise_lookup_offer(job->lookup, query, i,
                           sparse_distance2(toise_array_sparse_row(job->rows, i), values, length2));
    }
    return TOISE_OK;
}

static toise_status search_range(toise_context *context, const toise_array *rows, int64_t first,
                                 int64_t count, const toise_lookup *lookup)
{
    int64_t *numbers = NULL;
    toise_array *block = NULL;
    TOISE_SCRATCH(context, numbers, count);
    for (int64_t i = 0; i < count; i++) {
        numbers[i] = first + i;
    }
    TOISE_HOLD(context, block, toise_array_pick(context, rows, count, numbers, &block));
    return search_dense_block(context, block, first, lookup);
}

toise_status search_blocks(toise_context *context, const toise_array *rows,
                           const toise_lookup *lookup)
{
    const toise_matrix shape = rows->matrix;
    for (int64_t i = 0; i < lookup->queries.rows * lookup->k; i++) {
        lookup->rows[i] = -1;
        lookup->distances2[i] = INFINITY;
    }
    if (toise_array_is_sparse(rows)) {
        return toise_parallel(context, lookup->queries.rows,
                              100 * (double)lookup->queries.rows * (double)shape.rows,
                              search_sparse, &(sparse_search){rows, lookup});
    }
    const int64_t step = toise_rows_at_once(context, shape.columns);
    for (int64_t first = 0; first < shape.rows; first += step) {
        const int64_t count = shape.rows - first < step ? shape.rows - first : step;
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, search_range(context, rows, first, count, lookup)));
    }
    return TOISE_OK;
}
