/* Limits, the clock and the hooks. */
#include "session.h"

static int limits(lua_State *L, toise_context *context)
{
    context = session_of(L)->context;
    lua_newtable(L);
    set_field(L, "threads", toise_number(toise_threads(context)));
    set_field(L, "memory", toise_number((double)toise_memory_limit(context)));
    set_field(L, "used", toise_number((double)toise_memory_used(context)));
    set_field(L, "isa", toise_string(toise_isa_name(toise_instruction_set(context))));
    return 1;
}

static int configure(lua_State *L, toise_context *context)
{
    static const char *const names[] = {"threads", "processes", "memory", "isa"};
    check_options(L, 1, "threads memory processes isa");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (!push_option(L, 1, names[i])) {
            continue;
        }
        if (session_of(L)->frame->outer) {
            fail(L, "configure cannot change a limit from inside a fit or another call of toise");
        }
        const char *text = NULL;
        if (lua_type(L, -1) == LUA_TNUMBER) {
            check(L, toise_sprintf(context, &text, "%.17g", lua_tonumber(L, -1)));
        } else {
            text = check_text(L, -1, names[i]);
        }
        check(L, toise_configure(context, names[i], text));
    }
    return limits(L, context);
}

static int clock_seconds(lua_State *L, toise_context *context)
{
    lua_pushnumber(L, toise_clock());
    return 1;
}

static int type_name(lua_State *L, toise_context *context)
{
    const handle_type *type = type_at(L, 1);
    lua_pushstring(L, type ? type->name : NULL);
    return 1;
}

static int swap_hook(lua_State *L, int hook)
{
    lua_settop(L, 1);
    if (!lua_isnil(L, 1) && !lua_isfunction(L, 1)) {
        refuse(L, 1, "a function or nil");
    }
    push_kept(L, hook);
    lua_pushvalue(L, 1);
    keep(L, hook);
    return 1;
}

static int on_warning(lua_State *L, toise_context *context)
{
    return swap_hook(L, WARNING_HOOK);
}

static int on_progress(lua_State *L, toise_context *context)
{
    return swap_hook(L, PROGRESS_HOOK);
}

/* Inside a slot, the warning goes to the model's report. */
static int warn(lua_State *L, toise_context *context)
{
    check(L, toise_warn(context, "%s", check_text(L, 1, "the message")));
    return 0;
}

static int interrupted(lua_State *L, toise_context *context)
{
    lua_pushboolean(L, host_cancelled(session_of(L)));
    return 1;
}

const lua_function runtime_functions[] = {
    {"configure", configure}, {"limits", limits},           {"clock", clock_seconds},
    {"type", type_name},      {"on_warning", on_warning},   {"on_progress", on_progress},
    {"warn", warn},           {"interrupted", interrupted}, {0},
};
