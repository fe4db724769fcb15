/* The hash of a row, and tables that are sorted by it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <toise/fingerprints.h>
#include <toise/random.h>

/* This leaves few enough bits to be a double. */
enum { HASH_SHIFT = 12 };

typedef struct {
    double fingerprint;
    int64_t row;
} hashed_row;

static double fingerprint_of(toise_matrix x, int64_t row)
{
    const double *cells = toise_row(x, row);
    uint64_t hash = 0;
    for (int64_t j = 0; j < x.columns; j++) {
        const double cell = cells[j] + 0.0; /* Which turns -0 into 0. */
        uint64_t bits = UINT64_MAX;
        if (!isnan(cell)) {
            memcpy(&bits, &cell, sizeof bits);
        }
        hash = toise_mix(hash, bits);
    }
    return (double)(hash >> HASH_SHIFT);
}

static int by_fingerprint_then_row(const void *left, const void *right)
{
    const hashed_row *a = left;
    const hashed_row *b = right;
    if (a->fingerprint != b->fingerprint) {
        return a->fingerprint < b->fingerprint ? -1 : 1;
    }
    return (a->row > b->row) - (a->row < b->row);
}

toise_status toise_sort_by_fingerprint(toise_context *context, toise_matrix x, int64_t *rows,
                                       toise_matrix table)
{
    const toise_mark mark = toise_scratch_mark(context);
    hashed_row *sorted = NULL;
    TOISE_SCRATCH(context, sorted, table.rows);
    for (int64_t i = 0; i < table.rows; i++) {
        sorted[i] = (hashed_row){fingerprint_of(x, rows[i]), rows[i]};
    }
    qsort(sorted, (size_t)table.rows, sizeof *sorted, by_fingerprint_then_row);
    for (int64_t i = 0; i < table.rows; i++) {
        *toise_row(table, i) = sorted[i].fingerprint;
        rows[i] = sorted[i].row;
    }
    return toise_rewind(context, mark, TOISE_OK);
}

toise_matrix toise_match_fingerprint(toise_matrix table, toise_matrix x, int64_t row)
{
    const double wanted = fingerprint_of(x, row);
    int64_t first = 0;
    for (int64_t high = table.rows; first < high;) {
        const int64_t middle = first + (high - first) / 2;
        if (*toise_row(table, middle) < wanted) {
            first = middle + 1;
        } else {
            high = middle;
        }
    }
    int64_t end = first;
    while (end < table.rows && *toise_row(table, end) == wanted) {
        end++;
    }
    return toise_rows(table, first, end - first);
}
