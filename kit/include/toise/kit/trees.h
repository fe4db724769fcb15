/* Decision trees on binned columns: the bins, the grower, and storing and evaluating its trees.
 *
 * A tree is a list of cuts in their order of growth. All rows start in leaf 0, and cut k moves some
 * rows of an earlier leaf to the new leaf k + 1. What a leaf predicts is the caller's business. */
#ifndef TOISE_KIT_TREES_H
#define TOISE_KIT_TREES_H

#include <toise/floats.h>
#include <toise/random.h>
#include <toise/value.h>

enum {
    TOISE_MOST_BINS = 255,       /* For the numbers of a column. One more holds its gaps. */
    TOISE_MOST_LEAVES = 1 << 20, /* Of a tree that is saved. */
    TOISE_SMALL_TREE = 256,      /* The most leaves whose numbers fit in a byte. */
    TOISE_ROW_PADDING = 64,      /* Loops take so many rows at a time. */
    TOISE_MOST_SEARCHED = 15,    /* The most outputs on which cuts are judged. */
};

/* ---- Bins ---- */

/* A gap is in bin 0. A number is in bin 1 + the count of its column's edges that lie below it. */
typedef struct {
    int64_t columns;
    const int64_t *starts; /* Where each column's edges start; one more entry ends the last. */
    const double *values;  /* Rising within each column. */
} toise_edges;

typedef struct {
    toise_edges edges;
    int64_t rows;
    int64_t stride; /* The rows, rounded up to a multiple of TOISE_ROW_PADDING. */
    uint8_t *bins;  /* That of row i in column c is bins[c * stride + i]. */
} toise_bins;

static inline int64_t toise_padded_rows(int64_t rows)
{
    return (rows + TOISE_ROW_PADDING - 1) / TOISE_ROW_PADDING * TOISE_ROW_PADDING;
}

/* Edges that give each column at most `most_bins` bins of about equal counts, in scratch. */
TOISE_API toise_status toise_find_edges(toise_context *context, toise_matrix x, int64_t most_bins,
                                        toise_edges *edges);

/* In scratch. */
TOISE_API toise_status toise_bin_rows(toise_context *context, toise_edges edges, toise_matrix x,
                                      toise_bins *bins);

/* ---- Trees ---- */

typedef struct {
    int32_t leaf;
    int32_t column;
    uint8_t last_bin; /* From 1. Numbers in higher bins move. */
    bool gaps_move;
} toise_cut;

typedef struct {
    int64_t cut_count; /* It has one more leaf. */
    toise_cut *cuts;
} toise_tree;

static inline bool toise_cut_moves(toise_cut cut, uint8_t bin)
{
    /* Taking 1 from the gaps' bin makes it the highest. */
    return (uint8_t)(bin - cut.gaps_move) > cut.last_bin - cut.gaps_move;
}

/* For a tree of at most TOISE_SMALL_TREE leaves: adds each row's leaf to its sums. `values` has a
 * row for each output and a column for each leaf; `sums` has bins->stride columns. */
TOISE_API void toise_add_tree(const toise_context *context, const toise_bins *bins, toise_tree tree,
                              toise_floats values, toise_floats sums);

/* ---- Growing ---- */

/* The gain of a cut is the rise in the sum, over leaves and outputs, of G^2 / (W + ridge), where G
 * and W are the sums of a leaf's gradients and weights (Chen and Guestrin, 2016, equation 7). */
typedef struct {
    int64_t outputs;
    /* If there are more outputs than this, which is at most TOISE_MOST_SEARCHED, cuts are judged on
     * so many random sums of them. That keeps each gain on average. */
    int64_t searched_outputs;
    int64_t leaves;      /* The most. The leaf with the largest gain is cut first. */
    int64_t depth;       /* The most, or 0 for any. */
    double least_weight; /* Of a leaf. */
    double ridge;
    /* The other rules add chance, and are off at 0. */
    double column_share; /* Of the columns, drawn anew for each leaf. */
    int64_t tried_cuts;  /* About so many of a column's cuts are tried, from a random start. */
} toise_tree_rules;

/* The bins, laid out for histograms. Growers on any threads may share it. */
typedef struct toise_histogram_layout toise_histogram_layout;

/* The memory in which one tree at a time grows. */
typedef struct toise_grower toise_grower;

typedef struct {
    const int32_t *rows; /* Rising, and only those of positive weight. */
    int64_t count;
    double weight;   /* Their total, to about 9 digits of the whole tree's. */
    double gradient; /* Likewise, if there is one output. */
} toise_leaf;

typedef struct {
    /* Both have bins->stride columns. A row of weight 0 takes no part, and its gradients must be 0.
     * The padding must be such rows. For least squares, a gradient is weight times target. */
    toise_floats gradients; /* A row for each output. */
    const float *weights;   /* Or Hessians. */
    toise_random *random;
    int64_t most_leaves; /* Optional: fewer than the rules allow. */
    /* Out, and valid until the grower's next tree. */
    toise_tree tree;
    const toise_leaf *leaves;
} toise_growth;

/* Both are in scratch. The bins must outlive them. */
TOISE_API toise_status toise_lay_out_bins(toise_context *context, const toise_bins *bins,
                                          const toise_histogram_layout **layout);
TOISE_API toise_status toise_grower_new(toise_context *context,
                                        const toise_histogram_layout *layout,
                                        const toise_tree_rules *rules, toise_grower **grower);

/* The tree does not depend on the number of threads. */
TOISE_API toise_status toise_grow_tree(toise_context *context, toise_grower *grower,
                                       toise_growth *growth);

/* ---- In a stage's state ---- */

typedef struct {
    toise_edges edges;
    int64_t count;
    toise_tree *trees;
} toise_trees;

/* Sets `edges`, `edge_counts`, `cuts` and `cut_counts`. A cut takes one number, and only the edges
 * that some cut uses are kept. */
TOISE_API toise_status toise_save_trees(toise_context *context, const toise_trees *trees,
                                        toise_map *state);

/* Checks all of that. The result is a new object, which reads the state. */
TOISE_API toise_status toise_open_trees(toise_context *context, const toise_map *state,
                                        int64_t columns, int64_t most_leaves, toise_trees **trees);

/* ---- Deep trees ---- */

/* Keeps the rows that stay at the front of the list, and puts those that move after them, both in
 * their order. Returns how many stay. `spare` has room for TOISE_ROW_PADDING more than all. */
TOISE_API int64_t toise_partition_rows(const toise_context *context, const toise_bins *bins,
                                       toise_cut cut, int64_t count, int32_t *rows, int32_t *spare);

/* Trees in which each cut points to the next, so that a row meets only the cuts on its path. */
typedef struct {
    toise_edges edges;
    int64_t count;
    /* All the leaves are numbered together. This has each tree's first, and then their count. */
    const int64_t *first_leaves;
    const struct toise_linked_cut *cuts;
} toise_linked_trees;

/* The result is a new object, which reads the values of the trees' edges. */
TOISE_API toise_status toise_link_trees(toise_context *context, const toise_trees *trees,
                                        toise_linked_trees **linked);

/* Writes the leaf of one tree that each row reaches, from 0 in that tree. */
TOISE_API void toise_find_leaves(const toise_linked_trees *trees, int64_t tree,
                                 const toise_bins *bins, int32_t *leaves);

/* The same for each tree in turn, whose leaves go to `visit`. For hundreds of rows in the trees'
 * own bins, it is several times as quick. */
typedef void (*toise_leaf_visitor)(void *state, int64_t tree, const int32_t *leaves);
TOISE_API toise_status toise_visit_leaves(toise_context *context, const toise_linked_trees *trees,
                                          const toise_bins *bins, toise_leaf_visitor visit,
                                          void *state);

/* The same for one row and every tree, which is quicker for a few rows. */
TOISE_API void toise_find_row_leaves(const toise_linked_trees *trees, const toise_bins *bins,
                                     int64_t row, int32_t *leaves);

/* ---- Sums of small trees ---- */

typedef struct {
    toise_linked_trees *trees;
    toise_floats values; /* A row for each output, and a column for each leaf of each tree. */
    const struct toise_cut_line *lines;
} toise_tree_sum;

/* From a state with saved trees of at most TOISE_SMALL_TREE leaves, and with their values as
 * `leaves`. The result is a new object, which reads the state. */
TOISE_API toise_status toise_open_tree_sum(toise_context *context, const toise_map *state,
                                           int64_t columns, int64_t outputs, toise_tree_sum **sum);

/* Adds up the values of each row's leaves, to the same bits alone as in any batch. `sums` is made
 * in scratch, with a row for each output and a column for each padded row of x. */
TOISE_API toise_status toise_sum_trees(toise_context *context, const toise_tree_sum *sum,
                                       toise_matrix x, toise_floats *sums);

#endif
