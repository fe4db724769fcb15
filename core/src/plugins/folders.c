/* Where plugins' files are: each folder of TOISE_PLUGIN_PATH, and then the bundled one. */
#include "base/text.h"
#include "plugins/registry.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An empty entry would be the current folder, which is never searched unasked. */
static toise_status list_folders(toise_context *context, toise_list **folders)
{
    TOISE_HOLD(context, *folders, toise_list_new(context, folders));
    const char *folder = NULL;
    for (const char *rest = getenv("TOISE_PLUGIN_PATH"); rest && *rest;) {
        const int length = (int)strcspn(rest, ":");
        if (length > 0) {
            TOISE_TRY(toise_sprintf(context, &folder, "%.*s", length, rest));
            TOISE_TRY(toise_list_add(context, *folders, toise_string(folder)));
        }
        rest += length + (rest[length] == ':');
    }
    TOISE_TRY(toise_sprintf(context, &folder, "%s/lib/toise", toise_prefix(context)));
    return toise_list_add(context, *folders, toise_string(folder));
}

/* The endings of a kind's files, in the order in which a folder is searched, and then NULL. Only
 * the folder of a kind that toise knows holds Lua plugins: any other may hold the user's scripts,
 * which neither a listing nor a name in a model file may run. */
static const char *const *suffixes_of(const char *kind)
{
    static const char *const compiled[] = {".so", NULL};
    static const char *const any[] = {".so", LUA_SUFFIX, NULL};
    return toise_kind_named(kind)->name ? any : compiled;
}

toise_status folders_find(toise_context *context, const char *kind, const char *name,
                          const char **path)
{
    *path = NULL;
    /* A name may come from a model file, and must not reach outside the folders. */
    if (!text_is_name(kind) || !text_is_name(name)) {
        return TOISE_OK;
    }
    toise_list *folders = NULL;
    TOISE_TRY(list_folders(context, &folders));
    for (int64_t i = 0; i < toise_list_count(folders); i++) {
        for (const char *const *suffix = suffixes_of(kind); *suffix; suffix++) {
            const char *candidate = NULL;
            TOISE_TRY(toise_sprintf(context, &candidate, "%s/%s/%s%s",
                                    toise_list_get(folders, i).string, kind, name, *suffix));
            if (access(candidate, F_OK) == 0) {
                *path = candidate;
                return TOISE_OK;
            }
        }
    }
    return TOISE_OK;
}

toise_status folders_describe(toise_context *context, const char *kind, const char *name,
                              const char **text)
{
    toise_list *folders = NULL;
    TOISE_TRY(list_folders(context, &folders));
    *text = "";
    for (const char *const *suffix = suffixes_of(kind); *suffix; suffix++) {
        TOISE_TRY(toise_sprintf(context, text, "%s%s%s/%s%s", *text, **text ? " or " : "", kind,
                                name, *suffix));
    }
    for (int64_t i = 0; i < toise_list_count(folders); i++) {
        TOISE_TRY(toise_sprintf(context, text, "%s%s %s", *text, i > 0 ? "," : " in",
                                toise_list_get(folders, i).string));
    }
    return TOISE_OK;
}

/* The names in a folder that end in `suffix`, without it. One that cannot be read has none. */
static toise_status list_names(toise_context *context, const char *folder, const char *suffix,
                               toise_list **names)
{
    TOISE_HOLD(context, *names, toise_list_new(context, names));
    DIR *directory = opendir(folder);
    if (!directory) {
        return errno == ENOMEM ? TOISE_FAIL(context, TOISE_NO_MEMORY, "%s: no memory", folder)
                               : TOISE_OK;
    }
    toise_status status = TOISE_OK;
    for (const struct dirent *file; status == TOISE_OK && (file = readdir(directory));) {
        char name[sizeof file->d_name] = {0};
        const size_t stem = strcspn(file->d_name, ".");
        memcpy(name, file->d_name, stem);
        if (text_is_name(name) && strcmp(file->d_name + stem, suffix) == 0) {
            status = toise_list_add(context, *names, toise_string(name));
        }
    }
    closedir(directory);
    return status;
}

static toise_status list_kind(toise_context *context, const char *root, const char *kind,
                              const char *suffix, toise_map *paths)
{
    const char *folder = NULL;
    toise_list *names = NULL;
    TOISE_TRY(toise_sprintf(context, &folder, "%s/%s", root, kind));
    TOISE_TRY(list_names(context, folder, suffix, &names));
    for (int64_t i = 0; i < toise_list_count(names); i++) {
        const char *name = toise_list_get(names, i).string;
        const char *key = NULL;
        const char *path = NULL;
        TOISE_TRY(toise_sprintf(context, &key, "%s/%s", kind, name));
        TOISE_TRY(toise_sprintf(context, &path, "%s/%s%s", folder, name, suffix));
        if (toise_map_find(paths, key) < 0) {
            TOISE_TRY(toise_map_set(context, paths, key, toise_string(path)));
        }
    }
    return TOISE_OK;
}

toise_status folders_list(toise_context *context, const char *kind, toise_map *paths)
{
    toise_list *folders = NULL;
    TOISE_TRY(list_folders(context, &folders));
    for (int64_t i = 0; i < toise_list_count(folders); i++) {
        const char *root = toise_list_get(folders, i).string;
        toise_list *kinds = NULL;
        TOISE_TRY(list_names(context, root, "", &kinds));
        for (int64_t k = 0; k < toise_list_count(kinds); k++) {
            const toise_value found = toise_list_get(kinds, k);
            if (kind && !toise_is_word(found, kind)) {
                continue;
            }
            for (const char *const *suffix = suffixes_of(found.string); *suffix; suffix++) {
                TOISE_TRY(list_kind(context, root, found.string, *suffix, paths));
            }
        }
    }
    return TOISE_OK;
}
