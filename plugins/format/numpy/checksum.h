/* The loop that checks a chunk of floats as they are read: for their checksum, and for values that
 * are not finite. */
#ifndef NUMPY_CHECKSUM_H
#define NUMPY_CHECKSUM_H

#include <toise/simd.h>

enum { CHUNK = 1 << 17 }; /* Bytes that are checked while they are still in the cache. */

/* CRC-32's polynomial divides x^300 + x^155 + x^117 + x^89 + 1, and so its 64th power. So a word of
 * 64 bits can be cleared, and added to the four that lie 145, 183, 211 and 300 words further,
 * without changing the checksum. That leaves only the last words for zlib. */
enum { NEAREST = 145, SECOND = 183, THIRD = 211, SPAN = 300, WORDS = CHUNK / 8 };

/* The loop starts here, so that its stores are aligned: SPAN words come before the first. */
enum { FIRST_CLEARED = 4 };

static inline uint64_t word_at(const char *bytes, int64_t place)
{
    uint64_t word;
    memcpy(&word, bytes + 8 * place, sizeof word);
    return word;
}

static inline uint64_t added_to(const uint64_t *word)
{
    return word[-NEAREST] ^ word[-SECOND] ^ word[-THIRD] ^ word[-SPAN];
}

/* Clears the words from FIRST_CLEARED to before the last SPAN. Returns whether their floats are
 * finite: an exponent of all ones carries into the sign bit. */
static inline bool clear_words(const char *bytes, uint64_t *words)
{
    uint64_t carries = 0;
#pragma omp simd safelen(NEAREST) reduction(| : carries)
    for (int64_t i = FIRST_CLEARED; i < WORDS - SPAN; i++) {
        const uint64_t word = word_at(bytes, i);
        words[i] = word ^ added_to(words + i);
        carries |= (word & 0x7f8000007f800000U) + 0x0080000000800000U;
    }
    return (carries & 0x8000000080000000U) == 0;
}

typedef struct {
    bool (*clear_words)(const char *bytes, uint64_t *words);
} checksum_loop_table;

TOISE_SIMD_DECLARE(checksum_loop_table, checksum_loops);

#endif
