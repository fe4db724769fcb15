/* The stage in which a row takes the class of its nearest centre. */
#include "voting/voters.h"

#include <toise/kit/calibration.h>

typedef struct {
    toise_index *index; /* Either this... */
    point_set *points;  /* ...or this. */
    int64_t count;
    toise_matrix shares;
} centers;

static void destroy(void *object)
{
    toise_release(((centers *)object)->index);
    toise_release(((centers *)object)->points);
}

toise_status toise_add_centers_in(toise_context *context, toise_fitting *fitting,
                                  const toise_space *space, toise_matrix points,
                                  const toise_matrix *shares)
{
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_map_set_matrix(context, state, "centers", points));
    if (shares) {
        TOISE_TRY(toise_map_set_matrix(context, state, "shares", *shares));
    }
    if (space) {
        TOISE_TRY(toise_space_save(context, state, space));
    }
    return toise_add_stage(context, fitting, state);
}

toise_status toise_add_centers_stage(toise_context *context, toise_fitting *fitting,
                                     toise_matrix points, const toise_matrix *shares)
{
    return toise_add_centers_in(context, fitting, NULL, points, shares);
}

static toise_status measure_points(const void *stage, toise_context *context, toise_query *query)
{
    return point_set_distance(context, (*(const centers *const *)stage)->points, query);
}

toise_status toise_centers_open(void *stage, toise_context *context, toise_opening *opening)
{
    toise_matrix points;
    TOISE_TRY(
        toise_expect_matrix(context, opening->state, "centers", -1, opening->inputs, &points));
    centers *self = toise_object_new(context, 1, sizeof *self, destroy);
    if (!self) {
        return TOISE_NO_MEMORY;
    }
    opening->cache = *(const centers **)stage = self;
    self->count = points.rows;
    if (has_space(opening)) {
        opening->distance = measure_points;
        TOISE_TRY(point_set_new(context, opening, points, NULL, &self->points));
    } else {
        TOISE_TRY(
            toise_index_new(context, toise_map_get(opening->state, "centers").array, &self->index));
    }
    if (toise_map_find(opening->state, "shares") >= 0) {
        return toise_expect_matrix(context, opening->state, "shares", self->count,
                                   opening->class_count, &self->shares);
    }
    if (self->count != opening->class_count) {
        return TOISE_FAIL(context, TOISE_INVALID, "`centers` must have a row for each class");
    }
    return TOISE_OK;
}

static toise_status search(toise_context *context, const centers *self, const toise_lookup *lookup)
{
    return self->points ? point_set_search(context, self->points, lookup)
                        : toise_index_search(context, self->index, lookup);
}

static int32_t class_of(const centers *self, int64_t center)
{
    int32_t label = (int32_t)center;
    if (self->shares.data) {
        toise_most_probable(toise_rows(self->shares, center, 1), &label);
    }
    return label;
}

toise_status toise_centers_predict(const void *stage, toise_context *context, toise_query *query)
{
    const centers *self = *(const centers *const *)stage;
    toise_lookup found;
    TOISE_TRY(toise_lookup_new(context, query->x, 1, &found));
    TOISE_TRY(search(context, self, &found));
    for (int64_t i = 0; i < query->x.rows; i++) {
        query->labels[i] = class_of(self, found.rows[i]);
        if (query->result.data && self->shares.data) {
            toise_copy(toise_rows(self->shares, found.rows[i], 1), toise_rows(query->result, i, 1));
        } else if (query->result.data) {
            toise_row(query->result, i)[query->labels[i]] = 1;
        }
    }
    return TOISE_OK;
}

toise_status toise_centers_neighbors(const void *stage, toise_context *context, toise_query *query)
{
    const centers *self = *(const centers *const *)stage;
    toise_lookup found;
    TOISE_TRY(lookup_of_query(context, self->count, query, &found));
    TOISE_TRY(search(context, self, &found));
    toise_sqrt(context, query->x.rows * query->k, query->distances);
    for (int64_t i = 0; query->labels && i < query->x.rows * query->k; i++) {
        query->labels[i] = class_of(self, query->rows[i]);
    }
    return TOISE_OK;
}
