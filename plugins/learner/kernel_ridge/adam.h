/* Adam on a plain array of parameters. */
#ifndef KERNEL_RIDGE_ADAM_H
#define KERNEL_RIDGE_ADAM_H

#include <toise/learner.h>

/* Parameters, their gradient, and Adam's running means of it and of its square. */
typedef struct {
    int64_t count;
    double *values;
    double *gradient;
    double *first;
    double *second;
} parameters;

/* Zeros in scratch. */
toise_status make_parameters(toise_context *context, int64_t count, parameters *made);

/* One step of Adam. Each entry's second moment is at least `floor` times their mean, so that an
 * entry with next to no gradient does not move as fast as the others; INFINITY gives all the mean.
 */
void adam_step(const toise_context *context, parameters *self, int64_t step, double length,
               double floor);

#endif
