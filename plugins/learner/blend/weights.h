/* Weighs the members by their left-out predictions. */
#ifndef BLEND_WEIGHTS_H
#define BLEND_WEIGHTS_H

#include "members.h"

/* Finds the weights, which sum to 1, that make the left-out labels or targets most probable. A
 * member that failed, or that would add next to nothing, gets 0. Also writes each member's own
 * loss, in units that serve only to compare them. */
toise_status weigh_members(toise_context *context, const toise_data *data, int64_t count,
                           const member *members, double *weights, double *losses);

/* Blends the members' left-out predictions into `blended`, which starts as zeros. Weights flatter
 * the rows that they were fitted to, so on few rows each is blended by weights found without it. */
toise_status blend_left_out(toise_context *context, const toise_data *data, int64_t count,
                            const member *members, const double *weights, toise_matrix blended);

#endif
