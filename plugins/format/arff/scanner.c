#include "scanner.h"

static char unescape(char c)
{
    return (char)(c == 'n' ? '\n' : (c == 't' ? '\t' : (c == 'r' ? '\r' : c)));
}

static bool ends_token(char c)
{
    return toise_is_blank(c) || c == ',' || c == '{' || c == '}' || c == '%';
}

toise_status advance(toise_context *context, scanner *scan)
{
    const char *at = scan->at;
    while (at < scan->end && (toise_is_blank(*at) || *at == ',')) {
        at++;
    }
    if (at == scan->end || *at == '%') {
        scan->token = (toise_cell){0};
        return TOISE_OK;
    }
    char *out = scan->room;
    const char first = *at++;
    const bool quoted = first == '"' || first == '\'';
    if (quoted) {
        for (; at < scan->end && *at != first; at++) {
            *out++ = (char)(*at == '\\' && at + 1 < scan->end ? unescape(*++at) : *at);
        }
        if (at++ == scan->end) {
            return refuse(context, scan, "an unclosed quote: close or remove it");
        }
    } else {
        *out++ = first;
        while (first != '{' && first != '}' && at < scan->end && !ends_token(*at)) {
            *out++ = *at++;
        }
    }
    scan->token = (toise_cell){scan->room, out - scan->room, quoted};
    *out++ = '\0';
    scan->room = out;
    scan->at = at;
    return TOISE_OK;
}
