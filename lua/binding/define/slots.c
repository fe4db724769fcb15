/* Running a slot that is written in Lua. It gets copies, and what it returns is copied back. */
#include "define.h"

typedef struct {
    slot_call call;
    slot_body body;
} slot_task;

static const definition *definition_of(const toise_part *part)
{
    return toise_part_plugin(part)->data;
}

static void push_entry(lua_State *L, const toise_part *part, const char *name)
{
    lua_rawgeti(L, LUA_REGISTRYINDEX, definition_of(part)->slots);
    lua_getfield(L, -1, name);
    lua_remove(L, -2);
}

static void run_body(lua_State *L, void *argument)
{
    slot_task *task = argument;
    relieve_memory(L, session_of(L));
    push_entry(L, task->call.part, task->call.name);
    task->body(L, &task->call);
}

toise_status reach_session(const definition *made, toise_context *context, const char *kind,
                           const char *name, session **own)
{
    if (!pthread_equal(made->thread, pthread_self())) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s.%s is written in Lua, so it runs only on the thread of its Lua "
                          "state: write it in C to serve other threads",
                          kind, name);
    }
    if (!made->own) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "%s.%s is written in Lua, and its Lua state is closed", kind, name);
    }
    *own = made->own;
    return TOISE_OK;
}

toise_status run_slot(const void *self, toise_context *context, const char *name, slot_body body,
                      void *arguments)
{
    slot_task task = {{toise_self_part(self), name, context, arguments}, body};
    const toise_plugin *plugin = toise_part_plugin(task.call.part);
    session *own = NULL;
    TOISE_TRY(reach_session(plugin->data, context, plugin->kind, plugin->name, &own));
    toise_status status = call_lua(own, context, name, run_body, &task, 0);
    if (status == TOISE_OK && task.call.outside) {
        status = TOISE_FAIL(context, TOISE_DOMAIN, "%s found no finite result", name);
    }
    return status == TOISE_OK ? status
                              : TOISE_FAIL(context, status, "%s.%s: %s", plugin->kind, plugin->name,
                                           toise_error(context));
}

void invoke(lua_State *L, const slot_call *call, int results)
{
    push_value(L, toise_map_value(toise_part_options(call->part)));
    lua_call(L, lua_gettop(L) - 1, results);
}

void take_matrix(lua_State *L, int index, const char *what, toise_matrix to)
{
    if (!lua_istable(L, index) && !to_handle(L, index, &matrix_type)) {
        fail(L, "%s must return %s as a %lld x %lld matrix, not %s", function_name(L), what,
             (long long)to.rows, (long long)to.columns, describe(L, index));
    }
    toise_matrix from = check_matrix(L, index);
    if (to.columns == 1 && from.rows == 1 && from.columns == to.rows) {
        from = toise_view(from.data, to.rows, 1);
    }
    if (from.rows != to.rows || from.columns != to.columns) {
        fail(L, "%s returned %s in the wrong shape: %lld x %lld, where %lld x %lld is expected",
             function_name(L), what, (long long)from.rows, (long long)from.columns,
             (long long)to.rows, (long long)to.columns);
    }
    toise_copy(from, to);
}

double take_number(lua_State *L, int index, const char *what)
{
    if (to_handle(L, index, &matrix_type) && item_count(check_matrix(L, index)) == 1) {
        return check_matrix(L, index).data[0];
    }
    if (lua_type(L, index) != LUA_TNUMBER) {
        fail(L, "%s must return %s as a number, not %s", function_name(L), what,
             describe(L, index));
    }
    return lua_tonumber(L, index);
}
