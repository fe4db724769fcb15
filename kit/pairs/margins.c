#include <toise/kit/margins.h>

#include "pairs/hinges.h"
#include "pairs/small_classes.h"

#include <inttypes.h>
#include <toise/kit/voting.h>
#include <toise/vector.h>

/* Where the arrays keep target number `t` of the row at this position. */
static int64_t slot_of(const toise_margins *self, int64_t position, int64_t t)
{
    return (position / TOISE_PAIR_GROUP * self->k + t) * TOISE_PAIR_GROUP +
           position % TOISE_PAIR_GROUP;
}

static void add_euclidean_gradient(int64_t width, double weight, const double *a, const double *b,
                                   double *gradient_a, double *gradient_b)
{
#pragma omp simd
    for (int64_t c = 0; c < width; c++) {
        const double step = 2 * weight * (a[c] - b[c]);
        gradient_a[c] += step;
        gradient_b[c] -= step;
    }
}

/* `positions` has each row's position. */
static toise_status find_class_targets(toise_context *context, toise_margins *self, toise_matrix z,
                                       const int64_t *rows, int64_t count, const int64_t *positions)
{
    toise_array *members;
    toise_index *index;
    TOISE_HOLD(context, members, toise_array_new(context, count, z.columns, &members));
    toise_gather(z, rows, members->matrix);
    TOISE_HOLD(context, index, toise_index_new(context, members, &index));
    toise_lookup lookup;
    TOISE_TRY(toise_lookup_new(context, members->matrix, count - 1 < self->k ? count - 1 : self->k,
                               &lookup));
    lookup.query_tags = lookup.row_tags = self->pairs->search->everyone;
    TOISE_TRY(toise_index_search(context, index, &lookup));
    for (int64_t i = 0; i < count; i++) {
        for (int64_t t = 0; t < lookup.k; t++) {
            const int64_t found = lookup.rows[i * lookup.k + t];
            self->targets[slot_of(self, positions[rows[i]], t)] = found < 0 ? -1 : rows[found];
        }
    }
    return TOISE_OK;
}

toise_status toise_margins_choose(toise_context *context, toise_margins *self, toise_matrix rows)
{
    const toise_data *data = self->pairs->data;
    const toise_mark start = toise_scratch_mark(context);
    int64_t *positions;
    TOISE_SCRATCH(context, positions, rows.rows);
    for (int64_t i = 0; i < rows.rows; i++) {
        positions[self->pairs->rows[i]] = i;
    }
    const toise_mark mark = toise_scratch_mark(context);
    for (int64_t c = 0; c < data->class_count; c++) {
        if (data->class_sizes[c] > 1) {
            const int64_t *members = data->class_rows + data->class_start[c];
            TOISE_TRY(
                find_class_targets(context, self, rows, members, data->class_sizes[c], positions));
            TOISE_TRY(toise_rewind(context, mark, toise_poll(context)));
        }
    }
    return toise_rewind(context, start, TOISE_OK);
}

toise_status toise_margins_new(toise_context *context, const toise_data *data, toise_matrix z,
                               int64_t k, double push, toise_margins **result)
{
    toise_margins *made = NULL;
    TOISE_SCRATCH(context, made, 1);
    *result = made;
    if (k > z.rows) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "k is %" PRId64 ", but there are only %" PRId64 " rows: lower k", k,
                          z.rows);
    }
    TOISE_TRY(toise_require_memory(context, 40 * (double)z.rows * (double)k,
                                   "keeping each row's targets", "lower k"));
    TOISE_TRY(warn_of_small_classes(context, data, k, "gives its rows fewer than k targets"));
    *made = (toise_margins){.k = k, .push = push, .margin = 1};
    made->distance = (toise_pair_distance){toise_distance2, add_euclidean_gradient};
    TOISE_TRY(toise_pair_sum_new(context, data, z, TOISE_OTHER_CLASSES, &made->pairs));
    const int64_t slots = made->pairs->z.rows * k;
    TOISE_SCRATCH(context, made->targets, slots);
    TOISE_SCRATCH(context, made->bounds, slots);
    TOISE_SCRATCH(context, made->violations, slots);
    for (int64_t slot = 0; slot < slots; slot++) {
        made->targets[slot] = -1;
        made->bounds[slot] = -INFINITY;
    }
    return TOISE_OK;
}

/* Whether the row at this position has a target `t`, and if so its distance. */
static bool measure(const toise_context *context, const toise_margins *self, toise_matrix z,
                    int64_t position, int64_t t, double *distance)
{
    const int64_t target = self->targets[slot_of(self, position, t)];
    if (target >= 0) {
        const double *row = toise_row(z, self->pairs->rows[position]);
        *distance = self->distance.measure(context, z.columns, row, toise_row(z, target));
    }
    return target >= 0;
}

double toise_margins_mean_target(const toise_context *context, const toise_margins *self,
                                 toise_matrix z)
{
    double sum = 0;
    double count = 0;
    for (int64_t i = 0; i < z.rows; i++) {
        double distance;
        for (int64_t t = 0; t < self->k && measure(context, self, z, i, t, &distance); t++) {
            sum += distance;
            count++;
        }
    }
    return count > 0 ? sum / count : 0;
}

double toise_margins_start(const toise_context *context, toise_margins *self, toise_matrix z)
{
    double sum = 0;
    for (int64_t i = 0; i < z.rows; i++) {
        double reach2 = -INFINITY;
        double distance;
        for (int64_t t = 0; t < self->k && measure(context, self, z, i, t, &distance); t++) {
            const int64_t slot = slot_of(self, i, t);
            self->bounds[slot] = self->margin + distance;
            self->violations[slot] = 0;
            reach2 = self->bounds[slot] > reach2 ? self->bounds[slot] : reach2;
            sum += distance;
        }
        self->pairs->reach2[i] = reach2;
    }
    return (1 - self->push) * sum;
}

void toise_margins_weigh(void *state, const toise_context *context, toise_pair_tile *tile)
{
    const toise_margins *self = state;
    const int64_t first = slot_of(self, tile->first, 0);
    TOISE_SIMD_SELECT(context, hinges)
        ->weigh(tile, self->push, self->k, self->bounds + first, self->violations + first);
}

void toise_margins_finish(const toise_margins *self, toise_matrix z, toise_matrix gradient)
{
    for (int64_t position = 0; position < z.rows; position++) {
        const int64_t i = self->pairs->rows[position];
        for (int64_t t = 0; t < self->k; t++) {
            const int64_t slot = slot_of(self, position, t);
            const int64_t j = self->targets[slot];
            if (j >= 0) {
                const double weight = 1 - self->push + self->push * self->violations[slot];
                self->distance.add_gradient(z.columns, weight, toise_row(z, i), toise_row(z, j),
                                            toise_row(gradient, i), toise_row(gradient, j));
            }
        }
    }
}
