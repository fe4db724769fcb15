/* Takes a batch of rows through all the trees, each in the quicker of two ways. */
#include "trees/sift.h"

enum {
    LEAVES_A_ROW = 8, /* Sifting costs about as much for so many leaves as a row's walk does. */
    MOST_TABLE_SETS = 1 << 15, /* Two megabytes. */
};

const sift_loop_table sift_loops_reference = {sift};

/* Where a column's sets start among those of all. */
static int64_t first_set(toise_edges edges, int64_t column)
{
    return edges.starts[column] + 2 * column;
}

/* The sets start empty. */
static void fill_column(int64_t count, const uint8_t *bins, int64_t top_bin, row_set *sets)
{
    for (int64_t first = 0; first < count; first += SET_BYTES) {
        const uint8_t bit = (uint8_t)(1U << first / SET_BYTES);
        const int64_t length = count - first < SET_BYTES ? count - first : SET_BYTES;
        for (int64_t i = 0; i < length; i++) {
            sets[bins[first + i]].bytes[i] |= bit;
        }
    }
    row_set higher = {{0}};
    for (int64_t bin = top_bin; bin > 0; bin--) {
        const row_set own = sets[bin];
        sets[bin] = higher;
        for (int p = 0; p < SET_PARTS; p++) {
            higher.parts[p] |= own.parts[p];
        }
    }
}

toise_status make_sieve(toise_context *context, const toise_bins *bins, int64_t first,
                        int64_t most_leaves, sieve *made)
{
    const toise_edges edges = bins->edges;
    const int64_t count = bins->rows - first < SET_ROWS ? bins->rows - first : SET_ROWS;
    row_set *table;
    *made = (sieve){0};
    TOISE_SCRATCH(context, table, first_set(edges, edges.columns));
    TOISE_SCRATCH(context, made->columns, edges.columns);
    TOISE_SCRATCH(context, made->leaves, 2);
    for (int64_t c = 0; c < edges.columns; c++) {
        const uint8_t *column = bins->bins + c * bins->stride + first;
        made->columns[c] = table + first_set(edges, c);
        made->has_gaps |= memchr(column, 0, (size_t)count) != NULL;
        fill_column(count, column, edges.starts[c + 1] - edges.starts[c] + 1, made->columns[c]);
    }
    made->sets = toise_scratch_raw(context, most_leaves + FOLDED_SETS, sizeof *made->sets);
    return made->sets ? TOISE_OK : TOISE_NO_MEMORY;
}

/* One for each strip of SET_ROWS rows. They share their room for the sets. */
static toise_status make_sieves(toise_context *context, const toise_bins *bins, int64_t strips,
                                int64_t most_leaves, sieve **made)
{
    TOISE_SCRATCH(context, *made, strips);
    for (int64_t s = 0; s < strips; s++) {
        TOISE_TRY(make_sieve(context, bins, s * SET_ROWS, s == 0 ? most_leaves : 0, *made + s));
        (*made)[s].sets = (*made)->sets;
    }
    return TOISE_OK;
}

static void join_bytes(const leaf_bytes *bytes, int64_t leaf_count, int32_t *restrict leaves)
{
    const int high_mask = leaf_count > TOISE_SMALL_TREE ? UINT8_MAX : 0;
    for (int i = 0; i < SET_ROWS; i++) {
        leaves[i] = bytes[0].of_row[i] | (bytes[1].of_row[i] & high_mask) << BYTE_BITS;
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
    sieve *sieves = NULL;
    TOISE_SCRATCH(context, leaves, strips * SET_ROWS);
    for (int64_t t = 0; t < trees->count; t++) {
        const int64_t leaf_count = trees->first_leaves[t + 1] - trees->first_leaves[t];
        if (leaf_count > most_leaves) {
            toise_find_leaves(trees, t, bins, leaves);
            visit(state, t, leaves);
            continue;
        }
        if (!sieves) {
            TOISE_TRY(make_sieves(context, bins, strips, most_leaves, &sieves));
        }
        for (int64_t s = 0; s < strips; s++) {
            loops->sift(&sieves[s], leaf_count - 1, trees->cuts + trees->first_leaves[t] - t);
            join_bytes(sieves[s].leaves, leaf_count, leaves + s * SET_ROWS);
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
