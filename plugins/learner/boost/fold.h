/* One fold's model while it is trained. */
#ifndef BOOST_FOLD_H
#define BOOST_FOLD_H

#include "loops.h"
#include "outcomes.h"
#include "plan.h"

/* What the folds share. */
typedef struct {
    const toise_bins *bins;
    const toise_histogram_layout *layout;
    const outcomes *goal;
    const toise_part *robust_loss; /* NULL for a loss that weighs all rows alike. */
    const float *weights;          /* Of the padded rows; a typical one is 1. */
    const int64_t *fold_of_row;
    int64_t fold_count;
    plan settings;
} problem;

typedef struct {
    const problem *shared;
    int64_t index;
    toise_random random;
    toise_grower *grower;
    derivatives work;
    float *weights; /* 0 for the rows that it leaves out. */
    int64_t left_out_count;
    int32_t *left_out;

    float *starts; /* Of each output's sums, before the first tree. */
    int64_t tree_count;
    toise_tree *trees;
    toise_cut *cuts; /* Each tree has the room of the largest, here and in `values`. */
    float *values;
} fold;

/* In scratch. */
toise_status start_fold(toise_context *context, const problem *shared, int64_t index, fold *self);

/* Grows the next step's trees. */
toise_status advance_fold(toise_context *context, fold *self);

/* Copies the sums of the rows that it leaves out to their columns, and adds up their `error`. */
toise_status judge_fold(toise_context *context, const fold *self, toise_floats sums, double *error);

/* A row for each output, and a column for each leaf. */
toise_floats leaf_values(const fold *self, int64_t tree);

#endif
