/* Sends rows down trees that have too many cuts to try each on every row. */
#include "trees/loops.h"
#include "trees/sift.h"

enum { WALKERS = 256 }; /* Rows that take each step together, so that none waits for a load. */

int64_t toise_partition_rows(const toise_context *context, const toise_bins *bins, toise_cut cut,
                             int64_t count, int32_t *rows, int32_t *spare)
{
    const uint8_t *column = bins->bins + cut.column * bins->stride;
    const int64_t stayed =
        TOISE_SIMD_SELECT(context, tree_loops)->partition(cut, column, count, rows, spare);
    memcpy(rows + stayed, spare, (size_t)(count - stayed) * sizeof *rows);
    return stayed;
}

/* From the last cut back. `entries` has, for each leaf, what its rows meet next. */
static void link_tree(toise_edges edges, toise_tree tree, int32_t *entries, linked_cut *linked)
{
    for (int32_t leaf = 0; leaf <= tree.cut_count; leaf++) {
        entries[leaf] = -1 - leaf;
    }
    for (int32_t k = (int32_t)tree.cut_count - 1; k >= 0; k--) {
        const toise_cut cut = tree.cuts[k];
        const int64_t top_bin = edges.starts[cut.column + 1] - edges.starts[cut.column] + 1;
        linked[k] = (linked_cut){{entries[cut.leaf], entries[k + 1]},
                                 cut.column,
                                 (uint8_t)(cut.last_bin < top_bin ? cut.last_bin : top_bin),
                                 cut.gaps_move,
                                 (uint16_t)cut.leaf};
        entries[cut.leaf] = k;
    }
}

toise_status toise_link_trees(toise_context *context, const toise_trees *trees,
                              toise_linked_trees **linked)
{
    int64_t total = 0;
    int64_t most = 0;
    for (int64_t t = 0; t < trees->count; t++) {
        total += trees->trees[t].cut_count;
        most = trees->trees[t].cut_count > most ? trees->trees[t].cut_count : most;
    }
    int32_t *entries;
    TOISE_SCRATCH(context, entries, most + 1);
    /* One block holds the struct, the edges' starts, the first leaves and the cuts. */
    const int64_t columns = trees->edges.columns;
    const size_t bytes = sizeof(toise_linked_trees) +
                         (size_t)(columns + trees->count + 2) * sizeof(int64_t) +
                         (size_t)total * sizeof(linked_cut);
    toise_linked_trees *self = toise_object_new(context, 1, bytes, NULL);
    if (!self) {
        return TOISE_NO_MEMORY;
    }
    int64_t *starts = (int64_t *)(self + 1);
    int64_t *first_leaves = starts + columns + 1;
    linked_cut *cuts = (linked_cut *)(first_leaves + trees->count + 1);
    memcpy(starts, trees->edges.starts, (size_t)(columns + 1) * sizeof *starts);
    for (int64_t t = 0; t < trees->count; t++) {
        link_tree(trees->edges, trees->trees[t], entries, cuts + first_leaves[t] - t);
        first_leaves[t + 1] = first_leaves[t] + trees->trees[t].cut_count + 1;
    }
    *self = (toise_linked_trees){
        {columns, starts, trees->edges.values}, trees->count, first_leaves, cuts};
    *linked = self;
    return TOISE_OK;
}

/* `places` starts as zeros: every row is at the first cut. */
static void walk(const linked_cut *cuts, const uint8_t *bins, int64_t stride, int64_t count,
                 int32_t *restrict places)
{
    uint8_t walking[WALKERS];
    for (int64_t i = 0; i < count; i++) {
        walking[i] = (uint8_t)i;
    }
    for (int64_t left = count; left > 0;) {
        int64_t kept = 0;
        for (int64_t i = 0; i < left; i++) {
            const uint8_t row = walking[i];
            const linked_cut *at = &cuts[places[row]];
            const toise_cut cut = {.last_bin = at->last_bin, .gaps_move = at->gaps_move};
            const int32_t next = at->next[toise_cut_moves(cut, bins[at->column * stride + row])];
            /* A large tree is not in the cache, and the other rows give time to fetch it. */
            __builtin_prefetch(&cuts[next > 0 ? next : 0]);
            places[row] = next;
            walking[kept] = row;
            kept += next >= 0;
        }
        left = kept;
    }
    for (int64_t i = 0; i < count; i++) {
        places[i] = -1 - places[i];
    }
}

void toise_find_leaves(const toise_linked_trees *trees, int64_t tree, const toise_bins *bins,
                       int32_t *leaves)
{
    memset(leaves, 0, (size_t)bins->rows * sizeof *leaves);
    if (trees->first_leaves[tree + 1] - trees->first_leaves[tree] == 1) {
        return;
    }
    for (int64_t first = 0; first < bins->rows; first += WALKERS) {
        walk(trees->cuts + trees->first_leaves[tree] - tree, bins->bins + first, bins->stride,
             bins->rows - first < WALKERS ? bins->rows - first : WALKERS, leaves + first);
    }
}

void toise_find_row_leaves(const toise_linked_trees *trees, const toise_bins *bins, int64_t row,
                           int32_t *leaves)
{
    const int64_t *first_leaves = trees->first_leaves;
    for (int64_t first = 0; first < trees->count; first += WALKERS) {
        uint8_t walking[WALKERS]; /* Here the trees take each step together. */
        int64_t left = 0;
        for (int64_t t = first; t < first + WALKERS && t < trees->count; t++) {
            leaves[t] = first_leaves[t + 1] - first_leaves[t] > 1 ? 0 : -1;
            walking[left] = (uint8_t)(t - first);
            left += leaves[t] == 0;
        }
        while (left > 0) {
            int64_t kept = 0;
            for (int64_t i = 0; i < left; i++) {
                const int64_t t = first + walking[i];
                const linked_cut *cuts = trees->cuts + first_leaves[t] - t;
                const linked_cut *at = &cuts[leaves[t]];
                const toise_cut cut = {.last_bin = at->last_bin, .gaps_move = at->gaps_move};
                const int32_t next =
                    at->next[toise_cut_moves(cut, bins->bins[at->column * bins->stride + row])];
                __builtin_prefetch(&cuts[next > 0 ? next : 0]);
                leaves[t] = next;
                walking[kept] = walking[i];
                kept += next >= 0;
            }
            left = kept;
        }
    }
    for (int64_t t = 0; t < trees->count; t++) {
        leaves[t] = -1 - leaves[t];
    }
}
