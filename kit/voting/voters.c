/* Saving, opening and adding to the training rows of a voting stage. */
#include "voting/voters.h"

#include "voting/gallery.h"

#include <inttypes.h>
#include <toise/kit/blocks.h>
#include <toise/kit/copies.h>
#include <toise/kit/statistics.h>
#include <toise/kit/weights.h>

/* The weight of one vote. If most rows come with copies or counts, k rows would be fewer than k
 * different ones. So it is that of the median set of copies, where there are enough sets for that.
 */
static toise_status find_vote_unit(toise_context *context, const toise_data *data, int64_t k,
                                   double *unit)
{
    toise_copies copies;
    double *weights = NULL;
    TOISE_TRY(toise_find_copies(context, data, &copies));
    if (copies.count == data->x.rows && !data->weights) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_weigh_copies(context, data, &copies, &weights));
    if (!toise_weights_are_counts(data)) {
        return toise_typical_weight(context, copies.count, weights, unit);
    }
    if (copies.count >= 2 * k * (data->class_count + 1)) {
        *unit = floor(toise_median(copies.count, weights));
    }
    return TOISE_OK;
}

static toise_status save_rows(toise_context *context, toise_map *state, const toise_data *data,
                              toise_matrix rows)
{
    if (rows.data && (rows.data != data->x.data || rows.columns != data->x.columns)) {
        return toise_map_set_matrix(context, state, "rows", rows);
    }
    if (rows.data) {
        return toise_map_set(context, state, "rows", toise_array_value(data->array));
    }
    if (!toise_array_is_sparse(data->array)) {
        return toise_gallery_save(context, state, data);
    }
    toise_array *copy = NULL;
    TOISE_HOLD(context, copy, copy_compactly(context, data->array, false, &copy));
    return toise_map_set(context, state, "rows", toise_array_value(copy));
}

toise_status toise_voters_save(toise_context *context, toise_map *state, const toise_data *data,
                               toise_matrix rows, int64_t k, bool weighted)
{
    if (!data->weights || toise_total_weight(data) < (double)k) {
        TOISE_TRY(toise_require_voters(context, k, rows.rows));
    }
    if (data->class_count == 0 && !data->targets) {
        return TOISE_FAIL(context, TOISE_INVALID, "rows need labels or targets to vote");
    }
    const toise_mark mark = toise_scratch_mark(context);
    double unit = 1;
    TOISE_TRY(toise_rewind(context, mark, find_vote_unit(context, data, k, &unit)));
    if (unit != 1) {
        TOISE_TRY(toise_map_set_matrix(context, state, "vote_unit", toise_view(&unit, 1, 1)));
    }
    if (data->weights) {
        TOISE_TRY(toise_map_set_matrix(context, state, "row_weights",
                                       toise_view(data->weights, 1, rows.rows)));
    }
    TOISE_TRY(save_rows(context, state, data, rows));
    TOISE_TRY(toise_map_set(context, state, "k", toise_number((double)k)));
    TOISE_TRY(toise_map_set(context, state, "weighted", toise_boolean(weighted)));
    if (data->class_count == 0) {
        return toise_map_set_matrix(context, state, "targets",
                                    toise_view(data->targets, 1, rows.rows));
    }
    toise_array *labels = NULL;
    TOISE_HOLD(context, labels, toise_array_new(context, 1, rows.rows, &labels));
    for (int64_t i = 0; i < rows.rows; i++) {
        labels->matrix.data[i] = data->labels[i];
    }
    return toise_map_set(context, state, "labels", toise_array_value(labels));
}

static toise_status expect_positions(toise_context *context, const toise_map *state,
                                     const char *key, int64_t count, int64_t bound,
                                     const double **positions)
{
    toise_matrix row;
    TOISE_TRY(toise_expect_matrix(context, state, key, 1, count, &row));
    for (int64_t i = 0; i < count; i++) {
        const double value = row.data[i];
        if (value < 0 || value >= (double)bound || value != (double)(int64_t)value) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "`%s` must hold whole numbers from 0 to %" PRId64, key, bound - 1);
        }
    }
    *positions = row.data;
    return TOISE_OK;
}

/* An optional row of positive numbers. */
static toise_status read_weights(toise_context *context, const toise_map *state, const char *key,
                                 int64_t count, const double **weights)
{
    toise_matrix row = {0};
    if (toise_map_find(state, key) >= 0) {
        TOISE_TRY(toise_expect_matrix(context, state, key, 1, count, &row));
    }
    for (int64_t i = 0; i < row.columns; i++) {
        if (!(row.data[i] > 0)) {
            return TOISE_FAIL(context, TOISE_INVALID, "`%s` must hold positive numbers", key);
        }
    }
    *weights = row.data;
    return TOISE_OK;
}

static toise_status open_weights(toise_context *context, const toise_map *state, toise_voters *self)
{
    const double *unit = NULL;
    TOISE_TRY(read_weights(context, state, "vote_unit", 1, &unit));
    TOISE_TRY(read_weights(context, state, "row_weights", self->count, &self->row_weights));
    self->unit = unit ? *unit : 1;
    for (int64_t i = 0; i < self->count; i++) {
        self->total_weight += weight_of(self, i);
    }
    return toise_expect_integer(context, state, "k", 1, self->row_weights ? INT32_MAX : self->count,
                                &self->k);
}

static toise_status open_answers(toise_context *context, const toise_map *state, toise_voters *self)
{
    if (self->class_count == 0) {
        toise_matrix targets;
        TOISE_TRY(toise_expect_matrix(context, state, "targets", 1, self->count, &targets));
        self->targets = targets.data;
        return TOISE_OK;
    }
    TOISE_TRY(
        expect_positions(context, state, "labels", self->count, self->class_count, &self->labels));
    self->class_sizes = toise_object_new(context, self->class_count, sizeof(double), NULL);
    if (!self->class_sizes) {
        return TOISE_NO_MEMORY;
    }
    for (int64_t i = 0; i < self->count; i++) {
        self->class_sizes[(int64_t)self->labels[i]] += weight_of(self, i);
    }
    return TOISE_OK;
}

static void destroy(void *object)
{
    const toise_voters *self = object;
    toise_release(self->class_sizes);
    toise_release(self->indexed);
    toise_release(self->gallery);
    toise_release(self->points);
}

static toise_status measure_points(const void *stage, toise_context *context, toise_query *query)
{
    return point_set_distance(context, voters_of(stage)->points, query);
}

static toise_status open_points(toise_context *context, toise_opening *opening, toise_voters *self)
{
    const point_set *earlier = opening->earlier ? voters_of(opening->earlier)->points : NULL;
    toise_matrix rows;
    TOISE_TRY(toise_expect_matrix(context, opening->state, "rows", -1, opening->inputs, &rows));
    self->count = rows.rows;
    self->width = rows.columns;
    opening->distance = measure_points;
    return point_set_new(context, opening, rows, earlier, &self->points);
}

static toise_status open_rows(toise_context *context, toise_opening *opening, int64_t width,
                              toise_voters *self)
{
    const toise_map *state = opening->state;
    if (!self->search && width == opening->inputs && has_space(opening)) {
        return open_points(context, opening, self);
    }
    if (!self->search &&
        (opening->given_distance || toise_map_find(state, TOISE_ADDED_ROWS) >= 0)) {
        const toise_gallery *earlier =
            opening->earlier ? voters_of(opening->earlier)->gallery : NULL;
        TOISE_TRY(gallery_new(context, state, width, earlier, &self->gallery));
        gallery_take_distance(self->gallery, opening);
        self->count = self->gallery->count;
        self->width = width;
        return TOISE_OK;
    }
    toise_value kept;
    TOISE_TRY(toise_expect(context, state, "rows", TOISE_ARRAY, &kept));
    toise_matrix rows = kept.array->matrix;
    if (toise_array_is_sparse(kept.array)) { /* Never so from a file. */
        self->sparse = kept.array;
    } else {
        TOISE_TRY(toise_expect_matrix(context, state, "rows", -1, width, &rows));
        self->plain = self->search ? NULL : kept.array;
    }
    self->count = rows.rows;
    self->width = rows.columns;
    return TOISE_OK;
}

toise_status toise_voters_open(toise_context *context, toise_opening *opening, int64_t width,
                               toise_voter_search search, const toise_voters **voters)
{
    const toise_map *state = opening->state;
    toise_value weighted;
    toise_voters *self = toise_object_new(context, 1, sizeof *self, destroy);
    if (!self) {
        return TOISE_NO_MEMORY;
    }
    opening->cache = *voters = self;
    *self = (toise_voters){.class_count = opening->class_count, .search = search};
    TOISE_TRY(open_rows(context, opening, width, self));
    TOISE_TRY(toise_expect(context, state, "weighted", TOISE_BOOLEAN, &weighted));
    self->weighted = weighted.boolean;
    TOISE_TRY(open_weights(context, state, self));
    if (toise_map_find(state, "origins") >= 0) {
        TOISE_TRY(expect_positions(context, state, "origins", self->count, (int64_t)1 << 53,
                                   &self->origins));
    }
    return open_answers(context, state, self);
}

/* Lengthens the state's one row of `count` numbers under `key`, and points at the new ones. */
static toise_status lengthen(toise_context *context, const toise_addition *addition,
                             const char *key, const double *earlier, int64_t count, double **added)
{
    toise_array *all = NULL;
    TOISE_HOLD(context, all, toise_array_new(context, 1, count + addition->x.rows, &all));
    toise_copy(toise_view(earlier, 1, count), toise_columns(all->matrix, 0, count));
    *added = all->matrix.data + count;
    return toise_map_set(context, addition->state, key, toise_array_value(all));
}

toise_status toise_voters_add_rows(const void *stage, toise_context *context,
                                   toise_addition *addition)
{
    const toise_voters *self = voters_of(stage);
    double *answers = NULL;
    double *origins = NULL;
    TOISE_TRY(lengthen(context, addition, self->targets ? "targets" : "labels",
                       self->targets ? self->targets : self->labels, self->count, &answers));
    addition->earlier_rows = self->count;
    for (int64_t i = 0; self->origins && i < self->count; i++) {
        addition->earlier_rows =
            (int64_t)fmax((double)addition->earlier_rows, self->origins[i] + 1);
    }
    if (self->origins) {
        TOISE_TRY(lengthen(context, addition, "origins", self->origins, self->count, &origins));
    }
    if (self->row_weights) {
        double *weights = NULL;
        TOISE_TRY(
            lengthen(context, addition, "row_weights", self->row_weights, self->count, &weights));
        toise_fill(toise_view(weights, 1, addition->x.rows), self->unit);
    }
    for (int64_t i = 0; i < addition->x.rows; i++) {
        answers[i] = self->targets ? addition->targets[i] : addition->labels[i];
        if (origins) {
            origins[i] = (double)(addition->earlier_rows + i);
        }
    }
    if (self->gallery) {
        return gallery_add(context, self->gallery, addition->x, addition->state);
    }
    if (self->points) {
        return point_set_add(context, self->points, addition);
    }
    return toise_append_rows(context, addition->state, "rows", addition->x);
}
