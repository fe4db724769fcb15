/* The registry, as tables for listings and help. */
#include "binding.h"

#include <string.h>

void push_flags(lua_State *L, const toise_plugin *plugin)
{
    lua_newtable(L);
    for (const toise_kind_flag *flag = toise_kind_named(plugin->kind)->flags; flag->name; flag++) {
        if (plugin->flags & flag->bit) {
            set_field(L, flag->name, toise_boolean(true));
        }
    }
    if (plugin->flags & TOISE_SERIAL) {
        set_field(L, "serial", toise_boolean(true));
    }
}

static void push_slots(lua_State *L, const toise_plugin *plugin)
{
    lua_newtable(L);
    for (const toise_kind_slot *slot = toise_kind_named(plugin->kind)->slots; slot->name; slot++) {
        void (*function)(void) = NULL;
        memcpy(&function, (const char *)plugin + slot->offset, sizeof function);
        if (function) {
            set_field(L, slot->name, toise_boolean(true));
        }
    }
}

void push_schema(lua_State *L, const toise_option *schema)
{
    toise_context *context = current_context(L);
    lua_newtable(L);
    for (const toise_option *option = schema; option && option->name; option++) {
        const char *text = NULL;
        lua_newtable(L);
        set_field(L, "name", toise_string(option->name));
        set_field(L, "help", toise_string(option->help ? option->help : ""));
        set_field(L, "kind", toise_string(option->kind));
        set_field(L, "required", toise_boolean(option->rules & TOISE_REQUIRED));
        check(L, toise_option_text(context, option, &text));
        set_field(L, "takes", toise_string(text));
        const toise_value fallback = option->fallback;
        if (fallback.type != TOISE_NIL && (fallback.type != TOISE_STRING || fallback.string)) {
            set_field(L, "default", fallback);
            check(L, toise_value_text(context, fallback, &text));
            set_field(L, "default_text", toise_string(text));
        }
        lua_rawseti(L, -2, option - schema + 1);
    }
}

static void push_plugin(lua_State *L, const toise_plugin *plugin)
{
    lua_newtable(L);
    set_field(L, "kind", toise_string(plugin->kind));
    set_field(L, "name", toise_string(plugin->name));
    set_field(L, "help", toise_string(plugin->help ? plugin->help : ""));
    set_field(L, "path", toise_string(toise_plugin_path(plugin)));
    push_flags(L, plugin);
    lua_setfield(L, -2, "flags");
    push_slots(L, plugin);
    lua_setfield(L, -2, "slots");
    push_schema(L, plugin->options);
    lua_setfield(L, -2, "options");
}

static const toise_plugin *check_plugin(lua_State *L, toise_context *context)
{
    if (to_handle(L, 1, &part_type)) {
        return toise_part_plugin(check_part(L, 1, NULL));
    }
    const char *kind = check_text(L, 1, "the kind");
    const toise_plugin *plugin = NULL;
    check(L, toise_plugin_find(context, kind, check_text(L, 2, "the name"), &plugin));
    return plugin;
}

static int plugin(lua_State *L, toise_context *context)
{
    push_plugin(L, check_plugin(L, context));
    return 1;
}

/* Raises unless the plugin opens. */
static int find_plugin(lua_State *L, toise_context *context)
{
    check_plugin(L, context);
    return 0;
}

static int plugins(lua_State *L, toise_context *context)
{
    const char *kind = lua_isnoneornil(L, 1) ? NULL : check_text(L, 1, "the kind");
    toise_list *list = NULL;
    HOLD(L, context, list, toise_plugin_list(context, kind, &list));
    push_list(L, list);
    return 1;
}

static int load_plugin(lua_State *L, toise_context *context)
{
    const toise_plugin *loaded = NULL;
    check(L, toise_plugin_load(context, check_text(L, 1, "the path"), &loaded));
    push_plugin(L, loaded);
    return 1;
}

const lua_function plugin_functions[] = {
    {"plugin", plugin},
    {"find_plugin", find_plugin},
    {"plugins", plugins},
    {"load_plugin", load_plugin},
    {0},
};
