/* The pairs of rows that supervise a learner: the user's own, or else drawn from the labels. */
#ifndef TOISE_KIT_PAIRS_H
#define TOISE_KIT_PAIRS_H

#include <toise/data.h>
#include <toise/plugin.h>

/* Each gives the data's own pairs of its kind, if there are any. Otherwise it draws `count` pairs
 * of two rows into scratch, with replacement, each pair of that kind as likely as any other. It
 * fails if there is none to draw. The two rows of a pair may hold the same values. */
TOISE_API toise_status toise_similar_pairs(toise_context *context, const toise_data *data,
                                           int64_t count, toise_pairs *pairs);
TOISE_API toise_status toise_dissimilar_pairs(toise_context *context, const toise_data *data,
                                              int64_t count, toise_pairs *pairs);

/* Fails if labels are all that the data have to learn from, and no two rows share one. `name` is
 * that of the method which needs such rows. */
TOISE_API toise_status toise_require_classmates(toise_context *context, const toise_data *data,
                                                const char *name);

/* For a struct with the int64_t `pairs`, which is the `count` below. */
#define TOISE_PAIRS_OPTION(type)                                                                   \
    TOISE_OPTIONAL_COUNT(                                                                          \
        type, pairs,                                                                               \
        "With labels: similar pairs to draw, and as many dissimilar; by default 1,000 to 20,000")

/* The difference between the two rows of each pair, in scratch. The data's triplets come first,
 * each as one pair of either kind, and then its pairs. Without triplets, pairs are drawn as above.
 * A `count` of 0 is 20 for each column or for each pair of classes, from 1,000 to 20,000. */
TOISE_API toise_status toise_pair_differences(toise_context *context, const toise_data *data,
                                              int64_t count, toise_matrix *similar,
                                              toise_matrix *dissimilar);

#endif
