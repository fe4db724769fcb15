/* Opens a file for the table builder. Loading is one batch of all the rows. */
#include "files/batches.h"

#include "files/cells.h"
#include "files/formats.h"
#include "files/labels.h"
#include "files/source.h"

#include <string.h>

enum { MOST_LEVELS = 100000 };

static void destroy(void *object)
{
    const toise_batches *batches = object;
    toise_release(batches->file);
    toise_release(batches->label_file);
    toise_release(batches->features);
    toise_release(batches->schema);
    toise_release(batches->spellings);
    toise_release(batches->warned);
}

/* ---- A first pass, for the levels of categorical columns and the count of rows ---- */

static toise_status gather_levels(toise_context *context, const toise_block *block,
                                  table_input *input)
{
    for (int64_t i = 0; i < block->count; i++) {
        const toise_cell cell = table_text(block, i, input->column);
        int32_t level = 0;
        if (!is_missing_level(cell)) {
            TOISE_TRY(number_label(context, cell, NULL, input->levels, &level));
        }
        if (level >= MOST_LEVELS) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "%s has more than %d values, too many for `categorical`: leave it "
                              "out with `ignore`",
                              name_column(block->reading, input->column).text, MOST_LEVELS);
        }
    }
    return TOISE_OK;
}

static toise_status survey_block(toise_context *context, table *file, bool *ended)
{
    double unused;
    toise_block block;
    TOISE_TRY(table_read(context, file, toise_view(&unused, table_block_rows(file), 0), &block));
    for (int64_t i = 0; i < file->input_count; i++) {
        if (file->inputs[i].needs_survey) {
            TOISE_TRY(gather_levels(context, &block, &file->inputs[i]));
        }
    }
    *ended = block.count == 0;
    table_place_columns(file, false);
    return file->reading.whole
               ? toise_require_rows(context, file->position, file->feature_count + 1)
               : TOISE_OK;
}

static toise_status survey(toise_context *context, table *file)
{
    table_place_columns(file, false);
    for (bool ended = false; !ended;) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, survey_block(context, file, &ended)));
    }
    const int64_t rows = file->position;
    TOISE_TRY(table_restart(context, file, toise_nil()));
    file->reading.rows = rows;
    return TOISE_OK;
}

/* ---- The file of the option `labels` ---- */

static toise_status open_label_file(toise_context *context, toise_batches *batches)
{
    toise_map *options;
    TOISE_HOLD(context, options, toise_map_new(context, &options));
    TOISE_TRY(toise_map_set(context, options, "label", table_option(batches->file, "label")));
    TOISE_TRY(toise_map_set(context, options, "encoding", table_option(batches->file, "encoding")));
    TOISE_TRY(toise_map_set(context, options, "header", toise_boolean(false)));
    const toise_reading wishes = {
        .options = options, .whole = batches->file->reading.whole, .only_labels = true};
    TOISE_TRY(table_open(context, table_option(batches->file, "labels").string, &wishes,
                         &batches->label_file));
    table *file = batches->label_file;
    if (file->reading.rows < 0) {
        TOISE_TRY(survey(context, file));
    }
    /* A column of words does not show whether it has a header, but its length does. */
    const int64_t rows = batches->file->reading.rows;
    int64_t count = file->reading.rows;
    if (count == rows + 1 && !file->reading.names) {
        TOISE_TRY(table_restart(context, file, toise_boolean(true)));
        count -= file->reading.names != NULL;
    }
    if (count != rows) {
        return TOISE_FAIL(context, TOISE_INVALID, "it has %lld labels for %lld rows",
                          (long long)count, (long long)rows);
    }
    TOISE_TRY(claim_columns(context, file));
    if (file->label < 0 && !file->reading.label_is_guess && file->reading.columns > 1) {
        return TOISE_FAIL(context, TOISE_INVALID, "it has %lld columns: choose one with `label`",
                          (long long)file->reading.columns);
    }
    if (file->label < 0) {
        give_role(file, file->reading.columns - 1, ROLE_LABEL);
    }
    table_place_columns(file, false);
    source_commit(file->reading.source);
    return TOISE_OK;
}

/* ---- Opening ---- */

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
        TOISE_TRY(
            remember_spelling(context, batches->spellings, toise_list_get(classes.list, i).string));
    }
    return toise_map_new(context, &batches->warned);
}

static toise_status plan(toise_context *context, toise_batches *batches)
{
    table *file = batches->file;
    TOISE_TRY(claim_columns(context, file));
    TOISE_TRY(file->reading.like ? match_columns(context, file) : plan_columns(context, file));
    const toise_value labels = table_option(file, "labels");
    bool needs_survey = labels.type && file->reading.rows < 0;
    for (int64_t i = 0; i < file->input_count; i++) {
        needs_survey |= file->inputs[i].needs_survey;
    }
    if (needs_survey) {
        TOISE_TRY(survey(context, file));
    }
    table_place_columns(file, true);
    source_commit(file->reading.source);
    if (labels.type) {
        TOISE_TRY(blame_file(context, labels.string, open_label_file(context, batches)));
    }
    return describe_features(context, batches);
}

static missing_policy choose_policy(const table *file, const toise_map *given)
{
    const toise_value missing = table_option(file, "missing");
    /* A model that was fitted with gaps fills them. */
    if (!toise_map_get(given, "missing").type &&
        toise_is_word(toise_map_get(file->reading.like, "missing"), "keep")) {
        return MISSING_KEEP;
    }
    if (toise_is_word(missing, "error")) {
        return MISSING_ERROR;
    }
    return toise_is_word(missing, "drop") ? MISSING_DROP : MISSING_KEEP;
}

/* The batches are held in scratch. */
static toise_status open_batches(toise_context *context, const char *path, const toise_map *given,
                                 bool whole, toise_batches **opened)
{
    toise_map *options;
    TOISE_HOLD(context, options,
               toise_resolve_options(context, whole ? "load" : "batches", toise_load_options(),
                                     given, NULL, &options));
    toise_reading wishes = {.options = options, .whole = whole};
    if (toise_map_get(options, "like").type) {
        TOISE_TRY(like_schema(context, toise_map_get(options, "like").map, &wishes.like));
        for (const char *role = toise_map_get(wishes.like, "roles").string; *role; role++) {
            wishes.like_columns += *role != ROLE_LABEL && *role != ROLE_ROW_NAMES;
        }
    }
    toise_batches *batches = *opened = toise_object_new(context, 1, sizeof *batches, destroy);
    TOISE_TRY(batches ? toise_hold(context, batches) : TOISE_NO_MEMORY);
    TOISE_TRY(blame_file(context, path, table_open(context, path, &wishes, &batches->file)));
    batches->missing = choose_policy(batches->file, given);
    return blame_file(context, path, plan(context, batches));
}

toise_status toise_batches_open(toise_context *context, const char *path, const toise_map *options,
                                toise_batches **batches)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_batches *opened = NULL;
    const toise_status status = open_batches(context, path, options, false, &opened);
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

static toise_status load(toise_context *context, const char *path, const toise_map *options,
                         toise_data **data)
{
    toise_batches *batches;
    TOISE_TRY(open_batches(context, path, options, true, &batches));
    TOISE_TRY(toise_batches_next(context, batches, INT64_MAX, data));
    if (*data) {
        return TOISE_OK;
    }
    toise_set_error(context, "%s",
                    batches->file->position == 0
                        ? "it has no rows of data"
                        : "every row has a missing value: leave out the empty columns with "
                          "`ignore`, or set `missing` to \"keep\"");
    return blame_file(context, path, TOISE_INVALID);
}

toise_status toise_load(toise_context *context, const char *path, const toise_map *options,
                        toise_data **data)
{
    *data = NULL;
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, load(context, path, options, data));
}
