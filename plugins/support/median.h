#ifndef SUPPORT_MEDIAN_H
#define SUPPORT_MEDIAN_H

#include <stdint.h>

/* The middle of at least one value, or the mean of the two in the middle. Reorders the values. */
double median(int64_t count, double *values);

#endif
