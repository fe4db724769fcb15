#include "folds.h"

#include <toise/kit/copies.h>
#include <toise/kit/sort.h>
#include <toise/random.h>

/* Rows that go to one fold together. */
typedef struct {
    double outcome; /* Of one of them. */
    int64_t chance; /* Random, to break ties. */
    int64_t set;
} unit;

static int by_outcome(const void *left, const void *right)
{
    const unit *a = left;
    const unit *b = right;
    const int order = toise_compare_doubles(&a->outcome, &b->outcome);
    return order != 0 ? order : (a->chance > b->chance) - (a->chance < b->chance);
}

/* Fills only `count` and `set`. */
static toise_status find_sets(toise_context *context, const toise_data *data, toise_copies *sets)
{
    const bool by_group = data->group_count >= 2;
    if (!by_group) {
        TOISE_TRY(toise_find_copies(context, data, sets));
        if (sets->count >= 2) {
            return TOISE_OK;
        }
    }
    sets->count = by_group ? data->group_count : data->x.rows;
    TOISE_SCRATCH(context, sets->set, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        sets->set[i] = by_group ? data->groups[i] : i;
    }
    return TOISE_OK;
}

/* Deals the sets out in the order of their outcomes. */
static toise_status deal(toise_context *context, const toise_data *data, fold_rows *folds)
{
    const int64_t rows = data->x.rows;
    toise_copies sets;
    unit *units = NULL;
    int64_t *fold_of_set = NULL;
    TOISE_TRY(find_sets(context, data, &sets));
    TOISE_SCRATCH(context, units, sets.count);
    TOISE_SCRATCH(context, fold_of_set, sets.count);
    for (int64_t i = 0; i < rows; i++) {
        /* The order of a class's rows is random, but that of the classes is by their first rows. */
        const double outcome = data->targets ? data->targets[i]
                                             : (double)data->class_rows[data->class_start[data->labels[i]]];
        units[sets.set[i]] =
            (unit){outcome, toise_random_below(toise_stream(context), INT64_MAX), sets.set[i]};
    }
    qsort(units, (size_t)sets.count, sizeof *units, by_outcome);
    folds->count = folds->count < sets.count ? folds->count : sets.count;
    for (int64_t i = 0; i < sets.count; i++) {
        fold_of_set[units[i].set] = i % folds->count;
    }
    for (int64_t f = 0, next = 0; f < folds->count; f++) {
        for (int64_t i = 0; i < rows; i++) {
            if (fold_of_set[sets.set[i]] == f) {
                folds->rows[next++] = i;
            }
        }
        folds->starts[f + 1] = next;
        toise_shuffle(toise_stream(context), next - folds->starts[f],
                      folds->rows + folds->starts[f]);
    }
    return TOISE_OK;
}

toise_status draw_folds(toise_context *context, const toise_data *data, int64_t count,
                        fold_rows *folds)
{
    if (data->x.rows < 2) {
        return TOISE_FAIL(context, TOISE_INVALID, "network needs at least two different rows");
    }
    folds->count = count;
    TOISE_SCRATCH(context, folds->rows, data->x.rows);
    TOISE_SCRATCH(context, folds->starts, count + 1);
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, deal(context, data, folds));
}

/* Systematic sampling: the weights are laid end to end, and cut at equal distances. */
void draw_rows(toise_context *context, const toise_data *data, const fold_rows *folds,
               int64_t without, int64_t count, int64_t *drawn)
{
    const int64_t rows = data->x.rows;
    const int64_t first = without < 0 ? 0 : folds->starts[without + 1];
    const int64_t size = without < 0 ? rows : rows - first + folds->starts[without];
    double total = 0;
    for (int64_t i = 0; i < size; i++) {
        total += toise_row_weight(data, folds->rows[(first + i) % rows]);
    }
    const double offset = toise_random_uniform(toise_stream(context));
    double passed = 0;
    for (int64_t i = 0, next = 0; i < size; i++) {
        const int64_t row = folds->rows[(first + i) % rows];
        passed += toise_row_weight(data, row) / total * (double)count;
        while (next < count && ((double)next + offset < passed || i == size - 1)) {
            drawn[next++] = row;
        }
    }
    toise_shuffle(toise_stream(context), count, drawn);
}
