/* Checking options against their schema, and saying what a schema allows. */
#include "values/value.h"

#include <string.h>
#include <toise/part.h>

static bool is_whole(const toise_option *option)
{
    return (option->rules & TOISE_WHOLE) || option->storage == TOISE_STORE_INT64;
}

static bool has_range(const toise_option *option)
{
    return option->minimum != 0 || option->maximum != 0;
}

static const char *article(const char *noun)
{
    return strchr("aeiou", noun[0]) ? "an" : "a";
}

static void add_range(text_builder *text, const toise_option *option)
{
    const bool low = has_range(option) && isfinite(option->minimum);
    const bool high = has_range(option) && option->maximum < INT32_MAX;
    const bool above = option->rules & TOISE_ABOVE_MINIMUM;
    const bool below = option->rules & TOISE_BELOW_MAXIMUM;
    text_add(text, is_whole(option) ? "a whole number" : "a number");
    if (low && high && !above && !below) {
        text_add(text, " from %g to %g", option->minimum, option->maximum);
        return;
    }
    if (low) {
        text_add(text, above ? " above %g" : " of at least %g", option->minimum);
    }
    if (high) {
        text_add(text, "%s %s %g", low ? " and" : "", below ? "below" : "at most", option->maximum);
    }
}

static void add_words(text_builder *text, const char *words)
{
    while (*words) {
        const int length = (int)strcspn(words, " ");
        text_add(text, "\"%.*s\"%s", length, words, words[length] ? " or " : "");
        words += length + (words[length] == ' ');
    }
}

static void add_allowed(text_builder *text, const toise_option *option)
{
    const char *separator = "";
    for (unsigned type = TOISE_BOOLEAN; type <= TOISE_PART; type *= 2) {
        if (!(option->types & type)) {
            continue;
        }
        text_add(text, "%s", separator);
        separator = " or ";
        if (type == TOISE_NUMBER) {
            add_range(text, option);
        } else if (type == TOISE_STRING && option->words) {
            add_words(text, option->words);
        } else if (type == TOISE_LIST && option->kind) {
            text_add(text, "a list of %s%ss", option->kind,
                     strcmp(option->kind, "loss") == 0 ? "e" : "");
        } else if (type == TOISE_PART && option->kind) {
            text_add(text, "%s %s", article(option->kind), option->kind);
        } else {
            text_add(text, "%s", value_type_name((toise_type)type));
        }
    }
}

toise_status toise_option_text(toise_context *context, const toise_option *option,
                               const char **text)
{
    text_builder builder = {.context = context};
    add_allowed(&builder, option);
    return text_end(&builder, text);
}

static toise_status refuse_value(toise_context *context, const toise_option *option,
                                 toise_value value)
{
    text_builder text = {.context = context};
    text_add(&text, "%s must be ", option->name);
    add_allowed(&text, option);
    text_add(&text, ", not ");
    if (value.type == TOISE_NUMBER && !isfinite(value.number)) {
        text_add(&text, "%s, which is not finite", isnan(value.number) ? "NaN" : "infinity");
    } else if (value.type == TOISE_PART) {
        const toise_plugin *plugin = toise_part_plugin(value.part);
        text_add(&text, "the %s %s", plugin->kind, plugin->name);
    } else if (value.type <= TOISE_STRING) {
        text_add_value(&text, value);
    } else {
        text_add(&text, "%s", value_type_name(value.type));
    }
    if (value.type == TOISE_NUMBER && isfinite(value.number) && value.number > INT32_MAX) {
        text_add(&text, ", which is too large");
    }
    const char *message = NULL;
    TOISE_TRY(text_end(&text, &message));
    return TOISE_FAIL(context, TOISE_INVALID, "%s", message);
}

static bool allows_number(const toise_option *option, double number)
{
    if (!isfinite(number) ||
        (is_whole(option) && (number != floor(number) || fabs(number) > 0x1p53))) {
        return false;
    }
    const bool low_enough =
        option->rules & TOISE_BELOW_MAXIMUM ? number < option->maximum : number <= option->maximum;
    const bool high_enough =
        option->rules & TOISE_ABOVE_MINIMUM ? number > option->minimum : number >= option->minimum;
    return !has_range(option) || (low_enough && high_enough);
}

static bool allows(const toise_option *option, toise_value value)
{
    if (!(option->types & value.type)) {
        return false;
    }
    switch (value.type) {
    case TOISE_NUMBER:
        return allows_number(option, value.number);
    case TOISE_STRING:
        return !option->words || toise_has_word(option->words, value.string);
    case TOISE_PART:
        return !option->kind || strcmp(toise_part_plugin(value.part)->kind, option->kind) == 0;
    default:
        return true;
    }
}

static toise_status make_part(toise_context *context, const toise_option *option,
                              toise_value *value)
{
    toise_part *part = NULL;
    TOISE_HOLD(context, part, toise_part_from(context, option->kind, *value, &part));
    *value = toise_part_value(part);
    return TOISE_OK;
}

static toise_status make_parts(toise_context *context, const toise_option *option,
                               toise_value *value)
{
    toise_list *parts = NULL;
    TOISE_HOLD(context, parts, toise_list_new(context, &parts));
    for (int64_t i = 0; i < toise_list_count(value->list); i++) {
        toise_value item = toise_list_get(value->list, i);
        const toise_status status = make_part(context, option, &item);
        if (status != TOISE_OK) {
            return TOISE_FAIL(context, status, "item %d of %s: %s", (int)i + 1, option->name,
                              toise_error(context));
        }
        TOISE_TRY(toise_list_add(context, parts, item));
    }
    *value = toise_list_value(parts);
    return TOISE_OK;
}

/* The option keeps a name as it was given, but it must be that of a part. A serial part takes the
 * place of its name, so that whatever holds it is serial too. */
static toise_status accept_name(toise_context *context, const toise_option *option,
                                toise_value *name)
{
    toise_value part = *name;
    TOISE_TRY(make_part(context, option, &part));
    if (value_is_serial(part)) {
        *name = part;
    }
    return TOISE_OK;
}

/* Checks a value, and turns the names of parts into parts, held in scratch. */
static toise_status accept(toise_context *context, const toise_option *option, toise_value *value)
{
    if (value->type == TOISE_NIL) {
        return option->rules & TOISE_REQUIRED
                   ? TOISE_FAIL(context, TOISE_INVALID, "the option %s is required", option->name)
                   : TOISE_OK;
    }
    if (allows(option, *value)) {
        if (value->type == TOISE_STRING && (option->types & TOISE_PART) && !option->words) {
            return option->kind ? accept_name(context, option, value) : TOISE_OK;
        }
        return value->type == TOISE_LIST && option->kind ? make_parts(context, option, value)
                                                         : TOISE_OK;
    }
    const bool names_a_part = value->type == TOISE_STRING ||
                              (value->type == TOISE_MAP && toise_map_find(value->map, "kind") >= 0);
    return names_a_part && option->kind && (option->types & TOISE_PART)
               ? make_part(context, option, value)
               : refuse_value(context, option, *value);
}

static void store(const toise_option *option, toise_value value, void *fields)
{
    void *field = (char *)fields + option->offset;
    const bool given = value.type != TOISE_NIL;
    switch (option->storage) {
    case TOISE_STORE_NOTHING:
        break;
    case TOISE_STORE_BOOL:
        *(bool *)field = given && value.boolean;
        break;
    case TOISE_STORE_DOUBLE:
        *(double *)field = given ? value.number : 0;
        break;
    case TOISE_STORE_INT64:
        *(int64_t *)field = given ? (int64_t)value.number : 0;
        break;
    case TOISE_STORE_STRING:
        *(const char **)field = given ? value.string : NULL;
        break;
    case TOISE_STORE_PART:
        *(const toise_part **)field = given ? value.part : NULL;
        break;
    case TOISE_STORE_VALUE:
        *(toise_value *)field = value;
        break;
    }
}

static toise_status require_known(toise_context *context, const toise_option *schema,
                                  const char *name)
{
    suggestion nearest = {.name = name};
    for (const toise_option *option = schema; option->name; option++) {
        if (strcmp(option->name, name) == 0) {
            return TOISE_OK;
        }
    }
    text_builder names = {.context = context};
    for (const toise_option *option = schema; option->name; option++) {
        suggestion_offer(&nearest, option->name);
        text_add(&names, "%s%s", option == schema ? "" : ", ", option->name);
    }
    if (nearest.best) {
        return TOISE_FAIL(context, TOISE_INVALID, "unknown option \"%s\"; did you mean \"%s\"?",
                          name, nearest.best);
    }
    const char *listed = NULL;
    TOISE_TRY(text_end(&names, &listed));
    return TOISE_FAIL(context, TOISE_INVALID, "unknown option \"%s\": it takes %s", name,
                      schema->name ? listed : "no options");
}

static toise_status resolve(toise_context *context, const toise_option *schema,
                            const toise_map *given, void *fields, toise_map **resolved)
{
    for (int64_t i = 0; i < toise_map_count(given); i++) {
        TOISE_TRY(require_known(context, schema, toise_map_key(given, i)));
    }
    toise_map *map = NULL;
    TOISE_HOLD(context, map, toise_map_new(context, &map));
    for (const toise_option *option = schema; option->name; option++) {
        toise_value value = toise_map_get(given, option->name);
        if (value.type == TOISE_NIL) {
            value = option->fallback.type == TOISE_STRING ? toise_string(option->fallback.string)
                                                          : option->fallback;
        }
        TOISE_TRY(accept(context, option, &value));
        if (value.type != TOISE_NIL) {
            TOISE_TRY(toise_map_set(context, map, option->name, value));
        }
        if (fields) {
            store(option, toise_map_get(map, option->name), fields);
        }
    }
    *resolved = toise_retain(map);
    return TOISE_OK;
}

toise_status toise_resolve_options(toise_context *context, const char *owner,
                                   const toise_option *schema, const toise_map *given, void *fields,
                                   toise_map **resolved)
{
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status =
        toise_rewind(context, mark, resolve(context, schema, given, fields, resolved));
    return status == TOISE_OK ? status
                              : TOISE_FAIL(context, status, "%s: %s", owner, toise_error(context));
}
