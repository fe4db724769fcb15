/* What the files of this folder share. */
#ifndef ROWS_LENT_H
#define ROWS_LENT_H

#include <toise/rows.h>

static inline bool is_number_type(toise_number_type type)
{
    return type == TOISE_FLOAT16 || type == TOISE_FLOAT32 || type == TOISE_FLOAT64;
}

void to_doubles(toise_number_type type, const void *values, int64_t count, double *to);

/* Fails with TOISE_DOMAIN at a value that is not finite. `number` is the row's, from 0. */
toise_status check_finite_row(toise_context *context, int64_t number, toise_matrix row);

/* toise_array_multiply, for an array that is sparse. */
toise_status sparse_multiply(toise_context *context, toise_product product,
                             const toise_array *array, const double *center, toise_matrix b,
                             toise_matrix c);

#endif
