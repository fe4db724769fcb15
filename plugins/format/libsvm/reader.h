/* What scan.c finds out about a file, and libsvm.c and keep.c need to read its rows. */
#ifndef LIBSVM_READER_H
#define LIBSVM_READER_H

#include "words.h"

typedef struct {
    toise_line_reader *lines;
    int64_t base;
    int64_t width;
    int64_t last_seen; /* The highest index of the training data, or INT64_MAX without any. */
    bool labelled;
    bool has_costs;
    bool kept;            /* The slot `keep` has given the features. */
    int64_t entries;      /* No fewer than the file has. */
    int64_t first_unseen; /* The first line with an index past the training data's, or 0. */
} libsvm_reader;

/* How much of a faulty word a message quotes. */
static inline int quoted_length(toise_cell word)
{
    enum { LONGEST = 60 };
    return word.length < LONGEST ? (int)word.length : LONGEST;
}

static inline toise_status refuse(toise_context *context, int64_t line, toise_cell word,
                                  const char *problem)
{
    return TOISE_FAIL(context, TOISE_INVALID, "line %lld: \"%.*s\" %s", (long long)line,
                      quoted_length(word), word.text, problem);
}

static inline toise_status refuse_entry(toise_context *context, int64_t line, toise_cell word)
{
    return refuse(context, line, word, "is not index:value: correct it, or check `format`");
}

/* Reads the entry after the one in `column`. `value` is left without text for an unseen index. */
static inline toise_status read_entry(toise_context *context, const libsvm_reader *reader,
                                      int64_t line, toise_cell word, int64_t *column,
                                      toise_cell *value)
{
    int64_t index;
    if (!split_entry(word, &index, value)) {
        return refuse_entry(context, line, word);
    }
    const int64_t previous = *column;
    const bool is_unseen = reader->first_unseen && index > reader->last_seen;
    *column = index - reader->base;
    if (*column <= previous || (*column >= reader->width && !is_unseen)) {
        return refuse(context, line, word, "is out of order: the indices of a row must ascend");
    }
    value->text = is_unseen ? NULL : value->text;
    return TOISE_OK;
}

/* The slots `open` and `keep`. */
toise_status libsvm_open(const void *self, toise_context *context, toise_reading *reading);
toise_status libsvm_keep(const void *self, toise_context *context, toise_keeping *keeping);

#endif
