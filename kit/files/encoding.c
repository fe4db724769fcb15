/* The option `encoding`: a decoder from any encoding that iconv knows to UTF-8. */
#include "files/source.h"

#include <iconv.h>
#include <string.h>

enum { CHUNK = 1 << 16 };

typedef struct {
    iconv_t converter;
    bool is_open;
    int64_t offset; /* Of `input` in the file. */
    size_t input_length;
    size_t output_start;
    size_t output_end;
    char input[CHUNK];
    char output[CHUNK];
} recoder;

static void destroy(void *object)
{
    const recoder *state = object;
    if (state->is_open) {
        iconv_close(state->converter);
    }
}

static toise_status start(toise_context *context, const char *encoding, toise_decoding *decoding)
{
    recoder *state = decoding->decoder = toise_object_new(context, 1, sizeof *state, destroy);
    if (!state) {
        return TOISE_NO_MEMORY;
    }
    state->converter = iconv_open("UTF-8", encoding);
    state->is_open = (intptr_t)state->converter != -1;
    if (!state->is_open) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "`encoding` is \"%s\", which is unknown: try \"utf-16\" or "
                          "\"windows-1252\", or see `iconv --list`",
                          encoding);
    }
    return TOISE_OK;
}

static toise_status refill(toise_context *context, const char *encoding, toise_source *source,
                           recoder *state)
{
    int64_t got;
    TOISE_TRY(toise_source_read(context, source, state->input + state->input_length,
                                (int64_t)(CHUNK - state->input_length), &got));
    state->input_length += (size_t)got;
    char *in = state->input;
    char *out = state->output;
    size_t room = CHUNK;
    const bool stopped =
        iconv(state->converter, &in, &state->input_length, &out, &room) == (size_t)-1;
    state->offset += in - state->input;
    if (stopped && room == CHUNK) {
        return TOISE_FAIL(context, TOISE_INVALID, "byte %lld is not %s: check `encoding`",
                          (long long)state->offset + 1, encoding);
    }
    if (got == 0 && room == CHUNK) {
        /* Some encodings hold a letter back, in case an accent follows. */
        iconv(state->converter, NULL, NULL, &out, &room);
    }
    memmove(state->input, in, state->input_length);
    state->output_start = 0;
    state->output_end = CHUNK - room;
    return TOISE_OK;
}

static toise_status decode(const void *encoding, toise_context *context, toise_decoding *decoding)
{
    if (!decoding->decoder) {
        TOISE_TRY(start(context, encoding, decoding));
    }
    recoder *state = decoding->decoder;
    if (state->output_start == state->output_end) {
        TOISE_TRY(refill(context, encoding, decoding->source, state));
    }
    const int64_t ready = (int64_t)(state->output_end - state->output_start);
    decoding->count = ready < decoding->count ? ready : decoding->count;
    memcpy(decoding->bytes, state->output + state->output_start, (size_t)decoding->count);
    state->output_start += (size_t)decoding->count;
    return TOISE_OK;
}

toise_status source_recode(toise_context *context, const char *encoding, toise_source **source)
{
    const size_t size = strlen(encoding) + 1;
    char *name = toise_object_new(context, (int64_t)size, 1, NULL);
    if (!name) {
        return TOISE_NO_MEMORY;
    }
    memcpy(name, encoding, size);
    const toise_status status = source_decode(context, decode, name, name, source);
    toise_release(name);
    return status;
}
