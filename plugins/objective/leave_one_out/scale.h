/* The scale of the rows at which a kernel best starts. */
#ifndef LEAVE_ONE_OUT_SCALE_H
#define LEAVE_ONE_OUT_SCALE_H

#include <toise/kernel.h>

/* The factor on z under which two rows are on average half as similar as a row is to itself. If
 * there is none, as for a linear kernel, it is the one that makes their mean distance 1. */
toise_status find_scale(toise_context *context, const toise_part *kernel, toise_matrix z,
                        double *scale);

#endif
