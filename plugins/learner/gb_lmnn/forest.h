/* The stage of gb_lmnn: (x - mean) components, plus a leaf of each tree.
 *
 * Trees are complete: node i has the children 2 i + 1 and 2 i + 2, and a row goes to the second if
 * its value in the node's column is above the threshold. So a walk takes `depth` steps and stays
 * inside the arrays, whatever a model file holds. Released models have this form, so it is kept
 * in place of that of kit/trees.h. */
#ifndef GB_LMNN_FOREST_H
#define GB_LMNN_FOREST_H

#include <toise/kit/trees.h>
#include <toise/learner.h>

enum { MAX_DEPTH = 12 };

typedef struct {
    int64_t depth;
    toise_matrix mean;
    toise_matrix components;
    toise_matrix columns; /* A row for each tree, and an entry for each node that is no leaf. */
    toise_matrix thresholds;
    toise_matrix leaves; /* 2^depth rows for each tree. */
} forest;

/* Writes the nodes of a grown tree. `places` gets, for each of its leaves, the row of `leaves`. */
void forest_set_tree(const forest *self, int64_t number, toise_edges edges, toise_tree tree,
                     int64_t *places);

toise_status forest_add_stage(toise_context *context, toise_fitting *fitting, const forest *self);

/* The learner's slots. */
toise_status forest_open(void *stage, toise_context *context, toise_opening *opening);
toise_status forest_transform(const void *stage, toise_context *context, toise_query *query);

#endif
