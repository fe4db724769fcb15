#include "stage.h"

#include <toise/kit/calibration.h>

/* The members' models, and then NULL. */
static void release_members(void *object)
{
    for (toise_model **member = object; *member; member++) {
        toise_release(*member);
    }
}

static toise_status open_members(toise_context *context, blend_stage *self, toise_opening *opening,
                                 const toise_list *trees)
{
    toise_model **members =
        toise_object_new(context, self->count + 1, sizeof(toise_model *), release_members);
    opening->cache = self->members = members;
    if (!members) {
        return TOISE_NO_MEMORY;
    }
    for (int64_t i = 0; i < self->count; i++) {
        const toise_value tree = toise_list_get(trees, i);
        TOISE_TRY(
            toise_model_from_tree(context, tree.type == TOISE_MAP ? tree.map : NULL, &members[i]));
        if (!toise_model_predicts(members[i]) ||
            toise_model_inputs(members[i]) != opening->inputs ||
            toise_list_count(toise_model_classes(members[i])) != opening->class_count) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "member %lld does not predict the blend's classes from its columns",
                              (long long)i + 1);
        }
    }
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
        TOISE_TRY(toise_expect_matrix(context, state, "emphasis", 1, classes, &self->emphasis));
    }
    if (self->count == 0) {
        return opening->inputs == (classes > 0 ? classes : 1)
                   ? TOISE_OK
                   : TOISE_FAIL(context, TOISE_INVALID, "the blend has no members");
    }
    TOISE_TRY(toise_expect_integer(context, state, "leader", 1, self->count, &leader));
    TOISE_TRY(toise_expect_matrix(context, state, "weights", 1, self->count, &self->weights));
    TOISE_TRY(
        toise_expect_matrix(context, state, "calibrations", self->count, 2, &self->calibrations));
    TOISE_TRY(open_members(context, self, opening, trees.list));
    self->leader = self->members[leader - 1];
    opening->outputs = toise_model_outputs(self->leader);
    return TOISE_OK;
}

static toise_status require_leader(toise_context *context, const blend_stage *self)
{
    return self->leader ? TOISE_OK
                        : TOISE_FAIL(context, TOISE_INVALID,
                                     "blend scores predictions, so its measure cannot use "
                                     "distances or neighbors: use tune");
}

toise_status transform(const void *stage, toise_context *context, toise_query *query)
{
    const blend_stage *self = stage;
    TOISE_TRY(require_leader(context, self));
    return toise_transform(context, self->leader, query->x, query->result);
}

toise_status measure_distance(const void *stage, toise_context *context, toise_query *query)
{
    const blend_stage *self = stage;
    TOISE_TRY(require_leader(context, self));
    return toise_distance(context, self->leader, query->x, query->other, query->distances);
}

toise_status find_neighbors(const void *stage, toise_context *context, toise_query *query)
{
    const blend_stage *self = stage;
    TOISE_TRY(require_leader(context, self));
    return toise_query_neighbors(context, self->leader, query);
}

toise_status predict_member(toise_context *context, const toise_model *model, toise_matrix x,
                            toise_matrix result)
{
    return toise_list_count(toise_model_classes(model)) > 0
               ? toise_probabilities(context, model, x, result)
               : toise_predict_numbers(context, model, x, result.data);
}

toise_status predict_blend(const void *stage, toise_context *context, toise_query *query)
{
    const blend_stage *self = stage;
    const toise_matrix result = query->result;
    if (self->count == 0) {
        toise_copy(query->x, result);
        return TOISE_OK;
    }
    toise_matrix own;
    TOISE_TRY(toise_scratch_matrix(context, result.rows, result.columns, &own));
    toise_fill(result, 0);
    for (int64_t member = 0; member < self->count; member++) {
        const double *calibration = toise_row(self->calibrations, member);
        TOISE_TRY(predict_member(context, self->members[member], query->x, own));
        if (self->class_count > 0 && calibration[0] > 0) {
            toise_calibrate(context, (toise_calibration){calibration[0], calibration[1]}, own);
        }
        for (int64_t i = 0; i < result.rows; i++) {
            toise_add_scaled(context, result.columns, self->weights.data[member], toise_row(own, i),
                             toise_row(result, i));
        }
    }
    return TOISE_OK;
}

toise_status predict_classes(const void *stage, toise_context *context, toise_query *query)
{
    const blend_stage *self = stage;
    toise_query own = *query;
    if (!own.result.data) {
        TOISE_TRY(toise_scratch_matrix(context, own.x.rows, self->class_count, &own.result));
    }
    TOISE_TRY(predict_blend(stage, context, &own));
    for (int64_t i = 0; i < own.x.rows; i++) {
        double *votes = toise_row(own.result, i);
        for (int64_t k = 0; k < self->class_count; k++) {
            votes[k] *= self->emphasis.data[k];
        }
        toise_scale(context, self->class_count, 1 / toise_sum(context, self->class_count, votes),
                    votes);
    }
    toise_most_probable(own.result, query->labels);
    return TOISE_OK;
}
