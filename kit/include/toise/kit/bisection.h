/* Selecting by rank, and cutting rows in two again and again, as a k-d tree does. */
#ifndef TOISE_KIT_BISECTION_H
#define TOISE_KIT_BISECTION_H

#include <toise/sort.h>

/* Moves the row whose key has this rank, from 0, to that place, with no larger key before it and no
 * smaller one after, and returns the key. The time is linear. With a NaN, the order is arbitrary.
 */
TOISE_API double toise_select(int64_t count, toise_keyed_row *rows, int64_t rank);

/* A node of a tree, with the leaves from `first` to before `end`. Node 1 is the root. Node i gives
 * the first half of its leaves to node 2 i, and the rest to node 2 i + 1. */
typedef struct {
    int64_t node;
    int64_t first;
    int64_t end;
} toise_branch;

static inline toise_branch toise_branch_child(toise_branch at, bool second)
{
    const int64_t middle = (at.first + at.end) / 2;
    const toise_branch child = {2 * at.node + second, second ? middle : at.first,
                                second ? at.end : middle};
    return child;
}

/* One node that is about to be cut in two. */
typedef struct {
    size_t size;
    toise_branch at;
    int64_t count;
    toise_keyed_row *rows; /* Those of its leaves. */
    double *threshold;     /* Out, optional: where to write the least key of the second child. */
} toise_bisection_cut;

typedef struct {
    size_t size;
    int64_t leaf_count;
    /* Leaf i gets the places of `order` from starts[i] to before starts[i + 1]: at least one. */
    const int64_t *starts;
    /* Sets each row's key: the rows with the smaller keys go to the first child. Many threads may
     * call it at once, each for another node. Its scratch is rewound when it returns. */
    toise_status (*set_keys)(const void *state, toise_context *context, toise_bisection_cut *cut);
    const void *state;
    double work_per_row; /* Of set_keys, as toise_parallel counts it. */
} toise_bisection;

/* Reorders the row numbers in `order` into leaves. The result is the same for any threads. */
TOISE_API toise_status toise_bisect(toise_context *context, const toise_bisection *bisection,
                                    int64_t *order);

#endif
