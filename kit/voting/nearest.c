#include <toise/kit/voting.h>

toise_status toise_nearest_open(toise_context *context, toise_opening *opening, const char *key,
                                toise_nearest *self)
{
    toise_matrix rows;
    TOISE_TRY(toise_expect_matrix(context, opening->state, key, -1, opening->inputs, &rows));
    TOISE_TRY(toise_index_new(context, toise_map_get(opening->state, key).array, &self->index));
    opening->cache = self->index;
    self->count = rows.rows;
    return TOISE_OK;
}

toise_status toise_lookup_new(toise_context *context, toise_matrix x, int64_t k,
                              toise_lookup *lookup)
{
    *lookup = (toise_lookup){.size = sizeof *lookup, .queries = x, .k = k};
    TOISE_SCRATCH(context, lookup->rows, x.rows * k);
    TOISE_SCRATCH(context, lookup->distances2, x.rows * k);
    return TOISE_OK;
}

toise_status toise_nearest_find(toise_context *context, const toise_nearest *self, toise_matrix x,
                                int64_t k, toise_lookup *found)
{
    TOISE_TRY(toise_lookup_new(context, x, k, found));
    return toise_index_search(context, self->index, found);
}

toise_status toise_nearest_list(toise_context *context, const toise_nearest *self,
                                toise_query *query)
{
    TOISE_TRY(toise_require_neighbors(context, self->count, query));
    const toise_lookup lookup = {.size = sizeof lookup,
                                 .queries = query->x,
                                 .k = query->k,
                                 .rows = query->rows,
                                 .distances2 = query->distances};
    return toise_index_search(context, self->index, &lookup);
}
