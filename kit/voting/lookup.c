/* Making and filling lookups. */
#include "voting/voters.h"

#include <inttypes.h>

toise_status toise_lookup_new(toise_context *context, toise_matrix x, int64_t k,
                              toise_lookup *lookup)
{
    *lookup = (toise_lookup){.size = sizeof *lookup, .queries = x, .k = k};
    TOISE_SCRATCH(context, lookup->rows, x.rows * k);
    TOISE_SCRATCH(context, lookup->distances2, x.rows * k);
    return TOISE_OK;
}

/* Threads that search at once may each build an index. The first is kept. `kept` is no
 * _Atomic, since the header must also compile as C++. */
toise_status toise_search_rows(toise_context *context, const toise_array *rows, toise_index **kept,
                               const toise_lookup *lookup)
{
    if (!__atomic_load_n(kept, __ATOMIC_SEQ_CST)) {
        toise_index *made = NULL;
        toise_index *none = NULL;
        TOISE_TRY(toise_index_new(context, rows, &made));
        if (!__atomic_compare_exchange_n(kept, &none, made, false, __ATOMIC_SEQ_CST,
                                         __ATOMIC_SEQ_CST)) {
            toise_release(made);
        }
    }
    return toise_index_search(context, __atomic_load_n(kept, __ATOMIC_SEQ_CST), lookup);
}

toise_status toise_require_voters(toise_context *context, int64_t k, int64_t count)
{
    if (k <= count) {
        return TOISE_OK;
    }
    return TOISE_FAIL(context, TOISE_INVALID,
                      "k is %" PRId64 ", but there are only %" PRId64
                      " rows to be neighbors: use a smaller k",
                      k, count);
}

toise_status lookup_of_query(toise_context *context, int64_t count, toise_query *query,
                             toise_lookup *lookup)
{
    const int64_t asked = query->k;
    query->k = asked < count ? asked : count;
    *lookup = (toise_lookup){.size = sizeof *lookup,
                             .queries = query->x,
                             .k = query->k,
                             .rows = query->rows,
                             .distances2 = query->distances};
    return toise_require_voters(context, asked, count);
}

void toise_lookup_offer(const toise_lookup *best, int64_t query, int64_t row, double distance2)
{
    int64_t *rows = best->rows + query * best->k;
    double *distances2 = best->distances2 + query * best->k;
    int64_t place = best->k;
    while (place > 0 && (rows[place - 1] < 0 || distance2 < distances2[place - 1] ||
                         (distance2 == distances2[place - 1] && row < rows[place - 1]))) {
        if (place < best->k) {
            rows[place] = rows[place - 1];
            distances2[place] = distances2[place - 1];
        }
        place--;
    }
    if (place < best->k) {
        rows[place] = row;
        distances2[place] = distance2;
    }
}
