/* The pairs of rows that supervise a learner: the user's own, or else drawn from the labels. */
#ifndef SUPPORT_PAIRS_H
#define SUPPORT_PAIRS_H

#include <toise/data.h>

/* Each gives the data's own pairs of its kind, if there are any. Otherwise it draws `count` pairs
 * of two rows into scratch, with replacement, each pair of that kind as likely as any other. It
 * fails if there is none to draw. The two rows of a pair may hold the same values. */
toise_status similar_pairs(toise_context *context, const toise_data *data, int64_t count,
                           toise_pairs *pairs);
toise_status dissimilar_pairs(toise_context *context, const toise_data *data, int64_t count,
                              toise_pairs *pairs);

#endif
