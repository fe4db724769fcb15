/* Exact search without a tree. It needs no preparation, and keeps no copy of the rows. */
#ifndef NEIGHBORS_SCAN_H
#define NEIGHBORS_SCAN_H

#include "neighbors/rows.h"

#include <toise/neighbors.h>

/* From this many queries on, matrix products are quicker than measuring each distance. */
enum { MANY_QUERIES = 16 };

typedef struct {
    row_view x;
    int64_t first; /* The number of its first row. */
} numbered_rows;

/* Offers the rows of at least one block to the lookup, whose results are still heaps (heap.h). */
toise_status scan_blocks(toise_context *context, int64_t count, const numbered_rows *blocks,
                         const toise_lookup *lookup);

#endif
