/* The report of a data set: how its file was read, what `infer` decided, and the warnings. */
#include "files/formats.h"
#include "load/builder.h"

static toise_status set_columns(toise_context *context, toise_map *report, const char *key,
                                const table *file, const char *roles)
{
    toise_list *columns;
    TOISE_HOLD(context, columns, toise_list_new(context, &columns));
    for (int64_t j = 0; j < file->reading.columns; j++) {
        if (file->roles[j] && strchr(roles, file->roles[j])) {
            TOISE_TRY(toise_list_add(context, columns, toise_number((double)j + 1)));
        }
    }
    return toise_map_set(context, report, key, toise_list_value(columns));
}

/* The format's warnings and the builder's. The host hears of each once, whatever the batches. */
static toise_status set_warnings(toise_context *context, toise_map *report,
                                 const toise_batches *batches, const toise_list *own)
{
    const toise_list *sources[] = {batches->file->reading.warnings, batches->file->warnings, own};
    toise_list *all;
    toise_list *fresh;
    TOISE_HOLD(context, all, toise_list_new(context, &all));
    TOISE_HOLD(context, fresh, toise_list_new(context, &fresh));
    for (int s = 0; s < 3; s++) {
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

static toise_status warn_of_dropped(toise_context *context, const builder *rows, long long read)
{
    const toise_batches *batches = rows->batches;
    const char *what = label_table(batches)->has_targets ? "target" : "label";
    what = batches->infers_missing && !batches->file->reading.like ? what : "value";
    if (toise_list_count(rows->dropped) == 0) {
        return TOISE_OK;
    }
    return batches->file->reading.whole
               ? add_warning(context, rows->warnings, "dropped %lld of %lld rows for missing %ss",
                             (long long)toise_list_count(rows->dropped), read, what)
               : add_warning(context, rows->warnings,
                             "rows with a missing %s are dropped: each batch's report counts them",
                             what);
}

/* Those of the plan, and one on the gaps in these rows. */
static toise_status set_decisions(toise_context *context, toise_map *report, const builder *rows)
{
    const toise_batches *batches = rows->batches;
    const table *file = batches->file;
    toise_list *all;
    TOISE_HOLD(context, all, toise_list_new(context, &all));
    if (!file->reading.like) {
        TOISE_TRY(report_label(context, label_table(batches), all));
    }
    for (int64_t i = 0; i < toise_list_count(file->decisions); i++) {
        TOISE_TRY(toise_list_add(context, all, toise_list_get(file->decisions, i)));
    }
    column_list gaps = {0};
    const bool is_news =
        batches->infers_missing && (!file->reading.like || batches->missing == MISSING_FILL);
    for (int64_t k = 0; k < file->input_count && is_news; k++) {
        if (rows->has_gaps[k]) {
            TOISE_TRY(list_column(context, &file->reading, file->inputs[k].column, "", &gaps));
        }
    }
    TOISE_TRY(add_decision(context, all, "gaps, to be filled from the training rows", &gaps,
                           "`missing` drop leaves out their rows"));
    return toise_map_set(context, report, "decisions", toise_list_value(all));
}

toise_status write_report(toise_context *context, const builder *rows, const toise_map **report)
{
    const toise_batches *batches = rows->batches;
    const table *file = batches->file;
    const toise_list *dropped = rows->dropped;
    const long long read = batches->last_number - rows->first;
    TOISE_TRY(warn_of_dropped(context, rows, read));
    const struct {
        const char *key;
        toise_value value;
    } entries[] = {
        {"path", toise_string(file->path)},
        {"format", toise_string(file->slots->name)},
        {"compression", toise_string(file->compression)},
        {"encoding", table_option(file, "encoding")},
        {"columns", toise_number((double)file->reading.columns)},
        {"rows", toise_number((double)read)},
        {"first_row", toise_number((double)rows->first + 1)},
        {"dropped", toise_number((double)toise_list_count(dropped))},
        {"dropped_rows", toise_list_value(dropped)},
        {file->has_targets ? "target" : "label", column_number(file->label)},
        {file->has_targets ? "target_name" : "label_name",
         toise_list_get(file->reading.names, file->label)},
        {"id", column_number(file->id)},
        {"id_name", toise_list_get(file->reading.names, file->id)},
        {"labels", table_option(file, "labels")},
        {"group", column_number(file->group)},
        {"group_name", toise_list_get(file->reading.names, file->group)},
        {"weight", column_number(file->weight)},
        {"weight_name", toise_list_get(file->reading.names, file->weight)},
        {"time", column_number(file->time)},
        {"time_name", toise_list_get(file->reading.names, file->time)},
        {"row_names", toise_boolean(file->roles[0] == ROLE_ROW_NAMES)},
    };
    toise_map *map;
    TOISE_HOLD(context, map, toise_map_copy(context, file->reading.report, &map));
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        if (entries[i].value.type) {
            TOISE_TRY(toise_map_set(context, map, entries[i].key, entries[i].value));
        }
    }
    TOISE_TRY(set_columns(context, map, "ignored", file, (char[]){ROLE_IGNORED, 0}));
    TOISE_TRY(
        set_columns(context, map, "categorical", file, (char[]){ROLE_CATEGORY, ROLE_HASHED, 0}));
    TOISE_TRY(set_columns(context, map, "quantities", file, (char[]){ROLE_QUANTITY, 0}));
    TOISE_TRY(set_columns(context, map, "dates", file, (char[]){ROLE_DATE, 0}));
    TOISE_TRY(set_columns(context, map, "text", file, (char[]){ROLE_TEXT, 0}));
    if (is_turned_on(file, "infer")) {
        TOISE_TRY(set_decisions(context, map, rows));
    }
    *report = map;
    return set_warnings(context, map, batches, rows->warnings);
}
