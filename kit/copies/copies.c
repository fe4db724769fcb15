/* Finds the equal rows by their hashes, and tells copies from rows that are equal by chance. */
#include "copies/equal.h"

#include <math.h>
#include <string.h>
#include <toise/columns.h>
#include <toise/fingerprints.h>
#include <toise/kit/copies.h>
#include <toise/kit/supervision.h>
#include <toise/kit/weights.h>
#include <toise/rows.h>
#include <toise/sort.h>

enum {
    /* Equal rows whose outcomes differ were observed separately. If one in so many sets of equal
     * rows is mixed like that, the others probably were too. */
    MIXED_ONE_IN = 4,
    LARGE_SET = 8,
    /* Up to so many distinct rows, a table can be a list of all the cases. */
    FEW_CASES = 64,
    /* Among more distinct rows or cells than these, a row that is held out with its equals still
     * has close neighbours, so the columns' values need not be counted. */
    MOST_COUNTED_ROWS = 4096,
    MOST_COUNTED_CELLS = 1000 * 1000,
};

/* A row is in a crowded place if the data hold this share of the possible rows around it. */
static const double crowded_share = 0.5;

static toise_status hash_rows(toise_context *context, const toise_data *data, unsigned same,
                              uint64_t *hashes)
{
    TOISE_TRY(toise_hash_rows(context, data->array, hashes));
    for (int64_t i = 0; data->groups && i < data->x.rows; i++) {
        hashes[i] += toise_hash_cell(-1, data->groups[i]);
    }
    const double *targets = data->targets;
    for (int64_t i = 0; (same & SAME_OUTCOME) && (targets || data->labels) && i < data->x.rows;
         i++) {
        hashes[i] += toise_hash_cell(-2, targets ? targets[i] : data->labels[i]);
    }
    for (int64_t i = 0; (same & SAME_TIME) && data->times && i < data->x.rows; i++) {
        hashes[i] += toise_hash_cell(-3, data->times[i]);
    }
    return TOISE_OK;
}

static void start_set(toise_copies *sets, int64_t row)
{
    sets->first[sets->count] = row;
    sets->sizes[sets->count] = 1;
    sets->set[row] = sets->count++;
}

static void join_set(toise_copies *sets, int64_t row, int64_t earlier_row)
{
    sets->set[row] = sets->set[earlier_row];
    sets->sizes[sets->set[row]]++;
}

static toise_status make_sets(toise_context *context, int64_t rows, toise_copies *sets)
{
    sets->count = 0;
    TOISE_SCRATCH(context, sets->set, rows);
    TOISE_SCRATCH(context, sets->first, rows);
    TOISE_SCRATCH(context, sets->sizes, rows);
    return TOISE_OK;
}

/* Two different rows among a million share a 64-bit hash in one of 30 million tables, so equal
 * hashes stand for equal rows. */
toise_status find_equal_rows(toise_context *context, const toise_data *data, unsigned same,
                             toise_copies *equal, uint64_t **row_hashes)
{
    uint64_t capacity = 2;
    while (capacity < 2 * (uint64_t)data->x.rows) {
        capacity *= 2;
    }
    uint64_t *hashes = NULL;
    int64_t *table = NULL; /* A row plus one, or 0. */
    TOISE_TRY(make_sets(context, data->x.rows, equal));
    TOISE_SCRATCH(context, hashes, data->x.rows);
    TOISE_SCRATCH(context, table, (int64_t)capacity);
    TOISE_TRY(hash_rows(context, data, same, hashes));
    if (row_hashes) {
        *row_hashes = hashes;
    }
    for (int64_t i = 0; i < data->x.rows; i++) {
        uint64_t slot = hashes[i] & (capacity - 1);
        while (table[slot] && hashes[table[slot] - 1] != hashes[i]) {
            slot = (slot + 1) & (capacity - 1);
        }
        if (table[slot]) {
            join_set(equal, i, table[slot] - 1);
        } else {
            table[slot] = i + 1;
            start_set(equal, i);
        }
    }
    return TOISE_OK;
}

static void mark_mixed_sets(const toise_data *data, const toise_copies *equal, bool *mixed)
{
    const double *targets = data->targets;
    for (int64_t i = 0; i < data->x.rows; i++) {
        const int64_t first = equal->first[equal->set[i]];
        mixed[equal->set[i]] |= (targets && targets[i] != targets[first]) ||
                                (data->labels && data->labels[i] != data->labels[first]);
    }
}

static bool are_often_mixed(const toise_copies *equal, const bool *mixed, int64_t least_size)
{
    int64_t count = 0;
    int64_t mixed_count = 0;
    for (int64_t set = 0; set < equal->count; set++) {
        count += equal->sizes[set] >= least_size;
        mixed_count += equal->sizes[set] >= least_size && mixed[set];
    }
    return mixed_count * MIXED_ONE_IN >= count;
}

/* The share of a column's possible values that occur, if those are as far apart as its closest two.
 * It is 1 for a flag or a rating, and near 0 for a measurement. */
static double share_occurring(int64_t count, const toise_keyed *sorted)
{
    double steps = 0;
    double closest = INFINITY;
    for (int64_t i = 1; i < count; i++) {
        if (sorted[i].key > sorted[i - 1].key) {
            steps++;
            closest = fmin(closest, sorted[i].key - sorted[i - 1].key);
        }
    }
    return steps > 0 ? steps * closest / (sorted[count - 1].key - sorted[0].key) : 1;
}

/* Multiplies each row's chance by that of its value in one column. The row's own value counts only
 * as far as it could come again. `cells` has room for twice the rows. Returns the largest chance
 * that is left. */
static double apply_column(toise_matrix column, bool is_indicator, bool is_hash, toise_keyed *cells,
                           double *chances)
{
    const double rows = (double)column.rows;
    int64_t known = 0;
    for (int64_t i = 0; i < column.rows; i++) {
        cells[known] = (toise_keyed){*toise_row(column, i), (double)i};
        known += !isnan(cells[known].key);
    }
    toise_sort_keyed(known, cells, cells + known);
    /* Hashes lie far apart, but no other level could lie between them. */
    const double own = is_hash ? 1 : share_occurring(known, cells);
    for (int64_t first = 0, end = 0; first < known; first = end) {
        while (end < known && cells[end].key == cells[first].key) {
            end++;
        }
        /* The indicator that is 1 gives the chance of the whole category. */
        if (is_indicator && cells[first].key == 0) {
            continue;
        }
        for (int64_t i = first; i < end; i++) {
            chances[(int64_t)cells[i].item] *= ((double)(end - first - 1) + own) / rows;
        }
    }
    double largest = 0;
    for (int64_t i = 0; i < column.rows; i++) {
        if (isnan(*toise_row(column, i))) {
            chances[i] *= (double)(column.rows - known) / rows;
        }
        largest = chances[i] > largest ? chances[i] : largest;
    }
    return largest;
}

/* Estimates how many of the distinct rows would equal each one, were the columns independent.
 * Copies do not change that figure. */
static toise_status mark_crowded_sets(toise_context *context, const toise_data *data,
                                      const toise_copies *equal, bool hashes_are_levels,
                                      bool *crowded)
{
    toise_array *distinct = NULL;
    int64_t *categories = NULL;
    toise_keyed *cells = NULL;
    toise_matrix expected;
    TOISE_HOLD(context, distinct,
               toise_array_pick(context, data->array, equal->count, equal->first, &distinct));
    TOISE_HOLD(context, distinct, toise_array_dense(context, distinct, &distinct));
    TOISE_SCRATCH(context, categories, data->x.columns);
    TOISE_SCRATCH(context, cells, 2 * equal->count);
    TOISE_TRY(toise_scratch_matrix(context, 1, equal->count, &expected));
    toise_data_categories(data, categories);
    toise_fill(expected, (double)equal->count);
    for (int64_t j = 0; j < data->x.columns; j++) {
        const toise_column_type type =
            data->column_types ? data->column_types[j] : TOISE_COLUMN_NUMBER;
        const bool is_hash = type == TOISE_COLUMN_CATEGORY || type == TOISE_COLUMN_TEXT;
        if (apply_column(toise_columns(distinct->matrix, j, 1), categories[j] >= 0,
                         is_hash && hashes_are_levels, cells, expected.data) < crowded_share) {
            return TOISE_OK;
        }
    }
    for (int64_t set = 0; set < equal->count; set++) {
        crowded[set] = expected.data[set] >= crowded_share;
    }
    return TOISE_OK;
}

/* Equal rows are no copies if their place is crowded, or their set is large, and something else
 * agrees. Holding a small set out together does little harm, so in doubt its rows are copies. */
static toise_status mark_chance_sets(toise_context *context, const toise_data *data,
                                     const toise_copies *equal, bool *by_chance)
{
    bool *mixed = NULL;
    bool *crowded = NULL;
    TOISE_SCRATCH(context, mixed, equal->count);
    TOISE_SCRATCH(context, crowded, equal->count);
    mark_mixed_sets(data, equal, mixed);
    /* If outcomes often differ, a hash is a level that may well come again. A level has no close
     * neighbours, so such rows are counted however many they are. */
    const bool hashes_are_levels = data->column_types && are_often_mixed(equal, mixed, 2);
    if (hashes_are_levels || (equal->count <= MOST_COUNTED_ROWS &&
                              equal->count * data->x.columns <= MOST_COUNTED_CELLS)) {
        TOISE_TRY(mark_crowded_sets(context, data, equal, hashes_are_levels, crowded));
    }
    const bool trust_crowded = equal->count <= FEW_CASES || are_often_mixed(equal, mixed, 2);
    const bool trust_large = are_often_mixed(equal, mixed, LARGE_SET);
    for (int64_t set = 0; set < equal->count; set++) {
        const bool large = equal->sizes[set] >= LARGE_SET;
        by_chance[set] = crowded[set] ? large || trust_crowded : large && trust_large;
    }
    return TOISE_OK;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* How many times the whole table is there: the greatest common divisor of the sets' sizes. */
static int64_t count_repetitions(const toise_copies *alike)
{
    int64_t times = 0;
    for (int64_t set = 0; set < alike->count; set++) {
        times = common_divisor(times, alike->sizes[set]);
    }
    return times;
}

/* In a table that is there several times, gives each row of a later repetition the row of the first
 * one that it repeats: the rows of a set take turns. Any other row gets itself. */
static toise_status trace_repetitions(toise_context *context, const toise_copies *alike,
                                      int64_t rows, int64_t times, int64_t *sources)
{
    int64_t *starts = NULL; /* Where each set's rows start in `listed`. */
    int64_t *seen = NULL;
    int64_t *listed = NULL;
    TOISE_SCRATCH(context, starts, alike->count + 1);
    TOISE_SCRATCH(context, seen, alike->count);
    TOISE_SCRATCH(context, listed, rows);
    for (int64_t set = 0; set < alike->count; set++) {
        starts[set + 1] = starts[set] + alike->sizes[set];
    }
    for (int64_t i = 0; i < rows; i++) {
        const int64_t set = alike->set[i];
        listed[starts[set] + seen[set]] = i;
        sources[i] = listed[starts[set] + seen[set]++ % (alike->sizes[set] / times)];
    }
    return TOISE_OK;
}

/* Makes each set's size its weight, which is whole. */
static void count_weights(const toise_data *data, toise_copies *sets)
{
    for (int64_t i = 0; i < data->x.rows; i++) {
        sets->sizes[sets->set[i]] += (int64_t)data->weights[i] - 1;
    }
}

/* A table that is repeated whole gets the decisions of one repetition. A few cases that are equally
 * often there are rather a designed experiment, unless it is their weights that repeat them. */
static toise_status find_repetitions(toise_context *context, const toise_data *data, bool counts,
                                     const toise_copies *equal, coincidences *found)
{
    if (equal->count <= FEW_CASES && counts) {
        found->repetitions = 0;
        for (int64_t i = 0; i < data->x.rows; i++) {
            found->repetitions = common_divisor(found->repetitions, (int64_t)data->weights[i]);
        }
    }
    if (equal->count <= FEW_CASES || count_repetitions(equal) <= 1) {
        return TOISE_OK;
    }
    toise_copies alike;
    TOISE_TRY(find_equal_rows(context, data, SAME_OUTCOME, &alike, NULL));
    if (counts) {
        count_weights(data, &alike);
    }
    found->repetitions = count_repetitions(&alike);
    if (counts) {
        return TOISE_OK;
    }
    TOISE_SCRATCH(context, found->sources, data->x.rows);
    return trace_repetitions(context, &alike, data->x.rows, found->repetitions, found->sources);
}

toise_status find_coincidences(toise_context *context, const toise_data *data, toise_copies *equal,
                               coincidences *found)
{
    const bool counts = data->weights && toise_weights_are_counts(data);
    *found = (coincidences){.repetitions = 1};
    if (counts) {
        count_weights(data, equal);
    }
    TOISE_TRY(find_repetitions(context, data, counts, equal, found));
    found->repetitions = found->repetitions > 0 ? found->repetitions : 1;
    bool any_equal = false;
    for (int64_t set = 0; set < equal->count; set++) {
        equal->sizes[set] /= found->repetitions;
        any_equal = any_equal || equal->sizes[set] > 1;
    }
    TOISE_SCRATCH(context, found->by_chance, equal->count);
    return any_equal ? mark_chance_sets(context, data, equal, found->by_chance) : TOISE_OK;
}

static toise_status find_copies(toise_context *context, const toise_data *data,
                                toise_copies *copies)
{
    toise_copies equal;
    coincidences chance;
    TOISE_TRY(find_equal_rows(context, data, 0, &equal, NULL));
    TOISE_TRY(find_coincidences(context, data, &equal, &chance));
    for (int64_t i = 0; i < data->x.rows; i++) {
        int64_t original = equal.first[equal.set[i]];
        if (chance.by_chance[equal.set[i]]) {
            original = chance.sources ? chance.sources[i] : i;
        }
        if (original == i) {
            start_set(copies, i);
        } else {
            join_set(copies, i, original);
        }
    }
    return TOISE_OK;
}

toise_status toise_find_copies(toise_context *context, const toise_data *data, toise_copies *copies)
{
    TOISE_TRY(make_sets(context, data->x.rows, copies));
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, find_copies(context, data, copies));
}

toise_status toise_without_copies(toise_context *context, const toise_data *data,
                                  const toise_copies *copies, const toise_data **originals)
{
    toise_data *subset = NULL;
    *originals = data;
    if (copies->count < data->x.rows) {
        TOISE_HOLD(context, subset,
                   toise_data_rows(context, data, copies->count, copies->first, &subset));
        *originals = subset;
    }
    return TOISE_OK;
}

/* Equal rows with different outcomes are separate observations, so all of them are kept. */
static toise_status list_kept(toise_context *context, const toise_data *data, int64_t *count,
                              int64_t *kept)
{
    toise_copies copies;
    bool *mixed = NULL;
    TOISE_TRY(toise_find_copies(context, data, &copies));
    TOISE_SCRATCH(context, mixed, copies.count);
    mark_mixed_sets(data, &copies, mixed);
    for (int64_t i = 0; i < data->x.rows; i++) {
        if (i == copies.first[copies.set[i]] || mixed[copies.set[i]]) {
            kept[(*count)++] = i;
        }
    }
    return TOISE_OK;
}

toise_status toise_drop_copies(toise_context *context, const toise_data **data, toise_matrix *z)
{
    const toise_data *all = *data;
    if (toise_has_tuples(all) || all->dissimilar.count > 0) {
        return TOISE_OK;
    }
    int64_t count = 0;
    int64_t *kept = NULL;
    TOISE_SCRATCH(context, kept, all->x.rows);
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, list_kept(context, all, &count, kept)));
    if ((double)count >= (1 - HARMLESS_SHARE) * (double)all->x.rows) {
        return TOISE_OK;
    }
    toise_data *subset = NULL;
    TOISE_HOLD(context, subset, toise_data_rows(context, all, count, kept, &subset));
    *data = subset;
    if (z) {
        const toise_matrix embedded = *z;
        TOISE_TRY(toise_scratch_matrix(context, count, embedded.columns, z));
        toise_gather(embedded, kept, *z);
    }
    return TOISE_OK;
}
