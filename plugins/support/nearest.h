/* A stage's Euclidean search among rows of its state. */
#ifndef SUPPORT_NEAREST_H
#define SUPPORT_NEAREST_H

#include <toise/learner.h>
#include <toise/neighbors.h>

typedef struct {
    toise_index *index;
    int64_t count;
} nearest;

/* Indexes the array under `key`, and makes the index the stage's cache. */
toise_status nearest_open(toise_context *context, toise_opening *opening, const char *key,
                          nearest *self);

/* A search for the k nearest of each row of `x`, with room in scratch for its results. */
toise_status make_lookup(toise_context *context, toise_matrix x, int64_t k, toise_lookup *lookup);

/* Finds the k nearest of each row of `x`, in scratch. */
toise_status nearest_find(toise_context *context, const nearest *self, toise_matrix x, int64_t k,
                          toise_lookup *found);

/* Fills the `rows` and the squared `distances` of a `neighbors` query. */
toise_status nearest_list(toise_context *context, const nearest *self, toise_query *query);

#endif
