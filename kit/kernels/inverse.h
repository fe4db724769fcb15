/* The inverse of a ridged kernel matrix, in single precision, and products with its factor.
 *
 * Learning a distance inverts hundreds of matrices that fit in the cache. At that size LAPACK
 * spends most of its time on packing and on the diagonal blocks, and these loops do neither. All
 * the matrices come from toise_padded_square or toise_padded_block. */
#ifndef KERNELS_INVERSE_H
#define KERNELS_INVERSE_H

#include <toise/kit/float_kernels.h>
#include <toise/simd.h>

/* A strip is TOISE_PADDING rows, and a panel so many columns. Each is given by its first. */
typedef struct {
    /* Subtracts from the square where a strip and a panel cross what the rows above it explain. */
    void (*eliminate_square)(toise_floats a, int64_t strip, int64_t panel);
    /* After that, makes the strip's rows of the Cholesky factor U in place of a's. It leaves the
     * diagonal inverted. False if `a` is not positive definite. */
    bool (*factor_strip)(toise_floats a, int64_t first);
    /* Turns a panel of the identity into that of T, the inverse of U^T. */
    void (*invert_panel)(toise_floats upper, toise_floats factor, int64_t first);
    /* A panel of toise_upper_product. */
    void (*upper_panel)(toise_floats a, toise_floats b, bool triangular, toise_floats c,
                        int64_t first);
    void (*subtract_upper_gram)(toise_floats a, toise_floats c);
    void (*lower_product)(toise_floats lower, bool transposed, toise_floats b);
    void (*transpose)(toise_floats from, toise_floats to);
    void (*mirror_upper)(toise_floats a);
} inverse_loops;

TOISE_SIMD_DECLARE(inverse_loops, inverse_loops);

#endif
