/* Random streams (xoshiro256++), the same on every machine. */
#ifndef TOISE_RANDOM_H
#define TOISE_RANDOM_H

#include <toise/base.h>

typedef struct {
    uint64_t state[4];
} toise_random;

TOISE_API toise_random toise_random_from(uint64_t seed);

/* The context's stream. A fit seeds it, and a parallel loop gives each task its own. */
TOISE_API toise_random *toise_stream(toise_context *context);

/* An unrelated seed for each coordinate: toise_mix(toise_mix(seed, fold), repeat). */
TOISE_API uint64_t toise_mix(uint64_t seed, uint64_t coordinate);

/* Mixes bytes into `seed`. The result is the same in every process and every release. */
TOISE_INTERNAL uint64_t toise_hash_bytes(const void *bytes, size_t count, uint64_t seed);

TOISE_API uint64_t toise_random_bits(toise_random *random);

/* From 0 to bound - 1; bound is at least 1. */
TOISE_API int64_t toise_random_below(toise_random *random, int64_t bound);

/* In [0, 1). */
TOISE_API double toise_random_uniform(toise_random *random);

TOISE_API double toise_random_normal(toise_random *random);

TOISE_API void toise_shuffle(toise_random *random, int64_t count, int64_t *items);

/* Draws `count` distinct numbers below `bound`, in rising order; count is at most bound. */
TOISE_API void toise_sample(toise_random *random, int64_t bound, int64_t count, int64_t *drawn);

#endif
