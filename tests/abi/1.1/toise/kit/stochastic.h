/* What optimizers that follow the gradients of batches have in common. */
#ifndef TOISE_KIT_STOCHASTIC_H
#define TOISE_KIT_STOCHASTIC_H

#include <toise/optimizer.h>

/* Starts the schema, for a struct with the fields `batch` and `momentum`. */
/* clang-format off */
#define TOISE_STOCHASTIC_OPTIONS(type)                                                             \
    TOISE_STOPPING_OPTIONS,                                                                        \
    TOISE_COUNT(type, batch, 512, 4, "Rows in each batch, if the cost is a sum over more"),        \
    {TOISE_FIELD(type, momentum), .types = TOISE_NUMBER, TOISE_DEFAULT_NUMBER(0.9),                \
     .rules = TOISE_BELOW_MAXIMUM, .maximum = 1,                                                   \
     .help = "The share of the mean gradient that is kept from step to step"}
/* clang-format on */

/* Ends an `advance`: moves along `search->direction`, and evaluates a new batch there. The multiple
 * is `rate` for the first half of the run, and then falls linearly to 0. It is halved for as long
 * as the step leaves the domain. */
TOISE_API toise_status toise_stochastic_step(toise_context *context, toise_search *search,
                                             int64_t batch, double rate);

#endif
