/* For a host that can run Lua: how the registry opens the plugin files <kind>/<name>.lua.
 *
 * The library links no Lua. The Lua module gives each of its runtimes a loader, through
 * toise_plugin_adopt. In a runtime without one, finding such a plugin is an error. */
#ifndef TOISE_LOADER_H
#define TOISE_LOADER_H

#include <toise/plugin.h>

#define TOISE_LOADER_KIND "loader"

typedef struct {
    size_t size;
    const char *kind;
    const char *name;
    const char *path;
    /* Out: the plugin that the file returns, which the loader has adopted without a name. The
     * registry checks its kind and name, and then lets that name find it. */
    const toise_plugin *plugin;
} toise_loading;

typedef struct {
    TOISE_PLUGIN_FIELDS;
    /* Runs the file. `data` is the descriptor's. It is called from any thread that looks for a
     * plugin, and must refuse those on which it cannot run. */
    toise_status (*load)(void *data, toise_context *context, toise_loading *loading);
} toise_loader;

#endif
