/* The file of the option `labels`: a column of labels, a row of them, or one-hot rows. */
#include "cells/cells.h"
#include "cells/labels.h"
#include "load/batches.h"

/* The labels of a file that does not have them in one column, as they are gathered. */
typedef struct {
    toise_list *labels;
    bool is_binary;  /* Every cell so far is 0 or 1. */
    int64_t unclear; /* The first row without exactly one 1, from 1; or 0. */
} gathering;

static toise_status add_label(toise_context *context, gathering *found, toise_cell cell)
{
    label_room room;
    const char *text;
    cell.verbatim = true;
    TOISE_TRY(label_text(context, cell, NULL, &room, &text));
    return toise_list_add(context, found->labels, toise_string(text));
}

static toise_status gather_row(void *state, toise_context *context, table *file,
                               const toise_block *block, bool *enough)
{
    for (int64_t j = 0; j < file->reading.columns; j++) {
        TOISE_TRY(add_label(context, state, table_text(block, 0, j)));
    }
    return TOISE_OK;
}

/* A one-hot column stands for the class of its name, or of its position from 0. */
static toise_status gather_one_hot(void *state, toise_context *context, table *file,
                                   const toise_block *block, bool *enough)
{
    gathering *found = state;
    const int64_t first = file->reading.row_names;
    for (int64_t i = 0; i < block->count && found->is_binary; i++) {
        int64_t ones = 0;
        int64_t hot = first;
        for (int64_t j = first; j < file->reading.columns; j++) {
            double number = NAN;
            found->is_binary &= read_value(table_text(block, i, j), block->decimal, &number) &&
                                (number == 0 || number == 1);
            ones += number == 1;
            hot = number == 1 ? j : hot;
        }
        char position[TOISE_NUMBER_ROOM];
        toise_write_number((double)(hot - first), position);
        const toise_value name = toise_list_get(file->reading.names, hot);
        TOISE_TRY(add_label(context, found, cell_of(name.type ? name.string : position)));
        if (ones != 1 && !found->unclear) {
            found->unclear = toise_list_count(found->labels);
        }
    }
    *enough = !found->is_binary;
    return TOISE_OK;
}

static toise_status open_list(const void *self, toise_context *context, toise_reading *reading)
{
    reading->rows = toise_list_count(self);
    reading->columns = 1;
    reading->reader = toise_object_new(context, 1, sizeof(int64_t), NULL);
    return reading->reader ? TOISE_OK : TOISE_NO_MEMORY;
}

static toise_status read_list(const void *self, toise_context *context, toise_block *block)
{
    int64_t *position = block->reading->reader;
    for (; block->count < block->numbers.rows && *position < block->reading->rows; ++*position) {
        const toise_cell cell = cell_of(toise_list_get(self, *position).string);
        TOISE_TRY(toise_put_cell(context, block, block->count++, 0, cell));
    }
    return TOISE_OK;
}

/* Replaces the table by one column of the labels that `visit` gathers, if it finds any. */
static toise_status reshape(toise_context *context, table_visitor visit, table **file)
{
    static const toise_format list_format = {.name = "list", .open = open_list, .read = read_list};
    table *old = *file;
    gathering found = {.is_binary = true};
    TOISE_HOLD(context, found.labels, toise_list_new(context, &found.labels));
    old->text_count = old->reading.columns;
    for (int64_t j = 0; j < old->reading.columns; j++) {
        old->text_at[j] = j;
        old->number_at[j] = -1;
    }
    TOISE_TRY(table_survey(context, old, visit, &found));
    if (!found.is_binary) {
        return TOISE_OK;
    }
    if (found.unclear) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "its columns are indicators, but row %lld does not have exactly one 1: "
                          "toise takes one label a row, so choose a column with `label`",
                          (long long)found.unclear);
    }
    const table_origin origin = {
        .path = old->path, .slots = &list_format, .self = found.labels, .owner = found.labels};
    const toise_reading wanted = {.options = old->reading.options, .only_labels = true};
    TOISE_TRY(table_open(context, &origin, &wanted, file));
    return toise_hold(context, old);
}

/* Leaves the file with as many rows as the features have. */
static toise_status find_rows(toise_context *context, int64_t rows, table **opened)
{
    table *file = *opened;
    if (file->reading.rows < 0) {
        TOISE_TRY(survey_levels(context, file));
    }
    int64_t count = file->reading.rows;
    if (count == 1 && rows > 1 && file->reading.columns == rows) {
        return reshape(context, gather_row, opened);
    }
    /* A column of words does not show whether it has a header, but its length does. */
    if (count == rows + 1 && !file->reading.names) {
        TOISE_TRY(table_restart(context, file, toise_boolean(true)));
        count -= file->reading.names != NULL;
    }
    if (count != rows) {
        return TOISE_FAIL(context, TOISE_INVALID, "it has %lld labels for %lld rows",
                          (long long)count, (long long)rows);
    }
    const bool is_chosen = names_column(file, "label") || names_column(file, "target") ||
                           (file->reading.label >= 0 && !file->reading.label_is_guess);
    return !is_chosen && file->reading.columns > 1 + file->reading.row_names
               ? reshape(context, gather_one_hot, opened)
               : TOISE_OK;
}

static toise_status choose_column(toise_context *context, const table *features, table *file)
{
    const toise_reading *reading = &file->reading;
    TOISE_TRY(claim_columns(context, file));
    file->has_targets |= features->has_targets;
    if (file->label < 0 && !reading->label_is_guess && reading->columns > 1) {
        return TOISE_FAIL(context, TOISE_INVALID, "it has %lld columns: choose one with `label`",
                          (long long)reading->columns);
    }
    const bool infers = is_turned_on(features, "infer") && !features->reading.like;
    if (infers) {
        TOISE_TRY(infer_label_column(context, file));
    }
    if (file->label < 0) {
        give_role(file, reading->columns - 1, ROLE_LABEL);
    }
    for (int64_t j = 0; j < reading->columns; j++) {
        file->roles[j] = (char)(j == file->label ? file->roles[j] : ROLE_IGNORED);
    }
    return infers ? infer_columns(context, file) : TOISE_OK;
}

toise_status open_label_file(toise_context *context, const table *features, table **file)
{
    static const char *const shared[] = {"label", "target", "encoding"};
    toise_map *options;
    TOISE_HOLD(context, options, toise_map_new(context, &options));
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++) {
        TOISE_TRY(toise_map_set(context, options, shared[i], table_option(features, shared[i])));
    }
    TOISE_TRY(toise_map_set(context, options, "header", toise_boolean(false)));
    const table_origin origin = {.path = table_option(features, "labels").string};
    const toise_reading wanted = {
        .options = options, .whole = features->reading.whole, .only_labels = true};
    TOISE_TRY(table_open(context, &origin, &wanted, file));
    TOISE_TRY(find_rows(context, features->reading.rows, file));
    TOISE_TRY(choose_column(context, features, *file));
    table_place_columns(*file, false);
    return TOISE_OK;
}
