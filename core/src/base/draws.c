/* Distributions and samples, from a random stream. */
#include <math.h>
#include <toise/random.h>

__extension__ typedef unsigned __int128 wide;

/* Its bias, at most bound / 2^64, is too small for any experiment to see. */
int64_t toise_random_below(toise_random *random, int64_t bound)
{
    return (int64_t)(((wide)toise_random_bits(random) * (uint64_t)bound) >> 64);
}

double toise_random_uniform(toise_random *random)
{
    return (double)(toise_random_bits(random) >> 11) * 0x1p-53;
}

/* Box and Muller's transform. */
double toise_random_normal(toise_random *random)
{
    const double radius = sqrt(-2 * log(1 - toise_random_uniform(random)));
    return radius * cos(2 * M_PI * toise_random_uniform(random));
}

void toise_shuffle(toise_random *random, int64_t count, int64_t *items)
{
    for (int64_t i = count - 1; i > 0; i--) {
        const int64_t j = toise_random_below(random, i + 1);
        const int64_t item = items[i];
        items[i] = items[j];
        items[j] = item;
    }
}

void toise_sample(toise_random *random, int64_t bound, int64_t count, int64_t *drawn)
{
    for (int64_t i = 0, taken = 0; taken < count; i++) {
        if (toise_random_below(random, bound - i) < count - taken) {
            drawn[taken++] = i;
        }
    }
}
