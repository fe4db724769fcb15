#include <toise/kit/pair_sum.h>

#include "pairs/grouping.h"
#include "pairs/shortlists.h"

#include <toise/parallel.h>
#include <toise/vector.h>

/* What one thread works with. Lanes take the groups in turn, so sums have a fixed order. */
typedef struct pair_lane {
    toise_pair_tile tile;
    int32_t *listed;
    double *work;
} pair_lane;

typedef struct {
    const toise_pair_sum *self;
    shortlists *shortlists; /* Optional. */
    int64_t first;
    int64_t count;
    toise_pair_weigher weigh;
    void *state;
} pair_job;

static int64_t round_up(int64_t count, int64_t unit)
{
    return (count + unit - 1) / unit * unit;
}

static toise_status padded_matrix(toise_context *context, toise_matrix like, toise_matrix *matrix)
{
    TOISE_TRY(toise_scratch_matrix(context, round_up(like.rows, TOISE_PAIR_GROUP),
                                   round_up(like.columns, SIMD_WIDEST), matrix));
    matrix->columns = like.columns;
    return TOISE_OK;
}

static double work_of(const toise_pair_sum *self, int64_t partners)
{
    return (double)self->count * (double)partners * (double)self->z.stride;
}

static toise_status make_lanes(toise_context *context, toise_pair_sum *self)
{
    self->search->lane_count = toise_lanes(context, work_of(self, self->count));
    TOISE_SCRATCH(context, self->search->lanes, self->search->lane_count);
    for (pair_lane *lane = self->search->lanes;
         lane < self->search->lanes + self->search->lane_count; lane++) {
        TOISE_SCRATCH(context, lane->tile.partners, self->count);
        TOISE_SCRATCH(context, lane->tile.values, self->count * TOISE_PAIR_GROUP);
        TOISE_TRY(padded_matrix(context, self->z, &lane->tile.gradient));
        TOISE_SCRATCH(context, lane->listed, self->count);
        TOISE_SCRATCH(context, lane->work, TOISE_PAIR_GROUP * self->z.columns);
    }
    return TOISE_OK;
}

toise_status toise_pair_sum_new(toise_context *context, const toise_data *data, toise_matrix z,
                                toise_pair_choice pairs, toise_pair_sum **result)
{
    const double row_doubles = (double)(toise_threads(context) + 3) * (double)(z.columns + 32);
    TOISE_TRY(toise_require_memory(context, 8 * (double)z.rows * (row_doubles + 128),
                                   "comparing all pairs of rows", "use fewer rows or dims"));
    if (z.rows > INT32_MAX) {
        return TOISE_FAIL(context, TOISE_INVALID, "too many rows to compare all their pairs");
    }
    toise_pair_sum *made = NULL;
    TOISE_SCRATCH(context, made, 1);
    *made = (toise_pair_sum){.data = data, .pairs = pairs, .count = z.rows};
    *result = made;
    TOISE_SCRATCH(context, made->search, 1);
    TOISE_TRY(padded_matrix(context, z, &made->z));
    const int64_t padded = made->z.rows;
    TOISE_SCRATCH(context, made->rows, padded);
    TOISE_SCRATCH(context, made->labels, padded);
    TOISE_SCRATCH(context, made->tags, padded);
    TOISE_SCRATCH(context, made->norms2, padded);
    TOISE_SCRATCH(context, made->reach2, padded);
    TOISE_SCRATCH(context, made->search->everyone, 2 * z.rows);
    TOISE_TRY(group_rows(context, data, z, TOISE_PAIR_GROUP, made->rows));
    for (int64_t i = 0; i < padded; i++) {
        made->labels[i] = data->labels ? data->labels[made->rows[i]] : 0;
        made->tags[i] = pairs == TOISE_OTHER_CLASSES ? made->labels[i] : (double)i;
        made->reach2[i] = -INFINITY;
    }
    for (int64_t i = 0; i < 2 * z.rows; i++) {
        made->search->everyone[i] = (int32_t)(i % z.rows);
    }
    TOISE_TRY(shortlists_new(context, made, &made->search->shortlists));
    return make_lanes(context, made);
}

toise_status toise_pair_sum_load(toise_context *context, toise_pair_sum *self, toise_matrix z)
{
    /* Distances come from norms and products, which are accurate only near the origin. */
    const toise_matrix rows = toise_rows(self->z, 0, self->count);
    double *mean = self->search->lanes[0].work;
    toise_fill(toise_view(mean, 1, z.columns), 0);
    for (int64_t i = 0; i < z.rows; i++) {
        toise_add_scaled(context, z.columns, 1 / (double)z.rows, toise_row(z, i), mean);
    }
    toise_gather(z, self->rows, rows);
    toise_subtract_row(rows, mean, rows);
    for (int64_t i = 0; i < z.rows; i++) {
        self->norms2[i] = toise_dot(context, z.columns, toise_row(rows, i), toise_row(rows, i));
    }
    if (!(toise_sum(context, z.rows, self->norms2) < 1e150)) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "the embedded rows are too far apart to compare");
    }
    return TOISE_OK;
}

/* The tuned loops take distances from norms and products, which is too coarse for a row that is
 * very many reaches from the centre. The plain ones take differences. */
static const tile_loops *loops_for(const toise_context *context, const toise_pair_sum *self,
                                   int64_t first)
{
    for (int64_t i = first; i < first + TOISE_PAIR_GROUP; i++) {
        if (self->reach2[i] > 0 && 1e-14 * self->norms2[i] > TOISE_PAIR_ERROR * self->reach2[i]) {
            return &tile_loops_reference;
        }
    }
    return TOISE_SIMD_SELECT(context, tile_loops);
}

/* A search of all the job's positions. Where classmates do not count, a group of one class starts
 * after that class and stops before it. */
static partner_search full_search(const pair_job *job, int64_t first)
{
    const toise_pair_sum *self = job->self;
    partner_search search = {.count = job->count,
                             .candidates = self->search->everyone + job->first,
                             .wide2 = self->reach2 + first};
    if (self->pairs == TOISE_OTHER_ROWS) {
        return search;
    }
    const int64_t label = (int64_t)self->labels[first];
    const int64_t class_end = self->data->class_start[label + 1];
    if (job->count == self->count && first + TOISE_PAIR_GROUP <= class_end) {
        search.candidates += class_end;
        search.count -= self->data->class_sizes[label];
    }
    return search;
}

static toise_status run_lane(void *state, toise_context *context, int64_t index)
{
    const pair_job *job = state;
    const toise_pair_sum *self = job->self;
    const pair_lane *lane = &self->search->lanes[index];
    /* A copy, because lanes share cache lines. */
    toise_pair_tile tile = lane->tile;
    tile.value = 0;
    toise_fill(tile.gradient, 0);
    for (int64_t turn = 0;; turn++) {
        tile.first = (turn * self->search->lane_count + index) * TOISE_PAIR_GROUP;
        if (tile.first >= self->count) {
            break;
        }
        const tile_loops *loops = loops_for(context, self, tile.first);
        partner_search search = full_search(job, tile.first);
        search.listed = lane->listed;
        if (job->shortlists) {
            shortlists_plan(job->shortlists, tile.first, &search);
        }
        loops->search(self, &search, &tile, lane->work);
        if (job->shortlists) {
            shortlists_keep(job->shortlists, tile.first, &search);
        }
        job->weigh(job->state, context, &tile);
        if (tile.count > 0) {
            loops->spread(self, &tile, lane->work);
        }
        TOISE_TRY(toise_poll(context));
    }
    self->search->lanes[index].tile.value = tile.value;
    return TOISE_OK;
}

static toise_status run(toise_context *context, pair_job *job, double *value, toise_matrix gradient)
{
    const toise_pair_sum *self = job->self;
    if (job->shortlists) {
        TOISE_TRY(shortlists_review(context, job->shortlists, self));
    }
    TOISE_TRY(toise_parallel(context, self->search->lane_count, work_of(self, job->count), run_lane,
                             job));
    for (const pair_lane *lane = self->search->lanes;
         lane < self->search->lanes + self->search->lane_count; lane++) {
        *value += lane->tile.value;
        for (int64_t i = 0; i < self->count; i++) {
            toise_add_scaled(context, gradient.columns, 1, toise_row(lane->tile.gradient, i),
                             toise_row(gradient, self->rows[i]));
        }
    }
    return TOISE_OK;
}

toise_status toise_pair_sum_run(toise_context *context, toise_pair_sum *self,
                                toise_pair_weigher weigh, void *state, double *value,
                                toise_matrix gradient)
{
    pair_job job = {self, self->search->shortlists, 0, self->count, weigh, state};
    const toise_status status = run(context, &job, value, gradient);
    if (status != TOISE_OK) {
        /* The lists may be half made. */
        shortlists_forget(self->search->shortlists);
    }
    return status;
}

toise_status toise_pair_sum_run_range(toise_context *context, toise_pair_sum *self, int64_t first,
                                      int64_t count, toise_pair_weigher weigh, void *state,
                                      double *value, toise_matrix gradient)
{
    pair_job job = {self, NULL, first, count, weigh, state};
    return run(context, &job, value, gradient);
}

void toise_pair_sum_forget(toise_pair_sum *self)
{
    shortlists_forget(self->search->shortlists);
}
