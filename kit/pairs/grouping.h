/* An order of the rows in which neighbours are near each other. */
#ifndef GROUPING_H
#define GROUPING_H

#include <toise/data.h>

/* Writes every row's number to `rows`, by class, so that each run of `group` that starts at a
 * multiple of it is compact in `z`. */
toise_status group_rows(toise_context *context, const toise_data *data, toise_matrix z,
                        int64_t group, int64_t *rows);

#endif
