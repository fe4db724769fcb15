/* Cells in messages. */
#ifndef FILES_CELLS_H
#define FILES_CELLS_H

#include <string.h>
#include <toise/format.h>

static inline toise_cell cell_of(const char *text)
{
    return (toise_cell){.text = text, .length = (int64_t)strlen(text)};
}

/* Whether the cell is this word, which is in lower case, in any case. */
bool is_word(toise_cell cell, const char *word);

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

/* In ASCII, whatever the locale. */
static inline char lower_case(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

#endif
