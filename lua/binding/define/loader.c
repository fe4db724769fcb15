/* Runs the files KIND/NAME.lua of TOISE_PLUGIN_PATH, when the registry asks for their parts. */
#include "define.h"

#include <stdlib.h>
#include <string.h>
#include <toise/loader.h>

/* A file that is being run. It may ask for the part of another. */
struct running_file {
    toise_loading *loading;
    const running_file *outer;
};

static bool is_of(const running_file *file, const char *kind, const char *name)
{
    return strcmp(file->loading->kind, kind) == 0 && strcmp(file->loading->name, name) == 0;
}

bool is_being_loaded(lua_State *L, const char *kind, const char *name)
{
    const running_file *file = session_of(L)->running_file;
    return file && is_of(file, kind, name);
}

/* The file reads the program's globals, and `toise` and `learner` too. Those that it sets stay its
 * own, so that opening a plugin changes no variable of a script. */
static void push_environment(lua_State *L)
{
    lua_newtable(L);
    push_module(L, "toise");
    lua_getfield(L, -1, "learner");
    lua_setfield(L, -3, "learner");
    lua_setfield(L, -2, "toise");
    lua_newtable(L);
    lua_pushglobaltable(L);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);
}

static const char *text_of(lua_State *L, const toise_part *part)
{
    const char *text = NULL;
    check(L, toise_value_text(current_context(L), toise_part_value(part), &text));
    return text;
}

/* A part stands for its constructor, unless its options would then be lost. */
static const toise_plugin *plugin_of_part(lua_State *L, const toise_part *part)
{
    const toise_plugin *plugin = toise_part_plugin(part);
    if (!find_definition(L, plugin)) {
        fail(L, "it returns the %s %s, which toise.define did not make", plugin->kind,
             plugin->name);
    }
    toise_context *context = current_context(L);
    toise_part *with_defaults = NULL;
    HOLD(L, context, with_defaults, toise_part_of(context, plugin, toise_nil(), &with_defaults));
    if (strcmp(text_of(L, part), text_of(L, with_defaults)) != 0) {
        fail(L, "it returns %s: return the constructor, and give the defaults in its `options`",
             text_of(L, part));
    }
    return plugin;
}

static void run_file(lua_State *L, void *argument)
{
    toise_loading *loading = argument;
    template_of(L, loading->kind); /* Raises if Lua cannot write this kind. */
    if (luaL_loadfilex(L, loading->path, "t") != LUA_OK) {
        lua_error(L);
    }
    push_environment(L);
    lua_setupvalue(L, 1, 1);
    lua_call(L, 0, 1);
    if (to_handle(L, 1, &part_type)) {
        loading->plugin = plugin_of_part(L, check_part(L, 1, NULL));
    } else {
        loading->plugin = plugin_of_constructor(L, 1);
    }
    if (!loading->plugin) {
        fail(L, "it returns %s, and must end with `return toise.define.%s{ name = \"%s\", ... }`",
             describe(L, 1), loading->kind, loading->name);
    }
}

static toise_status load(void *data, toise_context *context, toise_loading *loading)
{
    session *own = NULL;
    TOISE_TRY(reach_session(data, context, loading->kind, loading->name, &own));
    for (const running_file *file = own->running_file; file; file = file->outer) {
        if (is_of(file, loading->kind, loading->name)) {
            return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "%s.%s is needed to define itself",
                              loading->kind, loading->name);
        }
    }
    const running_file file = {loading, own->running_file};
    own->running_file = &file;
    const toise_status status = call_lua(own, context, "the file", run_file, loading, 0);
    own->running_file = file.outer;
    return status;
}

toise_status register_loader(session *own)
{
    definition *made = malloc(sizeof *made);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    *made = (definition){own, own->definitions, own->thread, LUA_NOREF};
    const toise_loader loader = {TOISE_DESCRIBE(toise_loader, TOISE_LOADER_KIND, "lua"),
                                 .data = made, .load = load};
    TOISE_TRY(toise_plugin_adopt(own->context, &loader, false, free, NULL));
    own->definitions = made;
    return TOISE_OK;
}
