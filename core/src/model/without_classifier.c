/* A model's distance alone. It is cut from the model's tree. */
#include "model/model.h"

#include <toise/policy.h>

/* The stages of a model that leaves rows of this width as they are, held in scratch. */
static toise_status identity_stages(toise_context *context, int64_t width, toise_value *stages)
{
    const toise_part *identity = NULL;
    toise_data *row = NULL;
    toise_model *model = NULL;
    toise_map *tree = NULL;
    toise_matrix zeros;
    TOISE_TRY(toise_scratch_matrix(context, 1, width, &zeros));
    TOISE_HOLD(context, row, toise_data_from(context, zeros, NULL, NULL, &row));
    TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_IDENTITY, NULL, &identity));
    TOISE_HOLD(context, model, fit_inside(context, identity, row, 1, &model));
    TOISE_HOLD(context, tree, toise_model_to_tree(context, model, &tree));
    *stages = toise_map_get(tree, "stages");
    return TOISE_OK;
}

/* Adds a search in the same space as the stage of this tree, which has no rows yet. */
static toise_status keep_space(toise_context *context, const toise_map *tree, toise_list *kept)
{
    const toise_value space = toise_map_get(toise_map_get(tree, "state").map, TOISE_SPACE);
    const toise_part *search = NULL;
    toise_map *options = NULL;
    toise_map *state = NULL;
    toise_map *added = NULL;
    TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_SEARCH, NULL, &search));
    TOISE_HOLD(context, options, toise_map_new(context, &options));
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_HOLD(context, added, toise_map_new(context, &added));
    TOISE_TRY(toise_map_set(context, state, TOISE_SPACE, space));
    TOISE_TRY(
        toise_map_set(context, added, "learner", toise_string(toise_part_plugin(search)->name)));
    TOISE_TRY(toise_map_set(context, added, "options", toise_map_value(options)));
    TOISE_TRY(toise_map_set(context, added, "state", toise_map_value(state)));
    return toise_list_add(context, kept, toise_map_value(added));
}

/* Adds the model's stages as trees, but for a last one that only predicts or searches. If that has
 * the distance of another model, that model's stages take its place. */
static toise_status keep_distance(toise_context *context, const toise_model *model,
                                  toise_list *kept)
{
    const stage *last = last_stage(model);
    const bool only_searches =
        last->slots->neighbors && !last->slots->transform && !last->slots->distance;
    const bool drops_last = last->predicts || only_searches;
    toise_map *tree = NULL;
    TOISE_HOLD(context, tree, toise_model_to_tree(context, model, &tree));
    const toise_list *stages = toise_map_get(tree, "stages").list;
    for (int64_t i = 0; i < toise_list_count(stages) - drops_last; i++) {
        TOISE_TRY(toise_list_add(context, kept, toise_list_get(stages, i)));
    }
    if (drops_last && last->distance != last->slots->distance) {
        return keep_space(context, toise_list_get(stages, toise_list_count(stages) - 1).map, kept);
    }
    return drops_last && last->distance_model ? keep_distance(context, last->distance_model, kept)
                                              : TOISE_OK;
}

static toise_status drop_classifier(toise_context *context, const toise_model *model,
                                    toise_model **distance)
{
    toise_map *tree = NULL;
    toise_list *kept = NULL;
    TOISE_HOLD(context, tree, toise_model_to_tree(context, model, &tree));
    TOISE_HOLD(context, kept, toise_list_new(context, &kept));
    TOISE_TRY(keep_distance(context, model, kept));
    toise_value stages = toise_list_value(kept);
    if (toise_list_count(kept) == 0) {
        TOISE_TRY(identity_stages(context, model->origin.inputs, &stages));
    }
    TOISE_TRY(toise_map_set(context, tree, "stages", stages));
    TOISE_TRY(toise_map_set(context, tree, "validation", toise_nil()));
    TOISE_TRY(toise_map_set(context, tree, "errors", toise_nil()));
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
