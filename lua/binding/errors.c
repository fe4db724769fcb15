/* Raising errors that point at the user's line. */
#include "session.h"

#include <stdarg.h>
#include <string.h>

/* A line of toise's own modules would tell a user nothing, so they are skipped. An error in a
 * slot's result gets its position later, from the call that ran the slot. */
static void push_position(lua_State *L)
{
    lua_Debug caller;
    const frame *call = session_of(L)->frame;
    const bool wanted = !call || !call->from_library;
    for (int level = 1; wanted && lua_getstack(L, level, &caller); level++) {
        lua_getinfo(L, "Sl", &caller);
        if (caller.currentline > 0 && !strstr(caller.source, "/lua/5.4/toise/")) {
            lua_pushfstring(L, "%s:%d: ", caller.short_src, caller.currentline);
            return;
        }
    }
    lua_pushliteral(L, "");
}

/* The status is kept beside the message, so that it survives a trip through a slot in Lua. */
static _Noreturn void raise_message(lua_State *L, toise_status status, const char *message)
{
    luaL_checkstack(L, 4, NULL);
    lua_pushstring(L, message);
    push_position(L);
    lua_insert(L, -2);
    lua_concat(L, 2);
    lua_pushvalue(L, -1);
    keep(L, RAISED_ERROR);
    session_of(L)->raised = status;
    lua_error(L);
    __builtin_unreachable();
}

void fail_with(lua_State *L, toise_status status)
{
    raise_message(L, status, toise_error(current_context(L)));
}

void fail(lua_State *L, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    raise_message(L, TOISE_INVALID, message);
}

const char *function_name(lua_State *L)
{
    static const char *const operators[][2] = {
        {"__add", "+"}, {"__sub", "-"}, {"__mul", "*"}, {"__div", "/"},
        {"__pow", "^"}, {"__unm", "-"}, {"__len", "#"}, {"__call", "the iterator"},
    };
    const frame *call = session_of(L)->frame;
    const char *name = call ? call->name : "toise";
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++) {
        if (strcmp(name, operators[i][0]) == 0) {
            return operators[i][1];
        }
    }
    return name;
}

const char *describe(lua_State *L, int index)
{
    const handle_type *type = type_at(L, index);
    if (type && !to_handle(L, index, type)->object) {
        return lua_pushfstring(L, "%s that was closed", type->words);
    }
    if (type) {
        return type->words;
    }
    if (is_tracked(L, index)) {
        return "a value that is being differentiated";
    }
    return lua_isnoneornil(L, index) ? "nil" : lua_pushfstring(L, "a %s", luaL_typename(L, index));
}

void refuse(lua_State *L, int index, const char *wanted)
{
    const frame *call = session_of(L)->frame;
    const handle_type *type = type_at(L, index);
    const bool closed = type && !to_handle(L, index, type)->object;
    const bool dotted = index == 1 && call && call->method && !closed;
    fail(L, "%s needs %s, not %s%s", function_name(L), wanted, describe(L, index),
         dotted ? ": call it with a colon" : "");
}

void refuse_shapes(lua_State *L, const char *wanted, toise_matrix a, toise_matrix b)
{
    fail(L, "%s needs %s, not %lld x %lld and %lld x %lld", function_name(L), wanted,
         (long long)a.rows, (long long)a.columns, (long long)b.rows, (long long)b.columns);
}
