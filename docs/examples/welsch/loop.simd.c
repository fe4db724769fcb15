/* The tuned loop. It is compiled once for each instruction set. */
#include "loop.h"

static void fill(double width, toise_loss_block *block)
{
    for (int64_t i = 0; i < block->count; i += SIMD_DOUBLES) {
        /* The last vector is padded, so an item's result does not depend on its position. */
        const int64_t left = block->count - i;
        const size_t bytes = left < SIMD_DOUBLES ? (size_t)left * sizeof(double) : SIMD_BYTES;
        simd_double t = {0};
        memcpy(&t, block->distance2 + i, bytes);
        const simd_double slope = simd_exp(-t / width);
        const simd_double value = width * (1 - slope);
        memcpy(block->slope + i, &slope, bytes);
        memcpy(block->value + i, &value, bytes);
    }
}

const loop_table TOISE_SIMD_TABLE(loop) = {fill};
