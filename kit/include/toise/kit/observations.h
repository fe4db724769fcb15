/* The separate observations in labelled data, for methods that judge a label by the other rows. */
#ifndef TOISE_KIT_OBSERVATIONS_H
#define TOISE_KIT_OBSERVATIONS_H

#include <toise/kit/copies.h>

/* Each set is a row with those of its copies that have its label, in whatever group. With `nearly`,
 * rows that differ only by a jitter or by rounding are copies too, which takes a search for
 * neighbours. The data must be dense. The arrays are in scratch. */
TOISE_API toise_status toise_find_observations(toise_context *context, const toise_data *data,
                                               bool nearly, toise_copies *observations);

#endif
