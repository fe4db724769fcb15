/* The pairs of one class. A pair of identical rows never counts. */
#ifndef RGML_PAIRING_H
#define RGML_PAIRING_H

#include <toise/data.h>

#include "differences.h"

typedef struct {
    int64_t row_count;
    int64_t *rows; /* Where the rows that are in a pair lie in the data. Pairs index this. */
    int64_t count;
    /* The pairs. If this is NULL they are all that there are: identical rows follow each other, and
     * row i is paired with each row from `after[i]` on. */
    row_pair *listed;
    int32_t *after;
} pairing;

/* A place in a pairing; zero is its start. */
typedef struct {
    int64_t done;
    row_pair next;
} pair_cursor;

/* Whether any two of these rows differ. */
bool rows_differ(toise_matrix x, int64_t count, const int64_t *rows);

/* Takes scratch for a class of `size` rows, and for a list of `listed` pairs unless that is 0. */
toise_status reserve_pairing(toise_context *context, int64_t size, int64_t listed, pairing *pairs);

/* Fills a reserved pairing from the rows of a class, two of which differ. It draws the list with
 * replacement, but `thrifty` takes every pair once instead if they number no more. */
toise_status pair_class(toise_context *context, toise_matrix x, const int64_t *rows, bool thrifty,
                        pairing *pairs);

/* The pairing of the user's pairs, in scratch. */
toise_status pair_as_given(toise_context *context, toise_matrix x, toise_pairs given,
                           pairing *pairs);

/* The next `*count` pairs, at most `most` and 0 at the end. They may be written to `room`. */
const row_pair *next_pairs(const pairing *pairs, pair_cursor *cursor, int64_t most, row_pair *room,
                           int64_t *count);

#endif
