/* The registry's entries: a runtime's own copies of descriptors. */
#ifndef PLUGINS_REGISTRY_H
#define PLUGINS_REGISTRY_H

#include <toise/plugin.h>

/* Entries belong to the runtime, and so are plain memory: an object would keep it alive. */
typedef struct plugin_entry {
    struct plugin_entry *older;
    const void *source; /* The descriptor that was copied. */
    char *path;
    bool named;
    int64_t definition; /* See plugin_definition. */
    void (*destroy)(void *data);
    toise_option *options;
    toise_plugin plugin; /* Its kind's slots follow. */
} plugin_entry;

/* Checks a descriptor and copies it at today's sizes. */
toise_status entry_new(toise_context *context, const toise_plugin *descriptor, const char *path,
                       plugin_entry **entry);

/* Plugins that are made at run time, as those in Lua are, may share a name. This is 1 for the first
 * of its name, 2 for the next, and so on. For any other plugin it is 0. */
int64_t plugin_definition(const toise_plugin *plugin);

void registry_free(plugin_entry *newest);

/* The plugin's flags that its kind does not define. */
uint32_t kind_unknown_flags(const toise_plugin *plugin);

/* Refuses a descriptor that lacks a slot which its kind requires. */
toise_status kind_check_slots(toise_context *context, const toise_plugin *plugin);

#define LUA_SUFFIX ".lua"

/* The file of a plugin, in scratch, or NULL. */
toise_status folders_find(toise_context *context, const char *kind, const char *name,
                          const char **path);

/* In words and in scratch: the files that folders_find looks for, and where. */
toise_status folders_describe(toise_context *context, const char *kind, const char *name,
                              const char **text);

/* Sets "kind/name" in `paths` for each file of this kind, or of all for NULL, that is not there. */
toise_status folders_list(toise_context *context, const char *kind, toise_map *paths);

#endif
