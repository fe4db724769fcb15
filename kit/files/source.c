/* A pipe can be read only once, so what it gives is copied to a temporary file until the reader
 * commits to a last pass. */
#include "files/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct toise_source {
    /* A decoder has these... */
    decode_slot decode;
    const void *self;
    const void *owner;
    toise_decoding decoding;
    /* ...and a file these. */
    int descriptor;
    int64_t position;
    FILE *copy; /* Of a pipe's first bytes. */
    int64_t copied;
    bool committed;
    bool drained;
};

toise_status open_stream(toise_context *context, int descriptor, const char *mode, FILE **file)
{
    *file = fdopen(descriptor, mode);
    if (!*file) {
        close(descriptor);
        return TOISE_FAIL(context, TOISE_NO_MEMORY, "no memory to open a file");
    }
    return TOISE_OK;
}

toise_status toise_temporary_file(toise_context *context, FILE **file)
{
    const char *folder = getenv("TMPDIR");
    const char *path;
    TOISE_TRY(
        toise_sprintf(context, &path, "%s/toise-XXXXXX", folder && *folder ? folder : "/tmp"));
    const int descriptor = mkostemp((char *)path, O_CLOEXEC);
    if (descriptor < 0) {
        return toise_fail_with_errno(context, "make a temporary file in TMPDIR");
    }
    unlink(path);
    return open_stream(context, descriptor, "w+b", file);
}

static void destroy(void *object)
{
    toise_source *source = object;
    toise_release(source->decoding.decoder);
    toise_release(source->decoding.source);
    toise_release(source->owner);
    if (source->copy) {
        fclose(source->copy);
    }
    if (source->descriptor >= 0) {
        close(source->descriptor);
    }
}

static toise_status open_file(toise_context *context, const char *path, toise_source *source)
{
    /* Without O_NONBLOCK, a named pipe would block here, where nothing can cancel. */
    source->descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (source->descriptor < 0 || fstat(source->descriptor, &status) != 0) {
        return toise_fail_with_errno(context, "open the file");
    }
    if (S_ISDIR(status.st_mode)) {
        return TOISE_FAIL(context, TOISE_FILE, "it is a folder, not a file");
    }
    if (S_ISREG(status.st_mode) && lseek(source->descriptor, 0, SEEK_CUR) == 0) {
        return TOISE_OK;
    }
    return toise_temporary_file(context, &source->copy);
}

toise_status source_open(toise_context *context, const char *path, toise_source **source)
{
    *source = toise_object_new(context, 1, sizeof **source, destroy);
    if (!*source) {
        return TOISE_NO_MEMORY;
    }
    const toise_status status = open_file(context, path, *source);
    if (status != TOISE_OK) {
        toise_release(*source);
        *source = NULL;
    }
    return status;
}

bool source_is_file(const toise_source *source)
{
    return !source->copy;
}

toise_status memory_file(toise_context *context, FILE **file)
{
    const int descriptor = memfd_create("toise", MFD_CLOEXEC);
    return descriptor < 0 ? toise_fail_with_errno(context, "make a file in memory")
                          : open_stream(context, descriptor, "w+b", file);
}

toise_status source_of_bytes(toise_context *context, const void *bytes, size_t size,
                             toise_source **source)
{
    toise_source *made = toise_object_new(context, 1, sizeof *made, destroy);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    /* It behaves as a pipe that has been read to its end, and copied. */
    *made = (toise_source){.descriptor = -1, .copied = (int64_t)size, .drained = true};
    TOISE_TRY(toise_hold(context, made));
    TOISE_TRY(memory_file(context, &made->copy));
    if ((size > 0 && fwrite(bytes, 1, size, made->copy) != size) || fflush(made->copy) != 0) {
        return toise_fail_with_errno(context, "copy the bytes");
    }
    *source = toise_retain(made);
    return TOISE_OK;
}

toise_status source_decode(toise_context *context, decode_slot decode, const void *self,
                           const void *owner, toise_source **source)
{
    toise_source *decoded = toise_object_new(context, 1, sizeof *decoded, destroy);
    if (!decoded) {
        return TOISE_NO_MEMORY;
    }
    *decoded = (toise_source){.decode = decode,
                              .self = self,
                              .owner = toise_retain(owner),
                              .decoding = {.size = sizeof(toise_decoding), .source = *source},
                              .descriptor = -1};
    *source = decoded;
    return TOISE_OK;
}

static toise_status read_pipe(toise_context *context, toise_source *source, char *bytes,
                              int64_t count, int64_t *got)
{
    enum { PATIENCE_MS = 100 };
    *got = source->drained ? 0 : -1;
    while (*got < 0) {
        TOISE_TRY(toise_poll(context));
        struct pollfd waiting = {.fd = source->descriptor, .events = POLLIN};
        if (poll(&waiting, 1, PATIENCE_MS) > 0) {
            *got = read(source->descriptor, bytes, (size_t)count);
            if (*got < 0 && errno != EINTR && errno != EAGAIN) {
                return toise_fail_with_errno(context, "read the file");
            }
        }
    }
    source->drained = *got == 0;
    if (!source->committed) {
        if (fwrite(bytes, 1, (size_t)*got, source->copy) != (size_t)*got || fflush(source->copy)) {
            return toise_fail_with_errno(context, "copy the input to TMPDIR");
        }
        source->copied += *got;
    }
    return TOISE_OK;
}

static toise_status read_some(toise_context *context, toise_source *source, char *bytes,
                              int64_t count, int64_t *got)
{
    if (source->decode) {
        source->decoding.bytes = bytes;
        source->decoding.count = count;
        const toise_mark mark = toise_scratch_mark(context);
        const toise_status status = source->decode(source->self, context, &source->decoding);
        *got = source->decoding.count;
        return toise_rewind(context, mark, status);
    }
    if (source->copy && source->position >= source->copied) {
        return read_pipe(context, source, bytes, count, got);
    }
    const int descriptor = source->copy ? fileno(source->copy) : source->descriptor;
    do {
        *got = pread(descriptor, bytes, (size_t)count, source->position);
    } while (*got < 0 && errno == EINTR);
    return *got < 0 ? toise_fail_with_errno(context, "read the file") : TOISE_OK;
}

toise_status toise_source_read(toise_context *context, toise_source *source, void *bytes,
                               int64_t count, int64_t *got)
{
    enum { BETWEEN_POLLS = 1 << 24 };
    *got = 0;
    for (int64_t some = 1; some > 0 && *got < count; *got += some) {
        const int64_t wanted = count - *got < BETWEEN_POLLS ? count - *got : BETWEEN_POLLS;
        TOISE_TRY(toise_poll(context));
        TOISE_TRY(read_some(context, source, (char *)bytes + *got, wanted, &some));
        source->position += some;
    }
    return TOISE_OK;
}

toise_status toise_source_rewind(toise_context *context, toise_source *source)
{
    for (; source; source = source->decoding.source) {
        if (source->committed) {
            return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "a format may not rewind in `read`");
        }
        toise_release(source->decoding.decoder);
        source->decoding.decoder = NULL;
        source->position = 0;
    }
    return TOISE_OK;
}

void source_commit(toise_source *source)
{
    for (; source; source = source->decoding.source) {
        source->committed = true;
    }
}

toise_status toise_source_descriptor(toise_context *context, toise_source *source, int *descriptor)
{
    if (source->decode) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "this format cannot be read through gzip or `encoding`: unpack it first");
    }
    TOISE_TRY(toise_source_rewind(context, source));
    while (source->copy && !source->drained) {
        char bytes[16384];
        int64_t got;
        TOISE_TRY(read_pipe(context, source, bytes, sizeof bytes, &got));
    }
    *descriptor =
        fcntl(source->copy ? fileno(source->copy) : source->descriptor, F_DUPFD_CLOEXEC, 0);
    return *descriptor < 0 ? toise_fail_with_errno(context, "open the file") : TOISE_OK;
}
