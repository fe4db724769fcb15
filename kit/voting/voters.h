/* The training rows of a voting stage: voters.c opens them, voter_search.c searches them, and
 * vote.c counts. */
#ifndef VOTING_VOTERS_H
#define VOTING_VOTERS_H

#include "voting/point_set.h"

#include <stdatomic.h>
#include <toise/kit/gallery.h>
#include <toise/kit/voting.h>

/* The rows of one class among some equal rows; or with targets, all of them. */
typedef struct {
    int32_t label;
    double count;  /* By weight. */
    double target; /* Their mean. */
} ballot;

/* What a search among plain rows needs. It is an object. */
typedef struct {
    toise_index *index;
    /* Only if some rows are equal. The first of them votes for all, so that a million copies cost
     * no more than one: row i casts the ballots from starts[i] to starts[i + 1]. */
    int64_t *starts;
    ballot *ballots;
} indexed_rows;

struct toise_voters {
    int64_t count; /* Of training rows. */
    int64_t width;
    int64_t class_count;
    int64_t k;
    double unit; /* The weight of one of the k votes. */
    bool weighted;
    const double *row_weights; /* NULL is 1 for all. */
    double total_weight;
    const double *labels; /* Without classes, NULL. */
    const double *targets;
    const double *origins; /* In a model of format 1: each row's position in the user's data. */
    double *class_sizes;

    /* Exactly one of these is set. */
    toise_voter_search search;
    toise_gallery *gallery;
    point_set *points;
    const toise_array *sparse;
    const toise_array *plain;

    _Atomic(indexed_rows *) indexed; /* Of the plain rows, once index_voters has been called. */
};

static inline const toise_voters *voters_of(const void *stage)
{
    return *(const toise_voters *const *)stage;
}

static inline int32_t label_of(const toise_voters *self, int64_t row)
{
    return self->labels ? (int32_t)self->labels[row] : 0;
}

static inline double weight_of(const toise_voters *self, int64_t row)
{
    return self->row_weights ? self->row_weights[row] : 1;
}

/* A compact copy of the rows, which needs their source no more; or the array itself, if it is dense
 * and needs doubles. `rounds` first rounds them to floats. */
toise_status copy_compactly(toise_context *context, const toise_array *rows, bool rounds,
                            toise_array **own);

/* toise_index_search, among sparse rows and without tags. */
toise_status search_sparse(toise_context *context, const toise_array *rows,
                           const toise_lookup *lookup);

/* Indexes plain rows, if that has not been done. Every search starts with it, so that a model that
 * nobody searches never pays for an index. */
toise_status index_voters(toise_context *context, const toise_voters *self);

/* How many rows there are, with equal ones counted once if there is an index. */
int64_t count_distinct(const toise_voters *self);

/* Fills the lookup with the nearest of those rows. */
toise_status search_distinct(toise_context *context, const void *stage, const toise_lookup *lookup);

/* The lookup that fills the rows and squared distances of a `neighbors` query among `count` rows.
 * It refuses a larger k, as that slot must. */
toise_status lookup_of_query(toise_context *context, int64_t count, toise_query *query,
                             toise_lookup *lookup);

#endif
