/* The warning of the objectives that need several rows of each class. */
#ifndef PAIRS_SMALL_CLASSES_H
#define PAIRS_SMALL_CLASSES_H

#include <toise/data.h>

/* If there are classes of at most `most` rows, warns once:
 * `class "a" has only 2 rows, so it <consequence> (4 classes are too small)`. */
toise_status warn_of_small_classes(toise_context *context, const toise_data *data, int64_t most,
                                   const char *consequence);

#endif
