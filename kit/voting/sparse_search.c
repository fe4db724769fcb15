/* Exact neighbours among sparse rows. */
#include "voting/voters.h"

#include <toise/rows.h>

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

static toise_status search_one(void *state, toise_context *context, int64_t query)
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

toise_status search_sparse(toise_context *context, const toise_array *rows,
                           const toise_lookup *lookup)
{
    for (int64_t i = 0; i < lookup->queries.rows * lookup->k; i++) {
        lookup->rows[i] = -1;
        lookup->distances2[i] = INFINITY;
    }
    return toise_parallel(context, lookup->queries.rows,
                          100 * (double)lookup->queries.rows * (double)rows->matrix.rows,
                          search_one, &(sparse_search){rows, lookup});
}
