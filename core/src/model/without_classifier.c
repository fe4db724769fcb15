/* A model's distance alone. It is cut from the model's tree, where a blend's members are. */
#include "model/model.h"

/* The stages of a model that leaves rows of this width as they are, held in scratch. */
static toise_status identity_stages(toise_context *context, int64_t width, toise_value *stages)
{
    toise_part *identity = NULL;
    toise_data *row = NULL;
    toise_model *model = NULL;
    toise_map *tree = NULL;
    toise_matrix zeros;
    TOISE_TRY(toise_scratch_matrix(context, 1, width, &zeros));
    TOISE_HOLD(context, row, toise_data_from(context, zeros, NULL, NULL, &row));
    TOISE_HOLD(context, identity, toise_part_parse(context, "identity", &identity));
    TOISE_HOLD(context, model, fit_inside(context, identity, row, 1, &model));
    TOISE_HOLD(context, tree, toise_model_to_tree(context, model, &tree));
    *stages = toise_map_get(tree, "stages");
    return TOISE_OK;
}

/* Adds a tree's stages, perhaps but the last. A blend's distance is in one of its members, which
 * all predict; their trees were checked when the model was opened. */
static toise_status keep_distance(toise_context *context, const toise_map *tree, bool drops_last,
                                  toise_list *kept)
{
    const toise_list *stages = toise_map_get(tree, "stages").list;
    const int64_t count = toise_list_count(stages) - drops_last;
    for (int64_t i = 0; i < count; i++) {
        TOISE_TRY(toise_list_add(context, kept, toise_list_get(stages, i)));
    }
    const toise_map *last = drops_last ? toise_list_get(stages, count).map : NULL;
    if (!toise_is_word(toise_map_get(last, "learner"), "blend")) {
        return TOISE_OK;
    }
    const toise_map *state = toise_map_get(last, "state").map;
    const toise_list *members = toise_map_get(state, "members").list;
    if (toise_list_count(members) == 0) {
        return TOISE_OK;
    }
    const int64_t leader = (int64_t)toise_map_get(state, "leader").number - 1;
    return keep_distance(context, toise_list_get(members, leader).map, true, kept);
}

static toise_status drop_classifier(toise_context *context, const toise_model *model,
                                    toise_model **distance)
{
    toise_map *tree = NULL;
    toise_list *kept = NULL;
    const toise_learner *last = last_stage(model)->slots;
    const bool only_searches = last->neighbors && !last->transform && !last->distance;
    TOISE_HOLD(context, tree, toise_model_to_tree(context, model, &tree));
    TOISE_HOLD(context, kept, toise_list_new(context, &kept));
    TOISE_TRY(keep_distance(context, tree, toise_model_predicts(model) || only_searches, kept));
    toise_value stages = toise_list_value(kept);
    if (toise_list_count(kept) == 0) {
        TOISE_TRY(identity_stages(context, model->origin.inputs, &stages));
    }
    TOISE_TRY(toise_map_set(context, tree, "stages", stages));
    TOISE_TRY(toise_model_from_tree(context, tree, distance));
    (*distance)->origin.withheld = model->origin.withheld;
    return TOISE_OK;
}

toise_status toise_model_without_classifier(toise_context *context, const toise_model *model,
                                            toise_model **distance)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, drop_classifier(context, model, distance));
}
