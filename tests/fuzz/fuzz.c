#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

toise_context *context;

void require(bool kept, const char *promise)
{
    if (!kept) {
        fprintf(stderr, "broken: %s (last message: %s)\n", promise, toise_error(context));
        abort();
    }
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    toise_runtime *runtime;
    toise_list *plugins;
    if (!getenv("TMPDIR") || toise_runtime_new(&runtime) != TOISE_OK ||
        toise_context_new(runtime, &context) != TOISE_OK) {
        fputs("a fuzzing target needs a folder of its own in TMPDIR\n", stderr);
        exit(EXIT_FAILURE);
    }
    toise_release(runtime);
    require(toise_configure(context, "threads", "1") == TOISE_OK &&
                toise_configure(context, "memory", "64M") == TOISE_OK &&
                toise_plugin_list(context, NULL, &plugins) == TOISE_OK,
            "the runtime starts");
    /* libFuzzer follows only the code that is loaded when it starts. */
    for (int64_t i = 0; i < toise_list_count(plugins); i++) {
        const toise_map *entry = toise_list_get(plugins, i).map;
        const toise_plugin *plugin;
        toise_plugin_find(context, toise_map_get(entry, "kind").string,
                          toise_map_get(entry, "name").string, &plugin);
    }
    toise_release(plugins);
    return 0;
}

const char *temporary(const char *name)
{
    const char *path = NULL;
    require(toise_sprintf(context, &path, "%s/%s", getenv("TMPDIR"), name) == TOISE_OK,
            "a path fits");
    return path;
}

/* A member's content is all from the end of its header to the next signature. */
static bool mend_archive(const uint8_t *at, const uint8_t *end, const char *path)
{
    enum { HEADER = 30, NAME_SIZE_AT = 26 };
    zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    require(zip, "TMPDIR takes an archive");
    while (end - at > HEADER && end - at > HEADER + at[NAME_SIZE_AT]) {
        char name[UINT8_MAX + 1] = {0};
        memcpy(name, at + HEADER, at[NAME_SIZE_AT]);
        const uint8_t *content = at + HEADER + at[NAME_SIZE_AT];
        const uint8_t *next = memmem(content, (size_t)(end - content), "PK\3\4", 4);
        const uint8_t *stop = next ? next : memmem(content, (size_t)(end - content), "PK\1\2", 4);
        zip_source_t *source = zip_source_buffer(zip, content, (stop ? stop : end) - content, 0);
        const zip_int64_t index = zip_file_add(zip, name, source, 0);
        if (index < 0) {
            zip_source_free(source);
        } else {
            zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0);
        }
        at = next ? next : end;
    }
    const bool written = zip_close(zip) == 0;
    if (!written) {
        zip_discard(zip);
    }
    return written;
}

static void try_path(const char *path, toise_status (*use)(const char *path))
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_set_error(context, "%s", "");
    const toise_status status = toise_rewind(context, mark, use(path));
    require(status == TOISE_OK || *toise_error(context), "a failure has a message");
    require(!strchr(toise_error(context), '\n'), "a message is one line");
}

void try_file(const uint8_t *bytes, size_t size, toise_status (*use)(const char *path))
{
    const toise_mark mark = toise_scratch_mark(context);
    const char *path = temporary("input");
    FILE *file = fopen(path, "wb");
    require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, "TMPDIR has room");
    try_path(path, use);
    if (size > 4 && memcmp(bytes, "PK\3\4", 4) == 0 && unlink(path) == 0 &&
        mend_archive(bytes, bytes + size, path)) {
        try_path(path, use);
    }
    toise_rewind(context, mark, TOISE_OK);
}
