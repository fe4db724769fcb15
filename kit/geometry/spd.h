/* How a positive definite point is laid out. */
#ifndef GEOMETRY_SPD_H
#define GEOMETRY_SPD_H

#include "geometry/definite.h"

typedef struct {
    toise_matrix transposed; /* F^T */
    toise_matrix inverse;    /* F^-1 */
    double *log_determinant;
} spd_point;

static inline spd_point parts_of(const double *point, int64_t order)
{
    const int64_t area = order * order;
    return (spd_point){toise_view(point, order, order), toise_view(point + area, order, order),
                       (double *)point + 2 * area};
}

/* The eigenvalues of F^-1 B F^-T, for the factor F of `from` and the matrix B of `to`. Its
 * eigenvectors go to `vectors`, unless that has no data. */
toise_status relative_eigen(toise_context *context, spd_point from, spd_point to, double *values,
                            toise_matrix vectors);

#endif
