/* Calls from the library back into Lua, and the hooks for warnings and progress. */
#include "session.h"

#include <string.h>

bool host_cancelled(const session *own)
{
    return own->host.cancelled && own->host.cancelled(own->host.host);
}

typedef struct {
    lua_task task;
    void *argument;
} task_call;

static int run_task(lua_State *L)
{
    const task_call *work = lua_touserdata(L, 1);
    lua_pop(L, 1);
    work->task(L, work->argument);
    return 0;
}

static int error_text(lua_State *L)
{
    luaL_tolstring(L, 1, NULL);
    return 1;
}

/* An error gains a prefix from each call that it passes through, so a long message is cut in the
 * middle, to keep the cause at its end. */
static void set_message(toise_context *context, const char *message)
{
    enum { HEAD = 100, TAIL = 300 };
    const size_t length = strlen(message);
    if (length > HEAD + TAIL) {
        toise_set_error(context, "%.*s ... %s", HEAD, message, message + length - TAIL);
    } else {
        toise_set_error(context, "%s", message);
    }
}

/* Pops the error. One of toise's own keeps its status: a line search backs off from TOISE_DOMAIN.
 */
static toise_status take_error(lua_State *L, const session *own, toise_context *context, int code)
{
    push_kept(L, RAISED_ERROR);
    const toise_status known = lua_rawequal(L, -1, -2) ? own->raised : TOISE_INVALID;
    lua_pop(L, 1);
    lua_pushcfunction(L, error_text);
    lua_insert(L, -2);
    lua_pcall(L, 1, 1, 0);
    set_message(context, lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "failed");
    lua_pop(L, 1);
    /* Ctrl-C raises an ordinary error in Lua code; it must not pass for one failed trial. */
    if (host_cancelled(own)) {
        return TOISE_CANCELLED;
    }
    return code == LUA_ERRMEM ? TOISE_NO_MEMORY : known;
}

toise_status call_lua(session *own, toise_context *context, const char *name, lua_task task,
                      void *argument, int error_slot)
{
    lua_State *L = running_state(own);
    if (!lua_checkstack(L, LUA_MINSTACK)) {
        return TOISE_FAIL(context, TOISE_NO_MEMORY, "Lua's stack is full");
    }
    frame call = {
        .L = L, .context = context, .name = name, .from_library = true, .outer = own->frame};
    task_call work = {task, argument};
    lua_pushcfunction(L, run_task);
    lua_pushlightuserdata(L, &work);
    own->frame = &call;
    const int code = lua_pcall(L, 1, 0, 0);
    if (code != LUA_OK && error_slot) {
        lua_pushvalue(L, -1);
        keep(L, error_slot);
    }
    const toise_status status = code == LUA_OK ? TOISE_OK : take_error(L, own, context, code);
    own->frame = call.outer;
    return status;
}

/* ---- References that scratch holds ---- */

struct reference {
    const session *own;
    int key;
};

static void drop_reference(void *object)
{
    const reference *held = object;
    if (held->own->context && lua_checkstack(running_state(held->own), 2)) {
        luaL_unref(running_state(held->own), LUA_REGISTRYINDEX, held->key);
    }
}

reference *hold_reference(lua_State *L)
{
    toise_context *context = current_context(L);
    reference *held = toise_object_new(context, 1, sizeof(reference), drop_reference);
    check(L, held ? TOISE_OK : TOISE_NO_MEMORY);
    *held = (reference){session_of(L), LUA_NOREF};
    check(L, toise_hold(context, held));
    held->key = luaL_ref(L, LUA_REGISTRYINDEX);
    return held;
}

void push_reference(lua_State *L, const reference *held)
{
    lua_rawgeti(L, LUA_REGISTRYINDEX, held->key);
}

/* ---- Hooks. One that raises cancels the work, and the guard raises its error. ---- */

typedef struct {
    int hook;
    const char *text;
    int64_t done;
    int64_t total;
} event;

static void call_hook(lua_State *L, void *argument)
{
    const event *report = argument;
    if (push_kept(L, report->hook) == LUA_TNIL) {
        return;
    }
    lua_pushstring(L, report->text);
    if (report->hook == PROGRESS_HOOK) {
        lua_pushinteger(L, report->done);
        lua_pushinteger(L, report->total);
    }
    lua_call(L, lua_gettop(L) - 1, 0);
}

static void send_to_hook(session *own, event report)
{
    if (own->frame && !own->hook_failed) {
        own->hook_failed = call_lua(own, own->hook_context, "the hook", call_hook, &report,
                                    HOOK_ERROR) != TOISE_OK;
    }
}

/* Also remembers the message. */
static bool was_given(session *own, const char *message)
{
    const uint64_t hash = toise_value_hash(toise_string(message), 0);
    for (int i = 0; i < REMEMBERED_WARNINGS; i++) {
        if (own->warnings[i] == hash) {
            return true;
        }
    }
    memmove(own->warnings + 1, own->warnings, sizeof own->warnings - sizeof hash);
    own->warnings[0] = hash;
    return false;
}

static bool warns_once(const frame *call)
{
    return call && (call->warns_once || warns_once(call->outer));
}

void warn_once(lua_State *L, bool afresh)
{
    session *own = session_of(L);
    own->frame->warns_once = true;
    if (afresh && !warns_once(own->frame->outer)) {
        memset(own->warnings, 0, sizeof own->warnings);
    }
}

static void on_warning(void *host, const char *message)
{
    session *own = host;
    if (warns_once(own->frame) && was_given(own, message)) {
        return;
    }
    if (own->host.warning) {
        own->host.warning(own->host.host, message);
    }
    send_to_hook(own, (event){.hook = WARNING_HOOK, .text = message});
}

static void on_progress(void *host, const char *task, int64_t done, int64_t total)
{
    session *own = host;
    if (own->host.progress) {
        own->host.progress(own->host.host, task, done, total);
    }
    send_to_hook(own, (event){PROGRESS_HOOK, task, done, total});
}

static bool is_cancelled(void *host)
{
    const session *own = host;
    return own->hook_failed || host_cancelled(own);
}

void connect_hooks(session *own)
{
    toise_callbacks callbacks = {.size = sizeof callbacks, .host = own, .cancelled = is_cancelled};
    toise_set_callbacks(own->hook_context, &callbacks);
    callbacks.warning = on_warning;
    callbacks.progress = on_progress;
    toise_set_callbacks(own->context, &callbacks);
}
