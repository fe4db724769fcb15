/* Reading a large member of floats without libzip, whose checksum takes longer than the reading. */
#include "archive.h"

#include <string.h>
#include <sys/mman.h>
#include <toise/parallel.h>
#include <unistd.h>
#include <zlib.h>

enum { CHUNK = 1 << 17 }; /* Bytes that are checked while they are still in the cache. */

/* CRC-32's polynomial divides x^300 + x^155 + x^117 + x^89 + 1, and so its 64th power. So a word of
 * 64 bits can be cleared, and added to the four that lie 145, 183, 211 and 300 words further,
 * without changing the checksum. That leaves only the last words for zlib. */
enum { NEAREST = 145, SECOND = 183, THIRD = 211, SPAN = 300, WORDS = CHUNK / 8 };

static uint64_t word_at(const char *bytes, int64_t place)
{
    uint64_t word;
    memcpy(&word, bytes + 8 * place, sizeof word);
    return word;
}

static uint64_t added_to(const uint64_t *word)
{
    return word[-NEAREST] ^ word[-SECOND] ^ word[-THIRD] ^ word[-SPAN];
}

/* zlib's crc32, for a whole chunk. `words` has room for WORDS, and SPAN zeros before them. */
static uLong crc_of_chunk(uLong crc, const char *bytes, uint64_t *words)
{
    words[0] = word_at(bytes, 0);
    for (int i = 0; i < 4; i++) {
        ((unsigned char *)words)[i] ^= (unsigned char)(~crc >> 8 * i);
    }
    words[1] = word_at(bytes, 1); /* So that the loop's stores are aligned. */
#pragma omp simd safelen(NEAREST)
    for (int64_t i = 2; i < WORDS - SPAN; i++) {
        words[i] = word_at(bytes, i) ^ added_to(words + i);
    }
    uint64_t last[SPAN];
    memset(words + WORDS - SPAN, 0, sizeof last); /* They are not cleared, so they add nothing. */
    for (int64_t i = WORDS - SPAN; i < WORDS; i++) {
        last[i - (WORDS - SPAN)] = word_at(bytes, i) ^ added_to(words + i);
    }
    return crc32(0xffffffff, (const Bytef *)last, sizeof last);
}

/* An exponent of all ones carries into the sign bit. */
static bool are_finite(const char *bytes, int64_t count)
{
    uint32_t carries = 0;
#pragma omp simd reduction(| : carries)
    for (int64_t i = 0; i < count / 4; i++) {
        uint32_t bits;
        memcpy(&bits, bytes + 4 * i, sizeof bits);
        carries |= (bits & 0x7f800000U) + 0x00800000U;
    }
    return carries >> 31 == 0;
}

/* Where the bytes of a member start, if the members lie one after another as toise writes them. A
 * wrong answer fails the checksum. */
static int64_t find_start(archive *from, int64_t index)
{
    enum { HEADER = 30, NAME_LENGTH = 26, EXTRA_LENGTH = 28 };
    for (; from->next_member <= index; from->next_member++) {
        unsigned char header[HEADER];
        zip_stat_t status;
        if (pread(from->descriptor, header, HEADER, from->next_offset) != HEADER ||
            zip_stat_index(from->zip, (zip_uint64_t)from->next_member, 0, &status) != 0 ||
            status.comp_size > (uint64_t)from->size) {
            return -1;
        }
        const int64_t start = from->next_offset + HEADER +
                              (header[NAME_LENGTH] | header[NAME_LENGTH + 1] << 8) +
                              (header[EXTRA_LENGTH] | header[EXTRA_LENGTH + 1] << 8);
        if (from->next_member == index) {
            return start;
        }
        from->next_offset = start + (int64_t)status.comp_size;
    }
    return -1;
}

static void advise(char *bytes, int64_t count, int advice)
{
    const size_t before = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);
    madvise(bytes - before, (size_t)count + before, advice);
}

/* Asks for all the pages of a chunk at once, which halves the cost of their faults. They are small
 * pages: in a virtual machine, huge ones that are new can take five times as long. */
static bool read_chunk(const archive *from, int64_t offset, char *bytes, int64_t count)
{
#ifdef MADV_POPULATE_WRITE
    advise(bytes, count, MADV_POPULATE_WRITE);
#endif
    return pread(from->descriptor, bytes, (size_t)count, offset) == count;
}

/* A stretch of the member, which one thread reads. */
typedef struct {
    const archive *from;
    int64_t offset;
    char *bytes;
    int64_t size;
    uLong crc;
    bool is_sound;
} stretch;

static toise_status read_stretch(void *state, toise_context *context, int64_t lane)
{
    stretch *own = (stretch *)state + lane;
    uint64_t *room;
    TOISE_SCRATCH(context, room, SPAN + WORDS);
    for (int64_t first = 0; first < own->size; first += CHUNK) {
        const int64_t count = own->size - first < CHUNK ? own->size - first : CHUNK;
        char *bytes = own->bytes + first;
        TOISE_TRY(toise_poll(context));
        if (!read_chunk(own->from, own->offset + first, bytes, count) ||
            !are_finite(bytes, count)) {
            return TOISE_OK;
        }
        own->crc = count == CHUNK ? crc_of_chunk(own->crc, bytes, room + SPAN)
                                  : crc32(own->crc, (const Bytef *)bytes, (uInt)count);
    }
    own->is_sound = true;
    return TOISE_OK;
}

toise_status member_read_floats(toise_context *context, archive *from, const member *part,
                                int64_t skipped, float *floats, bool *done)
{
    const int64_t start = part->size == part->packed_size ? find_start(from, part->index) : -1;
    const int64_t size = part->size - skipped;
    const int64_t lanes = toise_lanes(context, (double)size);
    stretch *stretches;
    Bytef *head;
    TOISE_SCRATCH(context, stretches, lanes);
    TOISE_SCRATCH(context, head, skipped);
    *done = false;
    if (start < 0 || pread(from->descriptor, head, (size_t)skipped, start) != skipped) {
        return TOISE_OK;
    }
    advise((char *)floats, size, MADV_NOHUGEPAGE);
    for (int64_t lane = 0; lane < lanes; lane++) {
        const int64_t first = size / CHUNK * lane / lanes * CHUNK;
        const int64_t end = lane + 1 < lanes ? size / CHUNK * (lane + 1) / lanes * CHUNK : size;
        stretches[lane] =
            (stretch){from, start + skipped + first, (char *)floats + first, end - first, 0, false};
    }
    TOISE_TRY(toise_parallel(context, lanes, (double)size, read_stretch, stretches));
    uLong crc = crc32(0, head, (uInt)skipped);
    bool is_sound = true;
    for (int64_t lane = 0; lane < lanes; lane++) {
        crc = crc32_combine(crc, stretches[lane].crc, stretches[lane].size);
        is_sound &= stretches[lane].is_sound;
    }
    *done = is_sound && crc == part->crc;
    return TOISE_OK;
}
