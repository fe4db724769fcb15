/* Linear algebra in single precision: half the memory of doubles, and twice the speed.
 *
 * Each function is the one of <toise/matrix.h>, <toise/linalg.h> or <toise/vector.h> whose name
 * lacks "floats_", and has the same rules. Floats hold 7 digits and sizes from 1e-38 to 3e38, and
 * arithmetic on smaller ones is slow: centre and scale the data in double precision first. */
#ifndef TOISE_FLOATS_H
#define TOISE_FLOATS_H

#include <toise/linalg.h>

/* A view of row-major floats that something else owns, passed by value. */
typedef struct {
    float *data;
    int64_t rows;
    int64_t columns;
    int64_t stride; /* Floats from the start of a row to the start of the next. */
} toise_floats;

static inline toise_floats toise_floats_view(const float *data, int64_t rows, int64_t columns)
{
    const toise_floats view = {(float *)data, rows, columns, columns};
    return view;
}

static inline float *toise_floats_row(toise_floats a, int64_t row)
{
    return a.data + row * a.stride;
}

static inline toise_floats toise_floats_rows(toise_floats a, int64_t first, int64_t count)
{
    a.data += first * a.stride;
    a.rows = count < a.rows - first ? count : a.rows - first;
    return a;
}

static inline toise_floats toise_floats_columns(toise_floats a, int64_t first, int64_t count)
{
    a.data += first;
    a.columns = count < a.columns - first ? count : a.columns - first;
    return a;
}

/* A matrix of zeros in scratch, without gaps. */
TOISE_API toise_status toise_scratch_floats(toise_context *context, int64_t rows, int64_t columns,
                                            toise_floats *matrix);

/* Rounds each entry to a float, on one thread. What would be subnormal becomes 0. */
TOISE_API void toise_to_floats(const toise_context *context, toise_matrix from, toise_floats to);

TOISE_API void toise_from_floats(const toise_context *context, toise_floats from, toise_matrix to);

TOISE_API void toise_floats_multiply(toise_context *context, toise_product product, toise_floats a,
                                     toise_floats b, toise_floats c);
TOISE_API void toise_floats_multiply_add(toise_context *context, toise_product product,
                                         double factor, toise_floats a, toise_floats b,
                                         toise_floats c);
TOISE_API void toise_floats_gram(toise_context *context, toise_product product, toise_floats a,
                                 toise_floats c);
TOISE_API void toise_floats_gram_add(toise_context *context, toise_product product, double factor,
                                     toise_floats a, toise_floats c);

TOISE_API toise_status toise_floats_cholesky(toise_context *context, toise_floats a);
TOISE_API void toise_floats_multiply_lower(toise_context *context, toise_side side,
                                           toise_floats lower, toise_floats b);
TOISE_API void toise_floats_solve_lower(toise_context *context, toise_side side, toise_floats lower,
                                        toise_floats b);
TOISE_API toise_status toise_floats_invert_lower(toise_context *context, toise_floats lower);

/* Gives 0 below -87, where the result would be subnormal. */
TOISE_API void toise_floats_exp(const toise_context *context, int64_t count, float *x);

#endif
