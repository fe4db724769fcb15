/* Coordinates in which to minimise over a map: Z = X L is written as (X T) P. They change the
 * steps, but neither the start nor the cost. */
#ifndef COORDINATES_H
#define COORDINATES_H

#include <toise/data.h>

/* T = diag(scales) lower^-T */
typedef struct {
    double *scales;
    toise_matrix lower; /* Its data is NULL for the identity. */
} coordinates;

/* For a map that is free of constraints. Writes to `frame` the T under which the classes are round
 * and P has columns of length about 1, and rewrites `x` as X T and `map` as P. X is the data's
 * centred rows, times `unit`. */
toise_status enter_coordinates(toise_context *context, const toise_data *data, double unit,
                               coordinates frame, toise_matrix x, toise_matrix map);

/* Rewrites P as L. */
void leave_coordinates(toise_context *context, coordinates frame, toise_matrix map);

#endif
