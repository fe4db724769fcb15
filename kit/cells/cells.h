/* Reading cells, and showing them in messages. */
#ifndef CELLS_CELLS_H
#define CELLS_CELLS_H

#include <string.h>
#include <toise/kit/lines.h>

static inline toise_cell cell_of(const char *text)
{
    return (toise_cell){.text = text, .length = (int64_t)strlen(text)};
}

/* Whether the cell is one of these words, in any case. NULL ends them. */
static inline bool is_among(toise_cell cell, const char *const *words)
{
    while (*words && !toise_cell_is(cell, *words)) {
        words++;
    }
    return *words;
}

/* Whether the cell is a number, or true or false, which are 1 and 0. */
bool read_value(toise_cell cell, char decimal, double *number);

/* Reads a value, NaN for a missing one, or infinity for inf; anything else is an error that names
 * the cell. */
toise_status read_numeric_cell(toise_context *context, const toise_block *block, int64_t row,
                               int64_t column, toise_cell cell, double *number);

/* Advice to give a column another role, or "" for a query: its training data have fixed those. */
static inline const char *unless_query(const toise_reading *reading, const char *advice)
{
    return reading->like ? "" : advice;
}

/* Mixes the cell's text into `seed`. */
uint64_t hash_cell(toise_cell cell, uint64_t seed);

/* NA without quotes: a missing value, or North America. */
static inline bool is_bare_na(toise_cell cell)
{
    return !cell.verbatim && toise_cell_is(cell, "na");
}

/* The bytes of the control character at `at`, which a terminal would obey; or 0. */
int control_length(const char *at, const char *end);

/* Replaces them by question marks. */
void hide_controls(char *text);

/* A piece of a message. */
typedef struct {
    char text[160];
} phrase;

/* The start of a text, in quotes and without control characters. */
phrase quote_cell(toise_cell cell);
phrase quote_text(const char *text);

/* `column 3 ("age")` */
phrase name_column(const toise_reading *reading, int64_t column);

/* `line 7, column 3 ("age")`. A negative line is the number of a row, in a file without lines. */
phrase name_cell(const toise_reading *reading, int64_t line, int64_t column);

/* Adds a formatted text to a list of warnings. It holds no floating-point number. */
toise_status add_warning(toise_context *context, toise_list *warnings, const char *format, ...)
    TOISE_PRINTF(3, 4);

/* Columns in a message: `age, dose and 3 more`. The texts are in scratch. Start it as zeros. */
typedef struct {
    int64_t count;
    const char *shown; /* Without the "and 3 more". */
    const char *text;
} column_list;

/* Adds a column by its name, or else its number, with `remark` after it. */
toise_status list_column(toise_context *context, const toise_reading *reading, int64_t column,
                         const char *remark, column_list *list);

/* In ASCII, whatever the locale. */
static inline char lower_case(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
    return lower_case(c) >= 'a' && lower_case(c) <= 'z';
}

#endif
