/* The search for a step along one direction. */
#ifndef MINIMIZE_LINE_SEARCH_H
#define MINIMIZE_LINE_SEARCH_H

#include "product.h"

typedef enum {
    LINE_MOVED,
    LINE_NO_GAIN,    /* Rounding, or a kink in the cost, leaves nothing to gain. */
    LINE_UNDEFINED,  /* Even the shortest step leaves the domain; the context's error says how. */
    LINE_MISMATCHED, /* The cost rises where its gradient says that it falls. */
} line_outcome;

typedef struct {
    const product *space;
    const iterate *from;
    const double *direction;
    double slope;     /* Along the direction; below 0. */
    double curvature; /* As in toise_search. */
    double length;    /* The multiple to try first, and then the one taken. */

    iterate *to;     /* Out: the point reached... */
    double *carried; /* ...and the direction, transported there. */
    line_outcome outcome;
} line;

toise_status line_search(toise_context *context, line *search);

#endif
