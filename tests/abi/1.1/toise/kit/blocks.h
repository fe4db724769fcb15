/* Arithmetic on an array of any storage, a block of rows at a time: for learners that have the flag
 * TOISE_READS_BLOCKS. Sparse rows cost what their entries do. */
#ifndef TOISE_KIT_BLOCKS_H
#define TOISE_KIT_BLOCKS_H

#include <toise/kit/statistics.h>
#include <toise/linalg.h>
#include <toise/rows.h>

TOISE_API bool toise_array_is_sparse(const toise_array *array);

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

/* toise_measure_columns, for any array. */
TOISE_API toise_status toise_measure_array(toise_context *context, const toise_array *array,
                                           toise_column_moments *moments);

/* toise_principal_axes, for any array. Where a source has over 2,048 columns and few axes are
 * wanted, they are approximate: eight rounds of subspace iteration, from the context's stream. */
TOISE_API toise_status toise_array_axes(toise_context *context, const toise_array *array,
                                        const double *mean, int64_t most, toise_axes *found);

/* For the slot `add_rows`: replaces the array under `key` by a copy with these rows appended. */
TOISE_API toise_status toise_append_rows(toise_context *context, toise_map *state, const char *key,
                                         toise_matrix rows);

#endif
