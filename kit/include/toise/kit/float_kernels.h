/* Kernel matrices in single precision, with their inverses and gradients: what it takes to learn a
 * map under any kernel. One without the slot `float_tile` goes through `tile`, more slowly. */
#ifndef TOISE_KIT_FLOAT_KERNELS_H
#define TOISE_KIT_FLOAT_KERNELS_H

#include <toise/floats.h>
#include <toise/kernel.h>

/* ---- Padded matrices of zeros, in scratch ---- */

/* The least multiple of TOISE_PADDING that is at least `count`. */
static inline int64_t toise_padded(int64_t count)
{
    return (count + TOISE_PADDING - 1) / TOISE_PADDING * TOISE_PADDING;
}

TOISE_API toise_status toise_padded_floats(toise_context *context, int64_t rows, int64_t columns,
                                           toise_floats *matrix);

/* The rows of these two are padded as well. */
TOISE_API toise_status toise_padded_block(toise_context *context, int64_t rows, int64_t columns,
                                          toise_floats *matrix);
TOISE_API toise_status toise_padded_square(toise_context *context, int64_t order,
                                           toise_floats *matrix);

/* ---- Kernel matrices ---- */

/* Resolves a kernel for rows whose scale is still to be learned: on made-up rows of this width, at
 * a mean distance of 1. The result depends on nothing else, and is held in scratch. */
TOISE_API toise_status toise_resolve_for_map(toise_context *context, const toise_part *kernel,
                                             int64_t width, const toise_part **resolved);

/* Fills the padded `values` with k(a_i, b_j). `b_transposed` is padded too. */
TOISE_API toise_status toise_kernel_fill_floats(toise_context *context, const toise_part *kernel,
                                                toise_floats a, toise_floats b_transposed,
                                                toise_floats values);

/* The kernel matrix of some rows. Only the upper triangles of its padded squares are set. */
typedef struct {
    const toise_part *kernel;
    toise_floats x;
    toise_floats x_transposed;
    toise_floats values;
    toise_floats slopes; /* Its data is NULL if they were not asked for, or the kernel has none. */
    double diagonal;     /* The mean of k(x_i, x_i), or 1 if that is 0: the unit of a ridge. */
} toise_float_gram;

/* In scratch. It borrows the kernel and x. */
TOISE_API toise_status toise_fill_float_gram(toise_context *context, const toise_part *kernel,
                                             toise_floats x, bool with_slopes,
                                             toise_float_gram *gram);

/* Turns a cost's symmetric gradient in the kernel matrix into its gradient in x. It reads the upper
 * triangle of the padded square `by_values`, and destroys it. It does not read gram->values. */
TOISE_API toise_status toise_float_gram_gradient(toise_context *context,
                                                 const toise_float_gram *gram,
                                                 toise_floats by_values, toise_floats by_x);

/* Single precision cannot factor a kernel matrix under a smaller ridge, in units of its diagonal.
 */
#define TOISE_LEAST_RIDGE 2e-4

/* A robust loss measures squared residuals against a typical one, which is at least this, for
 * points of size 1. Targets are only rounded at that size. Most rows of a class are predicted
 * almost exactly, and those at its border must not count as outliers for that. */
static inline double toise_least_typical_error(bool of_classes)
{
    return of_classes ? 0.25 : 1e-10;
}

/* After a factorisation has failed: raises such a ridge for another try. If it is already too large
 * for rounding to be the cause, it fails, and blames the kernel. */
TOISE_API toise_status toise_raise_ridge(toise_context *context, const toise_part *kernel,
                                         double *ridge);

/* ---- Algebra on padded squares, tuned for those that fit in the cache ---- */

/* Writes to the zeroed `factor` the lower triangular T for which T^T T = (a + ridge I)^-1. Reads
 * the upper triangle of `a`, and destroys it. TOISE_DOMAIN if the sum is not positive definite. */
TOISE_API toise_status toise_invert_factor(toise_context *context, toise_floats a, double ridge,
                                           toise_floats factor);

/* Sets the upper triangle of c, and some more, to that of a^T b. The two are padded, and with
 * `triangular` they are known to be lower triangular. */
TOISE_API toise_status toise_upper_product(toise_context *context, toise_floats a, toise_floats b,
                                           bool triangular, toise_floats c);

/* Subtracts a^T a from the upper triangle of c, and from some more. */
TOISE_API void toise_subtract_upper_gram(const toise_context *context, toise_floats a,
                                         toise_floats c);

/* Replaces the padded block b by L b, or with `transposed` by L^T b. The padded square L must hold
 * zeros above its diagonal. */
TOISE_API void toise_lower_product(const toise_context *context, toise_floats lower,
                                   bool transposed, toise_floats b);

/* Writes the transpose of one padded block or square to another. */
TOISE_API void toise_transpose_block(const toise_context *context, toise_floats from,
                                     toise_floats to);

/* Copies the upper triangle to the lower. */
TOISE_API void toise_mirror_upper(const toise_context *context, toise_floats a);

/* Whether a regression under this kernel needs an intercept: k(0, 0) is 0, as for the dot product.
 * Centred rows and outcomes each sum to zero, so without one a left-out row is minus the sum of the
 * others, and on wide data its outcome is read back from theirs. */
TOISE_API toise_status toise_needs_intercept(toise_context *context, const toise_part *kernel,
                                             int64_t width, bool *needed);

#endif
