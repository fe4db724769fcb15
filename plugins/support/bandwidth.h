/* The mean distance between rows, and the kernels whose width it sets. */
#ifndef SUPPORT_BANDWIDTH_H
#define SUPPORT_BANDWIDTH_H

#include <toise/kernel.h>

/* The mean Euclidean distance over pairs i < j, or 0 for one row. Past 2000 rows it is that of 2000
 * which the context's stream draws. */
toise_status mean_distance(toise_context *context, toise_matrix x, double *mean);

/* The `self` of a kernel that is a function of distance / sigma. */
typedef struct {
    double sigma; /* 0 until it is resolved. */
} bandwidth;

extern const toise_option bandwidth_options[];

/* The `resolve` slot of such a kernel. */
toise_status resolve_bandwidth(const void *self, toise_context *context,
                               toise_kernel_resolution *resolution);

/* Fills the tile with squared distances, for a kernel that has been resolved. */
toise_status fill_distances2(const bandwidth *kernel, toise_context *context,
                             const toise_kernel_tile *tile);

#endif
