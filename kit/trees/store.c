/* Trees in a stage's state. Each array is one row, with a last entry of 0 so that none is empty. A
 * cut is the whole number ((column 2^20 + leaf) 256 + last_bin) 2 + gaps_move. */
#include <math.h>
#include <toise/kit/trees.h>

enum {
    BIN_SHIFT = 1,
    LEAF_SHIFT = 9,
    COLUMN_SHIFT = 29,
    MOST_COLUMNS = 1 << 24, /* What is left of a double's 53 bits. */
};

/* The position of the edge above a cut's last bin, or -1 if it moves only gaps. */
static int64_t edge_of(toise_edges edges, toise_cut cut)
{
    const int64_t edge = edges.starts[cut.column] + cut.last_bin - 1;
    return edge < edges.starts[cut.column + 1] ? edge : -1;
}

static toise_status set_row(toise_context *context, toise_map *state, const char *key,
                            int64_t count, const double *values)
{
    return toise_map_set_matrix(context, state, key, toise_view(values, 1, count + 1));
}

/* Saves the edges that are used, and gives each the number of the bin that it then ends. */
static toise_status save_edges(toise_context *context, const toise_trees *trees, toise_map *state,
                               uint8_t *new_bins)
{
    const toise_edges edges = trees->edges;
    double *counts;
    double *kept;
    TOISE_SCRATCH(context, counts, edges.columns + 1);
    TOISE_SCRATCH(context, kept, edges.starts[edges.columns] + 1);
    for (const toise_tree *tree = trees->trees; tree < trees->trees + trees->count; tree++) {
        for (int64_t k = 0; k < tree->cut_count; k++) {
            const int64_t edge = edge_of(edges, tree->cuts[k]);
            if (edge >= 0) {
                new_bins[edge] = 1;
            }
        }
    }
    int64_t kept_count = 0;
    for (int64_t c = 0; c < edges.columns; c++) {
        for (int64_t edge = edges.starts[c]; edge < edges.starts[c + 1]; edge++) {
            if (new_bins[edge]) {
                kept[kept_count++] = edges.values[edge];
                new_bins[edge] = (uint8_t)++counts[c];
            }
        }
    }
    TOISE_TRY(set_row(context, state, "edge_counts", edges.columns, counts));
    return set_row(context, state, "edges", kept_count, kept);
}

toise_status toise_save_trees(toise_context *context, const toise_trees *trees, toise_map *state)
{
    uint8_t *new_bins;
    double *counts;
    TOISE_SCRATCH(context, new_bins, trees->edges.starts[trees->edges.columns]);
    TOISE_SCRATCH(context, counts, trees->count + 1);
    TOISE_TRY(save_edges(context, trees, state, new_bins));
    int64_t total = 0;
    for (int64_t t = 0; t < trees->count; t++) {
        if (trees->trees[t].cut_count >= TOISE_MOST_LEAVES || trees->edges.columns > MOST_COLUMNS) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "a model's trees have at most %d leaves and %d columns",
                              TOISE_MOST_LEAVES, MOST_COLUMNS);
        }
        counts[t] = (double)trees->trees[t].cut_count;
        total += trees->trees[t].cut_count;
    }
    toise_array *cuts = NULL;
    TOISE_HOLD(context, cuts, toise_array_new(context, 1, total + 1, &cuts));
    double *next = cuts->matrix.data;
    for (const toise_tree *tree = trees->trees; tree < trees->trees + trees->count; tree++) {
        for (const toise_cut *cut = tree->cuts; cut < tree->cuts + tree->cut_count; cut++) {
            const int64_t edge = edge_of(trees->edges, *cut);
            const int64_t bin = edge >= 0 ? new_bins[edge] : TOISE_MOST_BINS;
            *next++ =
                (double)((int64_t)cut->column << COLUMN_SHIFT | (int64_t)cut->leaf << LEAF_SHIFT |
                         bin << BIN_SHIFT | cut->gaps_move);
        }
    }
    TOISE_TRY(set_row(context, state, "cut_counts", trees->count, counts));
    return toise_map_set(context, state, "cuts", toise_array_value(cuts));
}

static bool is_whole_below(double number, double bound)
{
    return number >= 0 && number < bound && number == floor(number);
}

/* Reads a row of counts, of any `length` for -1, and the row of items that they divide. */
static toise_status expect_runs(toise_context *context, const toise_map *state, const char *key,
                                const char *counts_key, int64_t length, int64_t bound,
                                toise_matrix *counts, toise_matrix *items)
{
    TOISE_TRY(toise_expect_matrix(context, state, counts_key, 1, length, counts));
    counts->columns--;
    int64_t total = 0;
    for (int64_t i = 0; i < counts->columns; i++) {
        if (!is_whole_below(counts->data[i], (double)bound)) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "\"%s\" holds %g, which is no count below %lld", counts_key,
                              counts->data[i], (long long)bound);
        }
        total += (int64_t)counts->data[i];
    }
    return toise_expect_matrix(context, state, key, 1, total + 1, items);
}

static toise_status read_edges(toise_context *context, toise_matrix counts, const double *values,
                               int64_t *starts)
{
    for (int64_t c = 0; c < counts.columns; c++) {
        starts[c + 1] = starts[c] + (int64_t)counts.data[c];
        for (int64_t edge = starts[c] + 1; edge < starts[c + 1]; edge++) {
            if (values[edge] <= values[edge - 1]) {
                return TOISE_FAIL(context, TOISE_INVALID, "the \"edges\" of a column must rise");
            }
        }
    }
    return TOISE_OK;
}

static toise_status read_cuts(toise_context *context, const double *numbers, int64_t columns,
                              toise_tree tree)
{
    for (int64_t k = 0; k < tree.cut_count; k++) {
        const int64_t bits = is_whole_below(numbers[k], 0x1p53) ? (int64_t)numbers[k] : 0;
        const toise_cut cut = {.leaf = (int32_t)(bits >> LEAF_SHIFT & (TOISE_MOST_LEAVES - 1)),
                               .column = (int32_t)(bits >> COLUMN_SHIFT),
                               .last_bin = (uint8_t)(bits >> BIN_SHIFT),
                               .gaps_move = bits & 1};
        if (cut.last_bin == 0 || cut.leaf > k || cut.column >= columns) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "\"cuts\" holds %.17g, which is no cut of its tree", numbers[k]);
        }
        tree.cuts[k] = cut;
    }
    return TOISE_OK;
}

toise_status toise_open_trees(toise_context *context, const toise_map *state, int64_t columns,
                              int64_t most_leaves, toise_trees **trees)
{
    toise_matrix edge_counts;
    toise_matrix edges;
    toise_matrix cut_counts;
    toise_matrix cuts;
    TOISE_TRY(expect_runs(context, state, "edges", "edge_counts", columns + 1, TOISE_MOST_BINS,
                          &edge_counts, &edges));
    TOISE_TRY(
        expect_runs(context, state, "cuts", "cut_counts", -1, most_leaves, &cut_counts, &cuts));
    /* One block holds the struct, the trees, the edges' starts and the cuts. */
    const size_t bytes = sizeof(toise_trees) + (size_t)cut_counts.columns * sizeof(toise_tree) +
                         (size_t)(columns + 1) * sizeof(int64_t) +
                         (size_t)cuts.columns * sizeof(toise_cut);
    toise_trees *self = toise_object_new(context, 1, bytes, NULL);
    if (!self) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, self));
    self->count = cut_counts.columns;
    self->trees = (toise_tree *)(self + 1);
    int64_t *starts = (int64_t *)(self->trees + self->count);
    toise_cut *all = (toise_cut *)(starts + columns + 1);
    self->edges = (toise_edges){columns, starts, edges.data};
    TOISE_TRY(read_edges(context, edge_counts, edges.data, starts));
    for (int64_t t = 0, first = 0; t < self->count; first += self->trees[t++].cut_count) {
        self->trees[t] = (toise_tree){(int64_t)cut_counts.data[t], all + first};
        TOISE_TRY(read_cuts(context, cuts.data + first, columns, self->trees[t]));
    }
    *trees = toise_retain(self);
    return TOISE_OK;
}
