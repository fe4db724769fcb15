/* The vote of the nearest training rows, for stages that find them in any way. */
#ifndef SUPPORT_VOTE_H
#define SUPPORT_VOTE_H

#include <toise/learner.h>

typedef struct {
    int64_t count; /* Of training rows. */
    int64_t class_count;
    int64_t k;
    bool weighted;         /* By the inverse of the distance. */
    const double *labels;  /* Each row's class. */
    const double *origins; /* Each row's position in the user's data, if some were dropped. */
} electorate;

/* Refuses k above the number of rows. */
toise_status require_voters(toise_context *context, int64_t k, int64_t count);

/* Puts the labels, k and the weighting in a stage's state. Refuses k above the number of rows. */
toise_status electorate_save(toise_context *context, const toise_data *data, int64_t k,
                             bool weighted, toise_map *state);

/* Reads and checks those, for `count` training rows. */
toise_status electorate_open(toise_context *context, const toise_opening *opening, int64_t count,
                             electorate *self);

/* Answers a `predict` query, given the self->k nearest rows of each row, nearest first. A tie goes
 * to the class with the nearest member. Rows at distance 0 decide a weighted vote. */
toise_status electorate_vote(toise_context *context, const electorate *self, const int64_t *rows,
                             const double *distances2, toise_query *query);

/* Starts a `neighbors` query: refuses a k above `count`, as that slot must. */
toise_status require_neighbors(toise_context *context, int64_t count, toise_query *query);

/* Ends a `neighbors` query whose `rows` and squared `distances` are filled. */
void electorate_name(const toise_context *context, const electorate *self, toise_query *query);

#endif
