/* Plain arguments and tables of options. Nothing is coerced: "3" is not a number. */
#include "binding.h"

#include <string.h>

static _Noreturn void refuse_argument(lua_State *L, int index, const char *what, const char *wanted)
{
    const char *given =
        lua_type(L, index) == LUA_TNUMBER ? luaL_tolstring(L, index, NULL) : describe(L, index);
    fail(L, "%s: %s must be %s, not %s", function_name(L), what, wanted, given);
}

const char *check_text(lua_State *L, int index, const char *what)
{
    if (lua_type(L, index) != LUA_TSTRING) {
        refuse_argument(L, index, what, "a string");
    }
    size_t length = 0;
    const char *text = lua_tolstring(L, index, &length);
    if (strlen(text) != length) {
        fail(L, "%s: %s must not hold a zero byte", function_name(L), what);
    }
    return text;
}

double check_number(lua_State *L, int index, const char *what)
{
    if (lua_type(L, index) != LUA_TNUMBER) {
        refuse_argument(L, index, what, "a number");
    }
    return lua_tonumber(L, index);
}

int64_t check_integer(lua_State *L, int index, const char *what, int64_t minimum, int64_t maximum)
{
    int whole = 0;
    const int64_t integer = lua_tointegerx(L, index, &whole);
    if (lua_type(L, index) != LUA_TNUMBER || !whole || integer < minimum || integer > maximum) {
        char wanted[80] = "an integer";
        if (minimum > INT64_MIN) {
            snprintf(wanted, sizeof wanted, "an integer from %lld to %lld", (long long)minimum,
                     (long long)maximum);
        }
        refuse_argument(L, index, what, wanted);
    }
    return integer;
}

int64_t *check_positions(lua_State *L, int index, const char *what, int64_t bound, int64_t *count)
{
    if (!lua_istable(L, index)) {
        refuse(L, index, "a list of positions");
    }
    *count = (int64_t)lua_rawlen(L, index);
    int64_t *positions = new_scratch(L, *count, sizeof(int64_t));
    for (int64_t i = 0; i < *count; i++) {
        lua_rawgeti(L, index, i + 1);
        positions[i] = check_integer(L, -1, what, 1, bound) - 1;
        lua_pop(L, 1);
    }
    return positions;
}

/* The core words the message, and suggests the nearest name, as it does for a part's options. */
static void refuse_option(lua_State *L, const char *names, const char *name)
{
    toise_context *context = current_context(L);
    const int64_t length = (int64_t)strlen(names);
    char *words = memcpy(new_scratch(L, length + 1, 1), names, length);
    toise_option *schema = new_scratch(L, length + 1, sizeof(toise_option));
    for (toise_option *option = schema; words; option++) {
        option->name = strsep(&words, " ");
    }
    toise_map *given = NULL;
    toise_map *resolved = NULL;
    HOLD(L, context, given, toise_map_new(context, &given));
    check(L, toise_map_set(context, given, name, toise_boolean(true)));
    HOLD(L, context, resolved,
         toise_resolve_options(context, function_name(L), schema, given, NULL, &resolved));
}

void check_options(lua_State *L, int index, const char *names)
{
    if (lua_isnoneornil(L, index)) {
        /* Put a nil at the index, so that it does not come to refer to the next value pushed. */
        lua_settop(L, index > lua_gettop(L) ? index : lua_gettop(L));
        return;
    }
    if (!lua_istable(L, index)) {
        refuse(L, index, "a table of options");
    }
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        if (lua_type(L, -2) != LUA_TSTRING) {
            fail(L, "%s takes its options by name: %s", function_name(L), names);
        }
        if (!toise_has_word(names, lua_tostring(L, -2))) {
            refuse_option(L, names, lua_tostring(L, -2));
        }
    }
}

bool push_option(lua_State *L, int index, const char *name)
{
    if (!lua_istable(L, index)) {
        return false;
    }
    if (lua_getfield(L, index, name) == LUA_TNIL) {
        lua_pop(L, 1);
        return false;
    }
    return true;
}

void push_required(lua_State *L, int index, const char *name)
{
    if (!push_option(L, index, name)) {
        fail(L, "%s needs the option %s", function_name(L), name);
    }
}

double number_option(lua_State *L, int index, const char *name, double fallback)
{
    return push_option(L, index, name) ? check_number(L, -1, name) : fallback;
}

uint64_t seed_option(lua_State *L, int index)
{
    return push_option(L, index, "seed") ? check_integer(L, -1, "seed", INT64_MIN, INT64_MAX) : 1;
}
