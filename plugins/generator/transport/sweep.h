/* Both of Sinkhorn's updates in one pass over the kernel. */
#ifndef TRANSPORT_SWEEP_H
#define TRANSPORT_SWEEP_H

#include <toise/matrix.h>
#include <toise/simd.h>

typedef struct {
    /* Sets totals[i] to row i of the kernel times `scales`, and adds to `columns` each row divided
     * by its total. The kernel has at least a row, and a multiple of SIMD_WIDEST columns. */
    void (*sweep)(toise_matrix kernel, const double *scales, double *totals, double *columns);
} sweep_loops;

TOISE_SIMD_DECLARE(sweep_loops, sweep);

#endif
