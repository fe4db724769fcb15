/* Keeps rows to search, where there are no labels for knn. */
#include <toise/kit/blocks.h>
#include <toise/kit/voting.h>

typedef struct {
    toise_index *index;
    int64_t count;
} kept_rows;

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_map_set(context, state, "rows", toise_array_value(fitting->data->array)));
    return toise_add_stage(context, fitting, state);
}

static toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    kept_rows *self = stage;
    toise_matrix rows;
    TOISE_TRY(toise_expect_matrix(context, opening->state, "rows", -1, opening->inputs, &rows));
    TOISE_TRY(toise_index_new(context, toise_map_get(opening->state, "rows").array, &self->index));
    opening->cache = self->index;
    self->count = rows.rows;
    return TOISE_OK;
}

static toise_status neighbors(const void *stage, toise_context *context, toise_query *query)
{
    const kept_rows *self = stage;
    const toise_lookup lookup = {.size = sizeof lookup,
                                 .queries = query->x,
                                 .k = query->k,
                                 .rows = query->rows,
                                 .distances2 = query->distances};
    query->k = lookup.k < self->count ? lookup.k : self->count;
    TOISE_TRY(toise_require_voters(context, lookup.k, self->count));
    TOISE_TRY(toise_index_search(context, self->index, &lookup));
    toise_sqrt(context, query->x.rows * query->k, query->distances);
    for (int64_t i = 0; query->labels && i < query->x.rows * query->k; i++) {
        query->labels[i] = -1;
    }
    return TOISE_OK;
}

static toise_status add_rows(const void *stage, toise_context *context, toise_addition *addition)
{
    addition->earlier_rows = ((const kept_rows *)stage)->count;
    return toise_append_rows(context, addition->state, "rows", addition->x);
}

TOISE_LEARNER(index, .help = "Keeps the rows for model:neighbors, and needs no labels",
              .flags = TOISE_TAKES_WEIGHTS, .fit = fit, .stage_size = sizeof(kept_rows),
              .open = open_stage, .neighbors = neighbors, .add_rows = add_rows);
