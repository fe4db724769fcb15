/* Splits and folds of data with times, whose test rows are later than all their training rows. */
#ifndef SPLITS_FORWARD_H
#define SPLITS_FORWARD_H

#include "splits/folds.h"

/* The two sides of a plan's fold, or of its one split, held in scratch. If the data have no more
 * distinct times than there are folds, the first folds have no sides: both are NULL. */
toise_status divide_forward(toise_context *context, const fold_plan *plan, int64_t fold,
                            toise_fold *sides);

#endif
