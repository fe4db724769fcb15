/* Numbers and text, for the modules that write tables. */
#include "binding.h"

#include <string.h>
#include <toise/format.h>
#include <toise/texts.h>
#include <utf8proc.h>

/* Returns the text's length. From 1e15 on, toise_write_number would give an integer an exponent. */
static size_t write_number(lua_State *L, int index, char text[TOISE_NUMBER_ROOM])
{
    const double number = luaL_checknumber(L, index);
    if (lua_isinteger(L, index) && fabs(number) >= 1e15) {
        return (size_t)snprintf(text, TOISE_NUMBER_ROOM, "%lld", lua_tointeger(L, index));
    }
    return (size_t)toise_write_number(number, text);
}

static int number_text(lua_State *L, toise_context *context)
{
    char text[TOISE_NUMBER_ROOM];
    lua_pushlstring(L, text, write_number(L, 1, text));
    return 1;
}

/* Without quotes, a reader could cut the text, trim it, or take it for a comment. */
static bool needs_quotes(toise_cell cell, bool has_guard)
{
    for (int64_t i = 0; i < cell.length; i++) {
        if (cell.text[i] && strchr("\",;\t\r\n", cell.text[i])) {
            return true;
        }
    }
    const bool starts_badly = !has_guard && (*cell.text == ' ' || *cell.text == '#');
    return starts_badly || (cell.length > 0 && cell.text[cell.length - 1] == ' ');
}

/* A spreadsheet runs what looks like a formula, even in quotes, unless an apostrophe comes first.
 */
static void add_csv_text(luaL_Buffer *lines, toise_cell cell)
{
    const bool has_guard = toise_is_formula(cell);
    const char *quote = needs_quotes(cell, has_guard) ? "\"" : "";
    luaL_addstring(lines, quote);
    luaL_addstring(lines, has_guard ? "'" : "");
    for (int64_t i = 0; i < cell.length; i++) {
        if (cell.text[i] == '"') {
            luaL_addchar(lines, '"');
        }
        luaL_addchar(lines, cell.text[i]);
    }
    luaL_addstring(lines, quote);
}

static int csv_lines(lua_State *L, toise_context *context)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    const int64_t width = check_integer(L, 2, "the width", 1, INT32_MAX);
    const lua_Integer count = luaL_len(L, 1);
    /* The buffer must stay on top of the stack, so each cell is put below it. */
    const int cell = 2;
    luaL_Buffer lines;
    luaL_buffinit(L, &lines);
    for (lua_Integer i = 1; i <= count; i++) {
        const int type = lua_rawgeti(L, 1, i);
        lua_replace(L, cell);
        if (type == LUA_TNUMBER) {
            char text[TOISE_NUMBER_ROOM];
            luaL_addlstring(&lines, text, write_number(L, cell, text));
        } else {
            size_t length = 0;
            const char *text = luaL_checklstring(L, cell, &length);
            add_csv_text(&lines, (toise_cell){.text = text, .length = (int64_t)length});
        }
        luaL_addchar(&lines, i % width == 0 ? '\n' : ',');
    }
    luaL_pushresult(&lines);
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
    {"csv_lines", csv_lines},
    {"text_width", text_width},
    {"cell_text", cell_text},
    {0},
};
