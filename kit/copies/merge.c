/* One form for data that differ only in whether they have copies or weights. */
#include "copies/equal.h"

#include <math.h>
#include <stdlib.h>
#include <toise/kit/supervision.h>
#include <toise/kit/weights.h>

/* Weights are split into at most so many rows, or as many as were given. */
static const double most_split_rows = 20000;

/* Rows that are alike in everything, and the rows that will stand for them. */
typedef struct {
    uint64_t hash;
    int64_t set;
    int64_t count;
    double weight; /* Of each. */
} merged_set;

typedef struct {
    const toise_data *data;
    toise_copies alike;
    merged_set *sets;
    int64_t rows;
} merging;

/* The weight of one observation among rows that are equal by chance, or 0 if their weights are no
 * counts. Large counts are believed only of a table that lists each case once. */
static double observation_weight(const merging *self, const coincidences *chance)
{
    const toise_data *data = self->data;
    const double least = toise_total_weight(data) / fmax(most_split_rows, (double)data->x.rows);
    const double unit = (double)chance->repetitions;
    if (!toise_weights_are_counts(data) || (unit < least && self->alike.count < data->x.rows)) {
        return 0;
    }
    return fmax(unit, least);
}

static toise_status plan_sets(toise_context *context, toise_copies *equal, merging *self)
{
    coincidences chance;
    uint64_t *hashes = NULL;
    double *totals = NULL;
    TOISE_TRY(find_coincidences(context, self->data, equal, &chance));
    TOISE_TRY(
        find_equal_rows(context, self->data, SAME_OUTCOME | SAME_TIME, &self->alike, &hashes));
    TOISE_TRY(toise_weigh_copies(context, self->data, &self->alike, &totals));
    TOISE_SCRATCH(context, self->sets, self->alike.count);
    const double unit = observation_weight(self, &chance);
    for (int64_t set = 0; set < self->alike.count; set++) {
        const int64_t first = self->alike.first[set];
        int64_t count = 1;
        if (chance.by_chance[equal->set[first]]) {
            count = unit > 0 ? (int64_t)fmax(1, round(totals[set] / unit)) : self->alike.sizes[set];
        }
        self->sets[set] = (merged_set){hashes[first], set, count, totals[set] / (double)count};
        self->rows += count;
    }
    return TOISE_OK;
}

/* Nearly even weights keep the given order, so that a table written twice gives what it gave once.
 */
static bool is_uneven(const merging *self)
{
    double least = INFINITY;
    double heavier = 0;
    for (int64_t i = 0; i < self->alike.count; i++) {
        least = fmin(least, self->sets[i].weight);
    }
    for (int64_t i = 0; i < self->alike.count; i++) {
        heavier += self->sets[i].weight > least ? (double)self->sets[i].count : 0;
    }
    return heavier > HARMLESS_SHARE * (double)self->rows;
}

static int by_hash(const void *left, const void *right)
{
    const uint64_t a = ((const merged_set *)left)->hash;
    const uint64_t b = ((const merged_set *)right)->hash;
    return (a > b) - (a < b);
}

/* The given rows of a set take turns among the rows that stand for it. */
static toise_status find_positions(toise_context *context, const merging *self, int64_t **positions)
{
    struct {
        int64_t start;
        int64_t count;
        int64_t seen;
    } *places = NULL;
    TOISE_SCRATCH(context, places, self->alike.count);
    TOISE_SCRATCH(context, *positions, self->data->x.rows);
    for (int64_t i = 0, start = 0; i < self->alike.count; start += self->sets[i++].count) {
        places[self->sets[i].set].start = start;
        places[self->sets[i].set].count = self->sets[i].count;
    }
    for (int64_t i = 0; i < self->data->x.rows; i++) {
        const int64_t set = self->alike.set[i];
        (*positions)[i] = places[set].start + places[set].seen++ % places[set].count;
    }
    return TOISE_OK;
}

static toise_status make_rows(toise_context *context, const merging *self, toise_arrangement *rows)
{
    const toise_data *data = self->data;
    int64_t *sources = NULL;
    double *weights = NULL;
    int64_t *positions = NULL;
    TOISE_SCRATCH(context, sources, self->rows);
    TOISE_SCRATCH(context, weights, self->rows);
    TOISE_TRY(find_positions(context, self, &positions));
    for (int64_t i = 0, row = 0; i < self->alike.count; i++) {
        for (int64_t copy = 0; copy < self->sets[i].count; copy++, row++) {
            sources[row] = self->alike.first[self->sets[i].set];
            weights[row] = self->sets[i].weight;
        }
    }
    bool unchanged = self->rows == data->x.rows;
    for (int64_t i = 0; unchanged && i < data->x.rows; i++) {
        unchanged = positions[i] == i;
    }
    if (unchanged) {
        return TOISE_OK;
    }
    toise_data *made = NULL;
    TOISE_HOLD(context, made, toise_data_rows(context, data, self->rows, sources, &made));
    toise_data description = *made;
    description.weights = weights;
    TOISE_HOLD(context, made, toise_data_new(context, &description, &made));
    rows->data = made;
    rows->positions = positions;
    return toise_drop_weightless(context, &rows->data);
}

static bool is_worth_merging(const toise_data *data, int64_t rows_left)
{
    return data->weights || (double)rows_left < (1 - HARMLESS_SHARE) * (double)data->x.rows;
}

static toise_status merge(toise_context *context, toise_arrangement *rows)
{
    merging self = {.data = rows->data};
    toise_copies equal;
    TOISE_TRY(find_equal_rows(context, self.data, 0, &equal, NULL));
    if (!is_worth_merging(self.data, equal.count)) {
        return TOISE_OK;
    }
    TOISE_TRY(plan_sets(context, &equal, &self));
    if (!is_worth_merging(self.data, self.rows)) {
        return TOISE_OK;
    }
    if (!self.data->times && is_uneven(&self)) {
        qsort(self.sets, (size_t)self.alike.count, sizeof *self.sets, by_hash);
    }
    return make_rows(context, &self, rows);
}

toise_status toise_merge_copies(const void *self, toise_context *context, toise_arrangement *rows)
{
    const toise_data *given = rows->data;
    if (toise_has_tuples(given) || given->dissimilar.count > 0) {
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = merge(context, rows);
    return rows->data == given ? toise_rewind(context, mark, status) : status;
}

toise_status toise_merge_relative(const void *self, toise_context *context, toise_arrangement *rows)
{
    TOISE_TRY(toise_merge_copies(self, context, rows));
    toise_data description = *rows->data;
    for (int64_t i = 1; description.weights && i < description.x.rows; i++) {
        if (description.weights[i] != description.weights[0]) {
            return TOISE_OK;
        }
    }
    toise_data *made = NULL;
    if (description.weights) {
        description.weights = NULL;
        TOISE_HOLD(context, made, toise_data_new(context, &description, &made));
        rows->data = made;
    }
    return TOISE_OK;
}
