/* Adds up the leaves of many small trees. A batch of rows is sifted through one tree after another,
 * and a single row passes through many trees at once. */
#include "trees/loops.h"
#include "trees/sift.h"

/* Up to so many rows go one by one: if the trees stand side by side, and if each must be walked. */
enum { FEW_ROWS = 12, FEW_WALKS = 3 };

static void destroy(void *object)
{
    const toise_tree_sum *self = object;
    toise_release(self->trees);
    toise_release(self->values.data);
    toise_release(self->lines);
}

/* The most cuts in the group of trees that starts with `first`. */
static int64_t count_lines(const toise_linked_trees *trees, int64_t first)
{
    int64_t most = 0;
    for (int64_t t = first; t < first + LINE_TREES && t < trees->count; t++) {
        const int64_t cuts = trees->first_leaves[t + 1] - trees->first_leaves[t] - 1;
        most = cuts > most ? cuts : most;
    }
    return most;
}

static toise_status line_up(toise_context *context, const toise_trees *trees, toise_tree_sum *self)
{
    int64_t total = 0;
    for (int64_t first = 0; first < trees->count; first += LINE_TREES) {
        total += count_lines(self->trees, first);
    }
    cut_line *lines = toise_object_new(context, total, sizeof *lines, NULL);
    if (!lines) {
        return TOISE_NO_MEMORY;
    }
    self->lines = lines;
    for (int64_t k = 0; k < total; k++) {
        memset(lines[k].last_bins, TOISE_MOST_BINS, LINE_TREES); /* No row moves. */
    }
    for (int64_t first = 0; first < trees->count; first += LINE_TREES) {
        for (int64_t lane = 0; lane < LINE_TREES && first + lane < trees->count; lane++) {
            const toise_tree tree = trees->trees[first + lane];
            for (int64_t k = 0; k < tree.cut_count; k++) {
                const toise_cut cut = tree.cuts[k];
                lines[k].columns[lane] = (uint8_t)(cut.column + cut.gaps_move * LINE_COLUMNS);
                lines[k].last_bins[lane] = cut.last_bin;
                lines[k].leaves[lane] = (uint8_t)cut.leaf;
            }
        }
        lines += count_lines(self->trees, first);
    }
    return TOISE_OK;
}

toise_status toise_open_tree_sum(toise_context *context, const toise_map *state, int64_t columns,
                                 int64_t outputs, toise_tree_sum **sum)
{
    toise_tree_sum *self = toise_object_new(context, 1, sizeof *self, destroy);
    if (!self) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, self));
    toise_trees *trees = NULL;
    toise_matrix values;
    TOISE_HOLD(context, trees, toise_open_trees(context, state, columns, TOISE_SMALL_TREE, &trees));
    TOISE_TRY(toise_link_trees(context, trees, &self->trees));
    const int64_t leaf_count = self->trees->first_leaves[trees->count];
    TOISE_TRY(toise_expect_matrix(context, state, "leaves", outputs, leaf_count, &values));
    const float *floats = toise_object_new(context, outputs * leaf_count, sizeof *floats, NULL);
    if (!floats) {
        return TOISE_NO_MEMORY;
    }
    self->values = toise_floats_view(floats, outputs, leaf_count);
    toise_to_floats(context, values, self->values);
    if (columns <= LINE_COLUMNS) {
        TOISE_TRY(line_up(context, trees, self));
    }
    *sum = toise_retain(self);
    return TOISE_OK;
}

/* As toise_find_row_leaves. It writes the leaves of whole groups of trees. */
static void pass_lines(const tree_loops *loops, const toise_tree_sum *self, const toise_bins *bins,
                       int64_t row, int32_t *leaves)
{
    uint8_t own_bins[LINE_COLUMNS] = {0};
    for (int64_t c = 0; c < bins->edges.columns; c++) {
        own_bins[c] = bins->bins[c * bins->stride + row];
    }
    const cut_line *lines = self->lines;
    for (int64_t first = 0; first < self->trees->count; first += LINE_TREES) {
        const int64_t count = count_lines(self->trees, first);
        loops->pass_lines(own_bins, bins->edges.columns, count, lines, leaves + first);
        lines += count;
    }
}

static toise_status add_by_rows(toise_context *context, const toise_tree_sum *self,
                                const toise_bins *bins, bool by_lines, toise_floats sums)
{
    const toise_linked_trees *trees = self->trees;
    int32_t *leaves = toise_scratch_raw(context, trees->count + LINE_TREES, sizeof *leaves);
    if (!leaves) {
        return TOISE_NO_MEMORY;
    }
    for (int64_t i = 0; i < bins->rows; i++) {
        if (by_lines) {
            pass_lines(TOISE_SIMD_SELECT(context, tree_loops), self, bins, i, leaves);
        } else {
            toise_find_row_leaves(trees, bins, i, leaves);
        }
        for (int64_t k = 0; k < sums.rows; k++) {
            const float *values = toise_floats_row(self->values, k);
            float sum = 0;
            for (int64_t t = 0; t < trees->count; t++) {
                sum += values[trees->first_leaves[t] + leaves[t]];
            }
            toise_floats_row(sums, k)[i] = sum;
        }
    }
    return TOISE_OK;
}

/* For the SET_ROWS rows from `first`. */
static toise_status add_by_trees(toise_context *context, const toise_tree_sum *self,
                                 const toise_bins *bins, int64_t first, toise_floats sums)
{
    const sift_loop_table *sifter = TOISE_SIMD_SELECT(context, sift_loops);
    const tree_loops *loops = TOISE_SIMD_SELECT(context, tree_loops);
    const int64_t *first_leaves = self->trees->first_leaves;
    const int64_t count = bins->rows - first < SET_ROWS ? bins->rows - first : SET_ROWS;
    sieve rows;
    TOISE_TRY(make_sieve(context, bins, first, TOISE_SMALL_TREE, &rows));
    for (int64_t t = 0; t < self->trees->count; t++) {
        const int64_t leaf_count = first_leaves[t + 1] - first_leaves[t];
        sifter->sift(&rows, leaf_count - 1, self->trees->cuts + first_leaves[t] - t);
        for (int64_t k = 0; k < sums.rows; k++) {
            loops->add_values(leaf_count, toise_floats_row(self->values, k) + first_leaves[t],
                              count, rows.leaves->of_row, toise_floats_row(sums, k) + first);
        }
    }
    return TOISE_OK;
}

toise_status toise_sum_trees(toise_context *context, const toise_tree_sum *sum, toise_matrix x,
                             toise_floats *sums)
{
    toise_bins bins;
    TOISE_TRY(toise_bin_rows(context, sum->trees->edges, x, &bins));
    TOISE_TRY(toise_scratch_floats(context, sum->values.rows, bins.stride, sums));
    const bool by_lines = sum->lines && TOISE_SIMD_SELECT(context, tree_loops)->pass_lines;
    if (x.rows <= (by_lines ? FEW_ROWS : FEW_WALKS)) {
        return add_by_rows(context, sum, &bins, by_lines, *sums);
    }
    const toise_mark mark = toise_scratch_mark(context);
    for (int64_t first = 0; first < x.rows; first += SET_ROWS) {
        TOISE_TRY(toise_rewind(context, mark, add_by_trees(context, sum, &bins, first, *sums)));
    }
    return TOISE_OK;
}
