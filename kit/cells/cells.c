/* What a cell of a feature may hold, and the message for one that holds something else. */
#include "cells/cells.h"

#include "cells/dates.h"
#include "cells/quantities.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <toise/random.h>

uint64_t hash_cell(toise_cell cell, uint64_t seed)
{
    return toise_hash_bytes(cell.text, (size_t)cell.length, seed);
}

int control_length(const char *at, const char *end)
{
    const bool is_c1 = end - at > 1 && *at == '\xc2' && (at[1] & 0xe0) == 0x80;
    return is_c1 ? 2 : (unsigned char)*at < ' ' || *at == '\x7f';
}

void hide_controls(char *text)
{
    for (const char *end = text + strlen(text); text < end; text++) {
        memset(text, '?', (size_t)control_length(text, end));
    }
}

phrase quote_cell(toise_cell cell)
{
    enum { SHOWN = 60 };
    int64_t length = cell.length < SHOWN ? cell.length : SHOWN;
    while (length > 0 && length < cell.length && (cell.text[length] & 0xc0) == 0x80) {
        length--;
    }
    phrase quoted;
    snprintf(quoted.text, sizeof quoted.text, "\"%.*s%s\"", (int)length, cell.text,
             length < cell.length ? "..." : "");
    hide_controls(quoted.text);
    return quoted;
}

phrase quote_text(const char *text)
{
    return quote_cell(cell_of(text));
}

phrase name_column(const toise_reading *reading, int64_t column)
{
    const toise_value name = toise_list_get(reading->names, column);
    phrase named;
    if (name.type == TOISE_STRING && *name.string) {
        snprintf(named.text, sizeof named.text, "column %lld (%.70s)", (long long)column + 1,
                 quote_text(name.string).text);
    } else {
        snprintf(named.text, sizeof named.text, "column %lld", (long long)column + 1);
    }
    return named;
}

phrase name_cell(const toise_reading *reading, int64_t line, int64_t column)
{
    phrase named;
    snprintf(named.text, sizeof named.text, "%s %lld, %.110s", line < 0 ? "row" : "line",
             llabs(line), name_column(reading, column).text);
    return named;
}

toise_status add_warning(toise_context *context, toise_list *warnings, const char *format, ...)
{
    char text[4 * sizeof(phrase)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return toise_list_add(context, warnings, toise_string(text));
}

toise_status list_column(toise_context *context, const toise_reading *reading, int64_t column,
                         const char *remark, column_list *list)
{
    enum { SHOWN = 6 };
    if (++list->count > SHOWN) {
        return toise_sprintf(context, &list->text, "%s and %lld more", list->shown,
                             (long long)list->count - SHOWN);
    }
    const toise_value name = toise_list_get(reading->names, column);
    const phrase named =
        name.type && *name.string ? quote_text(name.string) : name_column(reading, column);
    TOISE_TRY(toise_sprintf(context, &list->shown, "%s%s%s%s", list->shown ? list->shown : "",
                            list->shown ? ", " : "", named.text, remark));
    list->text = list->shown;
    return TOISE_OK;
}

static bool is_infinity(toise_cell cell)
{
    if (cell.length > 0 && (*cell.text == '+' || *cell.text == '-')) {
        cell.text++;
        cell.length--;
    }
    return toise_cell_is(cell, "inf") || toise_cell_is(cell, "infinity");
}

bool toise_is_missing(toise_cell cell)
{
    cell = toise_without_blanks(cell);
    static const char *const words[] = {"",     "?",    "na",  "n/a", "#n/a",
                                        "<na>", "null", "nan", "-nan"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (toise_cell_is(cell, words[i])) {
            return true;
        }
    }
    return is_infinity(cell);
}

bool toise_is_date_or_quantity(toise_cell cell)
{
    written_date date;
    quantity found;
    /* Without a blank, 2nd and 3D are words. */
    return scan_date(cell, &date) ||
           (scan_quantity(cell, &found) &&
            (!found.has_letters || memchr(cell.text, ' ', (size_t)cell.length)));
}

char toise_mark_by_grouping(toise_cell cell)
{
    quantity found;
    if (!scan_quantity(cell, &found) || !found.is_grouped) {
        return 0;
    }
    if (isnan(found.with_comma)) {
        return '.';
    }
    return isnan(found.with_point) ? ',' : 0;
}

static int64_t count_of(toise_cell cell, const char *characters)
{
    int64_t count = 0;
    for (int64_t i = 0; i < cell.length; i++) {
        count += strchr(characters, cell.text[i]) != NULL;
    }
    return count;
}

/* What is wrong with a cell, and then the advice that only holds while the columns' roles are open.
 */
typedef struct {
    const char *fault;
    const char *other_roles;
} diagnosis;

static diagnosis diagnose(toise_cell cell, char decimal)
{
    const char *const ignore = ", or leave the column out with `ignore`";
    const int64_t digits = count_of(cell, "0123456789");
    double number;
    if (toise_read_number(cell, decimal == '.' ? ',' : '.', &number)) {
        return (diagnosis){"has another decimal mark than the file, or a thousands separator: set "
                           "`decimal`, or save the numbers without separators",
                           ignore};
    }
    if (scan_date(cell, &(written_date){0})) {
        return (diagnosis){"is a date or a time, not a number: correct it",
                           ", name the column in `dates`, or leave it out with `ignore`"};
    }
    if (digits >= 4 && digits + count_of(cell, "+-.,' ") == cell.length) {
        return (diagnosis){"is not a plain number: save the numbers without a thousands separator, "
                           "or check `delimiter` and `decimal`",
                           ignore};
    }
    quantity found;
    if (scan_quantity(cell, &found) && !found.has_letters) {
        return (diagnosis){"is not a plain number: correct it",
                           ", or leave the column out with `ignore`; `infer` reads a currency or a "
                           "percent sign only if most of the column has one"};
    }
    return (diagnosis){"is text, not a number: correct it",
                       ", or name the column in `ignore`, `categorical`, `text`, `id`, `group` or "
                       "`label`"};
}

bool read_value(toise_cell cell, char decimal, double *number)
{
    cell = toise_without_blanks(cell);
    if (toise_read_number(cell, decimal, number)) {
        return true;
    }
    *number = toise_cell_is(cell, "true");
    return *number == 1 || toise_cell_is(cell, "false");
}

toise_status read_numeric_cell(toise_context *context, const toise_block *block, int64_t row,
                               int64_t column, toise_cell cell, double *number)
{
    if (read_value(cell, block->decimal, number)) {
        return TOISE_OK;
    }
    *number = is_infinity(toise_without_blanks(cell)) ? INFINITY : NAN;
    if (toise_is_missing(cell)) {
        return TOISE_OK;
    }
    const diagnosis found = diagnose(cell, block->decimal);
    return TOISE_FAIL(context, TOISE_INVALID, "%s: %s %s%s",
                      name_cell(block->reading, block->lines[row], column).text,
                      quote_cell(cell).text, found.fault,
                      unless_query(block->reading, found.other_roles));
}

toise_status toise_put_cell(toise_context *context, const toise_block *block, int64_t row,
                            int64_t column, toise_cell cell)
{
    if (block->number_at[column] >= 0) {
        double *number = toise_row(block->numbers, row) + block->number_at[column];
        return toise_read_number(cell, block->decimal, number)
                   ? TOISE_OK
                   : read_numeric_cell(context, block, row, column, cell, number);
    }
    if (block->text_at[column] >= 0) {
        block->texts[row * block->text_count + block->text_at[column]] = cell;
    }
    return TOISE_OK;
}
