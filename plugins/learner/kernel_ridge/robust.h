/* A robust loss, by iteratively reweighted least squares: a row's weight is the loss's slope at its
 * squared left-out residual. */
#ifndef KERNEL_RIDGE_ROBUST_H
#define KERNEL_RIDGE_ROBUST_H

#include "regression.h"

/* Replaces the plan's weights by their products with the loss's, in scratch. `ignored` is NULL, or
 * marks rows that take no part in the solutions on the way: then no other row's weight depends on
 * their outcomes, and their left-out predictions stay honest. */
toise_status reweigh(toise_context *context, const toise_part *loss, const bool *ignored,
                     regression *plan);

#endif
