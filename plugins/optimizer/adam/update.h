/* Adam's whole update of a block in one pass, where each entry has its own mean square. */
#ifndef ADAM_UPDATE_H
#define ADAM_UPDATE_H

#include <toise/kit/adam.h>
#include <toise/simd.h>

typedef struct {
    const double *gradient;
    double *mean;
    double *square;
    double *direction;
    double mean_share; /* The newest term's, in each running mean. */
    double square_share;
    double entry_step;
} block_update;

typedef struct {
    void (*update)(const void *block, const toise_context *context, int64_t first, int64_t end);
} adam_loop_table;

TOISE_SIMD_DECLARE(adam_loop_table, adam_loops);

static inline void update_entries(const void *block, const toise_context *context, int64_t first,
                                  int64_t end)
{
    const block_update own = *(const block_update *)block;
#pragma omp simd
    for (int64_t i = first; i < end; i++) {
        own.direction[i] = toise_adam_move(own.gradient[i], own.entry_step, own.mean_share,
                                           &own.mean[i], own.square_share, &own.square[i]);
    }
}

#endif
