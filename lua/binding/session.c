/* The session, and the guard around every function that Lua calls. */
#include "session.h"

static const char session_key = 0;

/* Below this much new memory a collection costs more than it gives back. */
#define LEAST_GARBAGE ((int64_t)2 << 20)

session *session_of(lua_State *L)
{
    lua_rawgetp(L, LUA_REGISTRYINDEX, &session_key);
    session *own = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return own;
}

int push_kept(lua_State *L, int which)
{
    lua_rawgetp(L, LUA_REGISTRYINDEX, &session_key);
    const int type = lua_getiuservalue(L, -1, which);
    lua_remove(L, -2);
    return type;
}

void keep(lua_State *L, int which)
{
    lua_rawgetp(L, LUA_REGISTRYINDEX, &session_key);
    lua_insert(L, -2);
    lua_setiuservalue(L, -2, which);
    lua_pop(L, 1);
}

lua_State *running_state(const session *own)
{
    return own->frame ? own->frame->L : own->main;
}

toise_context *current_context(lua_State *L)
{
    const session *own = session_of(L);
    return own->frame ? own->frame->context : own->context;
}

void *new_scratch(lua_State *L, int64_t count, size_t item_size)
{
    void *block = toise_scratch(current_context(L), count, item_size);
    check(L, block ? TOISE_OK : TOISE_NO_MEMORY);
    return block;
}

static int close_session(lua_State *L)
{
    session *own = lua_touserdata(L, 1);
    toise_context *context = own->context;
    if (context) {
        close_definitions(own);
        own->context = NULL;
        toise_context_free(own->hook_context);
        toise_context_free(context);
    }
    return 0;
}

void open_session(lua_State *L)
{
    if (session_of(L)) {
        return;
    }
    session *own = lua_newuserdatauv(L, sizeof(session), PROGRESS_HOOK);
    *own = (session){.thread = pthread_self()};
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, close_session);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    own->main = lua_tothread(L, -1);
    lua_pop(L, 1);

    toise_runtime *runtime = NULL;
    const bool made = toise_runtime_new(&runtime) == TOISE_OK &&
                      toise_context_new(runtime, &own->context) == TOISE_OK &&
                      toise_context_new(runtime, &own->hook_context) == TOISE_OK &&
                      register_loader(own) == TOISE_OK;
    toise_release(runtime);
    if (!made || toise_configure_from_environment(own->context) != TOISE_OK) {
        lua_pushstring(L, made ? toise_error(own->context) : "not enough memory");
        lua_error(L);
    }
    connect_hooks(own);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &session_key);
}

/* ---- The collector sees a handle's few bytes, and not its object. ---- */

static void collect(lua_State *L, session *own)
{
    lua_gc(L, LUA_GCCOLLECT);
    own->live_bytes = toise_memory_used(own->context);
}

/* A collection takes time in proportion to Lua's heap. So one is run when toise's memory has grown
 * by the size of that heap, or sooner if the growth passes a quarter of the room under the
 * limit. */
void relieve_memory(lua_State *L, session *own)
{
    const int64_t used = toise_memory_used(own->context);
    const int64_t growth = used - own->live_bytes;
    if (growth < 0) {
        own->live_bytes = used;
        return;
    }
    const int64_t room = toise_memory_limit(own->context) - own->live_bytes;
    const int64_t heap = (int64_t)lua_gc(L, LUA_GCCOUNT) * 1024;
    const bool due = growth > room / 4 || growth > LEAST_GARBAGE + heap;
    if (due && lua_gc(L, LUA_GCISRUNNING) == 1) {
        collect(L, own);
    }
}

/* ---- The guard ---- */

static int run_body(lua_State *L)
{
    const lua_function *function = lua_touserdata(L, -2);
    toise_context *context = lua_touserdata(L, -1);
    lua_pop(L, 2);
    return function->body(L, context);
}

/* Runs the function on a copy of its arguments, and leaves its results or its error above them. */
static bool attempt(lua_State *L, session *own, const lua_function *function, int count)
{
    frame call = {.L = L,
                  .context = own->frame ? own->frame->context : own->context,
                  .name = function->name,
                  .method = lua_toboolean(L, lua_upvalueindex(3)),
                  .outer = own->frame};
    lua_pushcfunction(L, run_body);
    for (int i = 1; i <= count; i++) {
        lua_pushvalue(L, i);
    }
    lua_pushlightuserdata(L, (void *)function);
    lua_pushlightuserdata(L, call.context);
    const toise_mark mark = toise_scratch_mark(call.context);
    own->frame = &call;
    const int code = lua_pcall(L, count + 2, LUA_MULTRET, 0);
    toise_rewind(call.context, mark, TOISE_OK);
    own->frame = call.outer;
    return code == LUA_OK;
}

/* Whether the error on top of the stack is a lack of memory that a collection has eased. */
static bool worth_retrying(lua_State *L, session *own, int64_t used_before)
{
    push_kept(L, RAISED_ERROR);
    const bool starved = own->raised == TOISE_NO_MEMORY && lua_rawequal(L, -1, -2);
    lua_pop(L, 1);
    if (starved) {
        collect(L, own);
    }
    return starved && own->live_bytes < used_before;
}

/* ---- A call with a tracked argument is handed over to toise.autodiff ---- */

static bool push_differentiator(lua_State *L, int index)
{
    return lua_istable(L, index) && luaL_getmetafield(L, index, "__differentiate") != LUA_TNIL;
}

bool is_tracked(lua_State *L, int index)
{
    const bool tracked = push_differentiator(L, index);
    lua_pop(L, tracked ? 1 : 0);
    return tracked;
}

/* Leaves the results alone on the stack, unless no argument is tracked. */
static bool differentiate(lua_State *L, const lua_function *function, int count)
{
    for (int i = 1; i <= count; i++) {
        if (push_differentiator(L, i)) {
            lua_pushstring(L, function->name);
            lua_rotate(L, 1, 2);
            lua_call(L, count + 1, LUA_MULTRET);
            return true;
        }
    }
    return false;
}

static int guard(lua_State *L)
{
    session *own = lua_touserdata(L, lua_upvalueindex(1));
    const lua_function *function = lua_touserdata(L, lua_upvalueindex(2));
    const int count = lua_gettop(L);
    if (!own->context) {
        return luaL_error(L, "toise cannot be used while its Lua state is closing");
    }
    if (!pthread_equal(own->thread, pthread_self())) {
        move_definitions(own); /* The host has handed the state to another thread. */
    }
    luaL_checkstack(L, count + LUA_MINSTACK, NULL);
    if (differentiate(L, function, count)) {
        return lua_gettop(L);
    }
    const int64_t used = toise_memory_used(own->context);
    if (function->once && used > toise_memory_limit(own->context) / 8) {
        collect(L, own);
    }
    bool succeeded = attempt(L, own, function, count);
    if (!succeeded && !function->once && worth_retrying(L, own, used)) {
        lua_settop(L, count);
        succeeded = attempt(L, own, function, count);
    }
    if (own->hook_failed) {
        own->hook_failed = false;
        push_kept(L, HOOK_ERROR);
        return lua_error(L);
    }
    if (!succeeded) {
        return lua_error(L);
    }
    relieve_memory(L, own);
    return lua_gettop(L) - count;
}

void push_function(lua_State *L, const lua_function *function, bool method)
{
    lua_pushlightuserdata(L, session_of(L));
    lua_pushlightuserdata(L, (void *)function);
    lua_pushboolean(L, method);
    lua_pushcclosure(L, guard, 3);
}

void set_functions(lua_State *L, const lua_function *functions, bool methods)
{
    for (const lua_function *function = functions; function && function->name; function++) {
        push_function(L, function, methods);
        lua_setfield(L, -2, function->name);
    }
}
