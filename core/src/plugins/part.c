/* Parts: a plugin, its resolved options, and the struct that its slots read them from. */
#include "plugins/part.h"

#include "plugins/registry.h"
#include "values/value.h"

#include <string.h>

struct toise_part {
    const toise_plugin *plugin;
    toise_map *options;
    uint32_t flags;
    max_align_t self[];
};

toise_status blame(toise_context *context, const toise_plugin *plugin, toise_status status)
{
    if (status == TOISE_OK || status == TOISE_CANCELLED ||
        strstr(toise_error(context), plugin->name)) {
        return status;
    }
    return TOISE_FAIL(context, status, "%s: %s", plugin->name, toise_error(context));
}

static void destroy(void *object)
{
    toise_release(((toise_part *)object)->options);
}

/* The schema gives the struct's size: it ends with its last field, and no field is larger than a
 * value. */
static size_t self_size(const toise_option *schema)
{
    size_t last = 0;
    for (const toise_option *option = schema; option->name; option++) {
        last = option->offset > last ? option->offset : last;
    }
    return last + 2 * sizeof(toise_value);
}

/* The options as a map, which may be NULL. */
static toise_status name_options(toise_context *context, const toise_plugin *plugin,
                                 toise_value options, const toise_map **named)
{
    if (options.type == TOISE_LIST && toise_list_count(options.list) == 0 &&
        plugin->options->fallback.type != TOISE_NIL) {
        return TOISE_OK; /* name{} leaves the first option at its default. */
    }
    if (options.type == TOISE_MAP) {
        *named = options.map;
    } else if (options.type == TOISE_LIST && (plugin->options->types & TOISE_LIST)) {
        toise_map *map = NULL;
        TOISE_HOLD(context, map, toise_map_new(context, &map));
        TOISE_TRY(toise_map_set(context, map, plugin->options->name, options));
        *named = map;
    } else if (options.type != TOISE_NIL &&
               (options.type != TOISE_LIST || toise_list_count(options.list) > 0)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s takes a table of named options, as in %s{ name = value }, not %s",
                          plugin->name, plugin->name, value_type_name(options.type));
    }
    return TOISE_OK;
}

static toise_status make(toise_context *context, const toise_plugin *plugin, toise_value options,
                         toise_part **part)
{
    const toise_map *given = NULL;
    TOISE_TRY(name_options(context, plugin, options, &given));
    toise_part *made =
        toise_object_new(context, 1, sizeof *made + self_size(plugin->options), destroy);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, made));
    made->plugin = plugin;
    TOISE_TRY(toise_resolve_options(context, plugin->name, plugin->options, given, made->self,
                                    &made->options));
    made->flags =
        plugin->flags | (value_is_serial(toise_map_value(made->options)) ? TOISE_SERIAL : 0);
    if (plugin->validate) {
        TOISE_TRY(blame(context, plugin, plugin->validate(made->self, context)));
    }
    *part = toise_retain(made);
    return TOISE_OK;
}

toise_status toise_part_of(toise_context *context, const toise_plugin *plugin, toise_value options,
                           toise_part **part)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, make(context, plugin, options, part));
}

toise_status toise_part_new(toise_context *context, const char *kind, const char *name,
                            toise_value options, toise_part **part)
{
    const toise_plugin *plugin = NULL;
    TOISE_TRY(toise_plugin_find(context, kind, name, &plugin));
    return toise_part_of(context, plugin, options, part);
}

toise_status toise_change_option(toise_context *context, const char *name, toise_value value,
                                 const toise_part **part)
{
    toise_map *options = NULL;
    toise_part *made = NULL;
    TOISE_HOLD(context, options, toise_map_copy(context, toise_part_options(*part), &options));
    TOISE_TRY(toise_map_set(context, options, name, value));
    TOISE_HOLD(context, made,
               toise_part_of(context, toise_part_plugin(*part), toise_map_value(options), &made));
    *part = made;
    return TOISE_OK;
}

toise_status toise_part_from(toise_context *context, const char *kind, toise_value value,
                             toise_part **part)
{
    if (value.type == TOISE_PART) {
        TOISE_TRY(toise_part_expect(context, value.part, kind));
        *part = toise_retain(value.part);
        return TOISE_OK;
    }
    if (value.type == TOISE_STRING) {
        return toise_part_new(context, kind, value.string, toise_nil(), part);
    }
    const toise_map *map = value.type == TOISE_MAP ? value.map : NULL;
    const toise_value name = toise_map_get(map, "name");
    if (name.type != TOISE_STRING || !toise_is_word(toise_map_get(map, "kind"), kind)) {
        return TOISE_FAIL(context, TOISE_INVALID, "expected a part of the kind %s, not %s", kind,
                          value_type_name(value.type));
    }
    const toise_plugin *plugin = NULL;
    TOISE_TRY(toise_plugin_find(context, kind, name.string, &plugin));
    /* A name finds its last definition. If there are several, it must be the one described.
     * Models of format 2 do not say which that was. */
    const toise_value definition = toise_map_get(map, "definition");
    if (plugin_definition(plugin) > 1 && definition.type == TOISE_NUMBER &&
        definition.number != (double)plugin_definition(plugin)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s.%s is defined more than once, and a blend or a saved model would run "
                          "the last definition in place of its own: give each its own name, or "
                          "define it once, with options",
                          kind, name.string);
    }
    return toise_part_of(context, plugin, toise_map_get(map, "options"), part);
}

const toise_plugin *toise_part_plugin(const toise_part *part)
{
    return part->plugin;
}

const toise_map *toise_part_options(const toise_part *part)
{
    return part->options;
}

bool toise_part_is(const toise_part *part, uint32_t flags)
{
    return (part->flags & flags) == flags;
}

const void *toise_part_self(const toise_part *part)
{
    return part->self;
}

const toise_part *toise_self_part(const void *self)
{
    return (const void *)((const char *)self - offsetof(toise_part, self));
}

toise_status toise_part_expect(toise_context *context, const toise_part *part, const char *kind)
{
    if (!part) {
        return TOISE_FAIL(context, TOISE_INVALID, "expected a part of the kind %s, not nil", kind);
    }
    if (strcmp(part->plugin->kind, kind) != 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "expected a part of the kind %s, not the %s %s",
                          kind, part->plugin->kind, part->plugin->name);
    }
    return TOISE_OK;
}
