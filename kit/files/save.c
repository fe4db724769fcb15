/* Saving data sets, matrices and models, and loading models. */
#include "cells/cells.h"
#include "files/formats.h"
#include "files/output.h"
#include "files/source.h"
#include "table/table.h"

#include <string.h>
#include <toise/file.h>
#include <toise/policy.h>
#include <toise/row_source.h>
#include <toise/search.h>

static toise_status write_with(toise_context *context, const char *path, const toise_part *format,
                               write_slot slot, toise_writing *writing, unsigned withheld)
{
    TOISE_HOLD(context, writing->warnings, toise_list_new(context, &writing->warnings));
    const writer job = {slot, toise_part_self(format), writing, toise_part_is(format, TOISE_BINARY),
                        withheld};
    TOISE_TRY(write_file(context, path, &job));
    return warn_of_file(context, path, writing->warnings);
}

/* Standard output, and a name without an extension, get CSV. */
static toise_status find_extension(toise_context *context, const char *path, const char **extension)
{
    const char *dot = strrchr(path, '.');
    TOISE_TRY(toise_sprintf(context, extension, "%s", dot && !strchr(dot, '/') ? dot + 1 : "csv"));
    for (char *at = (char *)*extension; *at; at++) {
        *at = lower_case(*at);
    }
    return TOISE_OK;
}

static toise_status save_rows(toise_context *context, const char *path, toise_writing *writing)
{
    const toise_part *format;
    TOISE_TRY(find_extension(context, path, &writing->extension));
    const toise_status status = format_named(context, writing->extension, &format);
    if (status == TOISE_INVALID || (status == TOISE_OK && !format_slots(format)->write)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "toise does not write .%s files: end the name with .csv, .tsv, .npz or "
                          ".npy",
                          writing->extension);
    }
    TOISE_TRY(status);
    const unsigned withheld = writing->data ? writing->data->withheld : 0;
    if (writing->data && !toise_part_is(format, TOISE_WRITES_BLOCKS)) {
        toise_data *dense = NULL;
        TOISE_HOLD(context, dense, toise_data_dense(context, writing->data, &dense));
        writing->data = dense;
        writing->x = dense->x;
    }
    return write_with(context, path, format, format_slots(format)->write, writing, withheld);
}

static toise_status end_saving(toise_context *context, toise_mark mark, const char *path,
                               toise_status status)
{
    return blame_file(context, strcmp(path, "-") == 0 ? "standard output" : path,
                      toise_rewind(context, mark, status));
}

toise_status toise_data_save(toise_context *context, const toise_data *data, const char *path)
{
    const char *label = schema_label_name(data->schema);
    const char *id = schema_name(data->schema, ROLE_ID);
    const char *usual = data->targets ? "target" : "label";
    const char *group = schema_name(data->schema, ROLE_GROUP);
    toise_writing writing = {.size = sizeof writing,
                             .x = data->x,
                             .data = data,
                             .label_name = label ? label : usual,
                             .id_name = id ? id : "id",
                             .group_name = group ? group : "group"};
    const toise_mark mark = toise_scratch_mark(context);
    return end_saving(context, mark, path, save_rows(context, path, &writing));
}

toise_status toise_matrix_save(toise_context *context, toise_matrix matrix, const char *path)
{
    toise_writing writing = {.size = sizeof writing, .x = matrix};
    const toise_mark mark = toise_scratch_mark(context);
    return end_saving(context, mark, path, save_rows(context, path, &writing));
}

typedef struct {
    const void *bytes;
    size_t size;
} content;

static toise_status write_content(const void *self, toise_context *context, toise_writing *writing)
{
    const content *all = self;
    fwrite(all->bytes, 1, all->size, writing->stream);
    return TOISE_OK;
}

toise_status toise_derived_save(toise_context *context, const toise_model *model,
                                const toise_data *data, const void *bytes, size_t size,
                                const char *path)
{
    const unsigned withheld =
        (model ? toise_model_withheld(model) : 0) | (data ? data->withheld : 0);
    const content all = {size > 0 ? bytes : "", size};
    toise_writing writing = {.size = sizeof writing};
    const writer job = {
        .slot = write_content, .self = &all, .writing = &writing, .withheld = withheld};
    const toise_mark mark = toise_scratch_mark(context);
    return end_saving(context, mark, path, write_file(context, path, &job));
}

toise_status toise_bytes_save(toise_context *context, const void *bytes, size_t size,
                              const char *path)
{
    return toise_derived_save(context, NULL, NULL, bytes, size, path);
}

typedef struct {
    toise_next_bytes next;
    void *state;
} byte_stream;

static toise_status write_stream(const void *self, toise_context *context, toise_writing *writing)
{
    const byte_stream *from = self;
    while (!ferror(writing->stream)) {
        const char *bytes = NULL;
        size_t size = 0;
        TOISE_TRY(from->next(from->state, context, &bytes, &size));
        if (!bytes) {
            break;
        }
        fwrite(bytes, 1, size, writing->stream);
    }
    return TOISE_OK;
}

toise_status toise_stream_save(toise_context *context, toise_next_bytes next, void *state,
                               const char *path)
{
    const byte_stream from = {next, state};
    toise_writing writing = {.size = sizeof writing};
    const writer job = {.slot = write_stream, .self = &from, .writing = &writing};
    const toise_mark mark = toise_scratch_mark(context);
    return end_saving(context, mark, path, write_file(context, path, &job));
}

/* ---- Models ---- */

static toise_status model_format(toise_context *context, const toise_part **format)
{
    TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_MODEL_FORMAT, NULL, format));
    if (!format_slots(*format)->read_tree || !format_slots(*format)->write_tree) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "the format %s holds no trees",
                          toise_part_plugin(*format)->name);
    }
    return TOISE_OK;
}

/* Writes the model to `path`, or to `bytes` if that is NULL. */
static toise_status save_model(toise_context *context, const toise_model *model, const char *path,
                               char **bytes, size_t *size)
{
    const toise_part *format;
    toise_map *tree;
    TOISE_TRY(model_format(context, &format));
    TOISE_HOLD(context, tree, toise_model_to_tree(context, model, &tree));
    toise_writing writing = {.size = sizeof writing, .extension = "npz", .tree = tree};
    if (path) {
        return write_with(context, path, format, format_slots(format)->write_tree, &writing,
                          toise_model_withheld(model));
    }
    TOISE_HOLD(context, writing.warnings, toise_list_new(context, &writing.warnings));
    const writer job = {.slot = format_slots(format)->write_tree,
                        .self = toise_part_self(format),
                        .writing = &writing,
                        .seeks = true};
    return write_to_memory(context, &job, bytes, size);
}

toise_status toise_model_save(toise_context *context, const toise_model *model, const char *path)
{
    const toise_mark mark = toise_scratch_mark(context);
    return end_saving(context, mark, path, save_model(context, model, path, NULL, NULL));
}

toise_status toise_model_to_bytes(toise_context *context, const toise_model *model, char **bytes,
                                  size_t *size)
{
    *bytes = NULL;
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, save_model(context, model, NULL, bytes, size));
}

static toise_status export_model(toise_context *context, const toise_model *model, const char *path)
{
    const toise_part *format;
    toise_array *components = NULL;
    toise_array *offset = NULL;
    bool normalize = false;
    TOISE_TRY(toise_model_affine(context, model, &components, &offset, &normalize));
    TOISE_TRY(toise_hold_both(context, components, offset));
    toise_list *vector;
    toise_map *arrays;
    TOISE_HOLD(context, vector, toise_list_new(context, &vector));
    for (int64_t j = 0; j < offset->matrix.columns; j++) {
        TOISE_TRY(toise_list_add(context, vector, toise_number(offset->matrix.data[j])));
    }
    TOISE_HOLD(context, arrays, toise_map_new(context, &arrays));
    TOISE_TRY(toise_map_set(context, arrays, "L", toise_array_value(components)));
    TOISE_TRY(toise_map_set(context, arrays, "b", toise_list_value(vector)));
    TOISE_TRY(toise_map_set(context, arrays, "normalize", toise_boolean(normalize)));
    TOISE_TRY(model_format(context, &format));
    toise_writing writing = {.size = sizeof writing, .extension = "npz", .tree = arrays};
    return write_with(context, path, format, format_slots(format)->write, &writing,
                      toise_model_withheld(model));
}

toise_status toise_model_export(toise_context *context, const toise_model *model, const char *path)
{
    const toise_mark mark = toise_scratch_mark(context);
    return end_saving(context, mark, path, export_model(context, model, path));
}

/* Reads the model at `path`, or in `given` if that is NULL. */
static toise_status load_model(toise_context *context, const char *path, content given,
                               toise_model **model)
{
    const toise_part *format;
    toise_tree_reading reading = {.size = sizeof reading};
    TOISE_TRY(model_format(context, &format));
    TOISE_HOLD(context, reading.source,
               path ? source_open(context, path, &reading.source)
                    : source_of_bytes(context, given.bytes, given.size, &reading.source));
    TOISE_TRY(format_slots(format)->read_tree(toise_part_self(format), context, &reading));
    TOISE_TRY(toise_model_from_tree(context, reading.tree, model));
    toise_model_withhold(*model, path ? toise_file_withheld(path) : 0);
    return TOISE_OK;
}

toise_status toise_model_load(toise_context *context, const char *path, toise_model **model)
{
    *model = NULL;
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = load_model(context, path, (content){0}, model);
    return blame_file(context, path, toise_rewind(context, mark, status));
}

toise_status toise_model_from_bytes(toise_context *context, const void *bytes, size_t size,
                                    toise_model **model)
{
    *model = NULL;
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = load_model(context, NULL, (content){bytes, size}, model);
    return blame_file(context, "the model's bytes", toise_rewind(context, mark, status));
}
