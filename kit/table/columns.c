/* What each column of a file is for, as the options and the format say. */
#include "cells/cells.h"
#include "cells/dates.h"
#include "cells/labels.h"
#include "table/table.h"

#include <stdlib.h>
#include <string.h>

static toise_status refuse_name(toise_context *context, const table *file, const char *option,
                                const char *name)
{
    enum { SHOWN = 12 };
    const toise_list *names = file->reading.names;
    if (!names) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "`%s` names the column %s, but the columns have no names: give its "
                          "number, or set `header`",
                          option, quote_text(name).text);
    }
    const char *list = "";
    for (int64_t j = 0; j < toise_list_count(names) && j < SHOWN; j++) {
        TOISE_TRY(toise_sprintf(context, &list, "%s%s%s", list, j > 0 ? ", " : "",
                                quote_text(toise_list_get(names, j).string).text));
    }
    return TOISE_FAIL(context, TOISE_INVALID, "`%s` names the column %s, but the columns are %s%s",
                      option, quote_text(name).text, list,
                      toise_list_count(names) > SHOWN ? ", ..." : "");
}

static toise_status find_column(toise_context *context, const table *file, const char *option,
                                toise_value value, int64_t *column)
{
    *column = -1;
    if (value.type == TOISE_STRING) {
        for (int64_t j = 0; j < toise_list_count(file->reading.names); j++) {
            if (!toise_is_word(toise_list_get(file->reading.names, j), value.string)) {
                continue;
            }
            if (*column >= 0) {
                return TOISE_FAIL(context, TOISE_INVALID,
                                  "`%s`: columns %lld and %lld are both named %s: give a number",
                                  option, (long long)*column + 1, (long long)j + 1,
                                  quote_text(value.string).text);
            }
            *column = j;
        }
        if (*column >= 0) {
            return TOISE_OK;
        }
        /* The arrays of a .npz are columns with names, even if its features have none. */
        const toise_value arrays = toise_map_get(file->reading.report, "arrays");
        const toise_value array =
            toise_map_get(arrays.type == TOISE_MAP ? arrays.map : NULL, value.string);
        value = array.type ? array : value;
    }
    if (value.type == TOISE_STRING) {
        if (!*value.string || value.string[strspn(value.string, "0123456789")]) {
            return refuse_name(context, file, option, value.string);
        }
        value = toise_number((double)strtoll(value.string, NULL, 10));
    }
    if (value.type != TOISE_NUMBER || value.number != floor(value.number) || value.number < 1 ||
        value.number > (double)file->reading.columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "`%s` takes the name of a column, or its number from 1 to %lld", option,
                          (long long)file->reading.columns);
    }
    *column = (int64_t)value.number - 1;
    return TOISE_OK;
}

void give_role(table *file, int64_t column, char role)
{
    file->has_targets |= role == ROLE_TARGET;
    if (role == ROLE_LABEL || role == ROLE_TARGET) {
        file->label = column;
        role = file->has_targets ? ROLE_TARGET : ROLE_LABEL;
    }
    file->roles[column] = role;
    file->group = role == ROLE_GROUP ? column : file->group;
    file->id = role == ROLE_ID ? column : file->id;
    file->weight = role == ROLE_WEIGHT ? column : file->weight;
}

static toise_status claim(toise_context *context, table *file, const char *option, char role)
{
    const toise_value value = table_option(file, option);
    const int64_t count =
        value.type == TOISE_LIST ? toise_list_count(value.list) : names_column(file, option);
    for (int64_t i = 0; i < count; i++) {
        const toise_value item = value.type == TOISE_LIST ? toise_list_get(value.list, i) : value;
        int64_t column;
        TOISE_TRY(find_column(context, file, option, item, &column));
        const char before = file->roles[column];
        if (role == ROLE_IGNORED && (before == ROLE_GROUP || before == ROLE_ID)) {
            continue;
        }
        if (before && before != role) {
            return TOISE_FAIL(context, TOISE_INVALID, "%s is named by `%s` and by another option",
                              name_column(&file->reading, column).text, option);
        }
        give_role(file, column, role);
    }
    return TOISE_OK;
}

static toise_status claim_time(toise_context *context, table *file)
{
    if (is_turned_on(file, "time")) {
        return TOISE_FAIL(context, TOISE_INVALID, "`time` takes a column, or false");
    }
    if (!names_column(file, "time")) {
        return TOISE_OK;
    }
    TOISE_TRY(find_column(context, file, "time", table_option(file, "time"), &file->time));
    const char role = file->roles[file->time];
    if (role == ROLE_CATEGORY || role == ROLE_TEXT || file->time == file->label) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s is named by `time` and by another option",
                          name_column(&file->reading, file->time).text);
    }
    return TOISE_OK;
}

static bool seeks_label(const table *file)
{
    return file->label < 0 && !table_option(file, "labels").type &&
           (!is_turned_off(file, "label") || is_turned_on(file, "target"));
}

/* With `labels`, these options choose among the columns of that file. */
static toise_status claim_label(toise_context *context, table *file)
{
    const toise_value like = table_option(file, "like");
    const bool names_target = names_column(file, "target");
    if (names_target && names_column(file, "label")) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "rows have a label or a target, not both: give `label` or `target`");
    }
    file->label_is_default = !names_target && !names_column(file, "label");
    if (like.type) {
        file->has_targets = toise_map_get(like.map, "targets").type == TOISE_BOOLEAN ||
                            strchr(toise_map_get(file->reading.like, "roles").string, ROLE_TARGET);
    } else {
        file->has_targets = file->reading.label_is_target && file->label_is_default &&
                            !is_turned_off(file, "target");
    }
    file->has_targets |= names_target || is_turned_on(file, "target");
    return table_option(file, "labels").type
               ? TOISE_OK
               : claim(context, file, names_target ? "target" : "label", ROLE_LABEL);
}

toise_status claim_columns(toise_context *context, table *file)
{
    const toise_reading *reading = &file->reading;
    TOISE_TRY(claim_label(context, file));
    TOISE_TRY(claim(context, file, "id", ROLE_ID));
    TOISE_TRY(claim(context, file, "group", ROLE_GROUP));
    TOISE_TRY(claim(context, file, "weight", ROLE_WEIGHT));
    TOISE_TRY(claim(context, file, "ignore", ROLE_IGNORED));
    if (!reading->like) {
        TOISE_TRY(claim(context, file, "categorical", ROLE_CATEGORY));
        TOISE_TRY(claim(context, file, "text", ROLE_TEXT));
        TOISE_TRY(claim(context, file, "dates", ROLE_DATE));
    }
    TOISE_TRY(claim_time(context, file));
    if (reading->label >= 0 && !reading->label_is_guess && !file->roles[reading->label]) {
        give_role(file, reading->label, seeks_label(file) ? ROLE_LABEL : ROLE_IGNORED);
    }
    if (reading->group >= 0 && !file->roles[reading->group]) {
        give_role(file, reading->group, file->group < 0 ? ROLE_GROUP : ROLE_IGNORED);
    }
    if (reading->id >= 0 && !file->roles[reading->id]) {
        give_role(file, reading->id,
                  file->id < 0 && !is_turned_off(file, "id") ? ROLE_ID : ROLE_IGNORED);
    }
    memset(file->keeps_na, toise_is_word(table_option(file, "na"), "value"),
           (size_t)reading->columns);
    if (reading->row_names && !file->roles[0]) {
        file->roles[0] = ROLE_ROW_NAMES;
    }
    file->label_is_open = seeks_label(file) && reading->label_is_guess;
    return TOISE_OK;
}

toise_status add_input(toise_context *context, table *file, int64_t column, char role,
                       const toise_list *levels)
{
    table_input *input = &file->inputs[file->input_count++];
    *input = (table_input){.column = column};
    file->roles[column] = role;
    toise_map **names = role == ROLE_QUANTITY ? &input->units : &input->levels;
    if (levels) {
        TOISE_TRY(toise_map_new(context, names));
    }
    for (int64_t i = 0; i < toise_list_count(levels); i++) {
        const toise_value level = toise_list_get(levels, i);
        if (level.type != TOISE_STRING) {
            return TOISE_FAIL(context, TOISE_INVALID, "a level of %s is not a string",
                              name_column(&file->reading, column).text);
        }
        TOISE_TRY(toise_map_set(context, *names, level.string, toise_boolean(true)));
    }
    return TOISE_OK;
}

char given_style(const table *file, char role)
{
    if (role == ROLE_DATE && table_option(file, "day_first").type) {
        return is_turned_on(file, "day_first") ? DAY_FIRST : MONTH_FIRST;
    }
    if (role == ROLE_QUANTITY && table_option(file, "decimal").type) {
        return *table_option(file, "decimal").string;
    }
    return NO_STYLE;
}

const table_input *find_input(const table *file, int64_t column)
{
    for (int64_t k = 0; k < file->input_count; k++) {
        if (file->inputs[k].column == column) {
            return &file->inputs[k];
        }
    }
    return NULL;
}

int64_t last_free_column(const table *file)
{
    int64_t column = file->reading.label;
    while (column >= 0 && (file->roles[column] || column == file->time)) {
        column--;
    }
    return column;
}

/* `none` is an empty list. */
static toise_status plan_input(toise_context *context, table *file, int64_t column,
                               const toise_list *none)
{
    const char role = file->roles[column];
    const toise_value declared = toise_list_get(file->reading.levels, column);
    if (declared.type == TOISE_LIST && (!role || role == ROLE_CATEGORY)) {
        return toise_list_count(declared.list) > MOST_INDICATORS
                   ? add_input(context, file, column, ROLE_HASHED, NULL)
                   : add_input(context, file, column, ROLE_CATEGORY, declared.list);
    }
    if (role != ROLE_CATEGORY) {
        return add_input(context, file, column, (char)(role ? role : ROLE_NUMBER), NULL);
    }
    TOISE_TRY(add_input(context, file, column, role, none));
    file->inputs[file->input_count - 1].needs_survey = true;
    return TOISE_OK;
}

toise_status plan_columns(toise_context *context, table *file)
{
    const bool infers = is_turned_on(file, "infer");
    if (infers) {
        TOISE_TRY(infer_label_column(context, file));
    }
    if (file->label_is_open && file->label < 0 && last_free_column(file) >= 0 &&
        !is_turned_off(file, "guess_label")) {
        give_role(file, last_free_column(file), ROLE_LABEL);
    }
    if (infers) {
        TOISE_TRY(infer_columns(context, file));
    } else {
        TOISE_TRY(infer_date_orders(context, file));
    }
    toise_list *none;
    TOISE_HOLD(context, none, toise_list_new(context, &none));
    for (int64_t j = 0, quantities = 0; j < file->reading.columns; j++) {
        if (file->roles[j] == ROLE_QUANTITY) {
            const toise_list *units = toise_list_get(file->units, quantities++).list;
            TOISE_TRY(add_input(context, file, j, ROLE_QUANTITY, units));
        } else if (!file->roles[j] || is_feature(file->roles[j])) {
            TOISE_TRY(plan_input(context, file, j, none));
        }
    }
    if (file->input_count == 0 && toise_list_count(file->decisions) > 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "no column is left for the features, as ids are none: name one in `text` "
                          "or `categorical`, or set `id` or `label` to false");
    }
    if (file->input_count == 0) {
        return TOISE_FAIL(
            context, TOISE_INVALID,
            "no column is left for the features (it has %lld): check `delimiter` and "
            "`ignore`, name words in `text` or `categorical`, or set `label` to false",
            (long long)file->reading.columns);
    }
    return TOISE_OK;
}

toise_status name_features(toise_context *context, const table *file, const toise_list **features)
{
    *features = NULL;
    if (!file->reading.names) {
        return TOISE_OK;
    }
    toise_list *names;
    TOISE_HOLD(context, names, toise_list_new(context, &names));
    for (int64_t i = 0; i < file->input_count; i++) {
        const table_input *input = &file->inputs[i];
        const toise_value name = toise_list_get(file->reading.names, input->column);
        if (!input->levels) {
            TOISE_TRY(toise_list_add(context, names, name));
        }
        const toise_map *indicators = input->levels;
        if (toise_map_count(input->units) > 1) {
            indicators = input->units;
        }
        for (int64_t k = 0; k < toise_map_count(indicators); k++) {
            const char *text;
            TOISE_TRY(
                toise_sprintf(context, &text, "%s=%s", name.string, toise_map_key(indicators, k)));
            TOISE_TRY(toise_list_add(context, names, toise_string(text)));
        }
    }
    *features = names;
    return TOISE_OK;
}

toise_status type_features(toise_context *context, const table *file, toise_column_type **types)
{
    *types = NULL;
    for (int64_t k = 0; k < file->input_count; k++) {
        const char role = file->roles[file->inputs[k].column];
        if (role != ROLE_HASHED && role != ROLE_DATE && role != ROLE_TEXT) {
            continue;
        }
        if (!*types) {
            TOISE_SCRATCH(context, *types, file->feature_count);
        }
        toise_column_type *type = *types + file->inputs[k].feature;
        if (role == ROLE_HASHED) {
            *type = TOISE_COLUMN_CATEGORY;
        } else {
            *type = role == ROLE_DATE ? TOISE_COLUMN_DATE : TOISE_COLUMN_TEXT;
        }
    }
    return TOISE_OK;
}

toise_status write_schema(toise_context *context, const table *file, const toise_map **schema)
{
    toise_list *all_levels;
    TOISE_HOLD(context, all_levels, toise_list_new(context, &all_levels));
    /* A letter for each column, as in `roles`: y if NA is one of its levels. */
    char *keeps_na;
    TOISE_SCRATCH(context, keeps_na, file->reading.columns + 1);
    for (int64_t j = 0; j < file->reading.columns; j++) {
        const bool is_category = file->roles[j] == ROLE_CATEGORY || file->roles[j] == ROLE_HASHED;
        keeps_na[j] = file->keeps_na[j] && is_category ? 'y' : 'n';
    }
    for (int64_t i = 0; i < file->input_count; i++) {
        const table_input *input = &file->inputs[i];
        if (input->levels || input->units) {
            const toise_list *levels;
            TOISE_TRY(list_keys(context, input->levels ? input->levels : input->units, &levels));
            TOISE_TRY(toise_list_add(context, all_levels, toise_list_value(levels)));
        }
    }
    toise_map *map;
    TOISE_HOLD(context, map, toise_map_copy(context, file->reading.schema, &map));
    TOISE_TRY(toise_map_set(context, map, "roles", toise_string(file->roles)));
    TOISE_TRY(toise_map_set(context, map, "names", toise_list_value(file->reading.names)));
    TOISE_TRY(toise_map_set(context, map, "levels", toise_list_value(all_levels)));
    TOISE_TRY(toise_map_set(context, map, "missing", table_option(file, "missing")));
    if (names_column(file, "id")) {
        TOISE_TRY(toise_map_set(context, map, "id_is_named", toise_boolean(true)));
    }
    if (strchr(keeps_na, 'y')) {
        TOISE_TRY(toise_map_set(context, map, "keeps_na", toise_string(keeps_na)));
    }
    if (file->styles[strspn(file->styles, (char[]){NO_STYLE, 0})]) {
        TOISE_TRY(toise_map_set(context, map, "styles", toise_string(file->styles)));
    }
    if (file->time >= 0) {
        TOISE_TRY(toise_map_set(context, map, "time", toise_number((double)file->time + 1)));
    }
    *schema = map;
    return TOISE_OK;
}
