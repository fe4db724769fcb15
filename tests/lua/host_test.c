/* A host with its own lua_State. */
#include "support/harness.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <toise/loss.h>
#include <toise/lua.h>

static void run(lua_State *L, const char *source)
{
    if (luaL_dostring(L, source)) {
        harness_fail(__FILE__, __LINE__, "%s", lua_tostring(L, -1));
    }
}

static lua_State *open_in(lua_State *L)
{
    luaL_openlibs(L);
    if (toise_lua_open(L, toise_prefix(context)) != LUA_OK) {
        harness_fail(__FILE__, __LINE__, "%s", lua_tostring(L, -1));
    }
    lua_setglobal(L, "toise");
    return L;
}

static void objects_pass_both_ways_and_outlive_the_state(void **state)
{
    const toise_data *data = random_data(60, 3, 2);
    lua_State *L = open_in(luaL_newstate());
    toise_lua_push_data(L, data);
    lua_setglobal(L, "data");
    toise_lua_push_part(L, part("knn{ k = 1 }"));
    lua_setglobal(L, "knn");
    run(L, "model = knn:fit(data) return model, data, knn");
    assert_ptr_equal(toise_lua_to_data(L, 2), data);
    assert_string_equal(toise_part_plugin(toise_lua_to_part(L, 3))->name, "knn");
    assert_null(toise_lua_to_model(L, 2));
    const toise_model *model = toise_retain(toise_lua_to_model(L, 1));
    assert_ok(toise_hold(context, model));
    lua_close(L);

    L = open_in(luaL_newstate());
    toise_lua_push_model(L, model);
    assert_ptr_equal(toise_lua_to_model(L, -1), model);
    lua_close(L);
    double score = 0;
    assert_ok(toise_score(context, model, data, NULL, &score));
    assert_near(score, 1, 0);
}

static void a_script_cannot_change_the_hosts_arrays(void **state)
{
    const double items[] = {1, 2, 3, 4};
    toise_array *column = NULL;
    assert_ok(
        toise_array_wrap(context, toise_columns(toise_view(items, 2, 2), 1, 1), NULL, &column));
    assert_ok(toise_hold(context, column));
    lua_State *L = open_in(luaL_newstate());
    toise_lua_push_array(L, column);
    lua_setglobal(L, "m");
    run(L, "return m:set(1, 1, 9)");
    const toise_array *seen = toise_lua_to_array(L, -1);
    assert_ok(toise_hold(context, toise_retain(seen)));
    run(L, "m:set(2, 1, 7)");
    lua_close(L);
    assert_matrix_near(seen->matrix, toise_view((const double[]){9, 4}, 2, 1), 0);
}

static void a_lua_part_runs_from_c_and_fails_once_its_state_is_closed(void **state)
{
    lua_State *L = open_in(luaL_newstate());
    run(L,
        "return toise.define.loss{ name = 'twice', evaluate = function(t) return 2 * t, 2 end }()");
    const toise_part *loss = toise_retain(toise_lua_to_part(L, -1));
    assert_ok(toise_hold(context, loss));
    double value = 0;
    double slope = 0;
    toise_loss_block block = {sizeof block, 1, 1, &(double){3}, &value, &slope};
    assert_ok(toise_loss_evaluate(context, loss, &block));
    assert_near(value, 6, 0);
    assert_int_equal(lua_gettop(L), 1);
    lua_close(L);
    assert_fails(toise_loss_evaluate(context, loss, &block), TOISE_BAD_PLUGIN, "closed");
}

static void count_warning(void *host, const char *message)
{
    ++*(int *)host;
}

static bool after_a_warning(void *host)
{
    return *(int *)host > 0;
}

static void the_host_hears_warnings_cancels_and_sets_limits(void **state)
{
    int warnings = 0;
    lua_State *L = open_in(luaL_newstate());
    toise_lua_set_callbacks(L, &(toise_callbacks){.size = sizeof(toise_callbacks),
                                                  .host = &warnings,
                                                  .warning = count_warning,
                                                  .cancelled = after_a_warning});
    assert_ok(toise_configure(toise_lua_context(L), "memory", "32M"));
    run(L, "assert(toise.configure().memory == 32 << 20) toise.warn('now')");
    assert_int_equal(warnings, 1);
    assert_true(luaL_dostring(L, "toise.learner.scale():fit{ { 1 }, { 2 } }"));
    assert_non_null(strstr(lua_tostring(L, -1), "interrupted"));
    lua_close(L);
}

static void a_wrong_prefix_is_an_error(void **state)
{
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    run(L, "package.path = ''");
    assert_int_equal(toise_lua_open(L, "nowhere"), LUA_ERRRUN);
    assert_non_null(strstr(lua_tostring(L, -1), "nowhere"));
    lua_close(L);
}

/* glibc counts its cache of small freed blocks as in use, so each reading fills that cache first.
 */
static size_t heap_in_use(void)
{
    enum { LARGEST_CACHED = 1032, MORE_THAN_CACHED = 16 };
    for (size_t size = 24; size <= LARGEST_CACHED; size += 16) {
        void *volatile blocks[MORE_THAN_CACHED];
        for (int i = 0; i < MORE_THAN_CACHED; i++) {
            blocks[i] = malloc(size);
        }
        for (int i = 0; i < MORE_THAN_CACHED; i++) {
            free(blocks[i]);
        }
    }
    return mallinfo2().uordblks;
}

static void a_thousand_states_neither_grow_nor_crash(void **state)
{
    size_t settled = 0;
    for (int i = 0; i < 1000; i++) {
        lua_State *L = open_in(luaL_newstate());
        run(L, "toise.define.loss{ name = 'own', options = { list = { 1 } }, evaluate = print }()\n"
               "model = toise.learner.knn{ k = 1 }:fit(toise.data({ { 1 }, { 2 } }, { 1, 2 }))");
        lua_close(L);
        settled = i == 100 ? heap_in_use() : settled;
    }
    /* Less than one smallest block for each state. */
    assert_true(heap_in_use() < settled + 900 * 16);
}

/* ---- Lua's allocator fails from one request on. ---- */

static void *allocate(void *budget, void *block, size_t old_size, size_t size)
{
    int64_t *left = budget;
    if (size == 0) {
        free(block);
        return NULL;
    }
    const bool grows = !block || size > old_size;
    return grows && (*left)-- <= 0 ? NULL : realloc(block, size);
}

static const char job[] =
    "local data = toise.data({ { 1, 0 }, { 2, 1 }, { 4, 7 }, { 5, 9 } }, { 1, 1, 'b', 'b' })\n"
    "local descent = toise.define.optimizer{ name = 'descent', options = { max_iterations = 2 },\n"
    "  step = function(_, gradient) return -gradient end }\n"
    "local loss = toise.define.loss{ name = 'own', options = { list = false },\n"
    "  evaluate = function(t) return t:log1p(), 1 / (1 + t) end }\n"
    "local rgml = toise.learner.rgml{ loss = loss{ list = { 1 } }, optimizer = descent() }\n"
    "local model = toise.learner.pipeline{ rgml, toise.learner.knn{ k = 1 } }:fit(data)\n"
    "local path = os.getenv('TMPDIR') .. '/job'\n"
    "model:save(path .. '.npz') data:save(path .. '.csv')\n"
    "model = toise.load_model(path .. '.npz')\n"
    "for batch in toise.batches(path .. '.csv', { like = model }) do model:predict(batch) end\n"
    "local _ = { model.report, model:components(), data:mislabel{ rate = 0.2 }, data:split() }\n"
    "toise.loss.filed()\n"
    "local rml = toise.learner.rml{ lambda = 1 }\n"
    "rml:import(rml:online():update(data):export()):model()\n"
    "toise.minimize{ start = { 1 }, cost = function(x) return x:dot(x), 2 * x end }\n"
    "require('toise.core').run_trials({ { learner = 'centroid', data = data } }, type)\n";

static void lua_may_run_out_of_memory_at_each_allocation_of_a_job(void **state)
{
    int64_t left = INT64_MAX;
    lua_State *L = open_in(lua_newstate(allocate, &left));
    run(L, "assert(os.execute [[cd $TMPDIR && mkdir loss && echo > loss/filed.lua \\\n"
           "  'return toise.define.loss{ name = \"filed\", value = print }']])");
    const char *folder = getenv("TMPDIR");
    setenv("TOISE_PLUGIN_PATH", folder ? folder : "", true);
    assert_int_equal(luaL_loadstring(L, job), LUA_OK);
    int64_t failures = 0;
    for (int code = LUA_ERRMEM; code != LUA_OK; failures++) {
        lua_settop(L, 1);
        lua_pushvalue(L, 1);
        left = failures;
        code = lua_pcall(L, 0, 0, 0);
        left = INT64_MAX;
        if (code != LUA_OK && !strstr(lua_tostring(L, -1), "memory")) {
            harness_fail(__FILE__, __LINE__, "%s", lua_tostring(L, -1));
        }
        lua_gc(L, LUA_GCCOLLECT);
        assert_int_equal(toise_memory_used(toise_lua_context(L)), 0);
    }
    lua_close(L);
    print_message("# %lld allocations failed in turn\n", (long long)failures);
    assert_true(failures > 100);
}

static void lua_may_run_out_of_memory_at_each_allocation_of_opening(void **state)
{
    int64_t failures = 0;
    for (int code = LUA_ERRMEM; code != LUA_OK; failures++) {
        int64_t left = INT64_MAX;
        lua_State *L = lua_newstate(allocate, &left);
        luaL_openlibs(L);
        left = failures;
        code = toise_lua_open(L, toise_prefix(context));
        left = INT64_MAX;
        assert_int_equal(toise_lua_open(L, toise_prefix(context)), LUA_OK);
        run(L, "assert(require('toise').eye(2):trace() == 2)");
        lua_close(L);
    }
    print_message("# %lld allocations failed in turn\n", (long long)failures);
    assert_true(failures > 100);
}

RUN_TESTS(TEST(objects_pass_both_ways_and_outlive_the_state),
          TEST(a_script_cannot_change_the_hosts_arrays),
          TEST(a_lua_part_runs_from_c_and_fails_once_its_state_is_closed),
          TEST(the_host_hears_warnings_cancels_and_sets_limits), TEST(a_wrong_prefix_is_an_error),
          TEST(a_thousand_states_neither_grow_nor_crash),
          TEST(lua_may_run_out_of_memory_at_each_allocation_of_a_job),
          TEST(lua_may_run_out_of_memory_at_each_allocation_of_opening));
