/* What importances and contributions share. Both walk from one row to another, a column at a time,
 * and ask the model about each step. */
#ifndef MODEL_WALKS_H
#define MODEL_WALKS_H

#include "model/columns.h"

#include <string.h>

static inline bool column_differs(table_column column, const double *row, const double *other)
{
    return memcmp(row + column.first, other + column.first, (size_t)column.width * sizeof *row) !=
           0;
}

static inline void copy_column(table_column column, const double *from, double *to)
{
    memcpy(to + column.first, from + column.first, (size_t)column.width * sizeof *to);
}

/* Scratch for as many rows as the model should get at once, at least 2, and for their answers. */
toise_status make_batch(toise_context *context, const toise_model *model, toise_matrix *rows,
                        toise_matrix *answers);

/* Each row's probabilities, or its number. */
toise_status model_answer(toise_context *context, const toise_model *model, toise_matrix rows,
                          toise_matrix answers);

/* Passes a status on. If the model has refused a made-up row, the error says why it was asked. */
toise_status blame_mixing(toise_context *context, toise_status status);

/* The column's name, which is "x3" for a third column that has none. It may be in scratch. */
toise_status column_name(toise_context *context, table_column column, const char **name);

/* Entries taken from several covariance matrices rarely make another, but those of their logarithms
 * always do. So a walk among such matrices goes through their logarithms. */

/* If the model's rows are matrices, and these are all covariances, replaces them by their
 * logarithms, in scratch. `taken` tells whether it did. */
toise_status take_logarithms(toise_context *context, const toise_model *model, toise_matrix *rows,
                             bool *taken);

/* In place: each row, made symmetric, becomes its exponential. */
toise_status undo_logarithms(toise_context *context, const toise_model *model, toise_matrix rows);

#endif
