#include "pairs/grouping.h"

#include <stdlib.h>
#include <toise/vector.h>

typedef struct {
    double key;
    int64_t row;
} keyed_row;

static int by_key(const void *left, const void *right)
{
    const keyed_row *a = left;
    const keyed_row *b = right;
    if (a->key != b->key) {
        return a->key < b->key ? -1 : 1;
    }
    return (a->row > b->row) - (a->row < b->row);
}

/* Sets each key to the squared distance from `origin`, and returns the farthest row. */
static const double *measure_from(const toise_context *context, toise_matrix z,
                                  const double *origin, keyed_row *items, int64_t count)
{
    int64_t farthest = 0;
    for (int64_t i = 0; i < count; i++) {
        items[i].key = toise_distance2(context, z.columns, origin, toise_row(z, items[i].row));
        farthest = items[i].key > items[farthest].key ? i : farthest;
    }
    return toise_row(z, items[farthest].row);
}

/* Sorts a range along the line between two distant rows, and then each half of it. */
static void bisect(const toise_context *context, toise_matrix z, int64_t group, keyed_row *all,
                   int64_t first, int64_t end)
{
    const int64_t first_group = first / group;
    const int64_t last_group = (end - 1) / group;
    if (first_group == last_group) {
        return;
    }
    keyed_row *items = all + first;
    const int64_t count = end - first;
    const double *tail = measure_from(context, z, toise_row(z, items[0].row), items, count);
    const double *head = measure_from(context, z, tail, items, count);
    for (int64_t i = 0; i < count; i++) {
        items[i].key -= toise_distance2(context, z.columns, head, toise_row(z, items[i].row));
    }
    qsort(items, (size_t)count, sizeof *items, by_key);
    const int64_t middle = (first_group + last_group + 1) / 2 * group;
    bisect(context, z, group, all, first, middle);
    bisect(context, z, group, all, middle, end);
}

toise_status group_rows(toise_context *context, const toise_data *data, toise_matrix z,
                        int64_t group, int64_t *rows)
{
    const toise_mark mark = toise_scratch_mark(context);
    keyed_row *items;
    TOISE_SCRATCH(context, items, z.rows);
    for (int64_t i = 0; i < z.rows; i++) {
        items[i].row = data->labels ? data->class_rows[i] : i;
    }
    if (!data->labels) {
        bisect(context, z, group, items, 0, z.rows);
    }
    for (int64_t k = 0; k < data->class_count; k++) {
        TOISE_TRY(toise_poll(context));
        bisect(context, z, group, items, data->class_start[k], data->class_start[k + 1]);
    }
    for (int64_t i = 0; i < z.rows; i++) {
        rows[i] = items[i].row;
    }
    return toise_rewind(context, mark, TOISE_OK);
}
