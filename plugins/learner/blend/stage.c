#include "stage.h"

#include "added.h"

typedef struct {
    toise_index *added;
    toise_model *members[]; /* And then NULL. */
} cache;

static void destroy_cache(void *object)
{
    const cache *kept = object;
    toise_release(kept->added);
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
    cache *kept = toise_object_new(context, self->count + 2, sizeof(void *), destroy_cache);
    opening->cache = kept;
    if (!kept) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(open_members(context, self, opening, trees.list, kept->members));
    self->members = kept->members;
    self->leader = self->members[leader - 1];
    opening->distance_model = self->leader;
    opening->outputs = toise_model_outputs(self->leader);
    opening->holds_rows = toise_map_find(state, "added") >= 0;
    for (int64_t i = 0; i < self->count; i++) {
        opening->holds_rows |= toise_model_holds_rows(self->members[i]);
        opening->serial |= toise_model_is_serial(self->members[i]);
    }
    return open_added(context, self, opening, &kept->added);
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

static toise_status predict_member(toise_context *context, const toise_model *model, toise_matrix x,
                                   toise_matrix result)
{
    return toise_list_count(toise_model_classes(model)) > 0
               ? toise_probabilities(context, model, x, result)
               : toise_predict_numbers(context, model, x, result.data);
}

toise_status predict_blend(const void *stage, toise_context *context, toise_query *query)
{
    const blend_stage *self = stage;
    const toise_matrix result =
        toise_columns(query->result, 0, self->class_count > 0 ? self->emphasis.columns : 1);
    toise_fill(query->result, 0);
    toise_matrix own;
    TOISE_TRY(toise_scratch_matrix(context, result.rows, result.columns, &own));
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
    if (self->class_count == 0) {
        toise_calibrate_numbers(self->number_calibration, result);
    }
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
