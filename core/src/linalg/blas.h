/* Single calls of the private OpenBLAS, each on the calling thread. tiles.h has the same operations
 * for any size and any number of threads. */
#ifndef LINALG_BLAS_H
#define LINALG_BLAS_H

#include "linalg/operand.h"

/* OpenBLAS copies a slice of up to 1,024 entries from each row of a call's result into its work
 * buffer. With no more rows than this in memory, that fits the buffers of openblas.c. */
enum { BLAS_MOST_ROWS = 2048 };

typedef enum { MULTIPLY, SOLVE } triangular_operation;

/* c = factor a b + keep c. With a `keep` of 0, c is not read. */
void blas_product(const toise_context *context, double factor, operand a, operand b, double keep,
                  operand c);

/* The lower triangle of c = factor a a^T + keep c or, if b is not NULL, of
 * factor (a b^T + b a^T) + keep c. Only doubles may have a b. */
void blas_symmetric(double factor, operand a, const operand *b, double keep, operand c);

/* b = factor t b, or factor t^-1 b */
void blas_triangular(triangular_operation operation, double factor, triangle t, operand b);

/* LAPACK's potrf, trtri and lauum: in place, the lower triangle of a view that is not transposed
 * becomes L with a = L L^T, or L^-1, or L^T L. False if it is not definite, or is singular. */
typedef enum { CHOLESKY, INVERSE, GRAM } lower_operation;
bool blas_lower(lower_operation operation, operand a);

#endif
