/* Grows all the trees of a forest, and predicts each row by those that did not draw it. */
#ifndef FOREST_ENSEMBLE_H
#define FOREST_ENSEMBLE_H

#include "leaves.h"
#include "tree.h"

typedef struct {
    const training_rows *rows;
    int64_t rounds; /* Whole ones: the last trees may belong to none. */
    toise_trees trees;
    int64_t *first_leaves; /* As in toise_linked_trees. */
    leaf_table table;
    int32_t *left_out; /* For each round, each row's leaf in the tree that did not draw it. */
} ensemble;

/* In scratch. There must be at least ROUND_TREES trees. */
toise_status grow_ensemble(toise_context *context, const training_rows *rows, int64_t class_count,
                           tree_rules rules, int64_t tree_count, ensemble *grown);

/* Scratch for the scores of evenly spaced rows: all of them, unless they are very many. */
toise_status sample_scores(toise_context *context, const ensemble *self, toise_matrix *scores);

/* Scores by `count` rounds from `first`. Row i is for the training row i * (rows / scores.rows). */
toise_status score_out_of_bag(toise_context *context, const ensemble *self, int64_t first,
                              int64_t count, toise_matrix scores);

#endif
