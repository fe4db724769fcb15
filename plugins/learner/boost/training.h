/* Trains the folds side by side, and stops them together. */
#ifndef BOOST_TRAINING_H
#define BOOST_TRAINING_H

#include "fold.h"

typedef struct {
    toise_map *state;      /* It has the trees and their `leaves`. */
    toise_matrix left_out; /* Each row's prediction by the fold that left it out. */
    int64_t trees;         /* In each fold. */
} trained;

/* The result is in scratch. */
toise_status train_folds(toise_context *context, const problem *shared, trained *result);

#endif
