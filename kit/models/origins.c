#include <toise/kit/voting.h>

/* Whether a stage's state is that of a vote among some of `count` rows. */
static bool is_vote(const toise_map *state, int64_t count)
{
    const toise_value labels = toise_map_get(state, "labels");
    const toise_value origins = toise_map_get(state, "origins");
    if (toise_map_get(state, "weighted").type != TOISE_BOOLEAN || labels.type != TOISE_ARRAY) {
        return false;
    }
    const int64_t voters = labels.array->matrix.columns;
    if (origins.type != TOISE_ARRAY) {
        return voters == count;
    }
    const toise_matrix rows = origins.array->matrix;
    bool valid = rows.rows == 1 && rows.columns == voters;
    for (int64_t i = 0; valid && i < voters; i++) {
        valid = rows.data[i] >= 0 && rows.data[i] < (double)count;
    }
    return valid;
}

/* A copy of a vote's state, in which each voter's origin is passed through `rows`. */
static toise_status renumber(toise_context *context, const toise_map *state, const int64_t *rows,
                             toise_map **renumbered)
{
    const int64_t count = toise_map_get(state, "labels").array->matrix.columns;
    const toise_value earlier = toise_map_get(state, "origins");
    toise_array *origins = NULL;
    TOISE_HOLD(context, origins, toise_array_new(context, 1, count, &origins));
    for (int64_t i = 0; i < count; i++) {
        const int64_t row =
            earlier.type == TOISE_ARRAY ? (int64_t)earlier.array->matrix.data[i] : i;
        origins->matrix.data[i] = (double)rows[row];
    }
    TOISE_HOLD(context, *renumbered, toise_map_copy(context, state, renumbered));
    return toise_map_set(context, *renumbered, "origins", toise_array_value(origins));
}

toise_status toise_restore_origins(toise_context *context, int64_t count, const int64_t *rows,
                                   toise_model **model)
{
    toise_map *tree = NULL;
    TOISE_HOLD(context, tree, toise_model_to_tree(context, *model, &tree));
    const toise_list *stages = toise_map_get(tree, "stages").list;
    const int64_t last = toise_list_count(stages) - 1;
    const toise_map *stage = toise_list_get(stages, last).map;
    const toise_map *state = toise_map_get(stage, "state").map;
    if (!is_vote(state, count)) {
        return TOISE_OK;
    }
    toise_map *new_state = NULL;
    toise_map *new_stage = NULL;
    toise_list *new_stages = NULL;
    TOISE_TRY(renumber(context, state, rows, &new_state));
    TOISE_HOLD(context, new_stage, toise_map_copy(context, stage, &new_stage));
    TOISE_TRY(toise_map_set(context, new_stage, "state", toise_map_value(new_state)));
    TOISE_HOLD(context, new_stages, toise_list_new(context, &new_stages));
    for (int64_t i = 0; i <= last; i++) {
        TOISE_TRY(
            toise_list_add(context, new_stages,
                           i < last ? toise_list_get(stages, i) : toise_map_value(new_stage)));
    }
    TOISE_TRY(toise_map_set(context, tree, "stages", toise_list_value(new_stages)));
    TOISE_HOLD(context, *model, toise_model_from_tree(context, tree, model));
    return TOISE_OK;
}
