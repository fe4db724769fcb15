/* Parts from text, for hosts without Lua and for learners that compose others:
 *
 *     value = number | string | true | false | nil | table | part
 *     part  = [kind "."] name [table | "(" [table] ")"]
 *     table = "{" [[name "="] value {"," [name "="] value} [","]] "}"
 */
#include "base/context.h"
#include "values/value.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <toise/part.h>

typedef struct {
    toise_context *context;
    const char *next;
    int depth;
} parser;

static toise_status parse_value(parser *in, toise_value *value);

static char peek(parser *in)
{
    in->next += strspn(in->next, " \t\r\n");
    return *in->next;
}

static bool take(parser *in, char wanted)
{
    const bool found = peek(in) == wanted;
    in->next += found;
    return found;
}

static toise_status expected(parser *in, const char *what)
{
    return peek(in)
               ? TOISE_FAIL(in->context, TOISE_INVALID, "expected %s at \"%.20s\"", what, in->next)
               : TOISE_FAIL(in->context, TOISE_INVALID, "expected %s at the end", what);
}

/* Leaves `name` NULL if none comes next. */
static toise_status parse_name(parser *in, const char **name)
{
    peek(in);
    const int length = (int)text_name_length(in->next);
    *name = NULL;
    if (length > 0) {
        TOISE_TRY(toise_sprintf(in->context, name, "%.*s", length, in->next));
    }
    in->next += length;
    return TOISE_OK;
}

/* After a backslash. It reads the escapes that toise_value_text writes: a quote, a backslash, or a
 * byte in up to three decimal digits. */
static toise_status parse_escape(parser *in, char *byte)
{
    if (*in->next && strchr("\"'\\", *in->next)) {
        *byte = *in->next++;
        return TOISE_OK;
    }
    int code = 0;
    for (int i = 0; i < 3 && *in->next >= '0' && *in->next <= '9'; i++) {
        code = 10 * code + (*in->next++ - '0');
    }
    *byte = (char)code;
    return code > 0 && code <= UCHAR_MAX ? TOISE_OK
                                         : expected(in, "a quote, a backslash or a byte's number");
}

static toise_status parse_string(parser *in, toise_value *value)
{
    const char quote = *in->next++;
    size_t room = 0;
    while (in->next[room] && in->next[room] != quote) {
        room += in->next[room] == '\\' && in->next[room + 1] ? 2 : 1;
    }
    char *string = NULL;
    TOISE_SCRATCH(in->context, string, (int64_t)room + 1);
    *value = toise_string(string);
    for (const char *end = in->next + room; in->next < end; string++) {
        *string = *in->next++;
        if (*string == '\\') {
            TOISE_TRY(parse_escape(in, string));
        }
    }
    return take(in, quote) ? TOISE_OK : expected(in, "a closing quote");
}

static toise_status parse_entry(parser *in, toise_list *list, toise_map *map)
{
    const char *start = in->next;
    const char *key = NULL;
    TOISE_TRY(parse_name(in, &key));
    if (!key || !take(in, '=')) {
        key = NULL;
        in->next = start;
    }
    toise_value item;
    TOISE_TRY(parse_value(in, &item));
    return key ? toise_map_set(in->context, map, key, item)
               : toise_list_add(in->context, list, item);
}

/* After the opening brace. */
static toise_status parse_table(parser *in, toise_value *value)
{
    if (++in->depth > TOISE_MAX_DEPTH) {
        return TOISE_FAIL(in->context, TOISE_INVALID, "values are nested more than %d deep",
                          TOISE_MAX_DEPTH);
    }
    toise_list *list = NULL;
    toise_map *map = NULL;
    TOISE_HOLD(in->context, list, toise_list_new(in->context, &list));
    TOISE_HOLD(in->context, map, toise_map_new(in->context, &map));
    while (!take(in, '}')) {
        TOISE_TRY(parse_entry(in, list, map));
        if (!take(in, ',') && peek(in) != '}') {
            return expected(in, "a comma or }");
        }
    }
    if (toise_list_count(list) > 0 && toise_map_count(map) > 0) {
        return TOISE_FAIL(in->context, TOISE_INVALID, "a table must name all its items, or none");
    }
    in->depth--;
    *value = toise_map_count(map) > 0 ? toise_map_value(map) : toise_list_value(list);
    return TOISE_OK;
}

/* After the first name. */
static toise_status parse_part(parser *in, const char *name, toise_value *value)
{
    const char *kind = "learner";
    if (take(in, '.')) {
        kind = name;
        TOISE_TRY(parse_name(in, &name));
        if (!name) {
            return expected(in, "a name");
        }
    }
    toise_value options = toise_nil();
    const bool called = take(in, '(');
    if (take(in, '{')) {
        TOISE_TRY(parse_table(in, &options));
    }
    if (called && !take(in, ')')) {
        return expected(in, ")");
    }
    toise_part *part = NULL;
    TOISE_HOLD(in->context, part, toise_part_new(in->context, kind, name, options, &part));
    *value = toise_part_value(part);
    return TOISE_OK;
}

static toise_status parse_value(parser *in, toise_value *value)
{
    if (take(in, '{')) {
        return parse_table(in, value);
    }
    if (peek(in) == '"' || peek(in) == '\'') {
        return parse_string(in, value);
    }
    const char *name = NULL;
    TOISE_TRY(parse_name(in, &name));
    if (!name) {
        const char *start = in->next;
        char *end = NULL;
        *value = toise_number(strtod_l(start, &end, in->context->runtime->c_locale));
        in->next = end;
        return end > start ? TOISE_OK : expected(in, "a value");
    }
    if (strcmp(name, "true") == 0 || strcmp(name, "false") == 0 || strcmp(name, "nil") == 0) {
        *value = name[0] == 'n' ? toise_nil() : toise_boolean(name[0] == 't');
        return TOISE_OK;
    }
    return parse_part(in, name, value);
}

static toise_status parse_whole(parser *in, toise_part **part)
{
    const char *name = NULL;
    toise_value value;
    TOISE_TRY(parse_name(in, &name));
    if (!name) {
        return expected(in, "the name of a part");
    }
    TOISE_TRY(parse_part(in, name, &value));
    if (peek(in)) {
        return expected(in, "the end");
    }
    *part = toise_retain(value.part);
    return TOISE_OK;
}

toise_status toise_part_parse(toise_context *context, const char *text, toise_part **part)
{
    parser in = {.context = context, .next = text};
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, parse_whole(&in, part));
}
