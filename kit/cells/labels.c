#include "cells/labels.h"

#include "cells/cells.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* Writes the plain form of a text that is an integer: +1, 1.0 and 1.00e+00 are 1. It works on the
 * digits, since long identifiers differ where doubles do not. A code such as 2E3 is no number. */
static bool plain_integer(const char *text, label_room *plain)
{
    enum { LONGEST = 60 };
    const bool negative = *text == '-';
    text += negative || *text == '+';
    const long whole = (long)strspn(text, DIGITS);
    const bool has_point = text[whole] == '.';
    const char *fraction = text + whole + has_point;
    const long count = whole + (long)strspn(fraction, DIGITS);
    char *end = (char *)fraction + (count - whole);
    long exponent = 0;
    if (lower_case(*end) == 'e' && end[1] && strchr(has_point ? "+-" DIGITS : "+-", end[1])) {
        exponent = strtol(end + 1, &end, 10);
    }
    if (whole == 0 || *end || count > LONGEST || exponent > LONGEST || exponent < -LONGEST) {
        return false;
    }
    char *first = plain->text + negative;
    char *out = first;
    plain->text[0] = '-';
    for (long i = 0; i < count || i < whole + exponent; i++) {
        const char digit = (char)(i < whole ? text[i] : (i < count ? fraction[i - whole] : '0'));
        if (i >= whole + exponent && digit != '0') {
            return false;
        }
        if (i < whole + exponent && (out > first || digit != '0')) {
            *out++ = digit;
        }
    }
    *out = '\0';
    if (out == first) {
        memcpy(plain->text, "0", 2);
    }
    return true;
}

toise_status label_text(toise_context *context, toise_cell cell, const toise_map *spellings,
                        label_room *room, const char **text)
{
    char *copy = room->text;
    if (cell.length >= (int64_t)sizeof room->text) {
        TOISE_SCRATCH(context, copy, cell.length + 1);
    }
    memcpy(copy, cell.text, (size_t)cell.length);
    copy[cell.length] = '\0';
    *text = copy;
    label_room plain;
    if (!cell.verbatim && plain_integer(copy, &plain)) {
        const toise_value spelling = toise_map_get(spellings, plain.text);
        memcpy(room->text, plain.text, strlen(plain.text) + 1);
        *text = spelling.type ? spelling.string : room->text;
    }
    return TOISE_OK;
}

toise_status remember_spelling(toise_context *context, toise_map *spellings, const char *text)
{
    label_room plain;
    if (!plain_integer(text, &plain)) {
        return TOISE_OK;
    }
    /* Where both "1.0" and "1" are known, a 1 is the latter. */
    const bool wins = toise_map_find(spellings, plain.text) < 0 || strcmp(text, plain.text) == 0;
    return wins ? toise_map_set(context, spellings, plain.text, toise_string(text)) : TOISE_OK;
}

toise_status number_label(toise_context *context, toise_cell cell, toise_map *spellings,
                          toise_map *seen, int32_t *position)
{
    label_room room;
    const char *text;
    TOISE_TRY(label_text(context, cell, spellings, &room, &text));
    *position = (int32_t)toise_map_find(seen, text);
    if (*position >= 0) {
        return TOISE_OK;
    }
    if (spellings && text == room.text && !cell.verbatim && cell.text[0] == '0') {
        label_room padded;
        const char *original;
        cell.verbatim = true;
        TOISE_TRY(label_text(context, cell, NULL, &padded, &original));
        if (!original[strspn(original, DIGITS)]) {
            TOISE_TRY(remember_spelling(context, spellings, original));
            text =
                toise_map_get(spellings, text).type ? toise_map_get(spellings, text).string : text;
        }
    }
    TOISE_TRY(toise_map_set(context, seen, text, toise_boolean(true)));
    *position = (int32_t)toise_map_find(seen, text);
    return TOISE_OK;
}

toise_status list_keys(toise_context *context, const toise_map *map, const toise_list **keys)
{
    toise_list *list;
    TOISE_HOLD(context, list, toise_list_new(context, &list));
    for (int64_t i = 0; i < toise_map_count(map); i++) {
        TOISE_TRY(toise_list_add(context, list, toise_string(toise_map_key(map, i))));
    }
    *keys = list;
    return TOISE_OK;
}

bool is_missing_level(toise_cell cell, bool keeps_na)
{
    return cell.length == 0 ||
           (!cell.verbatim && !(keeps_na && is_letter(*cell.text)) && toise_is_missing(cell));
}
