/* Finds a lasting shift in the level of targets that have times. A kernel or a forest would put
 * part of it down to the time of year, and so return to the old level as the year goes on. */
#ifndef BLEND_SHIFT_H
#define BLEND_SHIFT_H

#include "regression.h"

typedef struct {
    int64_t column; /* A clock... */
    double before;  /* ...and its values on either side of the shift. */
    double after;
    double height; /* 0 if there is no shift. */
} shift;

/* If it finds one, `fit` becomes the regression of targets that are all at the later level. */
toise_status find_shift(toise_context *context, const toise_data *data, regression *fit,
                        shift *found);

#endif
