/* Finds where the labels or targets change along a column. */
#ifndef EXPAND_STEPS_H
#define EXPAND_STEPS_H

#include <toise/memory.h>
#include <toise/sort.h>

/* A row's value in the column is the key, and its class or target the item. */
typedef toise_keyed observation;

/* Grows a regression tree on one column, best cut first, and stops at a cut that chance could
 * explain. `sorted` is in order of value, and `classes` is 0 for targets. Writes to `cuts` the
 * position of the first observation above each cut; there are at most `most`. */
toise_status find_steps(toise_context *context, int64_t count, const observation *sorted,
                        int64_t classes, int64_t most, int64_t *cuts, int64_t *found);

#endif
