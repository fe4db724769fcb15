#include "support/margins/voters.h"

enum { BLOCK = 128 }; /* Queries searched at once. */

void ranking_offer(const ranking *best, int64_t query, int64_t row, double distance2)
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

toise_status voters_save(toise_context *context, toise_map *state, const toise_data *data,
                         toise_matrix rows, int64_t k)
{
    TOISE_TRY(toise_map_set_matrix(context, state, "rows", rows));
    return electorate_save(context, data, k, false, state);
}

toise_status voters_open(toise_context *context, const toise_opening *opening, int64_t width,
                         voters *self)
{
    TOISE_TRY(toise_expect_matrix(context, opening->state, "rows", -1, width, &self->rows));
    return electorate_open(context, opening, self->rows.rows, &self->electorate);
}

typedef struct {
    const voters *self;
    toise_matrix x;
    ranking best;
} search_job;

static toise_status search_block(void *state, toise_context *context, int64_t block)
{
    const search_job *job = state;
    const toise_matrix x = toise_rows(job->x, block * BLOCK, BLOCK);
    const int64_t first = block * BLOCK * job->best.k;
    const ranking best = {job->best.k, job->best.rows + first, job->best.distances2 + first};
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

static toise_status find_nearest(toise_context *context, const voters *self, toise_matrix x,
                                 ranking best)
{
    search_job job = {self, x, best};
    const double work = (double)x.rows * (double)self->rows.rows * (double)self->rows.columns;
    return toise_parallel(context, (x.rows + BLOCK - 1) / BLOCK, work, search_block, &job);
}

toise_status voters_predict(const void *stage, toise_context *context, toise_query *query)
{
    const voters *self = stage;
    ranking best = {.k = self->electorate.k};
    TOISE_SCRATCH(context, best.rows, query->x.rows * best.k);
    TOISE_SCRATCH(context, best.distances2, query->x.rows * best.k);
    TOISE_TRY(find_nearest(context, self, query->x, best));
    return electorate_vote(context, &self->electorate, best.rows, best.distances2, query);
}

toise_status voters_neighbors(const void *stage, toise_context *context, toise_query *query)
{
    const voters *self = stage;
    TOISE_TRY(require_neighbors(context, self->rows.rows, query));
    const ranking best = {query->k, query->rows, query->distances};
    TOISE_TRY(find_nearest(context, self, query->x, best));
    electorate_name(context, &self->electorate, query);
    return TOISE_OK;
}
