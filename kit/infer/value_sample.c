#include "infer/value_sample.h"

#include <stdlib.h>
#include <toise/fingerprints.h>
#include <toise/row_source.h>
#include <toise/sort.h>

enum {
    /* Together these keep a test on the sample to a fraction of a second. */
    MOST_ROWS = 4000,
    MOST_COLUMNS = 256,
    /* Where values are too many for that, it is better to skip some than to lose their spread. */
    FEWEST_PER_VALUE = 4,
};

typedef struct {
    double value;
    uint64_t hash;
    int64_t row;
} entry;

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    return a->value != b->value ? toise_compare_doubles(&a->value, &b->value)
                                : (a->hash > b->hash) - (a->hash < b->hash);
}

/* Leaves the distinct entries in front, and writes where each value starts among them. */
static void group_entries(int64_t count, entry *entries, int64_t *start, value_sample *sample)
{
    qsort(entries, (size_t)count, sizeof *entries, compare_entries);
    for (int64_t i = 0; i < count; i++) {
        const entry *last = i > 0 ? &entries[sample->all_rows - 1] : NULL;
        if (!last || last->value != entries[i].value) {
            start[sample->all_values++] = sample->all_rows;
        }
        if (!last || compare_entries(last, &entries[i]) != 0) {
            entries[sample->all_rows++] = entries[i];
        }
    }
    start[sample->all_values] = sample->all_rows;
    sample->least = entries[0].value;
    sample->range = entries[sample->all_rows - 1].value - sample->least;
}

/* The size of a sample with at most `most` rows of every `step`th value. */
static int64_t count_drawn(const int64_t *start, int64_t values, int64_t step, int64_t most)
{
    int64_t count = 0;
    for (int64_t k = 0; k < values; k += step) {
        count += start[k + 1] - start[k] < most ? start[k + 1] - start[k] : most;
    }
    return count;
}

toise_status sample_by_value(toise_context *context, const toise_array *rows, const double *values,
                             value_sample *sample)
{
    *sample = (value_sample){0};
    const int64_t count = rows->matrix.rows;
    entry *entries;
    int64_t *start;
    uint64_t *hashes;
    TOISE_SCRATCH(context, entries, count);
    TOISE_SCRATCH(context, start, count + 1);
    TOISE_SCRATCH(context, hashes, count);
    TOISE_TRY(toise_hash_rows(context, rows, hashes));
    for (int64_t i = 0; i < count; i++) {
        entries[i] = (entry){values[i], hashes[i], i};
    }
    group_entries(count, entries, start, sample);

    const int64_t step =
        1 + count_drawn(start, sample->all_values, 1, FEWEST_PER_VALUE) / MOST_ROWS;
    int64_t most = MOST_ROWS;
    while (most > FEWEST_PER_VALUE &&
           count_drawn(start, sample->all_values, step, most) > MOST_ROWS) {
        most = most * 3 / 4;
    }
    toise_matrix row;
    TOISE_TRY(toise_scratch_matrix(context, 1, rows->matrix.columns, &row));
    TOISE_TRY(toise_scratch_matrix(context, count_drawn(start, sample->all_values, step, most),
                                   row.columns < MOST_COLUMNS ? row.columns : MOST_COLUMNS,
                                   &sample->x));
    TOISE_SCRATCH(context, sample->start, sample->all_values + 1);
    for (int64_t k = 0, drawn = 0; k < sample->all_values; k += step) {
        for (int64_t i = start[k]; i < start[k + 1] && i < start[k] + most; i++) {
            TOISE_TRY(toise_array_read(context, rows, entries[i].row, row));
            double *sums = toise_row(sample->x, drawn++);
            for (int64_t j = 0; j < row.columns; j++) {
                sums[j % MOST_COLUMNS] += row.data[j];
            }
        }
        sample->start[++sample->values] = drawn;
    }
    return TOISE_OK;
}
