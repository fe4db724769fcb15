/* What the files of this folder share: mainly the inside of sparse arrays. */
#ifndef ROWS_LENT_H
#define ROWS_LENT_H

#include <toise/kit/blocks.h>

/* How many rows of this width to copy at a time: 32 MB of them, or less under a tight limit. */
int64_t rows_at_once(const toise_context *context, int64_t columns);

static inline bool is_number_type(toise_number_type type)
{
    return type == TOISE_FLOAT16 || type == TOISE_FLOAT32 || type == TOISE_FLOAT64;
}

void to_doubles(toise_number_type type, const void *values, int64_t count, double *to);

/* Fails with TOISE_DOMAIN at a value that is not finite. `number` is the row's, from 0. */
toise_status check_finite_row(toise_context *context, int64_t number, toise_matrix row);

/* One sparse row. */
typedef struct {
    int64_t count;
    const int32_t *indices;
    const void *values;
    toise_number_type type;
} sparse_row;

/* For an array that is sparse. */
sparse_row sparse_row_of(const toise_array *array, int64_t row);

double sparse_value(sparse_row row, int64_t entry);

/* The means and population variances of a sparse array's columns. Both start as zeros. */
toise_status sparse_moments(toise_context *context, const toise_array *array, double *mean,
                            double *variance);

/* toise_array_multiply, for an array that is sparse. */
toise_status sparse_multiply(toise_context *context, toise_product product,
                             const toise_array *array, const double *center, toise_matrix b,
                             toise_matrix c);

#endif
