/* Streams of bytes: a file or a pipe, and decoders stacked on it. A source is an object. */
#ifndef FILES_SOURCE_H
#define FILES_SOURCE_H

#include <toise/format.h>

typedef toise_status (*decode_slot)(const void *self, toise_context *context,
                                    toise_decoding *decoding);

/* The path "-" is standard input. */
toise_status source_open(toise_context *context, const char *path, toise_source **source);

/* Whether a source that source_open gave is a file, which can be opened again, and no pipe. */
bool source_is_file(const toise_source *source);

/* fdopen, which closes the descriptor if it fails. */
toise_status open_stream(toise_context *context, int descriptor, const char *mode, FILE **file);

/* A file in memory, which can seek and has a descriptor. The caller closes it. */
toise_status memory_file(toise_context *context, FILE **file);

/* A source of a copy of these bytes. */
toise_status source_of_bytes(toise_context *context, const void *bytes, size_t size,
                             toise_source **source);

/* Replaces `source` by its decoded bytes. The slot's `self` lives in the object `owner`. */
toise_status source_decode(toise_context *context, decode_slot decode, const void *self,
                           const void *owner, toise_source **source);

/* The same, from the named encoding to UTF-8. */
toise_status source_recode(toise_context *context, const char *encoding, toise_source **source);

/* Promises that no rewind follows, so that a pipe is no longer copied to disk. */
void source_commit(toise_source *source);

#endif
