/* Registering, loading, finding and listing plugins. Entries are only ever added, at the front, so
 * the list needs no lock, which a forked child could find taken. */
#include "plugins/registry.h"

#include "base/context.h"
#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <toise/loader.h>

static const plugin_entry *lookup(toise_runtime *runtime, const char *kind, const char *name)
{
    const plugin_entry *entry = runtime->plugins;
    while (entry && !(entry->named && strcmp(entry->plugin.name, name) == 0 &&
                      strcmp(entry->plugin.kind, kind) == 0)) {
        entry = entry->older;
    }
    return entry;
}

static void add_entry(toise_runtime *runtime, plugin_entry *entry)
{
    plugin_entry *newest = runtime->plugins;
    do {
        entry->older = newest;
    } while (!atomic_compare_exchange_weak(&runtime->plugins, &newest, entry));
}

toise_status toise_plugin_adopt(toise_context *context, const void *descriptor, bool named,
                                void (*destroy)(void *data), const toise_plugin **plugin)
{
    plugin_entry *entry = NULL;
    const toise_status status = entry_new(context, descriptor, NULL, &entry);
    if (status != TOISE_OK) {
        if (destroy) {
            destroy(((const toise_plugin *)descriptor)->data);
        }
        return status;
    }
    const plugin_entry *earlier = lookup(context->runtime, entry->plugin.kind, entry->plugin.name);
    if (named && destroy) {
        entry->definition = 1 + (earlier ? earlier->definition : 0);
    }
    entry->named = named;
    entry->destroy = destroy;
    add_entry(context->runtime, entry);
    if (plugin) {
        *plugin = &entry->plugin;
    }
    return TOISE_OK;
}

toise_status toise_plugin_register(toise_context *context, const void *descriptor,
                                   const toise_plugin **plugin)
{
    return toise_plugin_adopt(context, descriptor, true, NULL, plugin);
}

/* The system refuses a plugin of another ABI before its descriptor can be read, since it needs
 * another libtoise, or a function that this one lacks. */
static toise_status refuse_library(toise_context *context, const char *path, const char *reason)
{
    if (strstr(reason, "libtoise.so.") || strstr(reason, ": toise_")) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "the plugin %s was built for another version of toise: rebuild it "
                          "against toise " TOISE_VERSION " (%s)",
                          path, reason);
    }
    return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "cannot load the plugin %s: %s", path, reason);
}

/* A plugin is never closed: parts, and the threads that ran them, may outlive any runtime. */
static toise_status open_compiled(toise_context *context, const char *path, plugin_entry **entry)
{
    char full[PATH_MAX];
    if (!realpath(path, full)) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "cannot open the plugin %s: %s", path,
                          strerror(errno));
    }
    void *library = dlopen(full, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) {
        return refuse_library(context, path, dlerror());
    }
    const toise_plugin *descriptor = dlsym(library, "toise_plugin_descriptor");
    if (!descriptor) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "%s is not a toise plugin: it has no toise_plugin_descriptor", path);
    }
    const toise_status status = entry_new(context, descriptor, full, entry);
    return status == TOISE_OK ? status
                              : TOISE_FAIL(context, status, "%s: %s", path, toise_error(context));
}

static const toise_loader *find_loader(toise_runtime *runtime)
{
    const plugin_entry *entry = runtime->plugins;
    while (entry && (entry->named || strcmp(entry->plugin.kind, TOISE_LOADER_KIND) != 0)) {
        entry = entry->older;
    }
    return entry ? (const toise_loader *)&entry->plugin : NULL;
}

static toise_status open_lua(toise_context *context, const char *kind, const char *name,
                             const char *path, plugin_entry **entry)
{
    const toise_loader *loader = find_loader(context->runtime);
    if (!loader || !loader->load) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "%s.%s is written in Lua (%s), and this program runs no Lua: use it from "
                          "the toise command or from Lua, or write it in C",
                          kind, name, path);
    }
    toise_loading loading = {.size = sizeof loading, .kind = kind, .name = name, .path = path};
    const toise_status status = loader->load(loader->data, context, &loading);
    if (status == TOISE_NO_MEMORY || status == TOISE_CANCELLED) {
        return status;
    }
    if (status != TOISE_OK) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "cannot load the plugin %s: %s", path,
                          toise_error(context));
    }
    return entry_new(context, loading.plugin, path, entry);
}

/* Takes over the entry of a file, unless its name already finds the same descriptor. */
static const toise_plugin *add_file(toise_runtime *runtime, plugin_entry *entry)
{
    const plugin_entry *known = lookup(runtime, entry->plugin.kind, entry->plugin.name);
    if (known && known->source == entry->source) {
        registry_free(entry);
        return &known->plugin;
    }
    entry->named = true;
    add_entry(runtime, entry);
    return &entry->plugin;
}

toise_status toise_plugin_load(toise_context *context, const char *path,
                               const toise_plugin **plugin)
{
    plugin_entry *entry = NULL;
    TOISE_TRY(open_compiled(context, path, &entry));
    const toise_plugin *added = add_file(context->runtime, entry);
    if (plugin) {
        *plugin = added;
    }
    return TOISE_OK;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Adds { kind =, name =, path = } for a key "kind/name". */
static toise_status add_listed(toise_context *context, const char *key, toise_value path,
                               toise_list *list)
{
    const int kind_length = (int)strcspn(key, "/");
    const char *kind = NULL;
    toise_map *item = NULL;
    TOISE_TRY(toise_sprintf(context, &kind, "%.*s", kind_length, key));
    TOISE_HOLD(context, item, toise_map_new(context, &item));
    TOISE_TRY(toise_map_set(context, item, "kind", toise_string(kind)));
    TOISE_TRY(toise_map_set(context, item, "name", toise_string(key + kind_length + 1)));
    TOISE_TRY(toise_map_set(context, item, "path", path));
    return toise_list_add(context, list, toise_map_value(item));
}

static toise_status list_plugins(toise_context *context, const char *kind, toise_list **plugins)
{
    toise_map *paths = NULL;
    TOISE_HOLD(context, paths, toise_map_new(context, &paths));
    for (const plugin_entry *entry = context->runtime->plugins; entry; entry = entry->older) {
        const char *key = NULL;
        TOISE_TRY(toise_sprintf(context, &key, "%s/%s", entry->plugin.kind, entry->plugin.name));
        if (entry->named && (!kind || strcmp(entry->plugin.kind, kind) == 0) &&
            toise_map_find(paths, key) < 0) {
            TOISE_TRY(toise_map_set(context, paths, key, toise_string(entry->path)));
        }
    }
    TOISE_TRY(folders_list(context, kind, paths));

    const int64_t count = toise_map_count(paths);
    const char **keys = NULL;
    TOISE_SCRATCH(context, keys, count);
    for (int64_t i = 0; i < count; i++) {
        keys[i] = toise_map_key(paths, i);
    }
    qsort(keys, (size_t)count, sizeof *keys, by_text);
    toise_list *list = NULL;
    TOISE_HOLD(context, list, toise_list_new(context, &list));
    for (int64_t i = 0; i < count; i++) {
        TOISE_TRY(add_listed(context, keys[i], toise_map_get(paths, keys[i]), list));
    }
    *plugins = toise_retain(list);
    return TOISE_OK;
}

toise_status toise_plugin_list(toise_context *context, const char *kind, toise_list **plugins)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, list_plugins(context, kind, plugins));
}

/* What helps most comes first, as a long message is cut. */
static toise_status refuse_name(toise_context *context, const char *kind, const char *name)
{
    toise_list *known = NULL;
    TOISE_HOLD(context, known, toise_plugin_list(context, NULL, &known));
    suggestion nearest = {.name = name};
    const char *names = "";
    const char *hint = "";
    for (int64_t i = 0; i < toise_list_count(known); i++) {
        const toise_map *entry = toise_list_get(known, i).map;
        const char *its_kind = toise_map_get(entry, "kind").string;
        const char *its_name = toise_map_get(entry, "name").string;
        if (strcmp(its_kind, kind) == 0) {
            suggestion_offer(&nearest, its_name);
            TOISE_TRY(toise_sprintf(context, &names, "%s%s%s", names,
                                    *names ? ", " : "; they have ", its_name));
        } else if (strcmp(its_name, name) == 0) {
            TOISE_TRY(toise_sprintf(context, &hint, "%s; that is the name of %s %s", hint,
                                    strchr("aeiou", *its_kind) ? "an" : "a", its_kind));
        }
    }
    if (nearest.best) {
        TOISE_TRY(toise_sprintf(context, &hint, "%s; did you mean \"%s\"?", hint, nearest.best));
    }
    const char *searched = NULL;
    TOISE_TRY(folders_describe(context, kind, name, &searched));
    return TOISE_FAIL(
        context, TOISE_BAD_PLUGIN,
        "unknown %s \"%s\"%s%s Other plugins go on TOISE_PLUGIN_PATH: there is no %s%s", kind, name,
        hint, nearest.best ? "" : ".", searched, nearest.best ? "" : names);
}

static toise_status find_file(toise_context *context, const char *kind, const char *name,
                              const toise_plugin **plugin)
{
    const char *path = NULL;
    TOISE_TRY(folders_find(context, kind, name, &path));
    if (!path) {
        return refuse_name(context, kind, name);
    }
    plugin_entry *entry = NULL;
    const char *suffix = strrchr(path, '.');
    if (strcmp(suffix, LUA_SUFFIX) == 0) {
        TOISE_TRY(open_lua(context, kind, name, path, &entry));
    } else {
        TOISE_TRY(open_compiled(context, path, &entry));
    }
    if (strcmp(entry->plugin.kind, kind) != 0 || strcmp(entry->plugin.name, name) != 0) {
        const int root_length = (int)(suffix - path) - (int)(strlen(kind) + 1 + strlen(name));
        toise_set_error(context, "%s holds the %s %s: move it to %.*s%s/%s%s", path,
                        entry->plugin.kind, entry->plugin.name, root_length, path,
                        entry->plugin.kind, entry->plugin.name, suffix);
        registry_free(entry);
        return TOISE_BAD_PLUGIN;
    }
    *plugin = add_file(context->runtime, entry);
    return TOISE_OK;
}

toise_status toise_plugin_find(toise_context *context, const char *kind, const char *name,
                               const toise_plugin **plugin)
{
    const plugin_entry *entry = lookup(context->runtime, kind, name);
    if (entry) {
        *plugin = &entry->plugin;
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, find_file(context, kind, name, plugin));
}
