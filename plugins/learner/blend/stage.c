#include "stage.h"

#include "added.h"
#include "pooling.h"
#include "trend.h"

#include <toise/kit/cross_validation.h>

typedef struct {
    toise_index *added_index;
    const toise_list *classes;
    toise_model *members[]; /* And then NULL. */
} cache;

static void destroy_cache(void *object)
{
    const cache *kept = object;
    toise_release(kept->added_index);
    toise_release(kept->classes);
    for (toise_model *const *member = kept->members; *member; member++) {
        toise_release(*member);
    }
}

static toise_status open_members(toise_context *context, const blend_stage *self,
                                 const toise_opening *opening, const toise_list *trees,
                                 toise_model **members)
{
    for (int64_t i = 0; i < self->count; i++) {
        const toise_value tree = toise_list_get(trees, i);
        TOISE_TRY(
            toise_model_from_tree(context, tree.type == TOISE_MAP ? tree.map : NULL, &members[i]));
        if (!toise_model_predicts(members[i]) ||
            toise_model_inputs(members[i]) != opening->inputs ||
            toise_list_count(toise_model_classes(members[i])) != self->emphasis.columns) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "member %lld does not predict the blend's classes from its columns",
                              (long long)i + 1);
        }
    }
    return TOISE_OK;
}

static toise_status open_pooling(toise_context *context, const toise_opening *opening,
                                 blend_stage *self)
{
    if (opening->class_count == 0) {
        return open_trends(context, opening, &self->trends, &self->trend_level);
    }
    toise_value sharpness = toise_number(0);
    if (toise_map_find(opening->state, "sharpness") >= 0) {
        TOISE_TRY(toise_expect(context, opening->state, "sharpness", TOISE_NUMBER, &sharpness));
    }
    self->sharpness = sharpness.number;
    return TOISE_OK;
}

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    blend_stage *self = stage;
    const toise_map *state = opening->state;
    const int64_t classes = self->class_count = opening->class_count;
    toise_value trees;
    int64_t leader = 0;
    TOISE_TRY(toise_expect(context, state, "members", TOISE_LIST, &trees));
    self->count = toise_list_count(trees.list);
    if (classes > 0) {
        TOISE_TRY(toise_expect_matrix(context, state, "emphasis", 1, -1, &self->emphasis));
    }
    if (self->emphasis.columns > classes) {
        return TOISE_FAIL(context, TOISE_INVALID, "\"emphasis\" has more columns than the classes");
    }
    if (self->count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "the blend has no members");
    }
    TOISE_TRY(toise_expect_integer(context, state, "leader", 1, self->count, &leader));
    TOISE_TRY(toise_expect_matrix(context, state, "weights", 1, self->count, &self->weights));
    TOISE_TRY(
        toise_expect_matrix(context, state, "calibrations", self->count, 2, &self->calibrations));
    TOISE_TRY(toise_open_number_calibration(context, state, &self->number_calibration));
    TOISE_TRY(open_pooling(context, opening, self));
    TOISE_TRY(open_repeats(context, state, self->emphasis.columns, &self->repeats));
    cache *kept = toise_object_new(context, self->count + 3, sizeof(void *), destroy_cache);
    opening->cache = kept;
    if (!kept) {
        return TOISE_NO_MEMORY;
    }
    self->classes = kept->classes = toise_retain(opening->classes);
    TOISE_TRY(open_members(context, self, opening, trees.list, kept->members));
    self->members = kept->members;
    self->leader = self->members[leader - 1];
    opening->distance_model = self->leader;
    opening->outputs = toise_model_outputs(self->leader);
    opening->holds_rows = toise_map_find(state, "added") >= 0 || self->repeats.rows.rows > 0;
    for (int64_t i = 0; i < self->count; i++) {
        opening->holds_rows |= toise_model_holds_rows(self->members[i]);
        opening->serial |= toise_model_is_serial(self->members[i]);
    }
    self->added_index = &kept->added_index;
    return open_added(context, self, opening);
}

toise_status transform(const void *stage, toise_context *context, toise_query *query)
{
    const blend_stage *self = stage;
    return toise_transform(context, self->leader, query->x, query->result);
}

toise_status measure_distance(const void *stage, toise_context *context, toise_query *query)
{
    const blend_stage *self = stage;
    return toise_distance(context, self->leader, query->x, query->other, query->distances);
}

/* The member's probabilities, with the columns in the order of the blend's classes. */
static toise_status ask_member(toise_context *context, const blend_stage *self,
                               const toise_model *member, toise_matrix x, toise_matrix result)
{
    int32_t *columns = NULL;
    TOISE_TRY(toise_match_classes(context, toise_model_classes(member), self->classes, &columns));
    TOISE_TRY(toise_probabilities(context, member, x, result));
    if (!columns) {
        return TOISE_OK;
    }
    toise_matrix own;
    TOISE_TRY(toise_scratch_copy(context, result, &own));
    for (int64_t k = 0; k < own.columns; k++) {
        if (columns[k] >= result.columns) {
            return TOISE_FAIL(context, TOISE_INVALID, "a member has a class of the added rows");
        }
        toise_copy(toise_columns(own, k, 1), toise_columns(result, columns[k], 1));
    }
    return TOISE_OK;
}

static toise_status predict_member(toise_context *context, const blend_stage *self, int64_t member,
                                   toise_matrix x, toise_matrix result)
{
    if (self->class_count == 0) {
        return toise_predict_numbers(context, self->members[member], x, result.data);
    }
    const double *calibration = toise_row(self->calibrations, member);
    TOISE_TRY(ask_member(context, self, self->members[member], x, result));
    if (calibration[0] > 0) {
        toise_calibrate(context, (toise_calibration){calibration[0], calibration[1]}, result);
    }
    if (self->sharpness > 0) {
        take_logarithms(context, result);
    }
    return TOISE_OK;
}

toise_status predict_blend(const void *stage, toise_context *context, toise_query *query)
{
    const blend_stage *self = stage;
    const int64_t columns = self->class_count > 0 ? self->emphasis.columns : 1;
    toise_matrix x = query->x;
    toise_matrix own;
    toise_matrix mean;
    double *sums = NULL;
    TOISE_SCRATCH(context, sums, x.rows);
    TOISE_TRY(toise_scratch_matrix(context, x.rows, columns, &own));
    TOISE_TRY(toise_scratch_matrix(context, x.rows, columns, &mean));
    toise_fill(mean, 0);
    TOISE_TRY(continue_trends(context, self->trends, &x, sums));
    for (int64_t member = 0; member < self->count; member++) {
        if (self->weights.data[member] != 0) {
            TOISE_TRY(predict_member(context, self, member, x, own));
            toise_add_scaled(context, x.rows * columns, self->weights.data[member], own.data,
                             mean.data);
        }
    }
    if (self->sharpness > 0) {
        sharpen(context, self->sharpness, mean);
    }
    if (self->class_count == 0) {
        restore_trends(self->trend_level, sums, mean);
        toise_calibrate_numbers(self->number_calibration, mean);
    }
    apply_repeats(context, &self->repeats, query->x, mean);
    toise_fill(query->result, 0);
    toise_copy(mean, toise_columns(query->result, 0, columns));
    return TOISE_OK;
}

void cast_votes(toise_context *context, toise_matrix emphasis, toise_matrix votes, int32_t *labels)
{
    for (int64_t i = 0; i < votes.rows; i++) {
        double *row = toise_row(votes, i);
        for (int64_t k = 0; k < emphasis.columns; k++) {
            row[k] *= emphasis.data[k];
        }
        toise_scale(context, votes.columns, 1 / toise_sum(context, votes.columns, row), row);
    }
    toise_most_probable(votes, labels);
}

toise_status predict_classes(const void *stage, toise_context *context, toise_query *query)
{
    const blend_stage *self = stage;
    toise_query own = *query;
    if (!own.result.data) {
        TOISE_TRY(toise_scratch_matrix(context, own.x.rows, self->class_count, &own.result));
    }
    TOISE_TRY(predict_blend(stage, context, &own));
    cast_votes(context, self->emphasis, own.result, query->labels);
    return TOISE_OK;
}
