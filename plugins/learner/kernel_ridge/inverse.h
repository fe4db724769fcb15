/* The inverse of a ridged kernel matrix, in single precision.
 *
 * Learning a distance inverts hundreds of matrices that fit in the cache. At that size LAPACK
 * spends most of its time on packing and on the diagonal blocks, and these loops do neither. All
 * the matrices come from padded_square. */
#ifndef KERNEL_RIDGE_INVERSE_H
#define KERNEL_RIDGE_INVERSE_H

#include "tiles.h"

typedef struct {
    /* One step of the blocked factorisation: given the rows before `first`, makes the next
     * TILE_PADDING rows of U in place of a's, and of T. False if `a` is not positive definite. */
    bool (*factor_strip)(toise_floats a, toise_floats factor, int64_t first);
    /* Sets the upper triangle of c, and some more, to that of a^T b. With `triangular`, both are
     * known to be lower triangular. */
    void (*upper_product)(toise_floats a, toise_floats b, bool triangular, toise_floats c);
    /* Copies the upper triangle to the lower. */
    void (*mirror_upper)(toise_floats a);
} inverse_loops;

TOISE_SIMD_DECLARE(inverse_loops, inverse_loops);

/* Zeros in scratch, with room for whole groups of TILE_PADDING rows and columns. */
toise_status padded_square(toise_context *context, int64_t order, toise_floats *matrix);

/* Writes the lower triangular T for which T^T T = (a + ridge I)^-1: the inverse of the transposed
 * Cholesky factor U. Reads the upper triangle of `a`, and destroys it. Fails with TOISE_DOMAIN if
 * the sum is not positive definite. */
toise_status invert_factor(toise_context *context, toise_floats a, double ridge,
                           toise_floats factor);

#endif
