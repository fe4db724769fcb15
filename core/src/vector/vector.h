/* The kernels behind toise/vector.h. */
#ifndef VECTOR_VECTOR_H
#define VECTOR_VECTOR_H

#include <toise/matrix.h>
#include <toise/simd.h>

typedef struct {
    void (*exp)(int64_t count, double *x);
    void (*log)(int64_t count, double *x);
    void (*log1p)(int64_t count, double *x);
    void (*sqrt)(int64_t count, double *x);
    void (*scale)(int64_t count, double factor, double *x);
    void (*add_scaled)(int64_t count, double factor, const double *x, double *y);
    /* y += x a, for one row x. It adds the terms in order, so it rounds as a small product does. */
    void (*add_product)(const double *x, toise_matrix a, double *y);
    double (*sum)(int64_t count, const double *x);
    double (*dot)(int64_t count, const double *x, const double *y);
    double (*distance2)(int64_t count, const double *x, const double *y);
} vector_kernels;

TOISE_SIMD_DECLARE(vector_kernels, vector);

#endif
