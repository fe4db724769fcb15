/* Hashes of rows, which find the rows that are equal without comparing or keeping their cells.
 *
 * All gaps are equal, and so are 0 and -0. A row's fingerprint is as much of its hash as fits a
 * double. Models hold fingerprints, so they never change. */
#ifndef TOISE_FINGERPRINTS_H
#define TOISE_FINGERPRINTS_H

#include <toise/matrix.h>
#include <toise/value.h>

TOISE_API uint64_t toise_hash_row(const toise_context *context, toise_matrix x, int64_t row);

/* The same for every row of an array, which may be sparse or lie in a file. */
TOISE_INTERNAL toise_status toise_hash_rows(toise_context *context, const toise_array *rows,
                                            uint64_t *hashes);

/* What one cell adds to its row's hash. Negative columns are free for what else a row has. */
TOISE_INTERNAL uint64_t toise_hash_cell(int64_t column, double value);

/* Sorts `rows`, which has the position in `x` of a row for each row of `table`, by fingerprint and
 * then by position. The first column of `table` gets those fingerprints; the rest are the caller's.
 */
TOISE_API toise_status toise_sort_by_fingerprint(toise_context *context, toise_matrix x,
                                                 int64_t *rows, toise_matrix table);

/* The rows of such a table that have the fingerprint of this row of `x`. There may be none. */
TOISE_API toise_matrix toise_match_fingerprint(const toise_context *context, toise_matrix table,
                                               toise_matrix x, int64_t row);

#endif
