/* What gather.c takes from sums.c. */
#ifndef LEAST_SQUARES_SUMS_H
#define LEAST_SQUARES_SUMS_H

#include <toise/kit/least_squares.h>

/* Adds factor a b^T to the cross products, and factor a a^T to the scatter. */
void add_outer_products(toise_context *context, double factor, const double *a, const double *b,
                        toise_sums *total);

#endif
