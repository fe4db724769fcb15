/* Codes a sample of the rows, from which the distance is learned. */
#ifndef KERNEL_RIDGE_CODES_H
#define KERNEL_RIDGE_CODES_H

#include "metric.h"
#include "outcomes.h"

#include <toise/learner.h>

/* Fits `coder`, holds its model, and fills the problem's first fields, up to `unit`, in scratch.
 * The sample is all of the rows unless they are very many. */
toise_status code_sample(toise_context *context, const toise_part *coder, const toise_data *data,
                         uint64_t seed, const outcomes *wanted, metric_problem *problem,
                         toise_model **model);

#endif
