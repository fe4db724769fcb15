/* Opens a file for the table builder. Loading is one batch of all the rows. */
#include "load/batches.h"

#include "cells/cells.h"
#include "cells/labels.h"
#include "files/formats.h"
#include "files/source.h"

#include <string.h>

static void destroy(void *object)
{
    const toise_batches *batches = object;
    toise_release(batches->file);
    toise_release(batches->label_file);
    toise_release(batches->features);
    toise_release(batches->schema);
    toise_release(batches->spellings);
    toise_release(batches->warned);
    toise_release(batches->kept);
}

toise_status rewrite_schema(toise_context *context, toise_batches *batches)
{
    const toise_map *schema;
    TOISE_TRY(write_schema(context, batches->file, &schema));
    toise_release(batches->schema);
    batches->schema = toise_retain(schema);
    return TOISE_OK;
}

static toise_status describe_features(toise_context *context, toise_batches *batches)
{
    const table *file = batches->file;
    const toise_map *like = file->reading.like ? table_option(file, "like").map : NULL;
    if (file->feature_count < 1 || file->feature_count > TOISE_MAX_COLUMNS ||
        (like && toise_map_get(like, "inputs").number != (double)file->feature_count)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "its columns give %lld features: check `categorical` and `like`",
                          (long long)file->feature_count);
    }
    const toise_list *features = toise_map_get(like, "features").list;
    if (!toise_map_get(like, "features").type) {
        TOISE_TRY(name_features(context, file, &features));
    }
    batches->features = toise_retain(features);
    const toise_map *schema = file->reading.like;
    if (!schema) {
        TOISE_TRY(write_schema(context, file, &schema));
    }
    batches->schema = toise_retain(schema);

    TOISE_TRY(toise_map_new(context, &batches->spellings));
    const toise_value classes = toise_map_get(like, "classes");
    for (int64_t i = 0; classes.type && i < toise_list_count(classes.list); i++) {
        const char *name = toise_list_get(classes.list, i).string;
        TOISE_TRY(remember_spelling(context, batches->spellings, name));
        double number;
        const bool is_number = toise_read_number(cell_of(name), '.', &number);
        batches->has_number_labels |= is_number;
        batches->has_word_labels |= !is_number;
    }
    return toise_map_new(context, &batches->warned);
}

static toise_status plan(toise_context *context, toise_batches *batches, const double *outcome)
{
    table *file = batches->file;
    TOISE_TRY(claim_columns(context, file));
    if (file->reading.like) {
        TOISE_TRY(match_columns(context, file));
    } else {
        TOISE_TRY(plan_columns(context, file));
    }
    const toise_value labels = table_option(file, "labels");
    bool needs_survey = labels.type && file->reading.rows < 0;
    for (int64_t i = 0; i < file->input_count; i++) {
        needs_survey |= file->inputs[i].needs_survey;
    }
    if (needs_survey) {
        TOISE_TRY(survey_levels(context, file));
    }
    if (labels.type) {
        TOISE_TRY(blame_file(context, labels.string,
                             open_label_file(context, file, &batches->label_file)));
    }
    TOISE_TRY(check_counters(context, batches, outcome));
    table_place_columns(file, true);
    TOISE_TRY(keep_rows(context, batches));
    table_place_columns(file, !batches->kept);
    source_commit(file->reading.source);
    source_commit(label_table(batches)->reading.source);
    return describe_features(context, batches);
}

static void choose_policies(toise_batches *batches, toise_value given)
{
    table *file = batches->file;
    const toise_map *like = file->reading.like;
    /* A model that was fitted with gaps fills them. */
    const bool keeps = toise_is_word(given.type ? given : toise_map_get(like, "missing"), "keep");
    batches->missing_label = toise_is_word(given, "drop") ? MISSING_DROP : MISSING_ERROR;
    batches->missing = keeps ? MISSING_KEEP : batches->missing_label;
    file->missing_is_given = given.type && !keeps;
    batches->infinity_is_missing = given.type;
    batches->infers_missing = !given.type && is_turned_on(file, "infer");
    if (batches->infers_missing && !like) {
        batches->missing = MISSING_KEEP;
        batches->missing_label = MISSING_DROP;
    } else if (batches->infers_missing) {
        const bool fills = toise_map_get(like, "means").type ||
                           toise_map_get(table_option(file, "like").map, "takes_gaps").type;
        batches->missing = !keeps && fills ? MISSING_FILL : batches->missing;
        batches->missing_label = MISSING_KEEP;
    }
}

/* The batches are held in scratch. */
static toise_status open_batches(toise_context *context, const table_origin *origin,
                                 const toise_map *given, bool whole, toise_batches **opened)
{
    toise_map *options;
    TOISE_HOLD(context, options,
               toise_resolve_options(context, whole ? "load" : "batches", toise_load_options(),
                                     given, NULL, &options));
    toise_reading wanted = {.options = options, .whole = whole};
    if (toise_map_get(options, "like").type) {
        TOISE_TRY(like_schema(context, toise_map_get(options, "like").map, &wanted.like));
        for (const char *role = toise_map_get(wanted.like, "roles").string; *role; role++) {
            wanted.like_columns +=
                *role != ROLE_LABEL && *role != ROLE_TARGET && *role != ROLE_ROW_NAMES;
        }
    }
    toise_batches *batches = *opened = toise_object_new(context, 1, sizeof *batches, destroy);
    if (!batches) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, batches));
    TOISE_TRY(
        blame_file(context, origin->path, table_open(context, origin, &wanted, &batches->file)));
    choose_policies(batches, toise_map_get(given, "missing"));
    return blame_file(context, origin->path, plan(context, batches, origin->outcome));
}

toise_status toise_batches_open(toise_context *context, const char *path, const toise_map *options,
                                toise_batches **batches)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_batches *opened = NULL;
    const table_origin origin = {.path = path};
    const toise_status status = open_batches(context, &origin, options, false, &opened);
    *batches = status == TOISE_OK ? toise_retain(opened) : NULL;
    return toise_rewind(context, mark, status);
}

toise_status toise_batches_next(toise_context *context, toise_batches *batches, int64_t rows,
                                toise_data **batch)
{
    *batch = NULL;
    if (rows < 1 || batches->failed) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s",
                          rows < 1 ? "`rows` must be at least 1"
                                   : "the batches stopped at an error: open the file again");
    }
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = build_rows(context, batches, rows, batch);
    batches->failed = status != TOISE_OK;
    return blame_file(context, batches->file->path, toise_rewind(context, mark, status));
}

static toise_status load(toise_context *context, const table_origin *origin,
                         const toise_map *options, toise_data **data)
{
    toise_batches *batches;
    TOISE_TRY(open_batches(context, origin, options, true, &batches));
    const toise_status status = toise_batches_next(context, batches, INT64_MAX, data);
    /* Words that come late in a column of numbers would have made it categories, had they come
     * early. To look at every cell only now keeps the usual file fast. */
    if (status == TOISE_INVALID && batches->file->was_sampled) {
        table_origin again = *origin;
        again.is_second_try = true;
        return load(context, &again, options, data);
    }
    if (status != TOISE_OK || *data) {
        return status;
    }
    if (batches->file->position == 0) {
        toise_set_error(context, "it has no rows of data");
    } else {
        toise_set_error(
            context, "every row has a missing value: %sset `missing` to \"keep\"",
            unless_query(&batches->file->reading,
                         "check `label`, leave out the empty columns with `ignore`, or "));
    }
    return blame_file(context, origin->path, TOISE_INVALID);
}

toise_status toise_load(toise_context *context, const char *path, const toise_map *options,
                        toise_data **data)
{
    *data = NULL;
    const toise_mark mark = toise_scratch_mark(context);
    const table_origin origin = {.path = path};
    return toise_rewind(context, mark, load(context, &origin, options, data));
}

toise_status toise_data_from_columns(toise_context *context, int64_t rows, int64_t count,
                                     const toise_column *columns, const toise_map *options,
                                     toise_data **data)
{
    return toise_data_from_columns_for(context, rows, count, columns, NULL, options, data);
}

toise_status toise_data_from_columns_for(toise_context *context, int64_t rows, int64_t count,
                                         const toise_column *columns, const double *outcome,
                                         const toise_map *options, toise_data **data)
{
    *data = NULL;
    if (rows < 1 || count < 1 || !columns) {
        return TOISE_FAIL(context, TOISE_INVALID, "a table needs at least one row and one column");
    }
    const memory_table given = {rows, count, columns};
    const table_origin origin = {
        .path = "the table", .slots = &memory_format, .self = &given, .outcome = outcome};
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, load(context, &origin, options, data));
}
