/* Principal axes of columns whose scales lie many orders of magnitude apart. */
#ifndef STATISTICS_GRADED_H
#define STATISTICS_GRADED_H

#include <toise/kit/statistics.h>

/* The leading axes of B^T B, for a matrix B of independent rows, which is destroyed. Each axis and
 * value is accurate to its own size, however small beside the first. They are in scratch. */
toise_status graded_axes(toise_context *context, toise_matrix factor, int64_t most,
                         toise_axes *found);

#endif
