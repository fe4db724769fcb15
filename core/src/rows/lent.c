/* The source of rows that lie in someone else's memory, dense or sparse. */
#include "rows/lent.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { CHECKED_AT_ONCE = 1 << 20 };

typedef struct {
    toise_lent_rows rows;
    const void *owner;
} lent_source;

/* A half's bits, moved into a float's places, are that number times 2^-112, unless it is subnormal,
 * infinite or NaN. */
static double from_half(uint16_t half)
{
    const uint32_t magnitude = half & 0x7fffU;
    const uint32_t bits = (magnitude << 13) + (magnitude < 0x7c00 ? 0x38000000U : 0x70000000U);
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    value = magnitude < 0x400 ? (float)magnitude * 0x1p-24F : value;
    return half >> 15 ? -value : value;
}

void to_doubles(toise_number_type type, const void *values, int64_t count, double *to)
{
    if (type == TOISE_FLOAT64) {
        memcpy(to, values, (size_t)count * sizeof *to);
    } else if (type == TOISE_FLOAT32) {
        for (int64_t j = 0; j < count; j++) {
            to[j] = ((const float *)values)[j];
        }
    } else {
        for (int64_t j = 0; j < count; j++) {
            to[j] = from_half(((const uint16_t *)values)[j]);
        }
    }
}

static const void *value_at(const toise_lent_rows *rows, int64_t position)
{
    return (const char *)rows->values + position * rows->type;
}

static toise_sparse_row row_at(const toise_lent_rows *rows, int64_t row)
{
    const int64_t start = rows->row_starts[row];
    return (toise_sparse_row){rows->row_starts[row + 1] - start, rows->indices + start,
                              value_at(rows, start), rows->type};
}

double toise_sparse_value(toise_sparse_row row, int64_t entry)
{
    double value = 0;
    to_doubles(row.type, (const char *)row.values + entry * row.type, 1, &value);
    return value;
}

static toise_status read_dense(const void *state, toise_context *context, const int64_t *rows,
                               toise_matrix to)
{
    const toise_lent_rows *lent = state;
    for (int64_t i = 0; i < to.rows; i++) {
        to_doubles(lent->type, value_at(lent, rows[i] * lent->stride), to.columns,
                   toise_row(to, i));
    }
    return TOISE_OK;
}

static toise_status read_sparse(const void *state, toise_context *context, const int64_t *rows,
                                toise_matrix to)
{
    toise_fill(to, 0);
    for (int64_t i = 0; i < to.rows; i++) {
        const toise_sparse_row row = row_at(state, rows[i]);
        for (int64_t k = 0; k < row.count; k++) {
            toise_row(to, i)[row.indices[k]] = toise_sparse_value(row, k);
        }
    }
    return TOISE_OK;
}

bool toise_array_is_sparse(const toise_array *array)
{
    const toise_row_source *source = toise_array_source(array, NULL);
    return source && source->read == read_sparse;
}

const toise_lent_rows *toise_array_lent(const toise_array *array)
{
    const int64_t *picked = NULL;
    const toise_row_source *source = toise_array_source(array, &picked);
    return source && source->read == read_dense && !picked ? source->state : NULL;
}

toise_sparse_row toise_array_sparse_row(const toise_array *array, int64_t row)
{
    const int64_t *picked = NULL;
    const toise_row_source *source = toise_array_source(array, &picked);
    return row_at(source->state, picked ? picked[row] : row);
}

static toise_status refuse_value(toise_context *context, int64_t row, int64_t column, double value)
{
    return TOISE_FAIL(context, TOISE_DOMAIN,
                      "row %" PRId64 ", column %" PRId64 " is not a finite number: it is %s",
                      row + 1, column + 1, isinf(value) ? "infinite" : "missing (NaN)");
}

toise_status check_finite_row(toise_context *context, int64_t number, toise_matrix row)
{
    const bool finite = toise_is_finite(row);
    for (int64_t j = 0; !finite && j < row.columns; j++) {
        if (!isfinite(row.data[j])) {
            return refuse_value(context, number, j, row.data[j]);
        }
    }
    return TOISE_OK;
}

static toise_status check_dense(toise_context *context, const toise_lent_rows *lent)
{
    toise_matrix row;
    TOISE_TRY(toise_scratch_matrix(context, 1, lent->columns, &row));
    for (int64_t i = 0; i < lent->rows; i++) {
        TOISE_TRY(read_dense(lent, context, &i, row));
        TOISE_TRY(check_finite_row(context, i, row));
        if (i % (1 + CHECKED_AT_ONCE / lent->columns) == 0) {
            TOISE_TRY(toise_poll(context));
        }
    }
    return TOISE_OK;
}

static toise_status check_sparse(toise_context *context, const toise_lent_rows *lent)
{
    for (int64_t i = 0; i < lent->rows; i++) {
        if (lent->row_starts[i] < 0 || lent->row_starts[i + 1] < lent->row_starts[i]) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "sparse row %" PRId64 " ends before it starts", i + 1);
        }
    }
    int32_t *last_row = NULL; /* For each column, the last row with an entry in it, from 1. */
    TOISE_SCRATCH(context, last_row, lent->columns);
    for (int32_t i = 0; i < lent->rows; i++) {
        const toise_sparse_row row = row_at(lent, i);
        for (int64_t k = 0; k < row.count; k++) {
            const int64_t column = row.indices[k];
            const double value = toise_sparse_value(row, k);
            if (column < 0 || column >= lent->columns) {
                return TOISE_FAIL(context, TOISE_INVALID,
                                  "sparse row %d has an entry in column %" PRId64
                                  ", but there are %" PRId64 " columns",
                                  i + 1, column + 1, lent->columns);
            }
            if (last_row[column] == i + 1) {
                return TOISE_FAIL(context, TOISE_INVALID,
                                  "sparse row %d has two entries in column %" PRId64
                                  ": add them up, as SciPy's sum_duplicates does",
                                  i + 1, column + 1);
            }
            last_row[column] = i + 1;
            if (!isfinite(value)) {
                return refuse_value(context, i, column, value);
            }
        }
    }
    return TOISE_OK;
}

static toise_status check_description(toise_context *context, const toise_lent_rows *rows)
{
    if (!rows->values || !rows->row_starts != !rows->indices || !is_number_type(rows->type)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "lent rows need their `size`, `type` and `values`, and both or neither "
                          "of `row_starts` and `indices`");
    }
    if ((uintptr_t)rows->values % rows->type != 0 ||
        (rows->stride != 0 && rows->stride < rows->columns)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "lent values must be aligned, and their `stride` at least `columns`");
    }
    return TOISE_OK;
}

static void destroy(void *object)
{
    toise_release(((lent_source *)object)->owner);
}

static toise_status lend(toise_context *context, const toise_lent_rows *rows, const void *owner,
                         toise_array **array)
{
    TOISE_TRY(check_description(context, rows));
    lent_source *made = toise_object_new(context, 1, sizeof *made, destroy);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, made));
    *made = (lent_source){*rows, toise_retain(owner)};
    made->rows.stride = rows->stride ? rows->stride : rows->columns;
    const toise_row_source source = {.size = sizeof source,
                                     .rows = rows->rows,
                                     .columns = rows->columns,
                                     .state = made,
                                     .read = rows->indices ? read_sparse : read_dense};
    toise_array *lent = NULL;
    TOISE_HOLD(context, lent, toise_array_from_source(context, &source, &lent));
    if (rows->indices) {
        TOISE_TRY(check_sparse(context, &made->rows));
    } else if (!rows->is_finite) {
        TOISE_TRY(check_dense(context, &made->rows));
    }
    *array = toise_retain(lent);
    return TOISE_OK;
}

toise_status toise_array_lend(toise_context *context, const toise_lent_rows *rows,
                              const void *owner, toise_array **array)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_lent_rows given;
    toise_copy_sized(&given, sizeof given, rows);
    return toise_rewind(context, mark, lend(context, &given, owner, array));
}
