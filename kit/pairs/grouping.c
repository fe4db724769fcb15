#include "pairs/grouping.h"

#include <toise/kit/bisection.h>
#include <toise/vector.h>

/* Sets each key to the squared distance from `origin`, and returns the farthest row. */
static const double *measure_from(const toise_context *context, toise_matrix z,
                                  const double *origin, toise_bisection_cut *cut)
{
    toise_keyed_row *rows = cut->rows;
    int64_t farthest = 0;
    for (int64_t i = 0; i < cut->count; i++) {
        rows[i].key = toise_distance2(context, z.columns, origin, toise_row(z, rows[i].row));
        farthest = rows[i].key > rows[farthest].key ? i : farthest;
    }
    return toise_row(z, rows[farthest].row);
}

/* A row's key is its position along the line between two distant rows. */
static toise_status set_keys(const void *state, toise_context *context, toise_bisection_cut *cut)
{
    const toise_matrix z = *(const toise_matrix *)state;
    const double *tail = measure_from(context, z, toise_row(z, cut->rows[0].row), cut);
    const double *head = measure_from(context, z, tail, cut);
    for (int64_t i = 0; i < cut->count; i++) {
        toise_keyed_row *row = &cut->rows[i];
        row->key -= toise_distance2(context, z.columns, head, toise_row(z, row->row));
    }
    return TOISE_OK;
}

/* Orders the places from `first` to before `end`. Its leaves end at the multiples of `group`. */
static toise_status group_range(toise_context *context, toise_matrix z, int64_t group,
                                int64_t first, int64_t end, int64_t *rows)
{
    const int64_t leaves = (end - 1) / group - first / group + 1;
    int64_t *starts = NULL;
    TOISE_SCRATCH(context, starts, leaves + 1);
    for (int64_t leaf = 1; leaf < leaves; leaf++) {
        starts[leaf] = (first / group + leaf) * group;
    }
    starts[0] = first;
    starts[leaves] = end;
    const toise_bisection bisection = {.size = sizeof bisection,
                                       .leaf_count = leaves,
                                       .starts = starts,
                                       .set_keys = set_keys,
                                       .state = &z,
                                       .work_per_row = 10.0 * (double)z.columns};
    return toise_bisect(context, &bisection, rows);
}

toise_status group_rows(toise_context *context, const toise_data *data, toise_matrix z,
                        int64_t group, int64_t *rows)
{
    const toise_mark mark = toise_scratch_mark(context);
    for (int64_t i = 0; i < z.rows; i++) {
        rows[i] = data->labels ? data->class_rows[i] : i;
    }
    if (!data->labels) {
        TOISE_TRY(group_range(context, z, group, 0, z.rows, rows));
    }
    for (int64_t k = 0; k < data->class_count; k++) {
        const int64_t *start = data->class_start + k;
        TOISE_TRY(group_range(context, z, group, start[0], start[1], rows));
    }
    return toise_rewind(context, mark, TOISE_OK);
}
