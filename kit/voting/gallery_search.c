/* Searching a gallery. A block is scanned until it has had about as many queries as its tree costs
 * to build, so the search never does much more work than the better of the two would have. */
#include "neighbors/heap.h"
#include "neighbors/index.h"
#include "neighbors/scan.h"
#include "voting/gallery.h"
#include "voting/voters.h"

#include <toise/rows.h>

enum {
    /* A tree costs as much as scanning for this many queries, and one more for every two columns.
     */
    QUERIES_PER_TREE = 64,
    /* A tree over wider rows does little for a few queries at a time, so those never build one. */
    MOST_NARROW_COLUMNS = 32,
};

/* Only the call that reaches the price builds the tree. Other threads scan meanwhile. */
static toise_status count_queries(toise_context *context, gallery_block *block, int64_t count)
{
    const row_view x = block->x;
    if (atomic_load(&block->tree) || x.rows <= LEAF ||
        (x.columns > MOST_NARROW_COLUMNS && count < MANY_QUERIES)) {
        return TOISE_OK;
    }
    const int64_t price = QUERIES_PER_TREE + x.columns / 2;
    const int64_t earlier = atomic_fetch_add(&block->queries, count);
    if (earlier >= price || earlier + count < price) {
        return TOISE_OK;
    }
    toise_index *tree = NULL;
    const toise_status status = index_new_if_useful(context, block->array, x, &tree);
    atomic_store(&block->tree, tree);
    if (status != TOISE_OK) {
        atomic_store(&block->queries, 0);
    }
    return status == TOISE_NO_MEMORY ? TOISE_OK : status; /* A scan needs no room. */
}

/* Offers what a tree finds to the lookup, whose results are still heaps. */
static toise_status search_tree(toise_context *context, const toise_index *tree, int64_t first,
                                const toise_lookup *lookup)
{
    toise_lookup found;
    const int64_t k = lookup->k < tree->x.rows ? lookup->k : tree->x.rows;
    TOISE_TRY(toise_lookup_new(context, lookup->queries, k, &found));
    TOISE_TRY(toise_index_search(context, tree, &found));
    for (int64_t i = 0; i < found.queries.rows * k; i++) {
        keep_if_nearer(heap_of(lookup, i / k), lookup->k, found.distances2[i],
                       first + found.rows[i]);
    }
    return TOISE_OK;
}

static toise_status search_blocks(toise_context *context, const toise_gallery *self,
                                  const toise_lookup *lookup)
{
    numbered_rows *scanned = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, scanned, self->block_count);
    for (int64_t query = 0; query < lookup->queries.rows; query++) {
        empty_heap(heap_of(lookup, query), lookup->k);
    }
    const toise_mark mark = toise_scratch_mark(context);
    for (int64_t i = 0, first = 0; i < self->block_count; first += self->blocks[i++]->x.rows) {
        const toise_index *tree = atomic_load(&self->blocks[i]->tree);
        if (tree) {
            TOISE_TRY(toise_rewind(context, mark, search_tree(context, tree, first, lookup)));
        } else {
            scanned[count++] = (numbered_rows){self->blocks[i]->x, first};
        }
    }
    if (count > 0) {
        TOISE_TRY(scan_blocks(context, count, scanned, lookup));
    }
    for (int64_t query = 0; query < lookup->queries.rows; query++) {
        sort_heap(heap_of(lookup, query), lookup->k);
    }
    return TOISE_OK;
}

/* Offers to the lookup some of the gallery's rows, of which the first has the number `first`. */
static toise_status measure_rows(toise_context *context, const toise_gallery *self,
                                 toise_matrix rows, int64_t first, const toise_lookup *best)
{
    toise_query pairs = {.size = sizeof pairs, .other = rows};
    TOISE_TRY(toise_scratch_matrix(context, rows.rows, rows.columns, &pairs.x));
    TOISE_SCRATCH(context, pairs.distances, rows.rows);
    for (int64_t query = 0; query < best->queries.rows; query++) {
        for (int64_t i = 0; i < rows.rows; i++) {
            toise_copy(toise_rows(best->queries, query, 1), toise_rows(pairs.x, i, 1));
        }
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(
            toise_rewind(context, mark, self->given_distance(self->given_stage, context, &pairs)));
        for (int64_t i = 0; i < rows.rows; i++) {
            toise_lookup_offer(best, query, first + i, pairs.distances[i] * pairs.distances[i]);
        }
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

/* Nothing is known of a given distance, so every pair is measured. */
static toise_status search_by_given_distance(toise_context *context, const toise_gallery *self,
                                             const toise_lookup *best)
{
    enum { CELLS_AT_ONCE = 1 << 14 }; /* Enough to spread the cost of a call, and within a cache. */
    const int64_t most = 1 + CELLS_AT_ONCE / self->columns;
    toise_matrix room;
    TOISE_TRY(toise_scratch_matrix(context, most, self->columns, &room));
    for (int64_t i = 0; i < best->queries.rows * best->k; i++) {
        best->rows[i] = -1;
    }
    int64_t before = 0;
    for (int64_t b = 0; b < self->block_count; b++) {
        const gallery_block *block = self->blocks[b];
        for (int64_t first = 0; first < block->x.rows; first += most) {
            const toise_matrix rows = toise_rows(room, 0, block->x.rows - first);
            const toise_mark mark = toise_scratch_mark(context);
            TOISE_TRY(toise_array_read(context, block->array, first, rows));
            TOISE_TRY(toise_rewind(context, mark,
                                   measure_rows(context, self, rows, before + first, best)));
        }
        before += block->x.rows;
    }
    return TOISE_OK;
}

toise_status gallery_search(toise_context *context, const toise_gallery *self,
                            const toise_lookup *lookup)
{
    if (self->points) {
        return point_set_search(context, self->points, lookup);
    }
    toise_lookup own = *lookup;
    if (self->rounds) {
        TOISE_TRY(toise_scratch_copy(context, lookup->queries, &own.queries));
        round_rows(own.queries);
    }
    if (self->given_distance) {
        return search_by_given_distance(context, self, &own);
    }
    for (int64_t i = 0; i < self->block_count; i++) {
        TOISE_TRY(count_queries(context, self->blocks[i], own.queries.rows));
    }
    const toise_index *tree = atomic_load(&self->blocks[0]->tree);
    return tree && self->block_count == 1 ? toise_index_search(context, tree, &own)
                                          : search_blocks(context, self, &own);
}

toise_status toise_gallery_neighbors(const void *stage, toise_context *context, toise_query *query)
{
    const toise_gallery *self = *(const toise_gallery *const *)stage;
    toise_lookup lookup;
    TOISE_TRY(lookup_of_query(context, self->count, query, &lookup));
    TOISE_TRY(gallery_search(context, self, &lookup));
    toise_sqrt(context, query->x.rows * query->k, query->distances);
    for (int64_t i = 0; query->labels && i < query->x.rows * query->k; i++) {
        query->labels[i] = -1;
    }
    return TOISE_OK;
}
