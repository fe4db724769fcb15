/* Takes a batch of rows through all the trees, each in the quicker of two ways. */
#include "trees/sift.h"

enum {
    LEAVES_A_ROW = 8, /* Sifting costs about as much for so many leaves as a row's walk does. */
    MOST_TABLE_SETS = 1 << 15, /* Two megabytes. */
};

const sift_loop_table sift_loops_reference = {sift};

/* For the SET_ROWS rows from `first`. The table starts empty. */
static void fill_table(const toise_bins *bins, int64_t first, row_set *table)
{
    const int64_t count = bins->rows - first < SET_ROWS ? bins->rows - first : SET_ROWS;
    for (int64_t c = 0; c < bins->edges.columns; c++) {
        const uint8_t *column = bins->bins + c * bins->stride + first;
        row_set *sets = table + first_set(bins->edges, c);
        const int64_t last_bin = first_set(bins->edges, c + 1) - first_set(bins->edges, c) - 1;
        for (int64_t i = 0; i < count; i++) {
            sets[column[i]].words[i % SET_WORDS] |= 1U << (i / SET_WORDS);
        }
        row_set higher = {{0}};
        for (int64_t bin = last_bin; bin > 0; bin--) {
            const row_set own = sets[bin];
            sets[bin] = higher;
            for (int w = 0; w < SET_WORDS; w++) {
                higher.words[w] |= own.words[w];
            }
        }
    }
}

static toise_status visit_leaves(toise_context *context, const toise_linked_trees *trees,
                                 const toise_bins *bins, toise_leaf_visitor visit, void *state)
{
    const sift_loop_table *loops = TOISE_SIMD_SELECT(context, sift_loops);
    const int64_t strips = (bins->rows + SET_ROWS - 1) / SET_ROWS;
    const int64_t table_size = first_set(trees->edges, trees->edges.columns);
    int64_t most_leaves = 0;
    if (strips > 0 && strips * table_size <= MOST_TABLE_SETS) {
        most_leaves = LEAVES_A_ROW * bins->rows / strips;
    }
    _Static_assert(LEAVES_A_ROW * SET_ROWS <= 1 << MOST_LEAF_BITS, "a sifted leaf's number fits");
    int32_t *leaves;
    row_set *tables = NULL;
    row_set *sets = toise_scratch_raw(context, most_leaves, sizeof *sets);
    if (!sets) {
        return TOISE_NO_MEMORY;
    }
    TOISE_SCRATCH(context, leaves, strips * SET_ROWS);
    for (int64_t t = 0; t < trees->count; t++) {
        const int64_t leaf_count = trees->first_leaves[t + 1] - trees->first_leaves[t];
        if (leaf_count > most_leaves) {
            toise_find_leaves(trees, t, bins, leaves);
            visit(state, t, leaves);
            continue;
        }
        if (!tables) {
            TOISE_SCRATCH(context, tables, strips * table_size);
            for (int64_t s = 0; s < strips; s++) {
                fill_table(bins, s * SET_ROWS, tables + s * table_size);
            }
        }
        for (int64_t s = 0; s < strips; s++) {
            loops->sift(trees->edges, tables + s * table_size, leaf_count - 1,
                        trees->cuts + trees->first_leaves[t] - t, sets, leaves + s * SET_ROWS);
        }
        visit(state, t, leaves);
    }
    return TOISE_OK;
}

toise_status toise_visit_leaves(toise_context *context, const toise_linked_trees *trees,
                                const toise_bins *bins, toise_leaf_visitor visit, void *state)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, visit_leaves(context, trees, bins, visit, state));
}
