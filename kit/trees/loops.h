/* The inner loops of growing and evaluating trees. Counts of rows are multiples of
 * TOISE_ROW_PADDING, but for lists of rows. */
#ifndef TREES_LOOPS_H
#define TREES_LOOPS_H

#include "trees/layout.h"

#include <toise/simd.h>

/* A histogram has a plane of cells for each two sums. Plane 0 has the weights in its low halves,
 * and the first output in its high ones. */
enum { MOST_PLANES = (TOISE_MOST_SEARCHED + 1) / 2 };

/* A search of one group of columns. It adds up lines from the last, as the side that moves. */
typedef struct {
    const cell *cells; /* The group's first, in plane 0. */
    int64_t lines;
    int64_t planes;
    int64_t plane_size;
    const cell *totals; /* Of the leaf, in each plane. */
    bool gaps_move;
    int64_t first_tried; /* The highest last bin that is tried; at most `lines`. */
    int64_t step;        /* Down to the next one. */
    int32_t least_weight;
    float ridge;
    /* Out, for each lane: the largest sum of G^2 / (W + ridge) over the two sides, or 0 if no cut
     * is allowed; and the highest last bin that has it. */
    float scores[LANES];
    int32_t last_bins[LANES];
} group_search;

enum { LINE_TREES = 64, LINE_COLUMNS = 128 };

/* Small trees stand side by side in groups of LINE_TREES. A group's line k has the cut k of each.
 */
typedef struct toise_cut_line {
    uint8_t columns[LINE_TREES]; /* Plus LINE_COLUMNS if gaps move. */
    uint8_t last_bins[LINE_TREES];
    uint8_t leaves[LINE_TREES];
} cut_line;

typedef struct {
    /* The sum of the absolute values. */
    double (*total_size)(int64_t count, const float *values);
    /* Rounds low * low_scale and high * high_scale toward 0, and makes a cell of each pair. Returns
     * their sum. */
    cell (*pack)(int64_t count, const float *low, float low_scale, const float *high,
                 float high_scale, cell *packed);
    /* Lists the rows of positive weight, and returns their count. It may write `count` items. */
    int64_t (*list_rows)(int64_t count, const float *weights, int32_t *rows);
    /* Adds packed[row] to the cells of each listed row. */
    void (*add_rows)(const panel *entries, int64_t count, const int32_t *rows, const cell *packed,
                     cell *cells);
    void (*subtract)(int64_t count, const cell *part, cell *whole);
    void (*search)(group_search *search);
    /* Keeps the rows that stay at the front of the list, in order, and returns their count. The
     * others go to `moved`, which has room for LANES more than all. */
    int64_t (*partition)(toise_cut cut, const uint8_t *bins, int64_t count, int32_t *rows,
                         int32_t *moved);
    void (*add_tree)(const toise_bins *bins, toise_tree tree, toise_floats values,
                     toise_floats sums);
    /* Adds to each sum the value of its leaf. Both arrays are padded. */
    void (*add_values)(int64_t leaf_count, const float *values, int64_t count,
                       const uint8_t *leaves, float *sums);
    /* Writes the leaf of one row in each tree of a group. `bins` is padded to LINE_COLUMNS. It is
     * NULL where no instruction looks up a vector of bytes. */
    void (*pass_lines)(const uint8_t *bins, int64_t columns, int64_t count, const cut_line *lines,
                       int32_t *leaves);
} tree_loops;

TOISE_SIMD_DECLARE(tree_loops, tree_loops);

/* The same on every instruction set, so that a tree is too. */
static inline double add_lanes(const float *lanes)
{
    double sum = 0;
    for (int lane = 0; lane < TOISE_ROW_PADDING; lane++) {
        sum += lanes[lane];
    }
    return sum;
}

#endif
