#include "levels.h"

#include <stdlib.h>
#include <string.h>
#include <toise/sort.h>

/* A level's mean is pulled to 0 by a prior that is worth between so many rows. */
static const double weakest_prior = 1;
static const double strongest_prior = 300;

/* A model keeps at most so many levels of a category, and of a pair. */
enum { MOST_LEVELS = 1 << 18, MOST_PAIRS = 1 << 16 };

/* A key has few enough bits to be a double. */
enum { KEY_SHIFT = 12 };

static uint64_t level_in(category column, const double *row)
{
    const double *cells = row + column.first;
    if (isnan(cells[0])) {
        return UINT64_MAX;
    }
    uint64_t level = 0;
    if (column.width == 1) {
        const double cell = cells[0] + 0.0; /* Which turns -0 into 0. */
        memcpy(&level, &cell, sizeof level);
        return level;
    }
    while (level < (uint64_t)column.width && cells[level] != 1) {
        level++;
    }
    return level;
}

static uint64_t key_of(category first, category second, const double *row)
{
    const uint64_t other = second.width > 0 ? level_in(second, row) : 0;
    return toise_mix(toise_mix(0, level_in(first, row)), other) >> KEY_SHIFT;
}

/* Numbers the levels as they appear, through a hash table of each one's number plus 1. */
static toise_status number_levels(toise_context *context, const outcomes *known, category first,
                                  category second, levels *found)
{
    const toise_data *data = known->data;
    uint64_t size = 1;
    while (size < 2 * (uint64_t)data->x.rows) {
        size *= 2;
    }
    int32_t *slots = NULL;
    TOISE_SCRATCH(context, slots, (int64_t)size);
    for (int64_t i = 0; i < data->x.rows; i++) {
        const uint64_t key = key_of(first, second, toise_row(data->x, i));
        uint64_t at = key & (size - 1);
        while (slots[at] > 0 && found->keys[slots[at] - 1] != (double)key) {
            at = (at + 1) & (size - 1);
        }
        if (slots[at] == 0) {
            found->keys[found->count++] = (double)key;
            slots[at] = (int32_t)found->count;
        }
        found->level_of[i] = slots[at] - 1;
        found->weights[slots[at] - 1] += weight_of(known, i);
    }
    return TOISE_OK;
}

static toise_status count_others(toise_context *context, const outcomes *known, levels *found)
{
    const partition units = known->units;
    double *own = NULL;
    TOISE_SCRATCH(context, own, found->count);
    for (int64_t unit = 0; unit < units.count; unit++) {
        const int64_t *first = units.rows + units.starts[unit];
        const int64_t *end = units.rows + units.starts[unit + 1];
        for (const int64_t *row = first; row < end; row++) {
            own[found->level_of[*row]] += weight_of(known, *row);
        }
        for (const int64_t *row = first; row < end; row++) {
            const int32_t level = found->level_of[*row];
            found->others[*row] = fmax(found->weights[level] - own[level], 0);
            found->repeated += found->others[*row] > 0 ? weight_of(known, *row) : 0;
        }
        for (const int64_t *row = first; row < end; row++) {
            own[found->level_of[*row]] = 0;
        }
    }
    found->repeated /= toise_total_weight(known->data) / known->unit;
    return TOISE_OK;
}

static toise_status find_cutoff(toise_context *context, int64_t most, levels *found)
{
    if (found->count > most) {
        toise_matrix sorted;
        TOISE_TRY(
            toise_scratch_copy(context, toise_view(found->weights, 1, found->count), &sorted));
        toise_sort_rising(found->count, sorted.data);
        found->cutoff = sorted.data[found->count - most - 1];
    }
    return TOISE_OK;
}

toise_status find_levels(toise_context *context, const outcomes *known, category first,
                         category second, levels *found)
{
    const int64_t rows = known->data->x.rows;
    *found = (levels){0};
    TOISE_SCRATCH(context, found->level_of, rows);
    TOISE_SCRATCH(context, found->keys, rows);
    TOISE_SCRATCH(context, found->weights, rows);
    TOISE_SCRATCH(context, found->others, rows);
    TOISE_TRY(number_levels(context, known, first, second, found));
    TOISE_TRY(count_others(context, known, found));
    TOISE_TRY(find_cutoff(context, second.width > 0 ? MOST_PAIRS : MOST_LEVELS, found));
    return toise_poll(context);
}

/* A level's tally is its weight, and then the weighted sum of its points. */
static void add_to_tally(double weight, int64_t width, const double *point, double *tally)
{
    tally[0] += weight;
    for (int64_t k = 0; k < width; k++) {
        tally[k + 1] += weight * point[k];
    }
}

static double squared_length(int64_t count, const double *values)
{
    double sum = 0;
    for (int64_t k = 0; k < count; k++) {
        sum += values[k] * values[k];
    }
    return sum;
}

/* The variance inside levels over that between them, by a one-way analysis of variance. */
static double estimate_prior(const outcomes *known, int32_t fold, toise_matrix points,
                             toise_matrix tallies)
{
    double squares = 0;
    for (int64_t i = 0; i < points.rows; i++) {
        if (teaches(known, fold, i)) {
            squares += weight_of(known, i) * squared_length(points.columns, toise_row(points, i));
        }
    }
    double explained = 0;
    double seen = 0;
    double total = 0;
    double squared_weights = 0;
    for (int64_t level = 0; level < tallies.rows; level++) {
        const double *tally = toise_row(tallies, level);
        if (tally[0] > 0) {
            explained += squared_length(points.columns, tally + 1) / tally[0];
            seen++;
            total += tally[0];
            squared_weights += tally[0] * tally[0];
        }
    }
    const double within = (squares - explained) / fmax(total - seen, 1);
    const double between = (explained - (seen - 1) * within) / (total - squared_weights / total);
    return between > 0 ? toise_clamp(within / between, weakest_prior, strongest_prior)
                       : strongest_prior;
}

typedef struct {
    const outcomes *known;
    const levels *found;
    toise_matrix points;
    double prior;
} level_fit;

/* Tallies the rows that teach the fold. A sum that is taken afresh, and not by subtraction, keeps
 * no trace of the others in its rounding. */
static void tally_rows(const level_fit *self, int32_t fold, toise_matrix tallies)
{
    toise_fill(tallies, 0);
    for (int64_t i = 0; i < self->points.rows; i++) {
        if (teaches(self->known, fold, i)) {
            add_to_tally(weight_of(self->known, i), self->points.columns,
                         toise_row(self->points, i), toise_row(tallies, self->found->level_of[i]));
        }
    }
}

toise_status average_levels(toise_context *context, const outcomes *known, const levels *found,
                            int32_t fold, const double *values, double *means)
{
    const level_fit self = {known, found, toise_view(values, known->data->x.rows, 1), 0};
    const toise_mark mark = toise_scratch_mark(context);
    toise_matrix tallies;
    TOISE_TRY(toise_scratch_matrix(context, found->count, 2, &tallies));
    tally_rows(&self, fold, tallies);
    const double prior = estimate_prior(known, fold, self.points, tallies);
    for (int64_t level = 0; level < found->count; level++) {
        means[level] = toise_row(tallies, level)[1] / (toise_row(tallies, level)[0] + prior);
    }
    return toise_rewind(context, mark, TOISE_OK);
}

/* `others` is the weight of the level's rows beside the one that is coded. The count is the same
 * for a training row and a query, since later stages also tell the levels apart by it. A query
 * joins its level, so that has at least 2 rows. */
static void write_codes(const level_fit *self, toise_matrix tallies, int64_t level, double others,
                        double *codes)
{
    const double *tally = toise_row(tallies, level);
    const bool kept = others > self->found->cutoff;
    for (int64_t k = 0; k < self->points.columns; k++) {
        codes[k] = kept ? tally[k + 1] / (tally[0] + self->prior) : 0;
    }
    codes[self->points.columns] = kept ? log(fmax(self->found->weights[level], 2)) : 0;
}

toise_status tabulate_levels(toise_context *context, const levels *found, toise_matrix codes,
                             toise_matrix *table)
{
    TOISE_TRY(toise_scratch_matrix(context, found->count, codes.columns + 1, table));
    int64_t count = 0;
    for (int64_t level = 0; level < found->count; level++) {
        if (found->weights[level] > found->cutoff) {
            double *row = toise_row(*table, count++);
            row[0] = found->keys[level];
            memcpy(row + 1, toise_row(codes, level), (size_t)codes.columns * sizeof *row);
        }
    }
    table->rows = count;
    qsort(table->data, (size_t)count, (size_t)table->columns * sizeof(double),
          toise_compare_doubles);
    return TOISE_OK;
}

toise_status fit_levels(toise_context *context, const outcomes *known, const levels *found,
                        toise_matrix points, toise_matrix codes, toise_matrix *table)
{
    level_fit self = {.known = known, .found = found, .points = points};
    toise_matrix tallies;
    toise_matrix of_levels;
    TOISE_TRY(toise_scratch_matrix(context, found->count, points.columns + 1, &tallies));
    TOISE_TRY(toise_scratch_matrix(context, found->count, codes.columns, &of_levels));
    tally_rows(&self, FOLDS, tallies);
    self.prior = estimate_prior(known, FOLDS, points, tallies);
    for (int64_t level = 0; level < found->count; level++) {
        write_codes(&self, tallies, level, found->weights[level], toise_row(of_levels, level));
    }
    TOISE_TRY(tabulate_levels(context, found, of_levels, table));
    for (int32_t fold = 0; fold < FOLDS; fold++) {
        tally_rows(&self, fold, tallies);
        for (int64_t i = known->folds.starts[fold]; i < known->folds.starts[fold + 1]; i++) {
            const int64_t row = known->folds.rows[i];
            write_codes(&self, tallies, found->level_of[row], found->others[row],
                        toise_row(codes, row));
        }
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

/* A binary search, whose steps a strip of rows take together so that none waits for a load. */
void code_levels(toise_matrix table, category first, category second, toise_matrix x,
                 toise_matrix codes)
{
    enum { STRIP = 32 };
    for (int64_t start = 0; start < x.rows; start += STRIP) {
        const int64_t count = x.rows - start < STRIP ? x.rows - start : STRIP;
        double keys[STRIP];
        int64_t places[STRIP];
        for (int64_t i = 0; i < count; i++) {
            keys[i] = (double)key_of(first, second, toise_row(x, start + i));
            places[i] = 0;
        }
        for (int64_t range = table.rows; range > 1; range -= range / 2) {
            for (int64_t i = 0; i < count; i++) {
                places[i] += range / 2 * (*toise_row(table, places[i] + range / 2) <= keys[i]);
            }
        }
        for (int64_t i = 0; i < count; i++) {
            const bool is_known = table.rows > 0 && *toise_row(table, places[i]) == keys[i];
            for (int64_t k = 0; k < codes.columns; k++) {
                toise_row(codes, start + i)[k] = is_known ? toise_row(table, places[i])[k + 1] : 0;
            }
        }
    }
}

void scatter_levels(category column, toise_matrix x, toise_matrix codes)
{
    const double reach = sqrt(3 / (double)codes.columns);
    for (int64_t i = 0; i < x.rows; i++) {
        toise_random random = toise_random_from(level_in(column, toise_row(x, i)));
        for (int64_t k = 0; k < codes.columns; k++) {
            toise_row(codes, i)[k] = (2 * toise_random_uniform(&random) - 1) * reach;
        }
    }
}
