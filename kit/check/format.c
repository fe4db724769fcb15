/* The basic laws of a format. */
#include "check.h"

#include <string.h>
#include <toise/file.h>
#include <toise/format.h>
#include <toise/random.h>
#include <toise/vector.h>
#include <unistd.h>

enum { NOISE = 300, ROWS = 12, COLUMNS = 3 };

static const toise_format *slots_of(const toise_part *format)
{
    return (const toise_format *)toise_part_plugin(format);
}

/* Probes the beginnings of some random bytes, down to none. */
static toise_status exercise(toise_context *context, const toise_part *format, check_record *record)
{
    for (int64_t length = 0; slots_of(format)->probe && length < NOISE; length = 2 * length + 1) {
        unsigned char *head = NULL;
        TOISE_SCRATCH(context, head, length + 1);
        for (int64_t i = 0; i < length; i++) {
            head[i] = (unsigned char)toise_random_bits(toise_stream(context));
        }
        toise_probing probing = {
            .size = sizeof probing, .head = (const char *)head, .length = length, .confidence = 0};
        TOISE_TRY(check_watch(context, record, "probe's head", head, (size_t)length));
        TOISE_TRY(slots_of(format)->probe(toise_part_self(format), context, &probing));
        CHECK_THAT(context, probing.confidence >= 0 && probing.confidence < 100,
                   "probe gave %d for random bytes: 0 means no, and 100 is for a signature",
                   probing.confidence);
        check_note(record, &(double){probing.confidence}, 1);
    }
    return TOISE_OK;
}

static toise_status is_whole(toise_context *context, const toise_part *format)
{
    const toise_format *slots = slots_of(format);
    const char *extensions = slots->extensions ? slots->extensions : "";
    CHECK_THAT(context, slots->decode ? !slots->open && !slots->read : slots->open && slots->read,
               "a format has either `open` and `read`, or `decode`");
    CHECK_THAT(context, !extensions[strspn(extensions, "abcdefghijklmnopqrstuvwxyz0123456789_- ")],
               "write `extensions` in lower case, without dots, separated by blanks");
    CHECK_THAT(context, !slots->write || extensions[0],
               "a format with `write` needs an extension, by which saving chooses it");
    return TOISE_OK;
}

static toise_status save_and_load(toise_context *context, const toise_part *format,
                                  const char *path)
{
    const toise_data *data = NULL;
    toise_data *loaded = NULL;
    toise_map *options = NULL;
    TOISE_TRY(check_rows(context, ROWS, COLUMNS, 2, &data));
    const toise_matrix x = data->x;
    TOISE_TRY(toise_data_save(context, data, path));
    TOISE_HOLD(context, options, toise_map_new(context, &options));
    TOISE_TRY(toise_map_set(context, options, "format", toise_string(slots_of(format)->name)));
    TOISE_TRY(toise_map_set(context, options, "infer", toise_boolean(false)));
    TOISE_HOLD(context, loaded, toise_load(context, path, options, &loaded));
    CHECK_THAT(context, loaded->x.rows == x.rows && loaded->x.columns == x.columns,
               "%lld rows of %lld features read back as %lld of %lld", (long long)x.rows,
               (long long)x.columns, (long long)loaded->x.rows, (long long)loaded->x.columns);
    for (int64_t i = 0; i < x.rows; i++) {
        const double *row = toise_row(x, i);
        CHECK_THAT(context, toise_distance2(context, x.columns, toise_row(loaded->x, i), row) == 0,
                   "numbers do not read back exactly: write them with toise_write_number");
        CHECK_THAT(context, !loaded->labels || loaded->labels[i] == data->labels[i],
                   "the labels do not read back");
    }
    return TOISE_OK;
}

static toise_status try_extension(toise_context *context, const toise_part *format,
                                  const char *extension, int length)
{
    const char *path = NULL;
    TOISE_TRY(toise_sprintf(context, &extension, "%.*s", length, extension));
    TOISE_TRY(check_new_file(context, extension, &path));
    const toise_status status = save_and_load(context, format, path);
    unlink(path);
    return status;
}

static toise_status reads_what_it_writes(toise_context *context, const toise_part *format)
{
    TOISE_TRY(is_whole(context, format));
    for (const char *rest = slots_of(format)->extensions; *rest; rest += strspn(rest, " ")) {
        const int length = (int)strcspn(rest, " ");
        if (length > 0) {
            TOISE_TRY(try_extension(context, format, rest, length));
        }
        rest += length;
    }
    return TOISE_OK;
}

static const check_law laws[] = {
    {.name = "its slots and extensions fit together", .run = is_whole},
    {.name = "it reads back what it writes",
     .run = reads_what_it_writes,
     .slot = offsetof(toise_format, write)},
    {0},
};

const check_suite check_format = {"format", exercise, laws};
