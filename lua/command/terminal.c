/* The module toise.cli.terminal: reads the prompt's lines through libedit. */
#include "program.h"

#include <histedit.h>
#include <locale.h>

enum { HISTORY_LINES = 1000 };

#define EDITOR_TYPE "toise.editor"

/* Its user values are the function that completes a line, and the history's path. */
typedef struct {
    EditLine *line;
    History *history;
    lua_State *L;
    const char *prompt;
} editor;

enum { COMPLETER = 1, HISTORY_PATH };

static editor *editor_of(EditLine *line)
{
    void *own = NULL;
    el_get(line, EL_CLIENTDATA, &own);
    return own;
}

static const char *prompt_of(EditLine *line)
{
    return editor_of(line)->prompt;
}

static int call_completer(lua_State *L)
{
    const LineInfo *typed = el_line(((editor *)lua_touserdata(L, 1))->line);
    lua_getiuservalue(L, 1, COMPLETER);
    lua_pushlstring(L, typed->buffer, (size_t)(typed->cursor - typed->buffer));
    lua_call(L, 1, 2);
    return 2;
}

/* The completer gives the text to insert, and else the choices to list. */
static unsigned char complete(EditLine *line, int key)
{
    lua_State *L = editor_of(line)->L;
    const int top = lua_gettop(L);
    unsigned char outcome = CC_ERROR;
    lua_pushcfunction(L, call_completer);
    lua_pushvalue(L, 1);
    if (lua_pcall(L, 1, 2, 0) == LUA_OK) {
        if (lua_type(L, -2) == LUA_TSTRING) {
            outcome = el_insertstr(line, lua_tostring(L, -2)) == 0 ? CC_REFRESH : CC_ERROR;
        } else if (lua_type(L, -1) == LUA_TSTRING) {
            printf("\n%s\n", lua_tostring(L, -1));
            outcome = CC_REDISPLAY;
        }
    }
    lua_settop(L, top);
    return outcome;
}

static void remember(lua_State *L, const editor *own, const char *text)
{
    HistEvent event;
    history(own->history, &event, H_ENTER, text);
    if (lua_getiuservalue(L, 1, HISTORY_PATH) == LUA_TSTRING) {
        history(own->history, &event, H_SAVE, lua_tostring(L, -1));
    }
    lua_pop(L, 1);
}

/* editor:read(prompt) gives a line; false after Ctrl-C; or nil at the end of the input. */
static int read_line(lua_State *L)
{
    editor *own = luaL_checkudata(L, 1, EDITOR_TYPE);
    luaL_argcheck(L, own->line, 1, "the editor is closed");
    own->prompt = luaL_checkstring(L, 2);
    own->L = L;
    forget_interrupt(L);
    int length = 0;
    const char *text = el_gets(own->line, &length);
    if (forget_interrupt(L)) {
        lua_pushboolean(L, false);
    } else if (text && length > 0) {
        if (text[0] != '\n') {
            remember(L, own, text);
        }
        lua_pushstring(L, text);
    } else {
        lua_pushnil(L);
    }
    return 1;
}

static int close_editor(lua_State *L)
{
    editor *own = luaL_checkudata(L, 1, EDITOR_TYPE);
    if (own->line) {
        el_end(own->line);
    }
    if (own->history) {
        history_end(own->history);
    }
    *own = (editor){0};
    return 0;
}

static void configure(editor *own, const char *history_path)
{
    HistEvent event;
    history(own->history, &event, H_SETSIZE, HISTORY_LINES);
    history(own->history, &event, H_SETUNIQUE, 1);
    if (history_path) {
        history(own->history, &event, H_LOAD, history_path);
    }
    el_set(own->line, EL_CLIENTDATA, own);
    el_set(own->line, EL_PROMPT, prompt_of);
    el_set(own->line, EL_EDITOR, "emacs");
    el_set(own->line, EL_SIGNAL, 1);
    el_set(own->line, EL_HIST, history, own->history);
    el_set(own->line, EL_ADDFN, "complete", "Complete a name", complete);
    el_set(own->line, EL_BIND, "^I", "complete", NULL);
    el_set(own->line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(own->line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(own->line, EL_BIND, "\033[3~", "ed-delete-next-char", NULL);
    el_source(own->line, NULL);
}

/* terminal.open(complete, history_path) */
static int open_editor(lua_State *L)
{
    static const luaL_Reg methods[] = {
        {"read", read_line}, {"__gc", close_editor}, {"__close", close_editor}, {0}};
    luaL_checktype(L, COMPLETER, LUA_TFUNCTION);
    const char *history_path = luaL_optstring(L, HISTORY_PATH, NULL);
    lua_settop(L, HISTORY_PATH);
    editor *own = lua_newuserdatauv(L, sizeof(editor), HISTORY_PATH);
    *own = (editor){0};
    for (int which = COMPLETER; which <= HISTORY_PATH; which++) {
        lua_pushvalue(L, which);
        lua_setiuservalue(L, -2, which);
    }
    luaL_newmetatable(L, EDITOR_TYPE);
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);

    setlocale(LC_CTYPE, ""); /* libedit takes the terminal's encoding from it. */
    own->history = history_init();
    own->line = el_init("toise", stdin, stdout, stderr);
    if (!own->history || !own->line) {
        return luaL_error(L, "not enough memory");
    }
    configure(own, history_path);
    return 1;
}

int open_terminal(lua_State *L)
{
    static const luaL_Reg functions[] = {{"open", open_editor}, {0}};
    luaL_newlib(L, functions);
    return 1;
}
