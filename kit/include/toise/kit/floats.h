/* Linear algebra in single precision: half the memory of doubles, and twice the speed.
 *
 * Each function is the one of <toise/matrix.h>, <toise/linalg.h> or <toise/vector.h> whose name
 * lacks "floats_", and has the same rules. Floats hold 7 digits and sizes from 1e-38 to 3e38, and
 * arithmetic on smaller ones is slow: centre and scale the data in double precision first. */
#ifndef TOISE_KIT_FLOATS_H
#define TOISE_KIT_FLOATS_H

#include <toise/floats.h>
#include <toise/linalg.h>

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
