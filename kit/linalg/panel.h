/* The two steps of Cholesky's factorisation that hold nearly all of its work. */
#ifndef LINALG_PANEL_H
#define LINALG_PANEL_H

#include <toise/linalg.h>
#include <toise/simd.h>

/* A step takes this many of the panel's rows. A panel's width is a multiple of SIMD_WIDEST. */
enum { PANEL_STRIP = 96 };

/* Some leading columns of a symmetric matrix, and what they change. */
typedef struct {
    toise_matrix corner; /* The diagonal block, already factored: L. */
    toise_matrix below;
    toise_matrix rest; /* The square to the right of that. */
    double *room;      /* What `below` would take in whole strips, and one more. */
} panel;

typedef struct {
    /* The strip of `below` from row `first` becomes itself times L^-T. */
    void (*solve)(toise_context *context, const panel *turn, int64_t first);
    /* Once every strip is solved: subtracts below below^T from the lower triangle of `rest`, in the
     * strip of rows from `first`. */
    toise_status (*update)(toise_context *context, const panel *turn, int64_t first);
} panel_steps;

TOISE_SIMD_DECLARE(panel_steps, panel);

#endif
