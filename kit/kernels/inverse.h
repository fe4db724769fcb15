/* The inverse of a ridged kernel matrix, in single precision, and products with its factor.
 *
 * Learning a distance inverts hundreds of matrices that fit in the cache. At that size LAPACK
 * spends most of its time on packing and on the diagonal blocks, and these loops do neither. All
 * the matrices come from toise_padded_square or toise_padded_block. */
#ifndef KERNELS_INVERSE_H
#define KERNELS_INVERSE_H

#include <toise/kit/float_kernels.h>
#include <toise/simd.h>

typedef struct {
    /* One step of the blocked factorisation: given the rows before `first`, makes the next
     * TOISE_PADDING rows of U in place of a's, and of T. False if `a` is not positive definite. */
    bool (*factor_strip)(toise_floats a, toise_floats factor, int64_t first);
    void (*upper_product)(toise_floats a, toise_floats b, bool triangular, toise_floats c);
    void (*subtract_upper_gram)(toise_floats a, toise_floats c);
    void (*lower_product)(toise_floats lower, bool transposed, toise_floats b);
    void (*transpose)(toise_floats from, toise_floats to);
    void (*mirror_upper)(toise_floats a);
} inverse_loops;

TOISE_SIMD_DECLARE(inverse_loops, inverse_loops);

#endif
