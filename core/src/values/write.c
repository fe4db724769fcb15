/* Values as Lua expressions. */
#include "data/deferred.h"
#include "values/value.h"

#include <string.h>
#include <toise/part.h>

static void add_string(text_builder *text, const char *string)
{
    text_add(text, "\"");
    for (const char *c = string; *c; c++) {
        if ((unsigned char)*c < ' ') {
            text_add(text, "\\%03d", *c);
        } else {
            text_add(text, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
        }
    }
    text_add(text, "\"");
}

static void add_number(text_builder *text, double number)
{
    if (isfinite(number)) {
        text_add_number(text, number);
    } else {
        text_add(text, "%s/0", isnan(number) ? "0" : number > 0 ? "1" : "-1");
    }
}

static void begin_item(text_builder *text, int64_t index)
{
    text_add(text, index == 0 ? "{ " : ", ");
}

static void end_table(text_builder *text, int64_t count)
{
    text_add(text, count == 0 ? "{}" : " }");
}

static void add_list(text_builder *text, const toise_list *list)
{
    for (int64_t i = 0; i < toise_list_count(list); i++) {
        begin_item(text, i);
        text_add_value(text, toise_list_get(list, i));
    }
    end_table(text, toise_list_count(list));
}

static void add_map(text_builder *text, const toise_map *map)
{
    for (int64_t i = 0; i < toise_map_count(map); i++) {
        const char *key = toise_map_key(map, i);
        begin_item(text, i);
        if (text_is_name(key)) {
            text_add(text, "%s = ", key);
        } else {
            text_add(text, "[");
            add_string(text, key);
            text_add(text, "] = ");
        }
        text_add_value(text, toise_map_at(map, i));
    }
    end_table(text, toise_map_count(map));
}

static void add_matrix(text_builder *text, const toise_array *array)
{
    const toise_matrix matrix = deferred(array) ? (toise_matrix){0} : array->matrix;
    text_add(text, deferred(array) ? "toise.matrix --[[ not dense ]] " : "toise.matrix");
    for (int64_t i = 0; i < matrix.rows; i++) {
        begin_item(text, i);
        for (int64_t j = 0; j < matrix.columns; j++) {
            begin_item(text, j);
            add_number(text, toise_row(matrix, i)[j]);
        }
        end_table(text, matrix.columns);
    }
    end_table(text, matrix.rows);
}

static void add_part(text_builder *text, const toise_part *part)
{
    const toise_plugin *plugin = toise_part_plugin(part);
    const toise_map *options = toise_part_options(part);
    if (strcmp(plugin->kind, "learner") != 0) {
        text_add(text, "%s.", plugin->kind);
    }
    text_add(text, "%s", plugin->name);
    /* A lone list is written as users write it: pipeline{ a, b }. */
    const toise_value first = toise_map_at(options, 0);
    if (toise_map_count(options) == 1 && first.type == TOISE_LIST && !plugin->options[1].name) {
        add_list(text, first.list);
    } else {
        add_map(text, options);
    }
}

void text_add_value(text_builder *text, toise_value value)
{
    switch (value.type) {
    case TOISE_NIL:
        text_add(text, "nil");
        break;
    case TOISE_BOOLEAN:
        text_add(text, value.boolean ? "true" : "false");
        break;
    case TOISE_NUMBER:
        add_number(text, value.number);
        break;
    case TOISE_STRING:
        add_string(text, value.string);
        break;
    case TOISE_LIST:
        add_list(text, value.list);
        break;
    case TOISE_MAP:
        add_map(text, value.map);
        break;
    case TOISE_ARRAY:
        add_matrix(text, value.array);
        break;
    case TOISE_PART:
        add_part(text, value.part);
        break;
    }
}

toise_status toise_value_text(toise_context *context, toise_value value, const char **text)
{
    text_builder builder = {.context = context};
    text_add_value(&builder, value);
    return text_end(&builder, text);
}
