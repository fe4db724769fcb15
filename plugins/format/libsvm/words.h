/* Splits a line into its label and its entries. These run for every word, so they are inline. */
#ifndef LIBSVM_WORDS_H
#define LIBSVM_WORDS_H

#include <string.h>
#include <toise/kit/lines.h>

/* The words of a line, up to its comment. */
typedef struct {
    const char *at;
    const char *end;
    int64_t line;
    bool has_cost;
} cursor;

static inline cursor start_line(toise_line line)
{
    const char *comment = memchr(line.text, '#', (size_t)line.length);
    return (cursor){line.text, comment ? comment : line.text + line.length, line.number, false};
}

static inline toise_cell next_word(cursor *words)
{
    const char *start = toise_skip_blanks(words->at, words->end);
    const char *at = start;
    while (at < words->end && !toise_is_blank(*at)) {
        at++;
    }
    words->at = at;
    return (toise_cell){.text = start, .length = at - start};
}

/* Splits index:value. A huge index stays huge, without overflowing. */
static inline bool split_entry(toise_cell word, int64_t *index, toise_cell *value)
{
    int64_t i = 0;
    for (*index = 0; i < word.length && word.text[i] >= '0' && word.text[i] <= '9'; i++) {
        *index = *index < INT64_MAX / 16 ? *index * 10 + (word.text[i] - '0') : *index;
    }
    if (i == 0 || i == word.length || word.text[i] != ':') {
        return false;
    }
    *value = (toise_cell){.text = word.text + i + 1, .length = word.length - i - 1};
    return true;
}

static inline bool starts_with(toise_cell word, const char *start)
{
    return word.length > (int64_t)strlen(start) && memcmp(word.text, start, strlen(start)) == 0;
}

/* The label is empty if the line starts with a feature, and goes on after a comma, as in "1, 2".
 * SVMlight's qid, sid and cost are passed over. */
static inline toise_cell take_label(cursor *words)
{
    toise_cell label = {.text = toise_skip_blanks(words->at, words->end)};
    for (cursor after = *words;; *words = after) {
        const toise_cell word = next_word(&after);
        const bool goes_on = label.length == 0 || label.text[label.length - 1] == ',';
        words->has_cost |= after.has_cost |= starts_with(word, "cost:");
        if (goes_on && word.length > 0 && !memchr(word.text, ':', (size_t)word.length)) {
            label.length = after.at - label.text;
        } else if (!starts_with(word, "qid:") && !starts_with(word, "sid:") &&
                   !starts_with(word, "cost:")) {
            return label;
        }
    }
}

/* The slot `probe`. */
toise_status libsvm_probe(const void *self, toise_context *context, toise_probing *probing);

#endif
