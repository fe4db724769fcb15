/* Models: what they hold, and saving them. */
#include "models.h"
#include "reports.h"

static int importances(lua_State *L, toise_context *context)
{
    toise_map *shares = NULL;
    HOLD(L, context, shares, toise_model_importances(context, check_model(L), &shares));
    push_value(L, toise_map_value(shares));
    return 1;
}

static int components(lua_State *L, toise_context *context)
{
    toise_array *linear = NULL;
    toise_array *offset = NULL;
    bool normalize = false;
    check(L, toise_model_affine(context, check_model(L), &linear, &offset, &normalize));
    hold_both(L, linear, offset);
    push_array(L, linear);
    push_array(L, offset);
    lua_pushboolean(L, normalize);
    return 3;
}

static int metric(lua_State *L, toise_context *context)
{
    toise_array *result = NULL;
    HOLD(L, context, result, toise_model_metric(context, check_model(L), &result));
    push_array(L, result);
    return 1;
}

static toise_map *check_tree(lua_State *L, toise_context *context)
{
    toise_map *map = NULL;
    HOLD(L, context, map, toise_model_to_tree(context, check_model(L), &map));
    return map;
}

static int tree(lua_State *L, toise_context *context)
{
    push_value(L, toise_map_value(check_tree(L, context)));
    return 1;
}

/* The stages of a model that leaves rows of this width as they are. */
static toise_value identity_stages(lua_State *L, toise_context *context, int64_t width)
{
    toise_part *identity = NULL;
    toise_model *model = NULL;
    toise_map *map = NULL;
    push_zeros(L, 1, width);
    HOLD(L, context, identity,
         toise_part_new(context, "learner", "identity", toise_nil(), &identity));
    HOLD(L, context, model, toise_fit(context, identity, check_rows(L, -1), 1, &model));
    HOLD(L, context, map, toise_model_to_tree(context, model, &map));
    return toise_map_get(map, "stages");
}

/* Adds a model's stages but its classifier. A blend's distance is in one of its members, which all
 * predict; their trees were checked when the model was opened. */
static void keep_distance(lua_State *L, toise_context *context, const toise_map *tree,
                          bool predicts, toise_list *kept)
{
    const toise_list *stages = toise_map_get(tree, "stages").list;
    const int64_t count = toise_list_count(stages) - predicts;
    for (int64_t i = 0; i < count; i++) {
        check(L, toise_list_add(context, kept, toise_list_get(stages, i)));
    }
    const toise_map *last = predicts ? toise_list_get(stages, count).map : NULL;
    if (last && toise_is_word(toise_map_get(last, "learner"), "blend")) {
        const toise_map *state = toise_map_get(last, "state").map;
        const toise_list *members = toise_map_get(state, "members").list;
        if (toise_list_count(members) > 0) {
            const int64_t leader = (int64_t)toise_map_get(state, "leader").number - 1;
            keep_distance(L, context, toise_list_get(members, leader).map, true, kept);
        }
    }
}

static int without_classifier(lua_State *L, toise_context *context)
{
    const toise_model *whole = check_model(L);
    toise_map *map = check_tree(L, context);
    toise_list *kept = NULL;
    HOLD(L, context, kept, toise_list_new(context, &kept));
    const toise_list *stages = toise_map_get(map, "stages").list;
    const toise_map *last = toise_list_get(stages, toise_list_count(stages) - 1).map;
    const bool only_searches = toise_is_word(toise_map_get(last, "learner"), "index");
    keep_distance(L, context, map, toise_model_predicts(whole) || only_searches, kept);
    const toise_value rest = toise_list_count(kept) > 0
                                 ? toise_list_value(kept)
                                 : identity_stages(L, context, toise_model_inputs(whole));
    check(L, toise_map_set(context, map, "stages", rest));
    toise_model *model = NULL;
    HOLD(L, context, model, toise_model_from_tree(context, map, &model));
    push_handle(L, &model_type, model);
    return 1;
}

static int save(lua_State *L, toise_context *context)
{
    const toise_model *model = check_model(L);
    check(L, toise_model_save(context, model, check_text(L, 2, "the path")));
    return 0;
}

static int bytes(lua_State *L, toise_context *context)
{
    char *file = NULL;
    size_t size = 0;
    HOLD(L, context, file, toise_model_to_bytes(context, check_model(L), &file, &size));
    lua_pushlstring(L, file, size);
    return 1;
}

static int report(lua_State *L, toise_context *context)
{
    push_value(L, toise_map_value(toise_model_report(check_model(L))));
    make_printable(L);
    return 1;
}

static int inputs(lua_State *L, toise_context *context)
{
    lua_pushinteger(L, toise_model_inputs(check_model(L)));
    return 1;
}

static int outputs(lua_State *L, toise_context *context)
{
    lua_pushinteger(L, toise_model_outputs(check_model(L)));
    return 1;
}

static int predicts(lua_State *L, toise_context *context)
{
    lua_pushboolean(L, toise_model_predicts(check_model(L)));
    return 1;
}

static int holds_rows(lua_State *L, toise_context *context)
{
    lua_pushboolean(L, toise_model_holds_rows(check_model(L)));
    return 1;
}

static int is_serial(lua_State *L, toise_context *context)
{
    lua_pushboolean(L, toise_model_is_serial(check_model(L)));
    return 1;
}

static int features(lua_State *L, toise_context *context)
{
    push_value(L, toise_list_value(toise_model_features(check_model(L))));
    return 1;
}

static int classes(lua_State *L, toise_context *context)
{
    push_list(L, toise_model_classes(check_model(L)));
    return 1;
}

static int to_string(lua_State *L, toise_context *context)
{
    const toise_model *model = check_model(L);
    lua_pushfstring(L, "model from %I to %I columns%s", (lua_Integer)toise_model_inputs(model),
                    (lua_Integer)toise_model_outputs(model),
                    toise_model_predicts(model) ? ", which predicts" : "");
    return 1;
}

static const lua_function methods[] = {
    {"importances", importances},
    {"components", components},
    {"metric", metric},
    {"without_classifier", without_classifier},
    {"tree", tree},
    {"save", save},
    {"bytes", bytes},
    {0},
};

static const lua_function properties[] = {
    {"report", report},     {"inputs", inputs},         {"outputs", outputs},
    {"predicts", predicts}, {"holds_rows", holds_rows}, {"is_serial", is_serial},
    {"features", features}, {"classes", classes},       {0},
};

static const lua_function metamethods[] = {{"__tostring", to_string}, {0}};

const handle_type model_type = {
    .name = "model",
    .key = "toise.model",
    .words = "a model",
    .methods = {methods, query_methods, search_methods},
    .properties = properties,
    .metamethods = {metamethods},
};
