/* The hash of a row, and tables that are sorted by it. */
#include "data/row_hash.h"

#include <toise/fingerprints.h>
#include <toise/parallel.h>
#include <toise/row_source.h>
#include <toise/rows.h>
#include <toise/sort.h>

/* This leaves few enough bits to be a double. */
enum { HASH_SHIFT = 12 };

const hash_loop_table hash_loops_reference = {hash_cells};

uint64_t toise_hash_cell(int64_t column, double value)
{
    return hash_cell(column, value);
}

uint64_t toise_hash_row(const toise_context *context, toise_matrix x, int64_t row)
{
    return TOISE_SIMD_SELECT(context, hash_loops)->hash_cells(x.columns, toise_row(x, row));
}

static toise_status hash_block(void *state, toise_context *context, int64_t lane, int64_t first,
                               toise_matrix block)
{
    uint64_t *hashes = state;
    for (int64_t i = 0; i < block.rows; i++) {
        hashes[first + i] = toise_hash_row(context, block, i);
    }
    return TOISE_OK;
}

toise_status toise_hash_rows(toise_context *context, const toise_array *rows, uint64_t *hashes)
{
    if (!toise_array_is_sparse(rows)) {
        const double work = 10 * (double)rows->matrix.rows * (double)rows->matrix.columns;
        return toise_array_visit(context, rows, toise_lanes(context, work), hash_block, hashes);
    }
    for (int64_t i = 0; i < rows->matrix.rows; i++) {
        const toise_sparse_row row = toise_array_sparse_row(rows, i);
        hashes[i] = 0;
        for (int64_t k = 0; k < row.count; k++) {
            hashes[i] += hash_cell(row.indices[k], toise_sparse_value(row, k));
        }
    }
    return TOISE_OK;
}

static double fingerprint_of(const toise_context *context, toise_matrix x, int64_t row)
{
    return (double)(toise_hash_row(context, x, row) >> HASH_SHIFT);
}

toise_status toise_sort_by_fingerprint(toise_context *context, toise_matrix x, int64_t *rows,
                                       toise_matrix table)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_keyed_row *sorted = NULL;
    TOISE_SCRATCH(context, sorted, table.rows);
    for (int64_t i = 0; i < table.rows; i++) {
        sorted[i] = (toise_keyed_row){fingerprint_of(context, x, rows[i]), rows[i]};
    }
    toise_sort_rows(table.rows, sorted);
    for (int64_t i = 0; i < table.rows; i++) {
        *toise_row(table, i) = sorted[i].key;
        rows[i] = sorted[i].row;
    }
    return toise_rewind(context, mark, TOISE_OK);
}

toise_matrix toise_match_fingerprint(const toise_context *context, toise_matrix table,
                                     toise_matrix x, int64_t row)
{
    const double wanted = fingerprint_of(context, x, row);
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
