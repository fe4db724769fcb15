/* The inside of a line reader: lines.c finds the lines, and parse_lines.c parses them. */
#ifndef LINES_LINES_H
#define LINES_LINES_H

#include <string.h>
#include <toise/kit/lines.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct toise_line_reader {
    toise_source *source;
    toise_line_judge judge;
    void *format;

    char *buffer;
    int64_t capacity;
    int64_t start;
    int64_t end;
    int64_t offset;      /* Of the buffer in the file. */
    int64_t number;      /* The lines before `start`. */
    int64_t last_kept;   /* The number of the last line that was kept... */
    int64_t idle;        /* ...and the bytes skipped since. */
    int64_t empty_rows;  /* Among the lines skipped since. */
    bool has_one_column; /* Then an empty line is an empty row too. */
    bool ended;          /* The buffer reaches the end of the file. */
    bool stuck_quote;    /* The last failure was an unclosed quote. */
};

/* toise_lines_take, which also fills `empty_rows` as in a toise_block, unless that is NULL. */
toise_status take_lines(toise_context *context, toise_line_reader *reader, int64_t most,
                        toise_line *lines, int64_t *empty_rows, int64_t *count);

static inline bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

#endif
