/* A host with its own lua_State: it gives a script its data, and takes back a model. It compiles as
 * C and as C++. */
#include <stdio.h>
#include <toise/lua.h>

static const char script[] = "local toise, data = ...\n"
                             "local learner = toise.learner\n"
                             "return learner.pipeline{ 'scale', learner.knn{ k = 1 } }:fit(data)";

/* Height and weight. */
static const double rows[] = {25, 4, 23, 3.5, 27, 5, 60, 30, 55, 24, 68, 38};
static const char *const labels[] = {"cat", "cat", "cat", "dog", "dog", "dog"};

static toise_status fit_in_lua(toise_context *context, lua_State *L, const toise_data *data,
                               toise_model **model)
{
    luaL_openlibs(L);
    if (luaL_loadstring(L, script) || toise_lua_open(L, toise_prefix(context))) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s", lua_tostring(L, -1));
    }
    toise_lua_push_data(L, data);
    if (lua_pcall(L, 2, 1, 0) != LUA_OK) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s", lua_tostring(L, -1));
    }
    *model = (toise_model *)toise_retain(toise_lua_to_model(L, -1));
    return *model ? TOISE_OK : TOISE_FAIL(context, TOISE_INVALID, "the script gave no model");
}

static toise_status run(toise_context *context)
{
    toise_data *data = NULL;
    toise_model *model = NULL;
    TOISE_HOLD(context, data,
               toise_data_from(context, toise_view(rows, 6, 2), labels, NULL, &data));
    lua_State *L = luaL_newstate();
    if (!L) {
        return TOISE_FAIL(context, TOISE_NO_MEMORY, "no memory for Lua");
    }
    const toise_status status = fit_in_lua(context, L, data, &model);
    lua_close(L); /* The model was retained, so it outlives the state. */
    TOISE_HOLD(context, model, status);

    const double stranger[] = {58, 27};
    int32_t label = 0;
    TOISE_TRY(toise_predict(context, model, toise_view(stranger, 1, 2), &label));
    printf("It is a %s.\n", toise_list_get(toise_model_classes(model), label).string);
    return TOISE_OK;
}

int main(void)
{
    toise_runtime *runtime = NULL;
    toise_context *context = NULL;
    if (toise_runtime_new(&runtime) || toise_context_new(runtime, &context)) {
        toise_release(runtime);
        return 1;
    }
    const toise_status status = run(context);
    if (status != TOISE_OK) {
        fprintf(stderr, "lua_host: %s\n", toise_error(context));
    }
    toise_context_free(context);
    toise_release(runtime);
    return status != TOISE_OK;
}
