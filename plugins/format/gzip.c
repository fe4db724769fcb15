/* Files compressed with gzip, in one piece or in several that follow each other. */
#define ZLIB_CONST
#include <string.h>
#include <toise/format.h>
#include <zlib.h>

enum { CHUNK = 1 << 16, ONLY_GZIP = 16 };

typedef struct {
    z_stream stream;
    bool is_between_pieces;
    unsigned char input[CHUNK];
} inflater;

static toise_status probe(const void *self, toise_context *context, toise_probing *probing)
{
    probing->confidence = strncmp(probing->head, "\x1f\x8b", 2) == 0 ? 100 : 0;
    return TOISE_OK;
}

static void destroy(void *object)
{
    inflateEnd(&((inflater *)object)->stream);
}

static toise_status fail(toise_context *context, const inflater *state, int code)
{
    if (code == Z_MEM_ERROR) {
        return TOISE_FAIL(context, TOISE_NO_MEMORY, "no memory to unpack the file");
    }
    return TOISE_FAIL(context, TOISE_INVALID, "its gzip data are damaged (%s): get the file again",
                      state->stream.msg ? state->stream.msg : "it is cut short");
}

static toise_status decode(const void *self, toise_context *context, toise_decoding *decoding)
{
    inflater *state = decoding->decoder;
    if (!state) {
        state = decoding->decoder = toise_object_new(context, 1, sizeof *state, destroy);
        if (!state) {
            return TOISE_NO_MEMORY;
        }
        if (inflateInit2(&state->stream, MAX_WBITS + ONLY_GZIP) != Z_OK) {
            return fail(context, state, Z_MEM_ERROR);
        }
    }
    z_stream *stream = &state->stream;
    const uInt room = decoding->count < INT32_MAX ? (uInt)decoding->count : INT32_MAX;
    stream->next_out = (Bytef *)decoding->bytes;
    stream->avail_out = room;
    while (stream->avail_out == room) {
        if (stream->avail_in == 0) {
            int64_t got;
            TOISE_TRY(toise_source_read(context, decoding->source, state->input, CHUNK, &got));
            stream->next_in = state->input;
            stream->avail_in = (uInt)got;
        }
        if (stream->avail_in == 0 && state->is_between_pieces) {
            break;
        }
        /* Tapes and block devices pad a file with zeros. */
        if (state->is_between_pieces && *stream->next_in == 0) {
            stream->next_in++;
            stream->avail_in--;
            continue;
        }
        const int code = inflate(stream, Z_NO_FLUSH);
        state->is_between_pieces = code == Z_STREAM_END;
        if (state->is_between_pieces) {
            inflateReset(stream);
        } else if (code != Z_OK) {
            return fail(context, state, code);
        }
    }
    decoding->count = room - stream->avail_out;
    return TOISE_OK;
}

TOISE_FORMAT(gzip, .help = "Unpacks a text or .npy file that is compressed with gzip",
             .extensions = "gz", .probe = probe, .decode = decode);
