/* The separate observations in labelled data, for methods that judge a label by the other rows. */
#ifndef TOISE_KIT_OBSERVATIONS_H
#define TOISE_KIT_OBSERVATIONS_H

#include <math.h>
#include <toise/kit/copies.h>
#include <toise/vector.h>

/* Each set is a row with those of its copies that have its label, in whatever group. With `nearly`,
 * rows that differ only by a jitter or by rounding are copies too, which takes a search for
 * neighbours. The data must be dense. The arrays are in scratch. */
TOISE_API toise_status toise_find_observations(toise_context *context, const toise_data *data,
                                               bool nearly, toise_copies *observations);

/* ---- The same, with the space and the neighbours in which they were found ---- */

/* The rows under a distance that does not depend on the labels. */
typedef struct {
    bool vectors;              /* The columns share a unit, as pixels and embeddings do. */
    toise_matrix full;         /* Finite; a table's columns are standardised. */
    const toise_data *reduced; /* The same rows, on their principal axes if they are wide. */
} toise_plain_space;

enum { TOISE_LISTED_NEIGHBORS = 24 };

/* TOISE_LISTED_NEIGHBORS for each row, nearest first. Where there are fewer, the rest are -1. */
typedef struct {
    toise_matrix x; /* The rows that were searched. */
    int32_t *rows;
    int64_t *by_cell; /* All the rows, in an order in which their neighbours stay in the cache. */
} toise_neighbor_lists;

/* A row is not its own neighbour, nor with `groups` that of another in its group. */
TOISE_API toise_status toise_list_neighbors(toise_context *context, toise_matrix x,
                                            const int32_t *groups, toise_neighbor_lists *found);

static inline const int32_t *toise_listed_neighbors(const toise_neighbor_lists *found, int64_t row,
                                                    int64_t *count)
{
    const int32_t *rows = found->rows + row * TOISE_LISTED_NEIGHBORS;
    *count = TOISE_LISTED_NEIGHBORS;
    while (*count > 0 && rows[*count - 1] < 0) {
        --*count;
    }
    return rows;
}

static inline double toise_row_distance(toise_context *context, toise_matrix x, int64_t a,
                                        int64_t b)
{
    return sqrt(toise_distance2(context, x.columns, toise_row(x, a), toise_row(x, b)));
}

/* Union-find: each row's parent is another row of its set, or else itself. Returns the root of the
 * set, which is its first row if toise_join_sets made it. */
static inline int64_t toise_root_of_set(int64_t *parents, int64_t row)
{
    while (parents[row] != row) {
        row = parents[row] = parents[parents[row]];
    }
    return row;
}

/* Makes one set of two. */
static inline void toise_join_sets(int64_t *parents, int64_t row, int64_t other)
{
    const int64_t a = toise_root_of_set(parents, row);
    const int64_t b = toise_root_of_set(parents, other);
    parents[a > b ? a : b] = a > b ? b : a;
}

/* An observation is a row with those of its copies and near-copies that have its label. */
typedef struct {
    int64_t *parents;       /* Links each row to its copies, whatever their labels. */
    toise_copies sets;      /* The rows of each observation. */
    const toise_data *data; /* The first row of each. What follows is about these. */
    /* Each one's own number; but if it is a copy with another label, that of its original. */
    int32_t *originals;
    toise_plain_space space;
    /* In space.reduced: of any group, but never of the same original. */
    toise_neighbor_lists neighbors;
} toise_observations;

/* The data are dense and labelled. It draws from the context's stream, and fills scratch. */
TOISE_API toise_status toise_observe(toise_context *context, const toise_data *data, uint64_t seed,
                                     toise_observations *found);

#endif
