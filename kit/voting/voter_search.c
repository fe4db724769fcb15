/* Searching the training rows of a voting stage. */
#include "voting/voters.h"

#include "neighbors/index.h"
#include "voting/gallery.h"

enum { BLOCK = 128 }; /* Queries that a stage's own search gets at once. */

/* Gives the first of each set of equal rows a ballot for each class among them. */
static toise_status gather_copies(toise_context *context, const toise_voters *self,
                                  indexed_rows *made)
{
    const int64_t *next_copy = made->index->next_copy;
    bool *is_copy = NULL;
    int64_t *latest = NULL; /* One more than the place of each class's latest ballot. */
    TOISE_SCRATCH(context, is_copy, self->count);
    TOISE_SCRATCH(context, latest, self->class_count + 1);
    made->starts = toise_object_new(context, self->count + 1, sizeof *made->starts, NULL);
    made->ballots = toise_object_new(context, self->count, sizeof *made->ballots, NULL);
    if (!made->starts || !made->ballots) {
        return TOISE_NO_MEMORY;
    }
    int64_t end = 0;
    for (int64_t first = 0; first < self->count; first++) {
        for (int64_t row = is_copy[first] ? -1 : first; row >= 0; row = next_copy[row]) {
            const int32_t label = label_of(self, row);
            if (latest[label] <= made->starts[first]) {
                latest[label] = ++end;
            }
            ballot *own = &made->ballots[latest[label] - 1];
            own->label = label;
            own->count += weight_of(self, row);
            if (self->targets) {
                const double parts = own->count / weight_of(self, row);
                own->target += self->targets[row] / parts - own->target / parts;
            }
            is_copy[row] = true;
        }
        made->starts[first + 1] = end;
    }
    return TOISE_OK;
}

static void destroy(void *object)
{
    const indexed_rows *self = object;
    toise_release(self->index);
    toise_release(self->starts);
    toise_release(self->ballots);
}

/* Threads that search at once may each build an index. The first is kept. */
static toise_status build_index(toise_context *context, toise_voters *self)
{
    indexed_rows *none = NULL;
    indexed_rows *made = toise_object_new(context, 1, sizeof *made, destroy);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, made));
    TOISE_TRY(toise_index_new(context, self->plain, &made->index));
    if (made->index->distinct < self->count) {
        TOISE_TRY(gather_copies(context, self, made));
    }
    if (atomic_compare_exchange_strong(&self->indexed, &none, made)) {
        toise_retain(made);
    }
    return TOISE_OK;
}

toise_status index_voters(toise_context *context, const toise_voters *self)
{
    if (!self->plain || self->indexed) {
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, build_index(context, (toise_voters *)self));
}

typedef struct {
    const void *stage;
    const toise_lookup *lookup;
} own_search;

static toise_status search_block(void *state, toise_context *context, int64_t block)
{
    const own_search *job = state;
    toise_lookup best = *job->lookup;
    best.queries = toise_rows(best.queries, block * BLOCK, BLOCK);
    best.rows += block * BLOCK * best.k;
    best.distances2 += block * BLOCK * best.k;
    for (int64_t i = 0; i < best.queries.rows * best.k; i++) {
        best.rows[i] = -1;
    }
    TOISE_TRY(voters_of(job->stage)->search(job->stage, context, &best));
    for (int64_t i = 0; i < best.queries.rows * best.k; i++) {
        if (best.rows[i] < 0) {
            return TOISE_FAIL(context, TOISE_DOMAIN, "a row is too large for this model");
        }
    }
    return toise_poll(context);
}

static toise_status run_own_search(toise_context *context, const void *stage,
                                   const toise_lookup *lookup)
{
    const toise_voters *self = voters_of(stage);
    const int64_t count = lookup->queries.rows;
    if (self->gallery) {
        return gallery_search(context, self->gallery, lookup);
    }
    if (self->points) {
        return point_set_search(context, self->points, lookup);
    }
    if (self->sparse) {
        return search_sparse(context, self->sparse, lookup);
    }
    return toise_parallel(context, (count + BLOCK - 1) / BLOCK,
                          (double)count * (double)self->count * (double)self->width, search_block,
                          &(own_search){stage, lookup});
}

int64_t count_distinct(const toise_voters *self)
{
    return self->plain ? self->indexed->index->distinct : self->count;
}

toise_status search_distinct(toise_context *context, const void *stage, const toise_lookup *lookup)
{
    const toise_voters *self = voters_of(stage);
    return self->plain ? index_search_distinct(context, self->indexed->index, lookup)
                       : run_own_search(context, stage, lookup);
}

toise_status toise_voters_neighbors(const void *stage, toise_context *context, toise_query *query)
{
    const toise_voters *self = voters_of(stage);
    toise_lookup lookup;
    TOISE_TRY(lookup_of_query(context, self->count, query, &lookup));
    if (self->plain) {
        TOISE_TRY(index_voters(context, self));
        TOISE_TRY(toise_index_search(context, self->indexed->index, &lookup));
    } else {
        TOISE_TRY(run_own_search(context, stage, &lookup));
    }
    const int64_t count = query->x.rows * query->k;
    toise_sqrt(context, count, query->distances);
    for (int64_t i = 0; i < count; i++) {
        if (query->labels) {
            query->labels[i] = label_of(self, query->rows[i]);
        }
        if (self->origins) {
            query->rows[i] = (int64_t)self->origins[query->rows[i]];
        }
    }
    return TOISE_OK;
}
