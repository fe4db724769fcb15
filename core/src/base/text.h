/* Building strings, for messages and for values as text. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdarg.h>
#include <toise/memory.h>

/* A string that grows in scratch. Start it as {.context = context}. A failure waits for text_end.
 */
typedef struct {
    toise_context *context;
    char *bytes;
    size_t length;
    size_t capacity;
    bool failed;
} text_builder;

void text_add(text_builder *text, const char *format, ...) TOISE_PRINTF(2, 3);
void text_add_list(text_builder *text, const char *format, va_list arguments) TOISE_PRINTF(2, 0);

/* The fewest digits that read back as the same number. */
void text_add_number(text_builder *text, double number);

toise_status text_end(text_builder *text, const char **result);

/* vsnprintf, with a decimal point in any locale. */
int text_format(const toise_context *context, char *buffer, size_t size, const char *format,
                va_list arguments) TOISE_PRINTF(4, 0);

typedef struct {
    char text[32];
} short_text;

/* Such as "1.5 GB". */
short_text text_of_bytes(const toise_context *context, double bytes);

/* A name is letters, digits and underscores, and starts with no digit. The first gives the length
 * of the name that a text starts with. */
size_t text_name_length(const char *text);
bool text_is_name(const char *name);

/* Finds the name nearest to a mistyped one. Start it as {.name = name}, and offer each candidate.
 * `best` stays NULL if none is near enough to be what was meant. */
typedef struct {
    const char *name;
    const char *best;
    int edits;
} suggestion;

void suggestion_offer(suggestion *nearest, const char *candidate);

#endif
