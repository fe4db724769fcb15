/* Splits, folds and wrong labels: the ways to resample a data set. */
#ifndef TOISE_SPLITS_H
#define TOISE_SPLITS_H

#include <toise/data.h>

/* Whether the data have times that are not all equal. Splits and folds of rows then run forward:
 * they are not stratified, and every test row is later than every training row. A row is on
 * neither side if it is later than the test rows, or if its group or a copy is on the other. */
TOISE_API bool toise_runs_forward(const toise_data *data);

/* Replaces the data by the same without times, held in scratch. */
TOISE_API toise_status toise_without_times(toise_context *context, const toise_data **data);

/* A stratified split with about the share `train` of each class, and at least a row of it, on the
 * training side. Rows keep their order. */
TOISE_API toise_status toise_data_split(toise_context *context, const toise_data *data,
                                        double train, uint64_t seed, toise_data **training,
                                        toise_data **test);

/* Fold number `fold` of `folds` stratified folds is the test side. One seed gives one partition.
 * Forward folds test the later half of the rows, block by block. */
TOISE_API toise_status toise_data_fold(toise_context *context, const toise_data *data,
                                       int64_t folds, int64_t fold, uint64_t seed,
                                       toise_data **training, toise_data **test);

/* For a learner that trains its folds side by side: each row's fold, in scratch. Groups and copies
 * stay whole, so a fold may be empty. Times are ignored. */
TOISE_API toise_status toise_assign_folds(toise_context *context, const toise_data *data,
                                          int64_t folds, uint64_t seed, int64_t **fold_of_row);

/* As toise_data_split and toise_data_fold, but whole classes go to a side, whatever the groups. */
TOISE_API toise_status toise_data_split_classes(toise_context *context, const toise_data *data,
                                                double train, uint64_t seed, toise_data **training,
                                                toise_data **test);
TOISE_API toise_status toise_data_fold_classes(toise_context *context, const toise_data *data,
                                               int64_t folds, int64_t fold, uint64_t seed,
                                               toise_data **training, toise_data **test);

/* A copy in which ceil(rate n) labels moved to another class. `moved`, unless NULL, has a flag for
 * each row, and is set to which did. */
TOISE_API toise_status toise_data_mislabel(toise_context *context, const toise_data *data,
                                           double rate, uint64_t seed, bool *moved,
                                           toise_data **noisy);

#endif
