/* Wild targets: those far outside all the others. One may be a typing error, which would decide a
 * least-squares fit alone; or the columns may explain it, and then it must be learned. So the
 * regression is tried both on the true targets and on tamed ones. */
#ifndef TOISE_KIT_WILD_TARGETS_H
#define TOISE_KIT_WILD_TARGETS_H

#include <toise/data.h>

typedef struct {
    int64_t count; /* Of wild targets. */
    double low;    /* The range of the ordinary ones. */
    double high;
    double *targets; /* With the wild ones moved into that range, in scratch. */
} toise_tamed_targets;

/* For data with targets. */
TOISE_API toise_status toise_tame_targets(toise_context *context, const toise_data *data,
                                          toise_tamed_targets *tamed);

/* Whether `first` predicts the data's true targets with less squared error than `second`. */
TOISE_API bool toise_predicts_better(const toise_data *data, const double *first,
                                     const double *second);

/* Tells the user of the wild targets, once the tamed ones have won. */
TOISE_API toise_status toise_warn_of_wild_targets(toise_context *context,
                                                  const toise_tamed_targets *tamed);

#endif
