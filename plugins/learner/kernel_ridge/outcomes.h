/* What is regressed on the rows: the classes' unit vectors, or the targets. */
#ifndef KERNEL_RIDGE_OUTCOMES_H
#define KERNEL_RIDGE_OUTCOMES_H

#include <toise/data.h>

/* An outcome is its point times the unit, plus the centre. */
typedef struct {
    toise_matrix points;
    toise_matrix center;
    double unit;
} outcomes;

/* In scratch. Wild targets are moved in, with a warning. */
toise_status find_outcomes(toise_context *context, const toise_data *data, outcomes *found);

#endif
