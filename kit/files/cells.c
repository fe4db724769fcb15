/* What a cell of a feature may hold, and the message for one that holds something else. */
#include "files/cells.h"

#include <stdlib.h>
#include <string.h>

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
    for (char *at = quoted.text; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == '\x7f') {
            *at = '?';
        }
    }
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

bool is_word(toise_cell cell, const char *word)
{
    int64_t i = 0;
    while (i < cell.length && word[i] && lower_case(cell.text[i]) == word[i]) {
        i++;
    }
    return i == cell.length && !word[i];
}

bool toise_is_missing(toise_cell cell)
{
    static const char *const words[] = {"",     "?",    "na",       "n/a",       "#n/a",
                                        "<na>", "null", "nan",      "-nan",      "inf",
                                        "+inf", "-inf", "infinity", "+infinity", "-infinity"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (is_word(cell, words[i])) {
            return true;
        }
    }
    return false;
}

static int64_t count_of(toise_cell cell, const char *characters)
{
    int64_t count = 0;
    for (int64_t i = 0; i < cell.length; i++) {
        count += strchr(characters, cell.text[i]) != NULL;
    }
    return count;
}

static const char *diagnose(toise_cell cell, char decimal)
{
    const int64_t digits = count_of(cell, "0123456789");
    double number;
    if (toise_read_number(cell, decimal == '.' ? ',' : '.', &number)) {
        return "has another decimal mark than the file, or a thousands separator: set `decimal`, "
               "save the numbers without separators, or leave the column out with `ignore`";
    }
    if (digits >= 4 && (count_of(cell, "-/") >= 2 || count_of(cell, ":") > 0) &&
        digits + count_of(cell, "-/:.+ TZ") == cell.length) {
        return "is a date or a time, not a number: leave the column out with `ignore`, or list it "
               "in `categorical`";
    }
    if (digits >= 4 && digits + count_of(cell, "+-.,' ") == cell.length) {
        return "is not a plain number: save the numbers without a thousands separator, check "
               "`delimiter` and `decimal`, or leave the column out with `ignore`";
    }
    return "is text, not a number: correct it, or name the column in `ignore`, `categorical`, "
           "`group` or `label`";
}

static toise_status read_word(toise_context *context, const toise_block *block, int64_t row,
                              int64_t column, toise_cell cell, double *number)
{
    if (toise_is_missing(cell)) {
        *number = NAN;
    } else if (is_word(cell, "true") || is_word(cell, "false")) {
        *number = is_word(cell, "true");
    } else {
        return TOISE_FAIL(context, TOISE_INVALID, "%s: %s %s",
                          name_cell(block->reading, block->lines[row], column).text,
                          quote_cell(cell).text, diagnose(cell, block->decimal));
    }
    return TOISE_OK;
}

toise_status toise_put_cell(toise_context *context, const toise_block *block, int64_t row,
                            int64_t column, toise_cell cell)
{
    if (block->number_at[column] >= 0) {
        double *number = toise_row(block->numbers, row) + block->number_at[column];
        return toise_read_number(cell, block->decimal, number)
                   ? TOISE_OK
                   : read_word(context, block, row, column, cell, number);
    }
    if (block->text_at[column] >= 0) {
        block->texts[row * block->text_count + block->text_at[column]] = cell;
    }
    return TOISE_OK;
}
