/* A host that serves a model from its Lua state on other threads. */
#include "support/harness.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <toise/lua.h>
#include <unistd.h>

enum { THREADS = 4, CALLS = 200 };

static lua_State *open_state(void)
{
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    assert_int_equal(toise_lua_open(L, toise_prefix(context)), LUA_OK);
    lua_setglobal(L, "toise");
    assert_false(
        luaL_dostring(L, "learner, iris = toise.learner, toise.dataset 'iris'\n"
                         "kernel = toise.define.kernel{ name = 'imq',\n"
                         "  tile = function(a, b) return (1 + a:distance2(b)) ^ -0.5 end }\n"
                         "rml = learner.pipeline{ learner.rml{ kernel = kernel() }, 'knn' }"));
    return L;
}

static const toise_model *model_of(lua_State *L, const char *script)
{
    if (luaL_dostring(L, script)) {
        harness_fail(__FILE__, __LINE__, "%s", lua_tostring(L, -1));
    }
    return toise_lua_to_model(L, -1);
}

typedef struct {
    const toise_model *model;
    int served;
    int refused;
} server;

static void *serve(void *argument)
{
    server *self = argument;
    toise_context *own = NULL;
    const double row[] = {5, 3, 1, 0.2};
    int32_t label = 0;
    const toise_status opened = toise_context_new(toise_context_runtime(context), &own);
    for (int i = 0; opened == TOISE_OK && i < CALLS; i++) {
        const toise_status status = toise_predict(own, self->model, toise_view(row, 1, 4), &label);
        self->served += status == TOISE_OK;
        self->refused += status == TOISE_INVALID && strstr(toise_error(own), "thread");
    }
    toise_context_free(own);
    return NULL;
}

static void check_serving(const toise_model *model, bool serial)
{
    assert_int_equal(toise_model_is_serial(model), serial);
    pthread_t threads[THREADS];
    server others[THREADS];
    server here = {.model = model};
    for (int i = 0; i < THREADS; i++) {
        others[i] = here;
        assert_int_equal(pthread_create(&threads[i], NULL, serve, &others[i]), 0);
    }
    serve(&here);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(serial ? others[i].refused : others[i].served, CALLS);
    }
    assert_int_equal(here.served, CALLS);
}

static void a_kernel_in_lua_is_an_error_on_other_threads(void **state)
{
    lua_State *L = open_state();
    check_serving(model_of(L, "return rml:fit(iris)"), true);
    check_serving(model_of(L, "return learner.blend{ learners = { rml } }:fit(iris)"), true);
    check_serving(model_of(L, "return toise.model_from_bytes(rml:fit(iris):bytes())"), true);
    lua_close(L);
}

static void a_stage_in_lua_is_an_error_on_other_threads(void **state)
{
    lua_State *L = open_state();
    check_serving(model_of(L, "local make = toise.define.learner{ name = 'apart',\n"
                              "  fit = function() return {} end,\n"
                              "  distance = function(_, a, b) return (a - b):abs():sum(2) end }\n"
                              "return make():fit(iris, { classifier = 'knn' })"),
                  true);
    const toise_model *model = toise_retain(
        model_of(L, "local make = toise.define.learner{ name = 'first',\n"
                    "  fit = function() return {} end,\n"
                    "  predict = function(_, x) return x:columns(1, 3):argmax(2) end }\n"
                    "return make():fit(iris)"));
    check_serving(model, true);
    lua_close(L);

    const double row[] = {5, 3, 1, 0.2};
    int32_t label = 0;
    toise_map *tree = NULL;
    toise_model *loaded = NULL;
    assert_int_equal(toise_predict(context, model, toise_view(row, 1, 4), &label),
                     TOISE_BAD_PLUGIN);
    assert_non_null(strstr(toise_error(context), "state is closed"));
    assert_int_equal(toise_model_to_tree(context, model, &tree), TOISE_OK);
    assert_int_equal(toise_model_from_tree(context, tree, &loaded), TOISE_BAD_PLUGIN);
    assert_non_null(strstr(toise_error(context), "needs learner.first, which is written in Lua"));
    toise_release(tree);
    toise_release(model);
}

static void a_model_that_needed_lua_only_to_be_fitted_serves_every_thread(void **state)
{
    lua_State *L = open_state();
    check_serving(model_of(L, "local make = toise.define.learner{ name = 'same',\n"
                              "  fit = function() return toise.eye(4) end }\n"
                              "return make():fit(iris, { classifier = 'knn' })"),
                  false);
    lua_close(L);
}

static void *predict_in_lua(void *L)
{
    return luaL_dostring(L, "assert(#model:predict(iris) == 150)") ? NULL : L;
}

static void a_state_may_be_handed_to_another_thread(void **state)
{
    lua_State *L = open_state();
    model_of(L, "model = rml:fit(iris) return model");
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, NULL, predict_in_lua, L), 0);
    pthread_join(thread, &result);
    assert_non_null(result);
    assert_non_null(predict_in_lua(L));
    lua_close(L);
}

static void *find_file(void *own)
{
    const toise_plugin *plugin = NULL;
    return toise_plugin_find(own, "loss", "filed", &plugin) == TOISE_OK ? own : NULL;
}

static void a_lua_file_runs_only_on_the_thread_of_an_open_state(void **state)
{
    const char *folder = getenv("TMPDIR");
    assert_true(folder && chdir(folder) == 0);
    assert_int_equal(mkdir("loss", 0700), 0);
    FILE *file = fopen("loss/filed.lua", "w");
    assert_non_null(file);
    fputs("return toise.define.loss{ name = 'filed', value = function(t) return t end }", file);
    fclose(file);
    setenv("TOISE_PLUGIN_PATH", ".", true);
    assert_null(find_file(context));
    assert_non_null(strstr(toise_error(context), "written in Lua (./loss/filed.lua)"));

    for (int closed = 0; closed <= 1; closed++) {
        lua_State *L = open_state();
        toise_context *own = NULL;
        assert_int_equal(toise_context_new(toise_context_runtime(toise_lua_context(L)), &own),
                         TOISE_OK);
        pthread_t thread;
        void *found = NULL;
        assert_int_equal(pthread_create(&thread, NULL, find_file, own), 0);
        pthread_join(thread, &found);
        assert_null(found);
        assert_non_null(strstr(toise_error(own), "only on the thread"));
        if (closed) {
            lua_close(L);
            assert_null(find_file(own));
            assert_non_null(strstr(toise_error(own), "state is closed"));
        } else {
            assert_non_null(find_file(own));
            lua_close(L);
        }
        toise_context_free(own);
    }
}

RUN_TESTS(TEST(a_kernel_in_lua_is_an_error_on_other_threads),
          TEST(a_stage_in_lua_is_an_error_on_other_threads),
          TEST(a_model_that_needed_lua_only_to_be_fitted_serves_every_thread),
          TEST(a_state_may_be_handed_to_another_thread),
          TEST(a_lua_file_runs_only_on_the_thread_of_an_open_state));
