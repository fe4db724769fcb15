/* Quickselect, for keyed rows and for plain numbers. */
#include <toise/kit/bisection.h>

#include <math.h>
#include <string.h>
#include <toise/kit/statistics.h>
#include <toise/random.h>

/* An item starts with its key, and is `size` bytes long. Inlining makes the size a constant. */
#define FOR_EACH_SIZE static inline __attribute__((always_inline))

static inline double key_of(const char *item)
{
    double key;
    memcpy(&key, item, sizeof key);
    return key;
}

/* Moves to the front the items below the pivot, or with `or_equal` those not above it, and counts
 * them. There is no branch on a comparison, which would be mispredicted half the time. */
FOR_EACH_SIZE int64_t partition(char *items, int64_t count, int64_t size, double pivot,
                                bool or_equal)
{
    int64_t front = 0;
    for (int64_t i = 0; i < count; i++) {
        char moved[sizeof(toise_keyed_row)];
        const double key = key_of(items + i * size);
        memcpy(moved, items + i * size, (size_t)size);
        memmove(items + i * size, items + front * size, (size_t)size);
        memcpy(items + front * size, moved, (size_t)size);
        front += or_equal ? !(key > pivot) : key < pivot;
    }
    return front;
}

/* Pivots are drawn by a hash, which keeps the time linear on any order of the keys. */
FOR_EACH_SIZE double select_rank(char *items, int64_t count, int64_t size, int64_t rank)
{
    for (uint64_t round = 0;; round++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the rank stays below the count. */
        const int64_t drawn = (int64_t)(toise_mix(round, (uint64_t)count) % (uint64_t)count);
        const double pivot = key_of(items + drawn * size);
        int64_t passed = partition(items, count, size, pivot, false);
        if (rank < passed) {
            count = passed;
            continue;
        }
        if (passed == 0) {
            passed = partition(items, count, size, pivot, true);
            if (rank < passed) {
                return pivot;
            }
        }
        items += passed * size;
        count -= passed;
        rank -= passed;
    }
}

double toise_select(int64_t count, toise_keyed_row *rows, int64_t rank)
{
    return select_rank((char *)rows, count, sizeof *rows, rank);
}

double toise_median(int64_t count, double *values)
{
    const int64_t middle = count / 2;
    const double upper = select_rank((char *)values, count, sizeof *values, middle);
    double lower = values[(count - 1) / 2];
    for (int64_t i = 0; i < middle; i++) {
        lower = fmax(lower, values[i]);
    }
    return lower / 2 + upper / 2;
}
