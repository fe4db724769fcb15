/* The one place where data are divided for validation: by trials, by cross-validation, for left-out
 * predictions and for scoring unseen classes. */
#ifndef SPLITS_FOLDS_H
#define SPLITS_FOLDS_H

#include <toise/kit/cross_validation.h>

typedef enum {
    FOLD_ROWS,    /* Stratified, or forward in time, with groups and copies kept whole. */
    FOLD_CLASSES, /* The test side has other classes than the training side. */
    FOLD_TUPLES,  /* The pairs and triplets are divided, and not the rows. */
} fold_unit;

typedef struct {
    const toise_data *data;
    fold_unit unit;
    int64_t folds;
    double train; /* With no folds: the share that one split trains on. */
    uint64_t seed;
} fold_plan;

/* The two sides of a round, held in scratch. Each `folds` rounds are one partition of the data, and
 * then they are shuffled anew. */
toise_status hold_fold(toise_context *context, const fold_plan *plan, int64_t round,
                       toise_fold *sides);

typedef toise_status (*fold_visitor)(void *state, toise_context *context, toise_fold sides);

/* Visits each fold of one partition that has test rows, and rewinds scratch after it. */
toise_status for_each_fold(toise_context *context, const fold_plan *plan, fold_visitor visit,
                           void *state);

#endif
