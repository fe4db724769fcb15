/* Making matrices, and moving their entries about. */
#include "data/deferred.h"

#include <inttypes.h>
#include <string.h>
#include <toise/matrix.h>

typedef struct {
    toise_array array;
    const void *owner;
} owned_array;

/* BLAS counts in 32 bits. */
static toise_status check_shape(toise_context *context, int64_t rows, int64_t columns)
{
    if (rows < 0 || columns < 0 || rows > INT32_MAX || columns > INT32_MAX) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a matrix of %" PRId64 " x %" PRId64 " is past the limit of %d each way",
                          rows, columns, INT32_MAX);
    }
    return TOISE_OK;
}

toise_status toise_scratch_matrix(toise_context *context, int64_t rows, int64_t columns,
                                  toise_matrix *matrix)
{
    TOISE_TRY(check_shape(context, rows, columns));
    double *entries = NULL;
    TOISE_SCRATCH(context, entries, rows * columns);
    *matrix = toise_view(entries, rows, columns);
    return TOISE_OK;
}

toise_status toise_scratch_copy(toise_context *context, toise_matrix from, toise_matrix *copy)
{
    const double *entries = toise_scratch_raw(context, from.rows * from.columns, sizeof(double));
    if (!entries) {
        return TOISE_NO_MEMORY;
    }
    *copy = toise_view(entries, from.rows, from.columns);
    toise_copy(from, *copy);
    return TOISE_OK;
}

static void destroy_array(void *object)
{
    toise_release(((owned_array *)object)->owner);
}

toise_status toise_array_wrap(toise_context *context, toise_matrix matrix, const void *owner,
                              toise_array **array)
{
    TOISE_TRY(check_shape(context, matrix.rows, matrix.columns));
    if (matrix.stride < matrix.columns || matrix.stride > INT32_MAX) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a matrix of %" PRId64 " columns cannot have a stride of %" PRId64,
                          matrix.columns, matrix.stride);
    }
    owned_array *made = toise_object_new(context, 1, sizeof *made, destroy_array);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    made->array.matrix = matrix;
    made->owner = toise_retain(owner);
    *array = &made->array;
    return TOISE_OK;
}

bool array_is_borrowed(const toise_array *array)
{
    return deferred(array) || ((const owned_array *)array)->owner != array->matrix.data;
}

toise_status toise_array_new(toise_context *context, int64_t rows, int64_t columns,
                             toise_array **array)
{
    TOISE_TRY(check_shape(context, rows, columns));
    double *entries = toise_object_new(context, rows * columns, sizeof(double), NULL);
    if (!entries) {
        return TOISE_NO_MEMORY;
    }
    const toise_status status =
        toise_array_wrap(context, toise_view(entries, rows, columns), entries, array);
    toise_release(entries);
    return status;
}

toise_status toise_array_copy(toise_context *context, toise_matrix from, toise_array **array)
{
    TOISE_TRY(toise_array_new(context, from.rows, from.columns, array));
    toise_copy(from, (*array)->matrix);
    return TOISE_OK;
}

void toise_copy(toise_matrix from, toise_matrix to)
{
    if (from.rows == 0 || from.columns == 0) {
        return;
    }
    const size_t row_bytes = (size_t)from.columns * sizeof(double);
    if (from.stride == from.columns && to.stride == from.columns) {
        memmove(to.data, from.data, (size_t)from.rows * row_bytes);
        return;
    }
    for (int64_t i = 0; i < from.rows; i++) {
        memmove(toise_row(to, i), toise_row(from, i), row_bytes);
    }
}

void toise_gather(toise_matrix from, const int64_t *rows, toise_matrix to)
{
    for (int64_t i = 0; i < to.rows; i++) {
        memcpy(toise_row(to, i), toise_row(from, rows[i]), (size_t)from.columns * sizeof(double));
    }
}

void toise_fill(toise_matrix a, double value)
{
    for (int64_t i = 0; i < a.rows; i++) {
        double *row = toise_row(a, i);
        for (int64_t j = 0; j < a.columns; j++) {
            row[j] = value;
        }
    }
}

/* An exponent of all ones carries into the sign bit. Integers let the loop be vectorised. */
static bool all_finite(int64_t count, const double *x)
{
    uint64_t carries = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &x[i], sizeof bits);
        carries |= (bits & 0x7ff0000000000000U) + 0x0010000000000000U;
    }
    return carries >> 63 == 0;
}

bool toise_is_finite(toise_matrix a)
{
    if (a.stride == a.columns) {
        return all_finite(a.rows * a.columns, a.data);
    }
    for (int64_t i = 0; i < a.rows; i++) {
        if (!all_finite(a.columns, toise_row(a, i))) {
            return false;
        }
    }
    return true;
}
