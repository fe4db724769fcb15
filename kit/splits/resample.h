/* What all splits and folds share. */
#ifndef SPLITS_RESAMPLE_H
#define SPLITS_RESAMPLE_H

#include "splits/folds.h"

toise_status check_train_share(toise_context *context, double train);
toise_status check_fold(toise_context *context, int64_t folds, int64_t fold);

typedef enum { TRAINING, TEST, UNUSED } side;

/* The rows of each side, in their order and held in scratch, given each row's side. */
toise_status hold_sides(toise_context *context, const toise_data *data, const side *assigned,
                        toise_fold *sides);

#endif
