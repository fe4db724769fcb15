/* Reading a large member of floats without libzip, whose checksum takes longer than the reading. */
#include "archive.h"
#include "checksum.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <toise/parallel.h>
#include <unistd.h>
#include <zlib.h>

const checksum_loop_table checksum_loops_reference = {clear_words};

static bool are_finite(const char *bytes, int64_t size)
{
    bool finite = true;
    for (int64_t at = 0; at + (int64_t)sizeof(float) <= size; at += sizeof(float)) {
        float value;
        memcpy(&value, bytes + at, sizeof value);
        finite &= isfinite(value) != 0;
    }
    return finite;
}

/* Continues zlib's crc32 over a chunk, and returns whether its floats are finite. `words` has room
 * for WORDS, and SPAN zeros before them. */
static bool check_chunk(const toise_context *context, const char *bytes, int64_t size,
                        uint64_t *words, uLong *crc)
{
    if (size < CHUNK) {
        *crc = crc32(*crc, (const Bytef *)bytes, (uInt)size);
        return are_finite(bytes, size);
    }
    memcpy(words, bytes, FIRST_CLEARED * sizeof *words);
    for (int i = 0; i < 4; i++) {
        ((unsigned char *)words)[i] ^= (unsigned char)(~*crc >> 8 * i);
    }
    const bool finite = TOISE_SIMD_SELECT(context, checksum_loops)->clear_words(bytes, words);
    uint64_t last[SPAN];
    memset(words + WORDS - SPAN, 0, sizeof last); /* They are not cleared, so they add nothing. */
    for (int64_t i = WORDS - SPAN; i < WORDS; i++) {
        last[i - (WORDS - SPAN)] = word_at(bytes, i) ^ added_to(words + i);
    }
    *crc = crc32(0xffffffff, (const Bytef *)last, sizeof last);
    return finite && are_finite(bytes, FIRST_CLEARED * sizeof *words) &&
           are_finite(bytes + CHUNK - sizeof last, sizeof last);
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

#ifdef MADV_POPULATE_WRITE
static void advise(char *bytes, int64_t count, int advice)
{
    const size_t before = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);
    madvise(bytes - before, (size_t)count + before, advice);
}

static double thread_seconds(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
#endif

/* Asks for the pages of a chunk at once, which halves the cost of their faults. `left` bytes are
 * still to be read, from this chunk on.
 *
 * Huge pages are several times quicker than small ones, unless a virtual machine must first get
 * them from its host. So after one that is slow, the rest are small. */
static void take_pages(char *bytes, int64_t count, int64_t left)
{
#ifdef MADV_POPULATE_WRITE
    const double slow_seconds = 1e-3; /* More than a huge page's worth of small ones take. */
    const double start = thread_seconds();
    advise(bytes, count, MADV_POPULATE_WRITE);
    if (thread_seconds() - start > slow_seconds) {
        advise(bytes, left, MADV_NOHUGEPAGE);
    }
#endif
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
        take_pages(bytes, count, own->size - first);
        if (pread(own->from->descriptor, bytes, (size_t)count, own->offset + first) != count ||
            !check_chunk(context, bytes, count, room + SPAN, &own->crc)) {
            return TOISE_OK;
        }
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
