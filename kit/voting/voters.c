#include <toise/kit/voting.h>

enum { BLOCK = 128 }; /* Queries searched at once. */

void toise_ranking_offer(const toise_ranking *best, int64_t query, int64_t row, double distance2)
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

toise_status toise_voters_save(toise_context *context, toise_map *state, const toise_data *data,
                               toise_matrix rows, int64_t k)
{
    TOISE_TRY(toise_map_set_matrix(context, state, "rows", rows));
    return toise_vote_save(context, data, k, false, state);
}

toise_status toise_voters_open(toise_context *context, const toise_opening *opening, int64_t width,
                               toise_voters *self)
{
    TOISE_TRY(toise_expect_matrix(context, opening->state, "rows", -1, width, &self->rows));
    return toise_vote_open(context, opening, self->rows.rows, &self->vote);
}

typedef struct {
    const toise_voters *self;
    toise_matrix x;
    toise_ranking best;
} search_job;

static toise_status search_block(void *state, toise_context *context, int64_t block)
{
    const search_job *job = state;
    const toise_matrix x = toise_rows(job->x, block * BLOCK, BLOCK);
    const int64_t first = block * BLOCK * job->best.k;
    const toise_ranking best = {job->best.k, job->best.rows + first, job->best.distances2 + first};
    for (int64_t i = 0; i < x.rows * best.k; i++) {
        best.rows[i] = -1;
    }
    TOISE_TRY(job->self->search(job->self, context, x, &best));
    for (int64_t i = 0; i < x.rows * best.k; i++) {
        if (best.rows[i] < 0) {
            return TOISE_FAIL(context, TOISE_DOMAIN, "a row is too large for this model");
        }
    }
    return toise_poll(context);
}

static toise_status find_nearest(toise_context *context, const toise_voters *self, toise_matrix x,
                                 toise_ranking best)
{
    search_job job = {self, x, best};
    const double work = (double)x.rows * (double)self->rows.rows * (double)self->rows.columns;
    return toise_parallel(context, (x.rows + BLOCK - 1) / BLOCK, work, search_block, &job);
}

toise_status toise_voters_predict(const void *stage, toise_context *context, toise_query *query)
{
    const toise_voters *self = stage;
    toise_ranking best = {.k = self->vote.k};
    TOISE_SCRATCH(context, best.rows, query->x.rows * best.k);
    TOISE_SCRATCH(context, best.distances2, query->x.rows * best.k);
    TOISE_TRY(find_nearest(context, self, query->x, best));
    return toise_vote_predict(context, &self->vote, best.rows, best.distances2, query);
}

toise_status toise_voters_neighbors(const void *stage, toise_context *context, toise_query *query)
{
    const toise_voters *self = stage;
    TOISE_TRY(toise_require_neighbors(context, self->rows.rows, query));
    const toise_ranking best = {query->k, query->rows, query->distances};
    TOISE_TRY(find_nearest(context, self, query->x, best));
    toise_vote_neighbors(context, &self->vote, query);
    return TOISE_OK;
}
