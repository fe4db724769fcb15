/* Rows that stay as they came: single precision, left in a file, sparse, or yet to be computed.
 *
 * They are a toise_array whose matrix has its `rows` and `columns`, but no `data`. A host meets one
 * only if it lends one (<toise/rows.h>) or sets toise_load's option `storage`, and a learner only
 * if it has the flag TOISE_READS_BLOCKS. Everything else is given a dense copy. */
#ifndef TOISE_ROW_SOURCE_H
#define TOISE_ROW_SOURCE_H

#include <toise/linalg.h>
#include <toise/model.h>

typedef struct {
    size_t size;
    int64_t rows; /* At least one of each. */
    int64_t columns;
    const void *state; /* An object, which the array retains. */
    /* Writes row rows[i] to row i of `to`, as finite numbers. Many threads may call it at once. */
    toise_status (*read)(const void *state, toise_context *context, const int64_t *rows,
                         toise_matrix to);
} toise_row_source;

TOISE_API toise_status toise_array_from_source(toise_context *context,
                                               const toise_row_source *source, toise_array **array);

/* The array's source, or NULL if it is dense. `picked`, unless NULL, is set to the source's row for
 * each of the array's, or to NULL if they are the same. */
TOISE_API const toise_row_source *toise_array_source(const toise_array *array,
                                                     const int64_t **picked);

/* ---- These take any array. ---- */

/* Copies to.rows rows, from row `first` on. */
TOISE_API toise_status toise_array_read(toise_context *context, const toise_array *array,
                                        int64_t first, toise_matrix to);

/* These rows, which must exist, in this order. Those of a source stay in it. */
TOISE_API toise_status toise_array_pick(toise_context *context, const toise_array *array,
                                        int64_t count, const int64_t *rows, toise_array **picked);

/* The same array, or data set, if it is dense; else a dense copy, within the memory limit. An array
 * keeps its copy, and so makes it once. */
TOISE_API toise_status toise_array_dense(toise_context *context, const toise_array *array,
                                         toise_array **dense);
TOISE_API toise_status toise_data_dense(toise_context *context, const toise_data *data,
                                        toise_data **dense);

/* How many rows of this width to copy at a time: 32 MB of them, or less under a tight limit. */
TOISE_INTERNAL int64_t toise_rows_at_once(const toise_context *context, int64_t columns);

/* Receives a copy of some rows, from row `first` on, which it may change. Calls with the same
 * `lane` come one after another, in the order of the rows. */
typedef toise_status (*toise_block_visitor)(void *state, toise_context *context, int64_t lane,
                                            int64_t first, toise_matrix block);

/* Visits every row once, in `lanes` runs side by side: see toise_lanes. */
TOISE_API toise_status toise_array_visit(toise_context *context, const toise_array *array,
                                         int64_t lanes, toise_block_visitor visitor, void *state);

/* c = X b (TOISE_AB) or X^T b (TOISE_ATB), where X is the rows less `center`, unless NULL. */
TOISE_API toise_status toise_array_multiply(toise_context *context, toise_product product,
                                            const toise_array *array, const double *center,
                                            toise_matrix b, toise_matrix c);

/* For the slot `add_rows`: replaces the array under `key` by a copy with these rows appended. */
TOISE_API toise_status toise_append_rows(toise_context *context, toise_map *state, const char *key,
                                         toise_matrix rows);

/* toise_transform, a block at a time. A source's result of over 256 MB is a source too, which
 * computes rows as they are read. */
TOISE_API toise_status toise_transform_array(toise_context *context, const toise_model *model,
                                             const toise_array *rows, toise_array **embedded);

/* Lets a model predict and search for rows that are too large to copy. It embeds the data through
 * all but the last stage, and gives a model of that stage alone. Both are held in scratch. */
TOISE_API toise_status toise_embed_queries(toise_context *context, const toise_model *model,
                                           const toise_data *data, toise_model **tail,
                                           toise_data **embedded);

#endif
