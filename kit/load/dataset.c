/* Data sets by name: the bundled ones, those on TOISE_DATA, and those that were downloaded. */
#include "cells/cells.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <toise/file.h>

/* What scripts/fetch-data downloads. */
static const struct {
    const char *name;
    const char *file;
    bool has_test;
} downloads[] = {
    {"pima", "diabetes", false},
    {"splice", "splice", true},
    {"svmguide1", "svmguide1", true},
};

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

/* Sets `found`, unless it is set already, if the folder has the data set. */
static toise_status look_in(toise_context *context, const char *folder, const char *name,
                            const char **found)
{
    static const char *const endings[] = {"",     ".csv",    ".tsv",    ".arff",    ".libsvm",
                                          ".npz", ".csv.gz", ".tsv.gz", ".arff.gz", ".gz"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings && !*found && *folder; i++) {
        const char *path;
        TOISE_TRY(toise_sprintf(context, &path, "%s/%s%s", folder, name, endings[i]));
        *found = is_file(path) ? path : NULL;
    }
    return TOISE_OK;
}

static toise_status find_bundled(toise_context *context, const char *name, const char **found)
{
    const char *folder;
    TOISE_TRY(toise_sprintf(context, &folder, "%s/share/toise/data", toise_prefix(context)));
    return look_in(context, folder, name, found);
}

static toise_status find(toise_context *context, const char *name, const char **found)
{
    const char *folder = "";
    TOISE_TRY(find_bundled(context, name, found));
    for (const char *rest = getenv("TOISE_DATA"); rest && *rest;) {
        const int length = (int)strcspn(rest, ":");
        TOISE_TRY(toise_sprintf(context, &folder, "%.*s", length, rest));
        TOISE_TRY(look_in(context, folder, name, found));
        rest += length + (rest[length] == ':');
    }
    const char *shared = getenv("XDG_DATA_HOME");
    const char *home = getenv("HOME");
    if (shared && *shared) {
        TOISE_TRY(toise_sprintf(context, &folder, "%s/toise", shared));
    } else if (home) {
        TOISE_TRY(toise_sprintf(context, &folder, "%s/.local/share/toise", home));
    }
    return look_in(context, folder, name, found);
}

static toise_status load_named(toise_context *context, const char *name, toise_data **data,
                               toise_data **test)
{
    const char *path;
    const char *test_path;
    TOISE_TRY(toise_dataset_path(context, name, &path));
    TOISE_TRY(toise_sprintf(context, &test_path, "%s.t", path));
    /* A bundled set is all numbers, with its label last: there is nothing to infer. */
    const char *bundled = NULL;
    toise_map *options;
    TOISE_TRY(find_bundled(context, name, &bundled));
    TOISE_HOLD(context, options, toise_map_new(context, &options));
    TOISE_TRY(toise_map_set(context, options, "infer", toise_boolean(!bundled)));
    toise_data *training;
    TOISE_HOLD(context, training, toise_load(context, path, options, &training));
    if (test && is_file(test_path)) {
        toise_map *like;
        TOISE_HOLD(context, like, toise_data_like(context, training, &like));
        TOISE_TRY(toise_map_set(context, options, "like", toise_map_value(like)));
        TOISE_TRY(toise_load(context, test_path, options, test));
    }
    *data = toise_retain(training);
    return TOISE_OK;
}

toise_status toise_dataset_path(toise_context *context, const char *name, const char **found)
{
    const char *file = NULL;
    bool has_test = false;
    for (size_t i = 0; i < sizeof downloads / sizeof *downloads; i++) {
        if (strcmp(name, downloads[i].name) == 0) {
            file = downloads[i].file;
            has_test = downloads[i].has_test;
        }
    }
    const char *path = NULL;
    if (*name && !strchr(name, '/')) {
        TOISE_TRY(find(context, file ? file : name, &path));
    }
    const char *test_path;
    TOISE_TRY(toise_sprintf(context, &test_path, "%s.t", path ? path : name));
    if (path && (!has_test || is_file(test_path))) {
        *found = path;
        return TOISE_OK;
    }
    if (file) {
        return TOISE_FAIL(context, TOISE_FILE,
                          "the data set \"%s\" is not bundled: run scripts/fetch-data, or put the "
                          "folder of its file \"%s%s\" on TOISE_DATA",
                          name, file, path ? ".t" : "");
    }
    return TOISE_FAIL(context, TOISE_FILE,
                      "no data set %s is bundled or on TOISE_DATA: the bundled ones are breast, "
                      "ionosphere, iris, letter, scale, vehicle and wine",
                      quote_text(name).text);
}

toise_status toise_dataset(toise_context *context, const char *name, toise_data **data,
                           toise_data **test)
{
    *data = NULL;
    if (test) {
        *test = NULL;
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, load_named(context, name, data, test));
}
