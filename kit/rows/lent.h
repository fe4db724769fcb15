/* The inside of lent arrays, for the arithmetic that is faster on their own storage. */
#ifndef ROWS_LENT_H
#define ROWS_LENT_H

#include <toise/kit/blocks.h>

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
