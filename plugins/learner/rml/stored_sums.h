/* The sums of least squares as a map, for an online state or the memo. */
#ifndef RML_STORED_SUMS_H
#define RML_STORED_SUMS_H

#include <toise/kit/least_squares.h>

/* Sets copies of the sums of unweighted rows in a map. */
toise_status store_sums(toise_context *context, const toise_sums *total, toise_map *map);

/* Checks such a map, and gives views of it, which must not be written. */
toise_status view_sums(toise_context *context, const toise_map *map, int64_t width, int64_t targets,
                       toise_sums *total);

#endif
