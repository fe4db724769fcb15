/* Matrices: row-major doubles, one example a row. */
#ifndef TOISE_MATRIX_H
#define TOISE_MATRIX_H

#include <toise/memory.h>

/* A view of memory that something else owns, passed by value. Inputs are never written. */
typedef struct {
    double *data;
    int64_t rows;
    int64_t columns;
    int64_t stride; /* Doubles from the start of a row to the start of the next. */
} toise_matrix;

/* An object that owns a matrix. Fill it before you share it. */
struct toise_array {
    toise_matrix matrix;
};

/* A view of rows that follow each other without gaps. */
static inline toise_matrix toise_view(const double *data, int64_t rows, int64_t columns)
{
    const toise_matrix view = {(double *)data, rows, columns, columns};
    return view;
}

static inline double *toise_row(toise_matrix a, int64_t row)
{
    return a.data + row * a.stride;
}

/* A view of `count` rows from `first`, or of as many as are left. */
static inline toise_matrix toise_rows(toise_matrix a, int64_t first, int64_t count)
{
    a.data += first * a.stride;
    a.rows = count < a.rows - first ? count : a.rows - first;
    return a;
}

/* A view of `count` columns from `first`, or of as many as are left. */
static inline toise_matrix toise_columns(toise_matrix a, int64_t first, int64_t count)
{
    a.data += first;
    a.columns = count < a.columns - first ? count : a.columns - first;
    return a;
}

/* A matrix of zeros in scratch, without gaps. */
TOISE_API toise_status toise_scratch_matrix(toise_context *context, int64_t rows, int64_t columns,
                                            toise_matrix *matrix);

/* A copy in scratch, without gaps. */
TOISE_API toise_status toise_scratch_copy(toise_context *context, toise_matrix from,
                                          toise_matrix *copy);

/* An array of zeros, without gaps. */
TOISE_API toise_status toise_array_new(toise_context *context, int64_t rows, int64_t columns,
                                       toise_array **array);

TOISE_API toise_status toise_array_copy(toise_context *context, toise_matrix from,
                                        toise_array **array);

/* An array over existing memory, which must not change. It retains the object `owner`. With NULL,
 * the caller keeps the memory alive as long as the array. A model copies the rows that it keeps. */
TOISE_API toise_status toise_array_wrap(toise_context *context, toise_matrix matrix,
                                        const void *owner, toise_array **array);

TOISE_API void toise_copy(toise_matrix from, toise_matrix to);

/* Row i of `to` becomes row `rows[i]` of `from`. */
TOISE_API void toise_gather(toise_matrix from, const int64_t *rows, toise_matrix to);

/* Each row of `to` becomes that of `from`, less `center`. They may be the same matrix. */
TOISE_API void toise_subtract_row(toise_matrix from, const double *center, toise_matrix to);

/* The two must not overlap. */
TOISE_API void toise_transpose(toise_matrix from, toise_matrix to);

TOISE_API void toise_fill(toise_matrix a, double value);

/* Ones on the diagonal and zeros elsewhere, for any shape. */
TOISE_API void toise_set_identity(toise_matrix a);

TOISE_API void toise_add_diagonal(toise_matrix a, double value);

/* Copies the lower triangle of a square matrix to the upper. */
TOISE_API void toise_mirror(toise_matrix a);

TOISE_API double toise_trace(toise_matrix a);

TOISE_API bool toise_is_finite(toise_matrix a);

#endif
