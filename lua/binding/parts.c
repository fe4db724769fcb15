/* Parts, and what each kind can do when it is called directly. */
#include "judgements.h"
#include "part_slots.h"

#include <string.h>
#include <toise/generator.h>
#include <toise/kernel.h>
#include <toise/loss.h>
#include <toise/measure.h>
#include <toise/policy.h>
#include <toise/search.h>

const toise_part *check_part(lua_State *L, int index, const char *kind)
{
    if (kind && lua_type(L, index) == LUA_TSTRING) {
        toise_context *context = current_context(L);
        toise_part *named = NULL;
        HOLD(L, context, named, toise_part_from(context, kind, to_value(L, index), &named));
        return named;
    }
    if (lua_isfunction(L, index)) {
        fail(L, "%s needs a part, not a function: if that makes one, call it", function_name(L));
    }
    const toise_part *part = check_handle(L, index, &part_type);
    if (kind) {
        check(L, toise_part_expect(current_context(L), part, kind));
    }
    return part;
}

/* The items of a list stand for the first option, as in tune{ a, b, folds = 3 }. */
static toise_value check_part_options(lua_State *L, int index, const toise_plugin *plugin)
{
    if (lua_isnoneornil(L, index)) {
        return toise_nil();
    }
    if (!lua_istable(L, index)) {
        fail(L, "%s takes a table of options, as in %s{ ... }, not %s", plugin->name, plugin->name,
             describe(L, index));
    }
    toise_map *named = to_map(L, index);
    if (lua_rawlen(L, index) == 0) {
        return toise_map_value(named);
    }
    const toise_value items = toise_list_value(to_list(L, index));
    if (toise_map_count(named) == 0) {
        return items;
    }
    const toise_option *first = plugin->options;
    if (!first || !(first->types & TOISE_LIST) || toise_map_find(named, first->name) >= 0) {
        fail(L, "%s takes these options by name", plugin->name);
    }
    check(L, toise_map_set(current_context(L), named, first->name, items));
    return toise_map_value(named);
}

void push_new_part(lua_State *L, const toise_plugin *plugin, int index)
{
    toise_context *context = current_context(L);
    toise_part *part = NULL;
    HOLD(L, context, part,
         toise_part_of(context, plugin, check_part_options(L, index, plugin), &part));
    push_handle(L, &part_type, part);
}

static int new_part(lua_State *L, toise_context *context)
{
    const char *kind = check_text(L, 1, "the kind");
    if (lua_type(L, 2) == LUA_TSTRING) {
        const toise_plugin *plugin = NULL;
        check(L, toise_plugin_find(context, kind, check_text(L, 2, "the name"), &plugin));
        push_new_part(L, plugin, 3);
    } else if (lua_isnoneornil(L, 3)) {
        push_handle(L, &part_type, check_part(L, 2, kind));
    } else {
        push_new_part(L, toise_part_plugin(check_part(L, 2, kind)), 3);
    }
    return 1;
}

const lua_function part_functions[] = {{"part", new_part}, {0}};

/* ---- Any part ---- */

static int kind_of(lua_State *L, toise_context *context)
{
    lua_pushstring(L, toise_part_plugin(check_part(L, 1, NULL))->kind);
    return 1;
}

static int name_of(lua_State *L, toise_context *context)
{
    lua_pushstring(L, toise_part_plugin(check_part(L, 1, NULL))->name);
    return 1;
}

static int options_of(lua_State *L, toise_context *context)
{
    push_value(L, toise_map_value(toise_part_options(check_part(L, 1, NULL))));
    return 1;
}

static int flags_of(lua_State *L, toise_context *context)
{
    const toise_part *part = check_part(L, 1, NULL);
    push_flags(L, toise_part_plugin(part));
    if (toise_part_is(part, TOISE_SERIAL)) {
        set_field(L, "serial", toise_boolean(true));
    }
    return 1;
}

static int description(lua_State *L, toise_context *context)
{
    toise_value tree;
    check(L, toise_value_describe(context, toise_part_value(check_part(L, 1, NULL)), &tree));
    push_value(L, tree);
    return 1;
}

static int to_string(lua_State *L, toise_context *context)
{
    const char *text = NULL;
    check(L, toise_value_text(context, toise_part_value(check_part(L, 1, NULL)), &text));
    lua_pushstring(L, text);
    return 1;
}

/* ---- Learners ---- */

static int abilities_of(lua_State *L, toise_context *context)
{
    const toise_part *part = check_part(L, 1, NULL);
    lua_newtable(L);
    set_field(L, "takes_weights", toise_boolean(toise_learner_can(part, TOISE_CAN_TAKE_WEIGHTS)));
    set_field(L, "takes_gaps", toise_boolean(toise_learner_can(part, TOISE_CAN_TAKE_GAPS)));
    set_field(L, "predicts", toise_boolean(toise_learner_can(part, TOISE_CAN_PREDICT)));
    set_field(L, "keeps_rows", toise_boolean(toise_learner_can(part, TOISE_CAN_KEEP_ROWS)));
    set_field(L, "leaves_out", toise_boolean(toise_learner_can(part, TOISE_CAN_LEAVE_OUT)));
    return 1;
}

static int prepared_for(lua_State *L, toise_context *context)
{
    const toise_part *prepared = NULL;
    check(L,
          toise_prepare_learner(context, check_part(L, 1, "learner"), check_rows(L, 2), &prepared));
    push_handle(L, &part_type, prepared);
    return 1;
}

static void push_fitted(lua_State *L, toise_context *context, toise_model *model,
                        const toise_data *data)
{
    if (data->similar.count > 0 && !data->grades && data->x.rows > 1 &&
        !toise_model_is_calibrated(model)) {
        HOLD(L, context, model, toise_model_calibrate(context, model, data, &model));
    }
    push_handle(L, &model_type, model);
}

static int fit(lua_State *L, toise_context *context)
{
    const toise_part *learner = check_part(L, 1, "learner");
    check_options(L, 3, "seed similar dissimilar triplets queries qrels classifier");
    const toise_data *data = with_supervision(L, context, check_rows(L, 2));
    const toise_part *classifier =
        push_option(L, 3, "classifier") ? check_part(L, -1, "learner") : NULL;
    toise_model *model = NULL;
    HOLD(L, context, model,
         toise_fit_classifier(context, learner, classifier, data, seed_option(L, 3), &model));
    push_fitted(L, context, model, data);
    return 1;
}

static int fit_transform(lua_State *L, toise_context *context)
{
    const toise_part *learner = check_part(L, 1, "learner");
    check_options(L, 3, "seed similar dissimilar triplets");
    const toise_data *data = with_tuples(L, context, check_rows(L, 2));
    toise_model *model = NULL;
    toise_data *embedded = NULL;
    check(L, toise_fit_transform(context, learner, data, seed_option(L, 3), &model, &embedded));
    check(L, toise_hold_both(context, model, embedded));
    push_handle(L, &data_type, embedded);
    push_fitted(L, context, model, data);
    return 2;
}

/* ---- Losses, measures, generators and kernels ---- */

static int evaluate(lua_State *L, toise_context *context)
{
    if (to_handle(L, 1, &part_type) &&
        strcmp(toise_part_plugin(check_part(L, 1, NULL))->kind, "objective") == 0) {
        return evaluate_objective(L, context);
    }
    const toise_part *loss = check_part(L, 1, "loss");
    const toise_matrix t = check_matrix(L, 2);
    toise_loss_block block = {.size = sizeof block, .count = item_count(t), .distance2 = t.data};
    block.dimension = check_integer(L, 3, "the dimension", 1, INT32_MAX);
    block.value = push_zeros(L, t.rows, t.columns).data;
    block.slope = push_zeros(L, t.rows, t.columns).data;
    check(L, toise_loss_evaluate(context, loss, &block));
    return 2;
}

static int score(lua_State *L, toise_context *context)
{
    const toise_part *measure = check_part(L, 1, "measure");
    const toise_model *model = check_handle(L, 2, &model_type);
    double value = 0;
    check(L, toise_measure_score(context, measure, model, check_handle(L, 3, &data_type), &value));
    lua_pushnumber(L, value);
    return 1;
}

static int points(lua_State *L, toise_context *context)
{
    const toise_part *generator = check_part(L, 1, "generator");
    const toise_data *data = check_handle(L, 2, &data_type);
    check_options(L, 3, "seed");
    toise_array *result = NULL;
    HOLD(L, context, result,
         toise_generator_points(context, generator, data, seed_option(L, 3), &result));
    push_array(L, result);
    return 1;
}

static int resolve(lua_State *L, toise_context *context)
{
    const toise_part *kernel = check_part(L, 1, "kernel");
    toise_array *rows = NULL;
    HOLD(L, context, rows, toise_array_dense(context, check_rows(L, 2)->array, &rows));
    const toise_matrix x = rows->matrix;
    check_options(L, 3, "seed");
    toise_part *resolved = NULL;
    HOLD(L, context, resolved,
         toise_kernel_resolve(context, kernel, x, seed_option(L, 3), &resolved));
    push_handle(L, &part_type, resolved);
    return 1;
}

static int tile(lua_State *L, toise_context *context)
{
    const toise_part *kernel = check_part(L, 1, "kernel");
    const toise_matrix a = check_matrix(L, 2);
    const toise_matrix b = check_matrix(L, 3);
    if (a.columns != b.columns) {
        refuse_shapes(L, "rows of one width", a, b);
    }
    check(L, toise_kernel_fill(context, kernel, a, b, push_zeros(L, a.rows, b.rows)));
    return 1;
}

static const lua_function methods[] = {
    {"describe", description},
    {"fit", fit},
    {"fit_transform", fit_transform},
    {"prepared_for", prepared_for},
    {"evaluate", evaluate},
    {"score", score},
    {"points", points},
    {"resolve", resolve},
    {"tile", tile},
    {0},
};

static const lua_function properties[] = {
    {"kind", kind_of},   {"name", name_of},           {"options", options_of},
    {"flags", flags_of}, {"abilities", abilities_of}, {0},
};

static const lua_function metamethods[] = {{"__tostring", to_string}, {0}};

const handle_type part_type = {
    .name = "part",
    .key = "toise.part",
    .words = "a part",
    .methods = {methods, online_part_methods, manifold_methods, objective_methods,
                optimizer_methods},
    .properties = properties,
    .metamethods = {metamethods},
};
