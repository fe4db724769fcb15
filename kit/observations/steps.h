/* The steps that find observations. Each leaves its result in scratch. */
#ifndef OBSERVATIONS_STEPS_H
#define OBSERVATIONS_STEPS_H

#include <toise/kit/observations.h>

toise_status make_plain_space(toise_context *context, const toise_data *data, uint64_t seed,
                              toise_plain_space *space);

/* Links in found->parents the observations that are near-copies, and sets `any` if there are. */
toise_status link_near_copies(toise_context *context, toise_observations *found, bool *any);

#endif
