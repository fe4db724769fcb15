/* Exact neighbours among rows that are read by blocks. */
#ifndef ROWS_SEARCH_H
#define ROWS_SEARCH_H

#include <toise/neighbors.h>

/* toise_index_search, among the rows of any array and without an index or tags. */
toise_status search_blocks(toise_context *context, const toise_array *rows,
                           const toise_lookup *lookup);

#endif
