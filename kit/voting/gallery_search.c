/* Searching a gallery. A block is scanned until it has had about as many queries as its tree costs
 * to build, so the search never does much more work than the better of the two would have. */
#include "neighbors/heap.h"
#include "neighbors/index.h"
#include "neighbors/scan.h"
#include "voting/gallery.h"
#include "voting/voters.h"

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
