/* Linear algebra on small matrices, where BLAS and LAPACK spend most of their time on packing and
 * on checks. Those libraries are these kernels' reference. */
#ifndef LINALG_SMALL_H
#define LINALG_SMALL_H

#include <toise/linalg.h>
#include <toise/simd.h>

enum { SMALL_ORDER = 64 };

/* As in toise/linalg.h, for finite matrices of 1 to SMALL_ORDER rows and columns. */
typedef struct {
    /* c = factor times the product, plus c if `add`. Only c.columns is limited. */
    void (*multiply)(toise_product product, double factor, toise_matrix a, toise_matrix b, bool add,
                     toise_matrix c);
    bool (*cholesky)(toise_matrix a);
    void (*solve_cholesky)(toise_matrix lower, toise_matrix b);
    bool (*invert_lower)(toise_matrix lower);
} small_kernels;

typedef struct {
    /* `room` is for two matrices like `a`, padded. False if it does not converge. */
    bool (*eigen)(toise_matrix a, double *values, toise_matrix vectors, double *room);
} small_eigen_kernels;

TOISE_SIMD_DECLARE(small_kernels, small);
TOISE_SIMD_DECLARE(small_eigen_kernels, small_eigen);

/* Whether the kernels take a matrix with this many rows, or columns. */
static inline bool is_small(const toise_context *context, int64_t size)
{
    return size >= 1 && size <= SMALL_ORDER &&
           toise_instruction_set(context) != TOISE_ISA_REFERENCE;
}

#endif
