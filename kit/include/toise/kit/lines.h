/* For text formats: cutting a file into lines, and parsing a block of them in parallel. */
#ifndef TOISE_KIT_LINES_H
#define TOISE_KIT_LINES_H

#include <toise/format.h>

/* Without its ending. The byte after it is a line end or a NUL. */
typedef struct {
    const char *text;
    int64_t length;
    int64_t number;
} toise_line;

typedef enum {
    TOISE_LINE_KEEP,
    TOISE_LINE_SKIP,
    TOISE_LINE_OPEN_QUOTE, /* It is kept, and goes on until its double quotes pair up. */
    TOISE_LINE_EMPTY_ROW,  /* It is skipped, but counts in the block's `empty_rows`. */
} toise_line_verdict;

/* Says whether a line is a row. It sees the lines that are not empty in order, on one thread, and
 * may see one again. */
typedef toise_status (*toise_line_judge)(void *format, toise_context *context, toise_line line,
                                         toise_line_verdict *verdict);

/* An object. It passes over a byte-order mark, takes LF, CRLF and CR, and refuses by name a file
 * that is not text. */
typedef struct toise_line_reader toise_line_reader;

/* `format` goes to the judge and the parser. It and the source must outlive the reader. */
TOISE_API toise_status toise_lines_new(toise_context *context, toise_source *source,
                                       toise_line_judge judge, void *format,
                                       toise_line_reader **reader);

/* Gives from 1 to `most` lines, or none at the end. They are valid until the next call. */
TOISE_API toise_status toise_lines_take(toise_context *context, toise_line_reader *reader,
                                        int64_t most, toise_line *lines, int64_t *count);

/* Goes back to the first line. Not for the slot `read`. */
TOISE_API toise_status toise_lines_rewind(toise_context *context, toise_line_reader *reader);

/* Whether the last failure was a quote that is never closed. */
TOISE_API bool toise_lines_unclosed(const toise_line_reader *reader);

/* The bytes that a parser may need for a line's unquoted texts. */
static inline int64_t toise_line_room(int64_t length)
{
    return 3 * (length + 8);
}

/* One line to parse into one row of a block. */
typedef struct {
    const toise_block *block;
    int64_t row;
    toise_line line;
    char *room;        /* toise_line_room bytes, which last as long as the block. */
    toise_cell *cells; /* Workspace: one for each column. */
} toise_line_job;

typedef toise_status (*toise_line_parser)(const void *format, toise_context *context,
                                          const toise_line_job *job);

/* Fills a block with a row from each of the next lines. A failure is that of the first bad line. */
TOISE_API toise_status toise_lines_read(toise_context *context, toise_line_reader *reader,
                                        toise_line_parser parse, toise_block *block);

/* ---- Scanning ---- */

static inline bool toise_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline const char *toise_skip_blanks(const char *at, const char *end)
{
    while (at < end && toise_is_blank(*at)) {
        at++;
    }
    return at;
}

/* A cell in quotes, or from a frame, comes with the blanks around it. */
static inline toise_cell toise_without_blanks(toise_cell cell)
{
    while (cell.length > 0 && toise_is_blank(cell.text[cell.length - 1])) {
        cell.length--;
    }
    while (cell.length > 0 && toise_is_blank(*cell.text)) {
        cell.text++;
        cell.length--;
    }
    return cell;
}

TOISE_API int64_t toise_count_quotes(const char *text, int64_t length);

/* Whether the cell is this word, in any case. */
TOISE_API bool toise_cell_is(toise_cell cell, const char *lower_case_word);

/* Whether the cell is a date, a time, or a number with a unit or grouped digits. Such a cell is
 * data, and hardly the name of a column. */
TOISE_API bool toise_is_date_or_quantity(toise_cell cell);

/* The decimal mark that a number's grouped digits show: '.' for 1,234.5 and ',' for 1.234.567. It
 * is 0 for any other cell, 1,234 among them. */
TOISE_API char toise_mark_by_grouping(toise_cell cell);

#define TOISE_DATE_ROOM 40

/* Writes seconds since 1970 in ISO 8601: in UTC, to the microsecond, and with no time at midnight.
 */
TOISE_API void toise_write_date(double seconds, char text[TOISE_DATE_ROOM]);

/* The first line at or after `at` that is not blank and starts with no character of `comments`,
 * without a byte-order mark or leading blanks. It is empty at the head's end. For probes. */
TOISE_API toise_line toise_first_line(const char *at, const char *comments);

#endif
