/* Small scans of text, for probes and parsers. */
#include "cells/cells.h"
#include "lines/lines.h"

int64_t toise_count_quotes(const char *text, int64_t length)
{
    const char *first = memchr(text, '"', (size_t)length);
    int64_t count = 0;
    for (int64_t i = first ? first - text : length; i < length; i++) {
        count += text[i] == '"';
    }
    return count;
}

bool toise_cell_is(toise_cell cell, const char *lower_case_word)
{
    if ((size_t)cell.length != strlen(lower_case_word)) {
        return false;
    }
    for (int64_t i = 0; i < cell.length; i++) {
        if (lower_case(cell.text[i]) != lower_case_word[i]) {
            return false;
        }
    }
    return true;
}

toise_line toise_first_line(const char *at, const char *comments)
{
    at += starts_with(at, BYTE_ORDER_MARK) ? sizeof BYTE_ORDER_MARK - 1 : 0;
    at += strspn(at, " \t\r\n");
    while (*at && strchr(comments, *at)) {
        at += strcspn(at, "\r\n");
        at += strspn(at, " \t\r\n");
    }
    return (toise_line){.text = at, .length = (int64_t)strcspn(at, "\r\n")};
}
