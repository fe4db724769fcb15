/* The trainer's passes over long arrays. They are plain C, compiled once for each instruction set.
 */
#ifndef TRAINER_LOOPS_H
#define TRAINER_LOOPS_H

#include <float.h>
#include <toise/kit/adam.h>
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

/* Decays the parameters, takes a step of Adam, updates their running mean and clears their
 * gradient. */
static inline void update_parameters(update own, int64_t first, int64_t end)
{
#pragma omp simd
    for (int64_t i = first; i < end; i++) {
        const float move =
            toise_adam_float_move(own.gradient[i], own.step, own.momentum_share, &own.momenta[i],
                                  own.square_share, &own.squares[i]);
        own.values[i] = own.kept * own.values[i] + move;
        own.means[i] += own.mean_share * (own.values[i] - own.means[i]);
        own.gradient[i] = 0;
    }
}

/* Writes (row - center) * unit in floats, with 0 for what would be subnormal. Meanwhile it fetches
 * the row `later`, since the processor cannot guess where a batch's rows are. */
static inline void round_row(int64_t count, const double *row, const double *center, double unit,
                             const double *later, float *seen)
{
    enum { CACHE_LINE = 64 / sizeof *row, PIECE = 8 * CACHE_LINE };
    for (int64_t first = 0; first < count; first += PIECE) {
        const int64_t end = first + PIECE < count ? first + PIECE : count;
        for (int64_t j = first; j < end; j += CACHE_LINE) {
            __builtin_prefetch(later + j, 0, 2);
        }
#pragma omp simd
        for (int64_t j = first; j < end; j++) {
            const float rounded = (float)((row[j] - center[j]) * unit);
            seen[j] = fabsf(rounded) < FLT_MIN ? 0 : rounded;
        }
    }
}

typedef struct {
    __typeof__(update_parameters) *update_parameters;
    __typeof__(round_row) *round_row;
} trainer_loop_table;

#define TRAINER_LOOPS                                                                              \
    {                                                                                              \
        update_parameters, round_row                                                               \
    }

TOISE_SIMD_DECLARE(trainer_loop_table, trainer_loops);

#endif
