/* toise.define: turns a table of Lua functions into a plugin. */
#include "define.h"
#include "stage.h"

#include <stdlib.h>
#include <string.h>

/* Places on the stack. MORE_KEYS names those of the specification that toise.define has read. */
enum { SPECIFICATION = 2, MORE_KEYS, SLOTS };
enum { MOST_OPTIONS = 100 };

typedef union {
    toise_plugin plugin;
    toise_manifold manifold; /* These two are the largest. */
    toise_learner learner;
} any_descriptor;

const toise_plugin *template_of(lua_State *L, const char *kind)
{
    const void *const templates[] = {&lua_loss,      &lua_generator, &lua_manifold,
                                     &lua_optimizer, &lua_objective, &lua_kernel,
                                     &lua_learner,   &lua_measure,   &lua_mapping};
    for (size_t i = 0; i < sizeof templates / sizeof(const void *); i++) {
        const toise_plugin *plugin = templates[i];
        if (strcmp(plugin->kind, kind) == 0) {
            return plugin;
        }
    }
    fail(L, "a part of the kind %s cannot be written in Lua: write it in C", kind);
}

static bool has_slot(const toise_plugin *template, const toise_kind_slot *slot)
{
    void (*function)(void) = NULL;
    memcpy(&function, (const char *)template + slot->offset, sizeof function);
    return function != NULL;
}

static void check_keys(lua_State *L, toise_context *context, const toise_plugin *template)
{
    const toise_kind *kind = toise_kind_named(template->kind);
    const char *names = "name help options validate";
    for (const toise_kind_flag *flag = kind->flags; flag->name; flag++) {
        check(L, toise_sprintf(context, &names, "%s %s", names, flag->name));
    }
    for (const toise_kind_slot *slot = kind->slots; slot->name; slot++) {
        if (has_slot(template, slot)) {
            check(L, toise_sprintf(context, &names, "%s %s", names, slot->name));
        }
    }
    if (lua_type(L, MORE_KEYS) == LUA_TSTRING) {
        check(L, toise_sprintf(context, &names, "%s %s", names, lua_tostring(L, MORE_KEYS)));
    }
    check_options(L, SPECIFICATION, names);
}

/* If another plugin's file has the name, this part gets a suffix: in scripts and in saved models,
 * the name must go on meaning that file. */
static const char *choose_name(lua_State *L, toise_context *context, const char *kind)
{
    push_required(L, SPECIFICATION, "name");
    const char *name = check_text(L, -1, "name");
    if (is_being_loaded(L, kind, name)) {
        return name;
    }
    toise_list *known = NULL;
    HOLD(L, context, known, toise_plugin_list(context, kind, &known));
    for (int64_t i = 0; i < toise_list_count(known); i++) {
        const toise_map *entry = toise_list_get(known, i).map;
        if (toise_is_word(toise_map_get(entry, "name"), name) &&
            toise_map_get(entry, "path").type != TOISE_NIL) {
            check(L, toise_warn(context,
                                "%s.%s exists already, and keeps that name: the one written in Lua "
                                "is %s.%s_lua",
                                kind, name, kind, name));
            return lua_pushfstring(L, "%s_lua", name);
        }
    }
    return name;
}

static uint32_t read_flags(lua_State *L, const toise_kind *kind)
{
    uint32_t flags = TOISE_SERIAL;
    for (const toise_kind_flag *flag = kind->flags; flag->name; flag++) {
        if (push_option(L, SPECIFICATION, flag->name)) {
            if (!lua_isboolean(L, -1)) {
                fail(L, "define: %s must be true or false, not %s", flag->name, describe(L, -1));
            }
            flags |= lua_toboolean(L, -1) ? flag->bit : 0;
            lua_pop(L, 1);
        }
    }
    return flags;
}

/* Copies a slot's function to the table of slots, or takes the slot out of the descriptor. */
static void read_slot(lua_State *L, toise_kind_slot slot, any_descriptor *descriptor)
{
    if (push_option(L, SPECIFICATION, slot.name)) {
        if (!lua_isfunction(L, -1)) {
            fail(L, "define: %s must be a function, not %s", slot.name, describe(L, -1));
        }
        lua_setfield(L, SLOTS, slot.name);
    } else if (strcmp(slot.name, "evaluate") == 0) {
        /* toise.define makes this slot from `value`, which is what most parts give. */
        fail(L, "define needs the function `value`, or the slot \"evaluate\" with its derivative");
    } else if (!slot.makes_state) {
        memset((char *)descriptor + slot.offset, 0, sizeof(void (*)(void)));
    }
}

/* The default gives the type. */
static toise_option option_from(const char *name, toise_value fallback)
{
    const unsigned any = 2 * TOISE_PART - 1;
    toise_option option = {.name = name, .types = any, .fallback = fallback};
    if (fallback.type == TOISE_NUMBER || (fallback.type == TOISE_BOOLEAN && fallback.boolean)) {
        option.types = fallback.type;
    }
    return option;
}

/* The schema is in scratch. It starts with the options that the kind itself has. If a default is an
 * object, `objects` receives the map that holds it. */
static toise_option *read_options(lua_State *L, const toise_option *inherited,
                                  const toise_map **objects)
{
    toise_option *schema = new_scratch(L, MOST_OPTIONS + 1, sizeof(toise_option));
    int count = 0;
    for (; inherited && inherited[count].name; count++) {
        schema[count] = inherited[count];
    }
    if (!push_option(L, SPECIFICATION, "options")) {
        return schema;
    }
    if (!lua_istable(L, -1) || lua_rawlen(L, -1) > 0) {
        fail(L, "define: options must be a table of defaults, as in { dof = 3 }");
    }
    const toise_map *defaults = to_map(L, -1);
    if (count + toise_map_count(defaults) > MOST_OPTIONS) {
        fail(L, "define: a part has at most %d options", MOST_OPTIONS);
    }
    for (int64_t i = 0; i < toise_map_count(defaults); i++) {
        const toise_option given =
            option_from(toise_map_key(defaults, i), toise_map_at(defaults, i));
        if (given.fallback.type > TOISE_STRING) {
            *objects = defaults;
        }
        toise_option *option = schema;
        while (option->name && strcmp(option->name, given.name) != 0) {
            option++;
        }
        if (option->name) {
            option->fallback = given.fallback;
        } else {
            *option = given;
        }
    }
    push_value(L, toise_map_value(defaults));
    lua_setfield(L, SLOTS, "options");
    return schema;
}

/* Moves a string to `room`, or with NULL only measures it. Returns its size. */
static size_t move_text(const char **text, char *room, size_t offset)
{
    const size_t size = strlen(*text) + 1;
    if (room) {
        *text = memcpy(room + offset, *text, size);
    }
    return size;
}

static size_t move_texts(toise_plugin *plugin, toise_option *schema, char *room)
{
    size_t size = move_text(&plugin->name, room, 0);
    size += move_text(&plugin->help, room, size);
    for (toise_option *option = schema; option->name; option++) {
        size += move_text(&option->name, room, size);
        if (option->fallback.type == TOISE_STRING) {
            size += move_text(&option->fallback.string, room, size);
        }
    }
    return size;
}

/* The definition is the C library's memory: an object would keep alive the runtime that owns it. */
static const toise_plugin *adopt(lua_State *L, toise_context *context, toise_plugin *descriptor,
                                 toise_option *schema, const toise_map *defaults)
{
    lua_pushvalue(L, SLOTS);
    const int slots = luaL_ref(L, LUA_REGISTRYINDEX);
    session *own = session_of(L);
    definition *made = malloc(sizeof *made + move_texts(descriptor, schema, NULL));
    const toise_plugin *plugin = NULL;
    toise_status status = TOISE_NO_MEMORY;
    if (made) {
        *made = (definition){own, own->definitions, own->thread, slots};
        move_texts(descriptor, schema, made->text);
        descriptor->options = schema;
        descriptor->data = made;
        /* The registry names a file's own part, once the whole file has run without error. */
        const bool named = !is_being_loaded(L, descriptor->kind, descriptor->name);
        status = toise_plugin_adopt(context, descriptor, named, free, &plugin);
    } else {
        toise_set_error(context, "there is no memory for another definition");
    }
    if (status != TOISE_OK) {
        luaL_unref(L, LUA_REGISTRYINDEX, slots);
        fail_with(L, status);
    }
    made->defaults = toise_retain(defaults);
    made->plugin = plugin;
    own->definitions = made;
    return plugin;
}

/* A default that is an object would keep the runtime alive, so it goes with the Lua state. */
void close_definitions(session *own)
{
    for (definition *made = own->definitions; made; made = made->next) {
        made->own = NULL;
        if (made->defaults) {
            for (toise_option *option = (toise_option *)made->plugin->options; option->name;
                 option++) {
                if (option->fallback.type > TOISE_STRING) {
                    option->fallback = toise_nil();
                }
            }
            toise_release(made->defaults);
        }
    }
}

void move_definitions(session *own)
{
    own->thread = pthread_self();
    for (definition *made = own->definitions; made; made = made->next) {
        made->thread = own->thread;
    }
}

static void validate(lua_State *L, slot_call *call)
{
    invoke(L, call, 0);
}

static toise_status validate_slot(const void *self, toise_context *context)
{
    return run_slot(self, context, "validate", validate, NULL);
}

static int construct(lua_State *L, toise_context *context)
{
    push_new_part(L, lua_touserdata(L, 1), 2);
    return 1;
}

/* The upvalues are the guarded `construct` and the plugin, which no script can reach. */
static int constructor(lua_State *L)
{
    lua_settop(L, 1);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_pushvalue(L, 1);
    lua_call(L, 2, 1);
    return 1;
}

static void push_constructor(lua_State *L, const toise_plugin *plugin)
{
    static const lua_function function = {"the constructor", construct};
    push_function(L, &function, false);
    lua_pushlightuserdata(L, (void *)plugin);
    lua_pushcclosure(L, constructor, 2);
}

static int define(lua_State *L, toise_context *context)
{
    const toise_plugin *template = template_of(L, check_text(L, 1, "the kind"));
    const toise_kind *kind = toise_kind_named(template->kind);
    if (!lua_istable(L, SPECIFICATION)) {
        refuse(L, SPECIFICATION, "a table with a name and the slots");
    }
    check_keys(L, context, template);
    lua_settop(L, MORE_KEYS);
    lua_newtable(L);

    any_descriptor descriptor;
    memcpy(&descriptor, template, template->size);
    descriptor.plugin.name = choose_name(L, context, kind->name);
    descriptor.plugin.help = push_option(L, SPECIFICATION, "help") ? check_text(L, -1, "help") : "";
    descriptor.plugin.flags = read_flags(L, kind);
    descriptor.plugin.validate = validate_slot;
    read_slot(L, (toise_kind_slot){"validate", offsetof(toise_plugin, validate)}, &descriptor);
    for (const toise_kind_slot *slot = kind->slots; slot->name; slot++) {
        read_slot(L, *slot, &descriptor);
    }
    if (template == (const toise_plugin *)&lua_learner) {
        complete_stage_slots(&descriptor.learner);
    }
    const toise_map *defaults = NULL;
    toise_option *schema = read_options(L, template->options, &defaults);
    push_constructor(L, adopt(L, context, &descriptor.plugin, schema, defaults));
    return 1;
}

const toise_plugin *plugin_of_constructor(lua_State *L, int index)
{
    if (lua_tocfunction(L, index) != constructor) {
        return NULL;
    }
    lua_getupvalue(L, index, 2);
    const toise_plugin *plugin = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return plugin;
}

const definition *find_definition(lua_State *L, const toise_plugin *plugin)
{
    const definition *made = session_of(L)->definitions;
    while (made && made != plugin->data) {
        made = made->next;
    }
    return made;
}

/* The plugin of a constructor, of a part, or of a kind and a name. Another function has none. */
static const toise_plugin *plugin_at(lua_State *L, toise_context *context)
{
    if (lua_isfunction(L, 1)) {
        return plugin_of_constructor(L, 1);
    }
    if (lua_type(L, 1) != LUA_TSTRING) {
        return toise_part_plugin(check_part(L, 1, NULL));
    }
    const toise_plugin *plugin = NULL;
    check(L, toise_plugin_find(context, lua_tostring(L, 1), check_text(L, 2, "the name"), &plugin));
    return plugin;
}

/* Pushes the table of slots and the flags, if the plugin was written in this Lua state. */
static int push_definition(lua_State *L, toise_context *context)
{
    const toise_plugin *plugin = plugin_at(L, context);
    const definition *made = plugin ? find_definition(L, plugin) : NULL;
    if (!made) {
        return 0;
    }
    lua_rawgeti(L, LUA_REGISTRYINDEX, made->slots);
    lua_pushinteger(L, plugin->flags);
    return 2;
}

const lua_function define_functions[] = {{"define", define}, {"definition", push_definition}, {0}};
