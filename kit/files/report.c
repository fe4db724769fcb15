/* What the builder tells of a file: doubts about its labels, warnings, and the data's report. */
#include "files/batches.h"

#include "files/cells.h"
#include "files/formats.h"
#include "files/labels.h"

/* One label too many was taken for a header: it must not look like a label. */
static toise_status check_label_header(toise_context *context, const table *file,
                                       const toise_list *classes)
{
    const toise_value name = toise_list_get(file->reading.names, file->label);
    /* pandas calls a column without a name 0. */
    if (!table_option(file, "header").boolean || toise_is_word(name, "0")) {
        return TOISE_OK;
    }
    for (int64_t i = 0; name.type && i < toise_list_count(classes); i++) {
        if (toise_is_word(toise_list_get(classes, i), name.string)) {
            toise_set_error(context, "it has one more label than there are rows");
            return blame_file(context, file->path, TOISE_INVALID);
        }
    }
    return TOISE_OK;
}

static bool is_named_as_label(const table *file, int64_t column)
{
    const toise_value name = toise_list_get(file->reading.names, column);
    const toise_cell cell = cell_of(name.type ? name.string : "");
    return is_word(cell, "label") || is_word(cell, "class") || is_word(cell, "target");
}

/* A label of numbers in another place than the last would pass for a feature. */
static toise_status doubt_default(toise_context *context, const table *file, toise_list *warnings)
{
    for (int64_t j = 0; j < file->label && !is_named_as_label(file, file->label); j++) {
        if (file->roles[j] == ROLE_NUMBER && is_named_as_label(file, j)) {
            const char *text;
            TOISE_TRY(toise_sprintf(context, &text,
                                    "%s is a feature, and %s the label: set `label` to confirm or "
                                    "change that",
                                    name_column(&file->reading, j).text,
                                    name_column(&file->reading, file->label).text));
            return toise_list_add(context, warnings, toise_string(text));
        }
    }
    return TOISE_OK;
}

toise_status check_classes(toise_context *context, const toise_batches *batches,
                           const toise_list *classes, int64_t rows, toise_list *warnings)
{
    const table *file = batches->file;
    if (batches->label_file) {
        TOISE_TRY(check_label_header(context, batches->label_file, classes));
    }
    const bool is_default = file->label_is_open && !file->reading.like;
    if (is_default && are_hardly_classes(classes, rows, !file->reading.whole)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s has %lld distinct values in %lld rows, so it is hardly the label: "
                          "name the label's column with `label`, or set that to false",
                          name_column(&file->reading, file->label).text,
                          (long long)toise_list_count(classes), (long long)rows);
    }
    TOISE_TRY(is_default ? doubt_default(context, file, warnings) : TOISE_OK);
    return check_case(context, classes, warnings);
}

static toise_status set_columns(toise_context *context, toise_map *report, const char *key,
                                const table *file, char role)
{
    toise_list *columns;
    TOISE_HOLD(context, columns, toise_list_new(context, &columns));
    for (int64_t j = 0; j < file->reading.columns; j++) {
        if (file->roles[j] == role) {
            TOISE_TRY(toise_list_add(context, columns, toise_number((double)j + 1)));
        }
    }
    return toise_map_set(context, report, key, toise_list_value(columns));
}

/* The format's warnings and the builder's. The host hears of each once, whatever the batches. */
static toise_status set_warnings(toise_context *context, toise_map *report,
                                 const toise_batches *batches, const toise_list *own)
{
    const toise_list *sources[] = {batches->file->reading.warnings, own};
    toise_list *all;
    toise_list *fresh;
    TOISE_HOLD(context, all, toise_list_new(context, &all));
    TOISE_HOLD(context, fresh, toise_list_new(context, &fresh));
    for (int s = 0; s < 2; s++) {
        for (int64_t i = 0; i < toise_list_count(sources[s]); i++) {
            const toise_value text = toise_list_get(sources[s], i);
            TOISE_TRY(toise_list_add(context, all, text));
            if (toise_map_find(batches->warned, text.string) < 0) {
                TOISE_TRY(
                    toise_map_set(context, batches->warned, text.string, toise_boolean(true)));
                TOISE_TRY(toise_list_add(context, fresh, text));
            }
        }
    }
    TOISE_TRY(warn_of_file(context, batches->file->path, fresh));
    return toise_map_set(context, report, "warnings", toise_list_value(all));
}

static toise_value column_number(int64_t column)
{
    return column < 0 ? toise_nil() : toise_number((double)column + 1);
}

toise_status write_report(toise_context *context, const toise_batches *batches, int64_t first,
                          const toise_list *dropped, toise_list *warnings, const toise_map **report)
{
    const table *file = batches->file;
    const long long rows = file->position - first;
    if (toise_list_count(dropped) > 0) {
        const char *text = "rows with a missing value are dropped: each batch's report counts them";
        if (file->reading.whole) {
            TOISE_TRY(toise_sprintf(context, &text, "dropped %lld of %lld rows for missing values",
                                    (long long)toise_list_count(dropped), rows));
        }
        TOISE_TRY(toise_list_add(context, warnings, toise_string(text)));
    }
    const struct {
        const char *key;
        toise_value value;
    } entries[] = {
        {"path", toise_string(file->path)},
        {"format", toise_string(format_slots(file->format)->name)},
        {"compression", toise_string(file->compression)},
        {"encoding", table_option(file, "encoding")},
        {"columns", toise_number((double)file->reading.columns)},
        {"rows", toise_number((double)rows)},
        {"first_row", toise_number((double)first + 1)},
        {"dropped", toise_number((double)toise_list_count(dropped))},
        {"dropped_rows", toise_list_value(dropped)},
        {"label", column_number(file->label)},
        {"label_name", toise_list_get(file->reading.names, file->label)},
        {"labels", table_option(file, "labels")},
        {"group", column_number(file->group)},
        {"group_name", toise_list_get(file->reading.names, file->group)},
        {"row_names", toise_boolean(file->roles[0] == ROLE_ROW_NAMES)},
    };
    toise_map *map;
    TOISE_HOLD(context, map, toise_map_copy(context, file->reading.report, &map));
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        if (entries[i].value.type) {
            TOISE_TRY(toise_map_set(context, map, entries[i].key, entries[i].value));
        }
    }
    TOISE_TRY(set_columns(context, map, "ignored", file, ROLE_IGNORED));
    TOISE_TRY(set_columns(context, map, "categorical", file, ROLE_CATEGORY));
    *report = map;
    return set_warnings(context, map, batches, warnings);
}
