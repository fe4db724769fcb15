/* Online fits. */
#include "binding.h"

/* The library's fit serves one call at a time, but a slot or hook in Lua could call it again. */
typedef struct {
    toise_online *fit;
    bool busy;
} learning;

static void destroy_learning(void *object)
{
    toise_release(((learning *)object)->fit);
}

static learning *new_learning(lua_State *L, toise_context *context)
{
    learning *online = toise_object_new(context, 1, sizeof(learning), destroy_learning);
    HOLD(L, context, online, online ? TOISE_OK : TOISE_NO_MEMORY);
    return online;
}

static learning *check_learning(lua_State *L, int index)
{
    learning *online = check_handle(L, index, &online_type);
    if (online->busy) {
        fail(L, "%s cannot use an online fit from inside one of its own calls", function_name(L));
    }
    return online;
}

static void finish(lua_State *L, learning *online, toise_status status)
{
    online->busy = false;
    check(L, status);
}

static int start(lua_State *L, toise_context *context)
{
    const toise_part *learner = check_part(L, 1, "learner");
    check_options(L, 2, "seed");
    learning *online = new_learning(L, context);
    check(L, toise_online_new(context, learner, seed_option(L, 2), &online->fit));
    push_handle(L, &online_type, online);
    return 1;
}

static int import(lua_State *L, toise_context *context)
{
    const toise_part *learner = check_part(L, 1, "learner");
    const toise_map *tree = check_packed(L, 2);
    learning *online = new_learning(L, context);
    check(L, toise_online_from_tree(context, learner, tree, &online->fit));
    push_handle(L, &online_type, online);
    return 1;
}

const lua_function online_part_methods[] = {{"online", start}, {"import", import}, {0}};

static int update(lua_State *L, toise_context *context)
{
    learning *online = check_learning(L, 1);
    const toise_data *batch = check_handle(L, 2, &data_type);
    online->busy = true;
    finish(L, online, toise_online_update(context, online->fit, batch));
    lua_settop(L, 1);
    return 1;
}

static int merge(lua_State *L, toise_context *context)
{
    learning *online = check_learning(L, 1);
    learning *other = check_learning(L, 2);
    online->busy = other->busy = true;
    const toise_status status = toise_online_merge(context, online->fit, other->fit);
    other->busy = false;
    finish(L, online, status);
    lua_settop(L, 1);
    return 1;
}

static int model(lua_State *L, toise_context *context)
{
    learning *online = check_learning(L, 1);
    toise_model *result = NULL;
    online->busy = true;
    finish(L, online, toise_online_model(context, online->fit, &result));
    check(L, toise_hold(context, result));
    push_handle(L, &model_type, result);
    return 1;
}

static int fork_fit(lua_State *L, toise_context *context)
{
    const learning *online = check_learning(L, 1);
    learning *fork = new_learning(L, context);
    check(L, toise_online_fork(context, online->fit, &fork->fit));
    push_handle(L, &online_type, fork);
    return 1;
}

static int export(lua_State *L, toise_context *context)
{
    toise_map *tree = NULL;
    HOLD(L, context, tree, toise_online_to_tree(context, check_learning(L, 1)->fit, &tree));
    push_packed(L, tree);
    return 1;
}

static const lua_function methods[] = {
    {"update", update}, {"merge", merge},   {"model", model},
    {"fork", fork_fit}, {"export", export}, {0},
};

const handle_type online_type = {
    .name = "online",
    .key = "toise.online",
    .words = "an online fit",
    .methods = {methods},
};
