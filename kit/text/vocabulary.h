/* The buckets that a model keeps, and the TF-IDF of a text over them. */
#ifndef TEXT_VOCABULARY_H
#define TEXT_VOCABULARY_H

#include "text/terms.h"

enum { GROUP_BUCKETS = 32 };

/* An object. The kept buckets, in rising order, are the columns of the features. */
typedef struct {
    struct {
        uint32_t kept; /* A bit for each bucket of the group. */
        int32_t first_column;
    } groups[BUCKETS / GROUP_BUCKETS];
    int64_t count;
    float rarest_idf;
    float idf[];
} vocabulary;

/* Chooses at most `limit` buckets, those in the most texts, and sets "buckets" and "idf" in
 * `state`. Each row of `counts` is a text, which counts as often as its weight. */
toise_status vocabulary_learn(toise_context *context, const sparse_matrix *counts,
                              const double *weights, int64_t limit, toise_map *state);

/* Checks those two arrays. The result is held until scratch is rewound. */
toise_status vocabulary_open(toise_context *context, const toise_map *state,
                             const vocabulary **opened);

/* Turns a text's counts into its features, at `features`, and returns how many there are. They may
 * overwrite the counts, if they start no later.
 *
 * A feature is (1 + log count) idf, with the words and the n-grams each scaled to length 1. A term
 * that was not kept adds to that length as the rarest do, so that new texts come out no longer
 * than the training texts, which all have terms of their own. With `by_bucket` such a term is a
 * feature too, and the columns are the buckets. */
int64_t vocabulary_weigh(const vocabulary *terms, sparse_row counts, bool by_bucket,
                         sparse_entry *features);

#endif
