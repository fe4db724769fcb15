#ifndef TRANSPORT_BALANCE_H
#define TRANSPORT_BALANCE_H

#include "plan.h"

/* Moves the potentials of a plan that has been measured until its error is below the tolerance, or
 * about `most_passes` passes are made, or rounding stops all progress. It stays measured. */
toise_status balance(toise_context *context, plan *state, double tolerance, int64_t most_passes);

#endif
