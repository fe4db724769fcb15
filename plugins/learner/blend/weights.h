/* Weighs the members by their left-out predictions. */
#ifndef BLEND_WEIGHTS_H
#define BLEND_WEIGHTS_H

#include "members.h"

typedef struct {
    double *weights;  /* They sum to 1. A member that failed, or adds next to nothing, has 0. */
    double *losses;   /* Each member's own, in units that serve only to compare them. */
    double sharpness; /* For classes: see pooling.h. */
} weighting;

/* Finds what makes the left-out labels or targets most probable. The arrays are in scratch. */
toise_status weigh_members(toise_context *context, const ensemble *all, weighting *found);

/* Blends the members' left-out predictions. Weights flatter the rows that they were fitted to, so
 * on few rows each is blended by weights found without it. */
toise_status blend_left_out(toise_context *context, const ensemble *all, const weighting *found,
                            toise_matrix blended);

#endif
