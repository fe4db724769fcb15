/* Grows least-squares regression trees with many outputs, from histograms of binned columns. */
#ifndef GB_LMNN_TREE_H
#define GB_LMNN_TREE_H

#include <toise/matrix.h>

/* One tree of a forest. */
typedef struct {
    double *columns;
    double *thresholds;
    toise_matrix leaves;
} tree;

typedef struct grower grower;

/* Bins the columns of x at their quantiles. All is in scratch. */
toise_status grower_new(toise_context *context, toise_matrix x, int64_t depth, grower **made);

/* Fits a tree, whose leaves are zero, to `targets`, and writes its `predictions` for the rows. */
toise_status grow_tree(toise_context *context, grower *self, toise_matrix targets, tree grown,
                       toise_matrix predictions);

#endif
