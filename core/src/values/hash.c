/* The hash of bytes, for the keys of maps and the hashes of values. Journals keep those, so it must
 * never change. */
#include <string.h>
#include <toise/random.h>

static uint64_t absorb(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9fb21c651e98df25U;
    return hash ^ (hash >> 32);
}

uint64_t toise_hash_bytes(const void *bytes, size_t count, uint64_t seed)
{
    const char *next = bytes;
    uint64_t hash = toise_mix(seed, count);
    uint64_t word = 0;
    for (; count >= sizeof word; count -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = absorb(hash, word);
    }
    word = 0;
    if (count > 0) {
        memcpy(&word, next, count);
    }
    return toise_mix(hash, word);
}
