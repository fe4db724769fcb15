/* The checks that all splits and folds share. */
#ifndef SPLITS_RESAMPLE_H
#define SPLITS_RESAMPLE_H

#include <toise/base.h>

toise_status check_train_share(toise_context *context, double train);
toise_status check_fold(toise_context *context, int64_t folds, int64_t fold);

#endif
