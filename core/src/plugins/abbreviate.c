/* Parts as short expressions, which toise_part_parse reads back. */
#include <string.h>
#include <toise/part.h>

static int64_t count_changed_options(const toise_part *part);

static bool is_default(const toise_option *option, toise_value value)
{
    if (value.type == TOISE_PART) {
        return option->fallback.type == TOISE_STRING && option->fallback.string &&
               strcmp(option->fallback.string, toise_part_plugin(value.part)->name) == 0 &&
               count_changed_options(value.part) == 0;
    }
    return value.type == TOISE_NIL ||
           (value.type == option->fallback.type &&
            toise_value_hash(value, 0) == toise_value_hash(option->fallback, 0));
}

static int64_t count_changed_options(const toise_part *part)
{
    int64_t count = 0;
    for (const toise_option *option = toise_part_plugin(part)->options; option->name; option++) {
        count += !is_default(option, toise_map_get(toise_part_options(part), option->name));
    }
    return count;
}

static toise_status write_value(toise_context *context, toise_value value, const char **text)
{
    if (value.type == TOISE_PART) {
        return toise_part_expression(context, value.part, text);
    }
    if (value.type != TOISE_LIST) {
        return toise_value_text(context, value, text);
    }
    const char *items = "";
    for (int64_t i = 0; i < toise_list_count(value.list); i++) {
        const char *item = NULL;
        TOISE_TRY(write_value(context, toise_list_get(value.list, i), &item));
        TOISE_TRY(toise_sprintf(context, &items, "%s%s%s", items, i > 0 ? ", " : "", item));
    }
    return toise_sprintf(context, text, "{ %s }", items);
}

toise_status toise_part_expression(toise_context *context, const toise_part *part,
                                   const char **text)
{
    const toise_plugin *plugin = toise_part_plugin(part);
    const bool is_learner = strcmp(plugin->kind, "learner") == 0;
    const int64_t changed = count_changed_options(part);
    if (changed == 0) {
        return toise_sprintf(context, text, is_learner ? "%s" : "\"%s\"", plugin->name);
    }
    const char *entries = "";
    for (const toise_option *option = plugin->options; option->name; option++) {
        const toise_value value = toise_map_get(toise_part_options(part), option->name);
        const char *written = NULL;
        if (is_default(option, value)) {
            continue;
        }
        TOISE_TRY(write_value(context, value, &written));
        if (is_learner && changed == 1 && option == plugin->options && value.type == TOISE_LIST) {
            return toise_sprintf(context, text, "%s%s", plugin->name, written);
        }
        TOISE_TRY(toise_sprintf(context, &entries, "%s%s%s = %s", entries, *entries ? ", " : "",
                                option->name, written));
    }
    return toise_sprintf(context, text, "%s%s%s{ %s }", is_learner ? "" : plugin->kind,
                         is_learner ? "" : ".", plugin->name, entries);
}
