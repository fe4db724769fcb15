/* The index: a k-d tree whose leaves hold single-precision images of the rows.
 *
 * The images only ever rule rows out, by lower bounds on their distances. A row that they let
 * through is measured in double precision, column by column, so the result is the naive search's
 * whatever the tree's shape, the instruction set or the number of threads.
 *
 * Many wide rows are first projected on their principal axes, which brings no two of them further
 * apart. The tree then splits the projections, and their short images rule out most leaves before
 * the full ones are read. */
#ifndef NEIGHBORS_INDEX_H
#define NEIGHBORS_INDEX_H

#include "neighbors/loops.h"
#include "neighbors/rows.h"
#include <toise/kit/bisection.h>
#include <toise/neighbors.h>

typedef struct {
    box bounds; /* Of the images below the node, in the key columns. */
    int key;    /* Rows of the first child are at most `cut` in this key column. */
    double cut;
} tree_node;

/* The images of the rows, or of their projections. */
typedef struct {
    int64_t columns;
    /* The image of x is (x - center) scale. */
    double *center;
    double scale;
    /* A bound from images q and r is off by less than error (|q|^2 + |r|^2) + underflow. */
    double error;
    double underflow;
    float *leaves;
} image_set;

struct toise_index {
    const toise_array *array;
    row_view x;

    image_set full;
    toise_array *axes;   /* Orthonormal rows, on which the full images are projected; or NULL. */
    image_set projected; /* Only with axes. */

    int key_count;
    int64_t keys[KEYS]; /* The columns that the tree splits: those that vary most. */

    /* Of equal rows, only the first is in the tree. Each names the next, or -1. */
    int64_t *next_copy;
    int64_t distinct;
    int64_t *order; /* The distinct rows, leaf by leaf. */

    int64_t leaf_count;
    tree_node *nodes;
};

/* The images that the tree's boxes bound. */
static inline const image_set *tree_images(const toise_index *index)
{
    return index->axes ? &index->projected : &index->full;
}

static inline bool is_leaf(toise_branch at)
{
    return at.end - at.first == 1;
}

static inline toise_branch root_of(const toise_index *index)
{
    return (toise_branch){1, 0, index->leaf_count};
}

/* The child on whose side a row lies, or with axes its projection. */
static inline bool side_of(const toise_index *index, toise_branch at, const double *row)
{
    const tree_node *node = &index->nodes[at.node];
    return row[index->keys[node->key]] > node->cut;
}

static inline float *leaf_at(const image_set *images, int64_t leaf)
{
    return images->leaves + leaf * LEAF * (images->columns + 1);
}

/* toise_index_new, for rows that lie in the array. It gives NULL for wide rows that have no axes,
 * since a scan of those is as quick, and takes no memory. */
toise_status index_new_if_useful(toise_context *context, const toise_array *array, row_view x,
                                 toise_index **index);

/* Writes a row's image, and returns its squared norm less its part of the error bound. */
double index_image(const toise_context *context, const image_set *images, const double *row,
                   float *image);

/* Writes a row's image to a place in a leaf. `image` is room for it. Without a row, the place gets
 * what that room holds, under a norm that no limit lets through. */
void index_place_row(const toise_context *context, const image_set *images, const double *row,
                     float *image, float *place);

/* ---- shape.c. `x` holds the rows, or their projections. ---- */

/* Sets the images' center, scale and error bounds, from a sample of the rows; and the keys of
 * the index, unless it is NULL. */
toise_status index_choose_frame(toise_context *context, toise_index *index, row_view x,
                                image_set *images);

/* Sorts `order` into leaves, and sets each node's key and cut. */
toise_status index_split(toise_context *context, toise_index *index, row_view x);

/* ---- projection.c ---- */

/* Below this width, finding axes costs more than a search of a few hundred rows saves. */
enum { FEWEST_PROJECTED_COLUMNS = 192 };

/* Whether rows are so many and so wide that axes are worth looking for. */
bool index_may_project(int64_t rows, int64_t columns);

/* Sets the axes, if the rows are many and wide, and a few axes hold most of their variance. */
toise_status index_choose_axes(toise_context *context, toise_index *index);

/* The projections of the rows' full images, in scratch; or without axes, the rows themselves. */
toise_status index_project(toise_context *context, const toise_index *index, row_view x,
                           row_view *projections);

/* ---- search.c ---- */

/* Points a filter at a row, with `weights` as its room, and returns the norm from index_image. */
double index_aim(toise_context *context, const image_set *images, const double *row, float *weights,
                 probe *filter);

/* Sets a filter so that it lets through every row within this squared distance. */
void index_set_radius(const image_set *images, double norm, double radius2, probe *filter);

/* As toise_index_search, but of rows that are equal it finds only the first. It takes no tags. */
toise_status index_search_distinct(toise_context *context, const toise_index *index,
                                   const toise_lookup *lookup);

#endif
