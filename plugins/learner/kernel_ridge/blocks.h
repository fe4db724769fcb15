/* Cuts rows into blocks of equal size and of rows near each other, by a tree of median splits. */
#ifndef KERNEL_RIDGE_BLOCKS_H
#define KERNEL_RIDGE_BLOCKS_H

#include <toise/floats.h>

/* Where a block starts among `rows` rows in order of block. */
static inline int64_t block_start(int64_t rows, int64_t blocks, int64_t block)
{
    return rows * block / blocks;
}

/* Fills `order` with the rows in order of block, and `splits`, which has a row for each block but
 * the last: the direction and then the threshold that part it from the next. */
toise_status cut_blocks(toise_context *context, toise_floats z, toise_matrix splits,
                        int64_t *order);

/* The block on whose side of the splits a row lies. */
int64_t find_block(toise_matrix splits, const float *row);

#endif
