#include "files/formats.h"

#include "cells/cells.h"

#include <string.h>

enum { HEAD_BYTES = 1 << 16 };

/* A broken plugin is passed over, so that it does not stop the others from reading. */
static toise_status all_formats(toise_context *context, toise_list **formats)
{
    toise_list *found;
    TOISE_HOLD(context, found, toise_plugin_list(context, "format", &found));
    TOISE_HOLD(context, *formats, toise_list_new(context, formats));
    for (int64_t i = 0; i < toise_list_count(found); i++) {
        const char *name = toise_map_get(toise_list_get(found, i).map, "name").string;
        toise_part *format;
        const toise_status status = toise_part_new(context, "format", name, toise_nil(), &format);
        if (status != TOISE_BAD_PLUGIN) {
            TOISE_HOLD(context, format, status);
            TOISE_TRY(toise_list_add(context, *formats, toise_part_value(format)));
        }
    }
    return TOISE_OK;
}

toise_status format_named(toise_context *context, const char *word, const toise_part **format)
{
    toise_list *formats;
    TOISE_TRY(all_formats(context, &formats));
    const char *known = "";
    for (int64_t i = 0; i < toise_list_count(formats); i++) {
        *format = toise_list_get(formats, i).part;
        const toise_format *slots = format_slots(*format);
        if (!slots->open) {
            continue;
        }
        if (strcmp(slots->name, word) == 0 || toise_has_word(slots->extensions, word)) {
            return TOISE_OK;
        }
        TOISE_TRY(toise_sprintf(context, &known, "%s %s", known,
                                slots->extensions ? slots->extensions : slots->name));
    }
    return TOISE_FAIL(context, TOISE_INVALID, "there is no format \"%s\"; there are:%s", word,
                      known);
}

toise_status format_probed(toise_context *context, const toise_reading *reading,
                           const toise_part **format)
{
    toise_source *source = reading->source;
    char *head;
    TOISE_SCRATCH(context, head, HEAD_BYTES + 1);
    int64_t length;
    TOISE_TRY(toise_source_read(context, source, head, HEAD_BYTES, &length));
    TOISE_TRY(toise_source_rewind(context, source));
    if (length == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "the file is empty");
    }
    toise_list *formats;
    TOISE_TRY(all_formats(context, &formats));
    int best = 0;
    for (int64_t i = 0; i < toise_list_count(formats); i++) {
        const toise_part *candidate = toise_list_get(formats, i).part;
        toise_probing probing = {.size = sizeof probing,
                                 .head = head,
                                 .length = length,
                                 .like = reading->like,
                                 .like_columns = reading->like_columns};
        TOISE_TRY(format_slots(candidate)->probe(toise_part_self(candidate), context, &probing));
        if (probing.confidence > best) {
            best = probing.confidence;
            *format = candidate;
        }
    }
    return best > 0 ? TOISE_OK
                    : TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                                 "no format plugin reads it: see `toise list`");
}

static const char *shown_path(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

toise_status blame_file(toise_context *context, const char *path, toise_status status)
{
    if (status != TOISE_OK && status != TOISE_CANCELLED) {
        /* A format's message may quote the file. */
        char message[1024];
        snprintf(message, sizeof message, "%s: %s", shown_path(path), toise_error(context));
        hide_controls(message);
        toise_set_error(context, "%s", message);
    }
    return status;
}

toise_status warn_of_file(toise_context *context, const char *path, const toise_list *warnings)
{
    for (int64_t i = 0; i < toise_list_count(warnings); i++) {
        TOISE_TRY(
            toise_warn(context, "%s: %s", shown_path(path), toise_list_get(warnings, i).string));
    }
    return TOISE_OK;
}
