/* Finding the training rows that equal a query, without keeping their cells.
 *
 * A row's fingerprint is a hash of its cells that fits a double. All gaps are equal, and so are 0
 * and -0. Models hold fingerprints, so they never change. */
#ifndef TOISE_FINGERPRINTS_H
#define TOISE_FINGERPRINTS_H

#include <toise/matrix.h>
#include <toise/memory.h>

/* Sorts `rows`, which has the position in `x` of a row for each row of `table`, by fingerprint and
 * then by position. The first column of `table` gets those fingerprints; the rest are the caller's.
 */
TOISE_API toise_status toise_sort_by_fingerprint(toise_context *context, toise_matrix x,
                                                 int64_t *rows, toise_matrix table);

/* The rows of such a table that have the fingerprint of this row of `x`. There may be none. */
TOISE_API toise_matrix toise_match_fingerprint(toise_matrix table, toise_matrix x, int64_t row);

#endif
