#include "pairing.h"

#include <toise/fingerprints.h>
#include <toise/random.h>
#include <toise/vector.h>

static bool same_row(toise_matrix x, int64_t a, int64_t b)
{
    int64_t j = 0;
    while (j < x.columns && toise_row(x, a)[j] == toise_row(x, b)[j]) {
        j++;
    }
    return j == x.columns;
}

bool rows_differ(toise_matrix x, int64_t count, const int64_t *rows)
{
    int64_t i = 1;
    while (i < count && same_row(x, rows[0], rows[i])) {
        i++;
    }
    return i < count;
}

/* For each row, the first that is identical to it. */
static toise_status find_twins(toise_context *context, toise_matrix x, int64_t count,
                               const int64_t *rows, int32_t *twins)
{
    uint64_t capacity = 4;
    while (capacity < 2 * (uint64_t)count) {
        capacity *= 2;
    }
    int32_t *table = NULL; /* Positions from 1. */
    uint64_t *hashes = NULL;
    TOISE_SCRATCH(context, table, (int64_t)capacity);
    TOISE_SCRATCH(context, hashes, count);
    for (int64_t i = 0; i < count; i++) {
        hashes[i] = toise_hash_row(context, x, rows[i]);
    }
    for (int32_t i = 0; i < count; i++) {
        uint64_t slot = hashes[i] & (capacity - 1);
        while (table[slot] && !(hashes[table[slot] - 1] == hashes[i] &&
                                same_row(x, rows[table[slot] - 1], rows[i]))) {
            slot = (slot + 1) & (capacity - 1);
        }
        table[slot] = table[slot] ? table[slot] : i + 1;
        twins[i] = table[slot] - 1;
    }
    return TOISE_OK;
}

/* Sets `rows` and `after`. The order depends on no value, so that a change of units draws the same
 * pairs. */
static toise_status group_twins(toise_context *context, toise_matrix x, const int64_t *rows,
                                pairing *pairs)
{
    const int64_t count = pairs->row_count;
    int32_t *twins = NULL;
    int32_t *ends = NULL; /* Of each first twin's group, as far as it is filled. */
    TOISE_SCRATCH(context, twins, count);
    TOISE_SCRATCH(context, ends, count + 1);
    TOISE_TRY(find_twins(context, x, count, rows, twins));
    for (int64_t i = 0; i < count; i++) {
        ends[twins[i] + 1]++;
    }
    for (int64_t i = 0; i < count; i++) {
        ends[i + 1] += ends[i];
    }
    for (int64_t i = 0; i < count; i++) {
        const int32_t place = ends[twins[i]]++;
        pairs->rows[place] = rows[i];
        pairs->after[place] = twins[i];
    }
    for (int64_t i = 0; i < count; i++) {
        pairs->after[i] = ends[pairs->after[i]];
    }
    return TOISE_OK;
}

/* Draws the list from the `total` pairs. The sums of exponential gaps are uniform draws in rising
 * order, so nothing is sorted or rejected, and pairs with the same first row come together. */
static toise_status draw_list(toise_context *context, int64_t total, pairing *pairs)
{
    double *gaps = NULL;
    TOISE_SCRATCH(context, gaps, pairs->count + 1);
    toise_random *random = toise_stream(context);
    for (int64_t i = 0; i <= pairs->count; i++) {
        gaps[i] = 1 - toise_random_uniform(random);
    }
    toise_log(context, pairs->count + 1, gaps);
    const double scale = (double)total / toise_sum(context, pairs->count + 1, gaps);

    double sum = 0;
    int32_t first = 0;
    int64_t passed = 0; /* The pairs of the rows before `first`. */
    for (int64_t i = 0; i < pairs->count; i++) {
        sum += gaps[i];
        const int64_t drawn = sum * scale < (double)total ? (int64_t)(sum * scale) : total - 1;
        while (drawn - passed >= pairs->row_count - pairs->after[first]) {
            passed += pairs->row_count - pairs->after[first++];
        }
        pairs->listed[i] = (row_pair){first, (int32_t)(pairs->after[first] + drawn - passed)};
    }
    return TOISE_OK;
}

static toise_status drop_unpaired_rows(toise_context *context, pairing *pairs)
{
    int32_t *places = NULL;
    TOISE_SCRATCH(context, places, pairs->row_count);
    for (int64_t i = 0; i < pairs->count; i++) {
        places[pairs->listed[i].first] = places[pairs->listed[i].second] = 1;
    }
    int32_t kept = 0;
    for (int64_t i = 0; i < pairs->row_count; i++) {
        if (places[i]) {
            pairs->rows[kept] = pairs->rows[i];
            places[i] = kept++;
        }
    }
    for (int64_t i = 0; i < pairs->count; i++) {
        const row_pair pair = pairs->listed[i];
        pairs->listed[i] = (row_pair){places[pair.first], places[pair.second]};
    }
    pairs->row_count = kept;
    return TOISE_OK;
}

toise_status reserve_pairing(toise_context *context, int64_t size, int64_t listed, pairing *pairs)
{
    *pairs = (pairing){.row_count = size, .count = listed};
    TOISE_SCRATCH(context, pairs->rows, size);
    TOISE_SCRATCH(context, pairs->after, size);
    if (listed > 0) {
        TOISE_SCRATCH(context, pairs->listed, listed);
    }
    return TOISE_OK;
}

toise_status pair_class(toise_context *context, toise_matrix x, const int64_t *rows, bool thrifty,
                        pairing *pairs)
{
    TOISE_TRY(group_twins(context, x, rows, pairs));
    int64_t total = 0;
    for (int64_t i = 0; i < pairs->row_count; i++) {
        total += pairs->row_count - pairs->after[i];
    }
    if (!pairs->listed || (thrifty && total <= pairs->count)) {
        pairs->listed = NULL;
        pairs->count = total;
        return TOISE_OK;
    }
    TOISE_TRY(draw_list(context, total, pairs));
    return drop_unpaired_rows(context, pairs);
}

toise_status pair_as_given(toise_context *context, toise_matrix x, toise_pairs given,
                           pairing *pairs)
{
    TOISE_TRY(reserve_pairing(context, x.rows, given.count, pairs));
    for (int64_t i = 0; i < x.rows; i++) {
        pairs->rows[i] = i;
    }
    pairs->count = 0;
    for (int64_t i = 0; i < given.count; i++) {
        const int64_t *rows = given.rows + 2 * i;
        if (!same_row(x, rows[0], rows[1])) {
            pairs->listed[pairs->count++] = (row_pair){(int32_t)rows[0], (int32_t)rows[1]};
        }
    }
    return drop_unpaired_rows(context, pairs);
}

const row_pair *next_pairs(const pairing *pairs, pair_cursor *cursor, int64_t most, row_pair *room,
                           int64_t *count)
{
    const int64_t start = cursor->done;
    *count = most < pairs->count - start ? most : pairs->count - start;
    cursor->done += *count;
    if (pairs->listed) {
        return pairs->listed + start;
    }
    row_pair next = start > 0 ? cursor->next : (row_pair){0, pairs->after[0]};
    for (int64_t i = 0; i < *count; i++) {
        if (next.second == pairs->row_count) {
            next.first++;
            next.second = pairs->after[next.first];
        }
        room[i] = next;
        next.second++;
    }
    cursor->next = next;
    return room;
}
