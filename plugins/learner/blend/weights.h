/* Weighs the members by their left-out predictions. */
#ifndef BLEND_WEIGHTS_H
#define BLEND_WEIGHTS_H

#include "members.h"

/* Finds the weights, which sum to 1, that make the left-out labels or targets most probable. A
 * member that failed, or that would add next to nothing, gets 0. Also writes each member's own
 * loss, in units that serve only to compare them. */
toise_status weigh_members(toise_context *context, const toise_data *data, int64_t count,
                           const member *members, double *weights, double *losses);

#endif
