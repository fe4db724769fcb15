/* Numbers and text, for the modules that write tables. */
#include "binding.h"

#include <toise/format.h>
#include <toise/texts.h>
#include <utf8proc.h>

static int number_text(lua_State *L, toise_context *context)
{
    if (lua_isinteger(L, 1)) {
        lua_pushfstring(L, "%I", lua_tointeger(L, 1));
    } else {
        char text[TOISE_NUMBER_ROOM];
        lua_pushlstring(L, text, (size_t)toise_write_number(luaL_checknumber(L, 1), text));
    }
    return 1;
}

/* A byte that is not UTF-8 takes one column, as the character that replaces it does. */
static int text_width(lua_State *L, toise_context *context)
{
    size_t size = 0;
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)luaL_checklstring(L, 1, &size);
    lua_Integer width = 0;
    for (size_t at = 0; at < size;) {
        utf8proc_int32_t code = 0;
        const utf8proc_ssize_t length =
            utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(size - at), &code);
        width += length > 0 ? utf8proc_charwidth(code) : 1;
        at += length > 0 ? (size_t)length : 1;
    }
    lua_pushinteger(L, width);
    return 1;
}

static int cell_text(lua_State *L, toise_context *context)
{
    double cell = luaL_checknumber(L, 1);
    toise_text text;
    check(L, toise_texts_find(context, toise_view(&cell, 1, 1), &text));
    lua_pushlstring(L, text.bytes, (size_t)text.length);
    return 1;
}

const lua_function text_functions[] = {
    {"number_text", number_text},
    {"text_width", text_width},
    {"cell_text", cell_text},
    {0},
};
