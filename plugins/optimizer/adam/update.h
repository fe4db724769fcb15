/* Adam's whole update of a block in one pass, where each entry has its own mean square. */
#ifndef ADAM_UPDATE_H
#define ADAM_UPDATE_H

#include <toise/simd.h>

static const double epsilon = 1e-8;

/* An entry that gets no gradient would decay to subnormal numbers, which are slow. */
static const double negligible = 1e-200;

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
        const double slope = own.gradient[i];
        const double mean = own.mean[i] + own.mean_share * (slope - own.mean[i]);
        const double square = own.square[i] + own.square_share * (slope * slope - own.square[i]);
        own.mean[i] = fabs(mean) < negligible ? 0 : mean;
        own.square[i] = square < negligible ? 0 : square;
        own.direction[i] = -own.entry_step * mean / (sqrt(square) + epsilon);
    }
}

#endif
