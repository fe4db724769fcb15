/* Rows that resemble each other, in about linear time. The rows are cut in two again and again
 * along the line between two of them, and only those of one leaf are compared. Copies stay
 * together; the less alike two rows are, the more often a cut parts them. */
#include "supervision/judging.h"

#include <toise/floats.h>
#include <toise/kit/bisection.h>
#include <toise/kit/copies.h>
#include <toise/kit/cosine.h>
#include <toise/row_source.h>

enum { LEAF_ROWS = 512, NARROWEST_ROW = 8, WIDEST_ROW = 4096 };

/* Rows with a larger cosine about their leaf's mean are near copies. */
static const double near_copy_cosine = 0.95;

typedef struct {
    const toise_data *data;
    const int64_t *rows;
    bool by_topic;
    int64_t *starts; /* Of each leaf in `order`... */
    int64_t *order;  /* ...which holds positions in `rows`. */
    int64_t *lookalikes;
} search;

static toise_status read_row(toise_context *context, const search *self, int64_t position,
                             toise_matrix row)
{
    return toise_array_read(context, self->data->array, self->rows[position], row);
}

/* Where cosines mean little, only exact copies are found. */
static toise_status find_exact_copies(toise_context *context, const search *self, int64_t count)
{
    toise_copies copies;
    int64_t *firsts = NULL; /* For each set, the first of these rows in it, counted from 1. */
    TOISE_TRY(toise_find_copies(context, self->data, &copies));
    TOISE_SCRATCH(context, firsts, copies.count);
    for (int64_t i = 0; i < count; i++) {
        int64_t *first = &firsts[copies.set[self->rows[i]]];
        if (*first == 0) {
            *first = self->rows[i] + 1;
        }
        self->lookalikes[i] = *first - 1;
    }
    return TOISE_OK;
}

static toise_status set_keys(const void *state, toise_context *context, toise_bisection_cut *cut)
{
    const search *self = state;
    const int64_t columns = self->data->x.columns;
    toise_matrix line;
    toise_matrix row;
    TOISE_TRY(toise_scratch_matrix(context, 1, columns, &line));
    TOISE_TRY(toise_scratch_matrix(context, 1, columns, &row));
    TOISE_TRY(read_row(context, self, cut->rows[cut->count / 3].row, line));
    TOISE_TRY(read_row(context, self, cut->rows[2 * cut->count / 3].row, row));
    toise_add_scaled(context, columns, -1, row.data, line.data);
    for (int64_t i = 0; i < cut->count; i++) {
        TOISE_TRY(read_row(context, self, cut->rows[i].row, row));
        cut->rows[i].key = toise_dot(context, columns, line.data, row.data);
    }
    return toise_poll(context);
}

/* The cosines between some rows, about their mean. */
static toise_status find_cosines(toise_context *context, const search *self, int64_t count,
                                 const int64_t *positions, toise_floats *cosines)
{
    toise_matrix x;
    toise_floats unit;
    double *mean = NULL;
    double *factors = NULL;
    TOISE_TRY(toise_scratch_matrix(context, count, self->data->x.columns, &x));
    TOISE_TRY(toise_scratch_floats(context, count, x.columns, &unit));
    TOISE_TRY(toise_scratch_floats(context, count, count, cosines));
    TOISE_SCRATCH(context, mean, x.columns);
    TOISE_SCRATCH(context, factors, count);
    for (int64_t i = 0; i < count; i++) {
        TOISE_TRY(read_row(context, self, positions[i], toise_rows(x, i, 1)));
        toise_add_scaled(context, x.columns, 1 / (double)count, toise_row(x, i), mean);
    }
    toise_subtract_row(x, mean, x);
    toise_unit_rows(context, x, x, factors);
    toise_to_floats(context, x, unit);
    toise_floats_gram(context, TOISE_ABT, unit, *cosines);
    return TOISE_OK;
}

static toise_status search_leaf(void *state, toise_context *context, int64_t leaf)
{
    const search *self = state;
    const int64_t *positions = self->order + self->starts[leaf];
    const int64_t count = self->starts[leaf + 1] - self->starts[leaf];
    toise_floats cosines;
    int64_t *nearest = NULL;
    TOISE_SCRATCH(context, nearest, count);
    TOISE_TRY(find_cosines(context, self, count, positions, &cosines));
    for (int64_t i = 0; i < count; i++) {
        const float *row = toise_floats_row(cosines, i);
        float largest = 0;
        nearest[i] = i;
        for (int64_t j = 0; j < count; j++) {
            if (row[j] > largest && j != i) {
                largest = row[j];
                nearest[i] = j;
            }
        }
    }
    for (int64_t i = 0; i < count; i++) {
        const bool is_mutual = self->by_topic && nearest[nearest[i]] == i;
        if (is_mutual || toise_floats_row(cosines, i)[nearest[i]] > near_copy_cosine) {
            self->lookalikes[positions[i]] = self->rows[positions[nearest[i]]];
        }
    }
    return TOISE_OK;
}

toise_status find_lookalikes(toise_context *context, const toise_data *data, int64_t count,
                             const int64_t *rows, bool by_topic, int64_t *lookalikes)
{
    search self = {.data = data, .rows = rows, .by_topic = by_topic, .lookalikes = lookalikes};
    const int64_t leaves = (count + LEAF_ROWS - 1) / LEAF_ROWS;
    const double columns = (double)data->x.columns;
    TOISE_SCRATCH(context, self.order, count);
    TOISE_SCRATCH(context, self.starts, leaves + 1);
    for (int64_t i = 0; i < count; i++) {
        self.order[i] = i;
        lookalikes[i] = rows[i];
    }
    if (count < 2 || data->x.columns > WIDEST_ROW) {
        return TOISE_OK;
    }
    if (data->column_types || data->has_missing || data->x.columns < NARROWEST_ROW) {
        return data->x.data ? find_exact_copies(context, &self, count) : TOISE_OK;
    }
    for (int64_t leaf = 0; leaf <= leaves; leaf++) {
        self.starts[leaf] = count * leaf / leaves;
    }
    const toise_bisection plan = {.size = sizeof plan,
                                  .leaf_count = leaves,
                                  .starts = self.starts,
                                  .set_keys = set_keys,
                                  .state = &self,
                                  .work_per_row = 8 * columns};
    TOISE_TRY(toise_bisect(context, &plan, self.order));
    return toise_parallel(context, leaves, (double)count * LEAF_ROWS * columns, search_leaf, &self);
}
