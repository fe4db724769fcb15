/* Cells in messages. */
#ifndef FILES_CELLS_H
#define FILES_CELLS_H

#include <toise/format.h>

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
