/* Checking a descriptor, and copying it for the registry. */
#include "base/runtime.h"
#include "base/text.h"
#include "plugins/registry.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_DESCRIPTOR = 4096, MOST_OPTIONS = 256 };

static toise_status check_version(toise_context *context, const toise_plugin *plugin)
{
    const uint32_t unknown = kind_unknown_flags(plugin);
    if (plugin->abi_minor <= TOISE_ABI_MINOR && unknown == 0) {
        return TOISE_OK;
    }
    return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                      "the %s %s %s: it was built for ABI %d.%d, and toise " TOISE_VERSION
                      " has ABI %d.%d; upgrade toise, or build the plugin against this one",
                      plugin->kind, plugin->name,
                      unknown ? "has flags that this toise does not know" : "needs a newer toise",
                      plugin->abi_major, plugin->abi_minor, TOISE_ABI_MAJOR, TOISE_ABI_MINOR);
}

static toise_status check_header(toise_context *context, const toise_plugin *plugin)
{
    if (plugin->size >= offsetof(toise_plugin, kind) && plugin->abi_major != TOISE_ABI_MAJOR) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "the plugin was built for ABI major %d, but this toise has ABI major %d: "
                          "rebuild it against toise " TOISE_VERSION,
                          plugin->abi_major, TOISE_ABI_MAJOR);
    }
    if (plugin->size < sizeof *plugin || plugin->size > LARGEST_DESCRIPTOR) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "the plugin's descriptor is too %s: its size is %zu bytes; make it with "
                          "its kind's macro",
                          plugin->size < sizeof *plugin ? "short" : "long", plugin->size);
    }
    if (!(plugin->kind && text_is_name(plugin->kind) && plugin->name &&
          text_is_name(plugin->name))) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "a plugin's kind and name must be letters, digits and underscores");
    }
    if (plugin->options && plugin->option_size < sizeof plugin->options->name) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "the option_size of %s is too short",
                          plugin->name);
    }
    return check_version(context, plugin);
}

static const toise_option *option_at(const toise_plugin *plugin, size_t index)
{
    return (const void *)((const char *)plugin->options + index * plugin->option_size);
}

/* The types that each kind of field can receive. */
static const unsigned storable[] = {
    [TOISE_STORE_NOTHING] = ~0U,         [TOISE_STORE_BOOL] = TOISE_BOOLEAN,
    [TOISE_STORE_DOUBLE] = TOISE_NUMBER, [TOISE_STORE_INT64] = TOISE_NUMBER,
    [TOISE_STORE_STRING] = TOISE_STRING, [TOISE_STORE_PART] = TOISE_PART,
    [TOISE_STORE_VALUE] = ~0U,
};

static bool is_sound(const toise_option *option)
{
    return (unsigned)option->storage <= TOISE_STORE_VALUE && option->types != 0 &&
           option->types < 2 * TOISE_PART && (option->types & ~storable[option->storage]) == 0 &&
           option->offset < LARGEST_DESCRIPTOR;
}

static toise_status copy_options(toise_context *context, const toise_plugin *from,
                                 plugin_entry *entry)
{
    size_t count = 0;
    while (from->options && count < MOST_OPTIONS && option_at(from, count)->name) {
        count++;
    }
    entry->options = allocate_block(context, (count + 1) * sizeof(toise_option), true);
    if (!entry->options) {
        return TOISE_NO_MEMORY;
    }
    entry->plugin.options = entry->options;
    entry->plugin.option_size = sizeof(toise_option);
    for (size_t i = 0; i < count; i++) {
        toise_option *option = &entry->options[i];
        memcpy(option, option_at(from, i),
               from->option_size < sizeof *option ? from->option_size : sizeof *option);
        option->help = option->help ? option->help : "";
        if (option->fallback.type == TOISE_STRING) {
            option->fallback = toise_string(option->fallback.string);
        }
        if (!is_sound(option)) {
            return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                              "the option %s of %s allows no type, or one that its field cannot "
                              "hold",
                              option->name, from->name);
        }
    }
    return TOISE_OK;
}

toise_status entry_new(toise_context *context, const toise_plugin *descriptor, const char *path,
                       plugin_entry **entry)
{
    TOISE_TRY(check_header(context, descriptor));
    /* Slots that an older plugin lacks stay NULL. */
    const size_t size = offsetof(plugin_entry, plugin) + LARGEST_DESCRIPTOR;
    const size_t path_size = path ? strlen(path) + 1 : 0;
    char *block = allocate_block(context, size + path_size, true);
    if (!block) {
        return TOISE_NO_MEMORY;
    }
    memcpy(block + offsetof(plugin_entry, plugin), descriptor, descriptor->size);
    plugin_entry *made = (void *)block;
    made->source = descriptor;
    made->path = path ? memcpy(block + size, path, path_size) : NULL;
    made->plugin.help = descriptor->help ? descriptor->help : "";
    toise_status status = kind_check_slots(context, &made->plugin);
    if (status == TOISE_OK) {
        status = copy_options(context, descriptor, made);
    }
    if (status != TOISE_OK) {
        registry_free(made);
        return status;
    }
    *entry = made;
    return TOISE_OK;
}

void registry_free(plugin_entry *newest)
{
    while (newest) {
        plugin_entry *older = newest->older;
        if (newest->destroy) {
            newest->destroy(newest->plugin.data);
        }
        free(newest->options);
        free(newest);
        newest = older;
    }
}

static const plugin_entry *entry_of(const toise_plugin *plugin)
{
    return (const plugin_entry *)((const char *)plugin - offsetof(plugin_entry, plugin));
}

const char *toise_plugin_path(const toise_plugin *plugin)
{
    return entry_of(plugin)->path;
}

int64_t plugin_definition(const toise_plugin *plugin)
{
    return entry_of(plugin)->definition;
}
