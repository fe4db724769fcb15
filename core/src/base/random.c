/* xoshiro256++ (Blackman and Vigna, 2019), seeded through SplitMix64. */
#include <toise/random.h>

static const uint64_t GOLDEN = 0x9e3779b97f4a7c15U;

static uint64_t scramble(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

static uint64_t rotate(uint64_t x, int bits)
{
    return (x << bits) | (x >> (64 - bits));
}

uint64_t toise_mix(uint64_t seed, uint64_t coordinate)
{
    return scramble(scramble(seed + GOLDEN) + GOLDEN * (coordinate + 1));
}

toise_random toise_random_from(uint64_t seed)
{
    toise_random random;
    for (uint64_t i = 0; i < 4; i++) {
        random.state[i] = scramble(seed + GOLDEN * (i + 1));
    }
    return random;
}

uint64_t toise_random_bits(toise_random *random)
{
    uint64_t *s = random->state;
    const uint64_t bits = rotate(s[0] + s[3], 23) + s[0];
    const uint64_t shifted = s[1] << 17;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = rotate(s[3], 45);
    return bits;
}
