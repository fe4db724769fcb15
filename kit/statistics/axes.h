/* The convention that all principal axes follow. */
#ifndef STATISTICS_AXES_H
#define STATISTICS_AXES_H

#include <toise/matrix.h>

/* Gives each row length 1, and makes its largest entry positive. */
void orient_axes(const toise_context *context, toise_matrix vectors);

#endif
