/* Models: what they hold, and saving them. */
#include "models.h"
#include "reports.h"
#include "stacks.h"

#include <toise/answers.h>

const toise_model *check_model_side(lua_State *L, toise_context *context, int index)
{
    const toise_model *model = check_model(L);
    check_options(L, index, "documents");
    if (!push_option(L, index, "documents")) {
        return model;
    }
    if (!lua_isboolean(L, -1)) {
        refuse(L, -1, "true or false for the option documents");
    }
    if (!lua_toboolean(L, -1)) {
        return model;
    }
    toise_model *map = NULL;
    HOLD(L, context, map, toise_model_documents(context, model, &map));
    return map;
}

static int documents(lua_State *L, toise_context *context)
{
    const toise_model *model = check_model(L);
    toise_model *map = NULL;
    HOLD(L, context, map, toise_model_documents(context, model, &map));
    push_handle(L, &model_type, map == model ? NULL : map);
    return 1;
}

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
    check(L, toise_model_affine(context, check_model_side(L, context, 2), &linear, &offset,
                                &normalize));
    check(L, toise_hold_both(context, linear, offset));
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

static int tree(lua_State *L, toise_context *context)
{
    toise_map *map = NULL;
    HOLD(L, context, map, toise_model_to_tree(context, check_model(L), &map));
    push_value(L, toise_map_value(map));
    return 1;
}

static int without_classifier(lua_State *L, toise_context *context)
{
    toise_model *model = NULL;
    HOLD(L, context, model, toise_model_without_classifier(context, check_model(L), &model));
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

static int validation(lua_State *L, toise_context *context)
{
    push_value(L, toise_map_value(toise_model_validation(check_model(L))));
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

static int row_shape(lua_State *L, toise_context *context)
{
    push_row_shape(L, toise_model_row_shape(check_model(L)));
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
    {"report", report},         {"inputs", inputs},         {"outputs", outputs},
    {"predicts", predicts},     {"holds_rows", holds_rows}, {"is_serial", is_serial},
    {"features", features},     {"row_shape", row_shape},   {"classes", classes},
    {"validation", validation}, {"documents", documents},   {0},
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
