/* A step of AdamW in floats, in one pass that also updates the parameters' running mean and clears
 * their gradient. */
#ifndef TRAINER_UPDATE_H
#define TRAINER_UPDATE_H

#include <toise/simd.h>

typedef struct {
    float *values;
    float *means;
    float *gradient;
    float *momenta; /* The running means of the gradient... */
    float *squares; /* ...and of its square. */
    /* The newest term's share in each running mean. */
    float mean_share;
    float momentum_share;
    float square_share;
    float step;
    float kept; /* The share of a value that the decay leaves. */
} update;

typedef struct {
    void (*update)(update own, int64_t first, int64_t end);
} update_loop_table;

TOISE_SIMD_DECLARE(update_loop_table, update_loops);

static inline void update_parameters(update own, int64_t first, int64_t end)
{
    /* It keeps the divisor above 0, and the moments clear of subnormal numbers, which are slow. */
    const float tiny = 1e-16F;
#pragma omp simd
    for (int64_t i = first; i < end; i++) {
        const float slope = own.gradient[i] + tiny;
        own.momenta[i] += own.momentum_share * (slope - own.momenta[i]);
        own.squares[i] += own.square_share * (slope * slope + tiny - own.squares[i]);
        own.values[i] =
            own.kept * own.values[i] - own.step * own.momenta[i] / sqrtf(own.squares[i]);
        own.means[i] += own.mean_share * (own.values[i] - own.means[i]);
        own.gradient[i] = 0;
    }
}

#endif
