/* The index: a k-d tree whose leaves hold single-precision images of the rows.
 *
 * The images only ever rule rows out, by lower bounds on their distances. A row that they let
 * through is measured in double precision, column by column, so the result is the naive search's
 * whatever the tree's shape, the instruction set or the number of threads. */
#ifndef NEIGHBORS_INDEX_H
#define NEIGHBORS_INDEX_H

#include "neighbors/loops.h"
#include <toise/neighbors.h>

/* Node 1 is the root, and covers every leaf. Node i gives the first half of its leaves to node 2 i,
 * and the rest to node 2 i + 1. */
typedef struct {
    int64_t node;
    int64_t first;
    int64_t end;
} branch;

typedef struct {
    box bounds; /* Of the images below the node, in the key columns. */
    int key;    /* Rows of the first child are at most `cut` in this key column. */
    double cut;
} tree_node;

struct toise_index {
    const toise_array *array;
    toise_matrix x;

    /* The image of x is (x - center) scale. */
    double *center;
    double scale;
    /* A bound from images q and r is off by less than error (|q|^2 + |r|^2) + underflow. */
    double error;
    double underflow;

    int key_count;
    int64_t keys[KEYS]; /* The columns that the tree splits: those that vary most. */

    /* Of equal rows, only the first is in the tree. Each names the next, or -1. */
    int64_t *next_copy;
    int64_t distinct;
    int64_t *order; /* The distinct rows, leaf by leaf. */

    int64_t leaf_count;
    tree_node *nodes;
    float *leaves;
};

static inline bool is_leaf(branch at)
{
    return at.end - at.first == 1;
}

static inline branch root_of(const toise_index *index)
{
    return (branch){1, 0, index->leaf_count};
}

static inline branch child_of(branch at, bool second)
{
    const int64_t middle = (at.first + at.end) / 2;
    return second ? (branch){2 * at.node + 1, middle, at.end}
                  : (branch){2 * at.node, at.first, middle};
}

/* The child on whose side a row lies. */
static inline bool side_of(const toise_index *index, branch at, const double *row)
{
    const tree_node *node = &index->nodes[at.node];
    return row[index->keys[node->key]] > node->cut;
}

static inline float *leaf_at(const toise_index *index, int64_t leaf)
{
    return index->leaves + leaf * LEAF * (index->x.columns + 1);
}

/* Sets the center, scale, error bounds and keys from a sample of the distinct rows. */
toise_status index_choose_frame(toise_context *context, toise_index *index);

/* Writes a row's image, and returns its squared norm less its part of the error bound. */
double index_image(const toise_context *context, const toise_index *index, const double *row,
                   float *image);

/* Sorts `order` into leaves, and sets each node's key and cut. */
toise_status index_split(toise_context *context, toise_index *index);

#endif
