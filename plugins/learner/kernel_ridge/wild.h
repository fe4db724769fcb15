/* Wild targets: those far outside all the others. One may be a typing error, which would decide a
 * least-squares fit alone; or the columns may explain it, and then it must be learned. So the
 * regression is tried both on the true targets and on tamed ones. */
#ifndef KERNEL_RIDGE_WILD_H
#define KERNEL_RIDGE_WILD_H

#include <toise/data.h>

typedef struct {
    int64_t count; /* Of wild targets. */
    double low;    /* The range of the ordinary ones. */
    double high;
    double *targets; /* With the wild ones moved into that range, in scratch. */
} tamed_targets;

/* For data with targets. */
toise_status tame_targets(toise_context *context, const toise_data *data, tamed_targets *tamed);

/* Whether `first` predicts the data's true targets with less squared error than `second`. */
bool predicts_better(const toise_data *data, const double *first, const double *second);

#endif
