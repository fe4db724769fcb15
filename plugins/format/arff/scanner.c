#include "scanner.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* Reads from `fewest` to `most` of these digits. Returns -1, without moving, if there are too few.
 */
static long read_code(const char **at, const char *digits, int base, size_t fewest, size_t most)
{
    char text[8] = {0};
    size_t count = 0;
    for (; count < most && (*at)[count] && strchr(digits, (*at)[count]); count++) {
        text[count] = (*at)[count];
    }
    *at += count < fewest ? 0 : count;
    return count < fewest ? -1 : strtol(text, NULL, base);
}

/* Writes what follows a backslash as Java reads it: \n and its kin, a character in octal up to
 * \377, or one in hexadecimal such as \u00e9. Returns false for a character that text cannot hold.
 */
static bool unescape(const char **at, char **out)
{
    static const char letters[] = "abfnrtv";
    static const char hexadecimal[] = "0123456789abcdefABCDEF";
    long code = read_code(at, "01234567", 8, 1, **at <= '3' ? 3 : 2);
    if (code < 0) {
        const char letter = *(*at)++;
        code = letter == 'u' ? read_code(at, hexadecimal, 16, 4, 4) : -1;
        if (code < 0) {
            const char *known = strchr(letters, letter);
            *(*out)++ = (char)(known ? "\a\b\f\n\r\t\v"[known - letters] : letter);
            return true;
        }
    }
    /* Past 16 bits, a character is a pair of surrogates. */
    if (code >> 10 == 0xd800 >> 10 && strncmp(*at, "\\u", 2) == 0) {
        *at += 2;
        const long low = read_code(at, hexadecimal, 16, 4, 4);
        code = low >> 10 == 0xdc00 >> 10 ? 0x10000 + (code - 0xd800) * 1024 + (low - 0xdc00) : 0;
    }
    *out += utf8proc_encode_char((utf8proc_int32_t)code, (utf8proc_uint8_t *)*out);
    return code > 0 && utf8proc_codepoint_valid((utf8proc_int32_t)code);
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
        while (at < scan->end && *at != first) {
            const char c = *at++;
            if (c != '\\' || at == scan->end) {
                *out++ = c;
            } else if (!unescape(&at, &out)) {
                return refuse(context, scan, "an escape stands for a NUL, or for no character");
            }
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
