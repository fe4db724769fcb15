/* The tokens of a line. As in Weka, commas and blanks both separate them, and % starts a comment.
 */
#ifndef ARFF_SCANNER_H
#define ARFF_SCANNER_H

#include <toise/kit/lines.h>

typedef struct {
    const char *at;
    const char *end;
    char *room; /* Each token is copied here, with a NUL. */
    int64_t line;
    toise_cell token; /* The last one; its text is NULL at the end of the line. */
} scanner;

static inline scanner scan_line(toise_line line, char *room)
{
    return (scanner){
        .at = line.text, .end = line.text + line.length, .room = room, .line = line.number};
}

static inline toise_status refuse(toise_context *context, const scanner *scan, const char *problem)
{
    return TOISE_FAIL(context, TOISE_INVALID, "line %lld: %s", (long long)scan->line, problem);
}

/* Takes the next token. */
toise_status advance(toise_context *context, scanner *scan);

static inline bool is_at(const scanner *scan, const char *word)
{
    return scan->token.text && !scan->token.verbatim && toise_cell_is(scan->token, word);
}

#endif
