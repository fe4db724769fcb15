/* The two steps of Cholesky's factorisation that hold nearly all of its work. With AVX2 or AVX-512,
 * they make it 1.3 to 2 times as fast as it is through BLAS. */
#ifndef LINALG_PANEL_H
#define LINALG_PANEL_H

#include "linalg/operand.h"

#include <toise/simd.h>

/* A step takes this many of the panel's rows. A panel's width is a multiple of SIMD_WIDEST. */
enum { PANEL_STRIP = 96 };

/* Some leading columns of a symmetric matrix, and what they change. */
typedef struct {
    quarters parts; /* The first is already factored: L. */
    void *room;     /* What `below` would take in whole strips, and one more. */
} panel;

typedef struct {
    /* The strip of `below` from row `first` becomes itself times L^-T. */
    void (*solve)(const panel *turn, int64_t first);
    /* Once every strip is solved: subtracts below below^T from the lower triangle of `second`, in
     * the strip of rows from `first`. `spare` is room for a strip of `below`. */
    void (*update)(const panel *turn, int64_t first, void *spare);
} panel_steps;

TOISE_SIMD_DECLARE(panel_steps, double_panel);
TOISE_SIMD_DECLARE(panel_steps, float_panel);

#endif
