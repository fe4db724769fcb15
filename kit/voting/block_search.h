/* Exact neighbours among rows that are read by blocks. */
#ifndef VOTING_BLOCK_SEARCH_H
#define VOTING_BLOCK_SEARCH_H

#include <toise/neighbors.h>

/* toise_index_search, among the rows of any array and without an index or tags. */
toise_status search_blocks(toise_context *context, const toise_array *rows,
                           const toise_lookup *lookup);

#endif
