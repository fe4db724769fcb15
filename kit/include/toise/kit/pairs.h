/* The pairs of rows that supervise a learner: the user's own, or else drawn from the labels. */
#ifndef TOISE_KIT_PAIRS_H
#define TOISE_KIT_PAIRS_H

#include <toise/data.h>

/* Each gives the data's own pairs of its kind, if there are any. Otherwise it draws `count` pairs
 * of two rows into scratch, with replacement, each pair of that kind as likely as any other. It
 * fails if there is none to draw. The two rows of a pair may hold the same values. */
TOISE_API toise_status toise_similar_pairs(toise_context *context, const toise_data *data,
                                           int64_t count, toise_pairs *pairs);
TOISE_API toise_status toise_dissimilar_pairs(toise_context *context, const toise_data *data,
                                              int64_t count, toise_pairs *pairs);

#endif
