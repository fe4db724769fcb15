/* The inside of the grower. grower.c chooses which leaf to cut and moves its rows, and
 * histograms.c finds each leaf's best cut. */
#ifndef TREES_GROWER_H
#define TREES_GROWER_H

#include "trees/loops.h"

/* A leaf of the tree that is growing. */
typedef struct {
    int32_t *rows;
    int64_t count;
    int64_t depth;
    cell totals[MOST_PLANES];
    cell *histogram; /* NULL if it has none. */
    /* Its best cut, if the gain is positive, and the totals of the rows that it would move. */
    float gain;
    toise_cut cut;
    cell moved[MOST_PLANES];
} growing_leaf;

struct toise_grower {
    const toise_histogram_layout *layout;
    toise_tree_rules rules;
    const tree_loops *loops;
    toise_random *random;

    int32_t *rows; /* Each leaf's are a run of these. */
    int32_t *spare_rows;
    growing_leaf *leaves;
    toise_cut *cuts;
    toise_leaf *results;

    /* The tree's weights and gradients as integers: for each plane, a cell for each row. */
    int64_t planes;
    cell *packed;
    toise_floats sketch; /* The random sums of the outputs, if there are too many of those. */
    double weight_scale;
    double gradient_scale;
    /* The rules, in the units of those integers. */
    int32_t least_weight;
    float ridge;

    int64_t free_count;
    cell **free_histograms;
};

toise_status prepare_histograms(toise_context *context, toise_grower *self);

/* Packs a new tree's weights and gradients, and sets the root's totals. */
toise_status pack_gradients(toise_context *context, toise_grower *self, const toise_growth *growth,
                            growing_leaf *root);

/* Finds the best cut of the root, if `moved` is NULL, or else of the two sides of a cut. `stayed`
 * comes with the histogram of both, if that was kept. */
toise_status find_cuts(toise_context *context, toise_grower *self, growing_leaf *stayed,
                       growing_leaf *moved);

void release_histogram(toise_grower *self, growing_leaf *leaf);

#endif
