/* Linear algebra over BLAS and LAPACK, within the context's threads.
 *
 * Shapes must agree, and a result overlaps no input unless the comment says "in place". A
 * factorisation fails with TOISE_DOMAIN on a matrix that is not finite, or not of its kind. */
#ifndef TOISE_LINALG_H
#define TOISE_LINALG_H

#include <toise/matrix.h>

/* Which factor of a product is transposed. */
typedef enum { TOISE_AB, TOISE_ATB, TOISE_ABT } toise_product;

/* c = a b, a^T b or a b^T */
TOISE_API void toise_multiply(toise_context *context, toise_product product, toise_matrix a,
                              toise_matrix b, toise_matrix c);

/* c += factor times the product */
TOISE_API void toise_multiply_add(toise_context *context, toise_product product, double factor,
                                  toise_matrix a, toise_matrix b, toise_matrix c);

/* c = a^T a (TOISE_ATB) or a a^T (TOISE_ABT), in half the work. */
TOISE_API void toise_gram(toise_context *context, toise_product product, toise_matrix a,
                          toise_matrix c);

/* Adds factor times that to the lower triangle of c alone; toise_mirror completes it. */
TOISE_API void toise_gram_add(toise_context *context, toise_product product, double factor,
                              toise_matrix a, toise_matrix c);

/* In place: the lower triangle of a becomes L, with a = L L^T. The upper one is left as it was. */
TOISE_API toise_status toise_cholesky(toise_context *context, toise_matrix a);

/* Where a lower triangle L stands beside b. */
typedef enum { TOISE_LB, TOISE_LTB, TOISE_BL, TOISE_BLT } toise_side;

/* In place: b becomes L b, L^T b, b L or b L^T. Reads only the lower triangle. */
TOISE_API void toise_multiply_lower(toise_context *context, toise_side side, toise_matrix lower,
                                    toise_matrix b);

/* The same with the inverse of L. */
TOISE_API void toise_solve_lower(toise_context *context, toise_side side, toise_matrix lower,
                                 toise_matrix b);

/* In place: b becomes (L L^T)^-1 b. */
TOISE_API void toise_solve_cholesky(toise_context *context, toise_matrix lower, toise_matrix b);

/* In place: b becomes a^-1 b, for a positive definite a. Reads only the lower triangle, and may
 * destroy it. `least` is a lower bound on the eigenvalues: a good one makes a large system quicker,
 * and a wrong one costs only time. With 0, the triangle becomes L, as in toise_cholesky. */
TOISE_API toise_status toise_solve_definite(toise_context *context, toise_matrix a, double least,
                                            toise_matrix b);

/* In place: the lower triangle becomes its inverse. The upper one is left as it was. */
TOISE_API toise_status toise_invert_lower(toise_context *context, toise_matrix lower);

/* In place: L becomes the whole symmetric matrix (L L^T)^-1. After toise_cholesky, this inverts a
 * positive definite matrix. */
TOISE_API toise_status toise_invert_cholesky(toise_context *context, toise_matrix lower);

/* In place: b becomes a^-1 b, for any square a that is not singular. */
TOISE_API toise_status toise_solve(toise_context *context, toise_matrix a, toise_matrix b);

/* Of any square matrix. */
TOISE_API toise_status toise_determinant(toise_context *context, toise_matrix a,
                                         double *determinant);

/* In place: a, which has no more columns than rows, becomes the Q of its thin decomposition Q R.
 * The diagonal of the upper triangle `r` is not negative. */
TOISE_API toise_status toise_qr(toise_context *context, toise_matrix a, toise_matrix r);

/* The eigenvalues of a symmetric matrix in rising order, and its eigenvectors as the ROWS of
 * `vectors`, which may be `a` itself, or have no data. Reads only the lower triangle. */
TOISE_API toise_status toise_eigen(toise_context *context, toise_matrix a, double *values,
                                   toise_matrix vectors);

/* The same for the vectors.rows largest eigenvalues alone, in falling order. Destroys `a`. */
TOISE_API toise_status toise_leading_eigen(toise_context *context, toise_matrix a, double *values,
                                           toise_matrix vectors);

/* a = sum of values[i] v_i v_i^T over the rows v_i of `vectors`: toise_eigen backwards. */
TOISE_API toise_status toise_compose(toise_context *context, const double *values,
                                     toise_matrix vectors, toise_matrix a);

/* Functions of a symmetric matrix, through its eigenvalues. `result` may be `a` itself. The
 * logarithm needs it positive definite, and a negative power needs it not singular. A power that is
 * not whole refuses eigenvalues that are below zero by more than rounding. */
TOISE_API toise_status toise_symmetric_exp(toise_context *context, toise_matrix a,
                                           toise_matrix result);
TOISE_API toise_status toise_symmetric_log(toise_context *context, toise_matrix a,
                                           toise_matrix result);
TOISE_API toise_status toise_symmetric_power(toise_context *context, toise_matrix a, double power,
                                             toise_matrix result);

/* In place: finds an orthogonal Q for which T = Q a Q^T is tridiagonal, so that a + s I is cheap to
 * solve for many s. Reads only the lower triangle. T's diagonal replaces a's, the entries next to
 * it go to `beside`, and b becomes Q b. Q goes to `q`, unless its data is NULL. What lies below a's
 * diagonal is left as it was, and what lies above is destroyed. */
TOISE_API toise_status toise_tridiagonalize(toise_context *context, toise_matrix a, double *beside,
                                            toise_matrix b, toise_matrix q);

/* The thin decomposition a = u diag(values) vt, with min(rows, columns) values in falling order. */
TOISE_API toise_status toise_svd(toise_context *context, toise_matrix a, toise_matrix u,
                                 double *values, toise_matrix vt);

#endif
