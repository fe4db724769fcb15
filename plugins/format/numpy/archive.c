#include "archive.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Deflate never shrinks its input by more than this factor. */
enum { HIGHEST_RATIO = 1040 };

static void destroy(void *object)
{
    archive *old = object;
    if (old->zip) {
        zip_discard(old->zip);
    }
    if (old->descriptor >= 0) {
        close(old->descriptor);
    }
    zip_error_fini(&old->error);
}

static toise_status archive_new(toise_context *context, archive **made)
{
    *made = toise_object_new(context, 1, sizeof **made, destroy);
    if (!*made) {
        return TOISE_NO_MEMORY;
    }
    (*made)->descriptor = -1;
    return toise_hold(context, *made);
}

/* libzip gives other codes too when an allocation fails, so errno is cleared before its calls. */
static toise_status fail(toise_context *context, int code, bool reading)
{
    if (code == ZIP_ER_MEMORY || errno == ENOMEM) {
        return TOISE_FAIL(context, TOISE_NO_MEMORY, "no memory for the archive");
    }
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    toise_set_error(context,
                    reading ? "the archive is cut short or damaged (%s): save or copy it again"
                            : "cannot write the archive: %s",
                    zip_error_strerror(&error));
    zip_error_fini(&error);
    return reading ? TOISE_INVALID : TOISE_FILE;
}

static int last_error(const archive *failed)
{
    return zip_error_code_zip(zip_get_error(failed->zip));
}

/* ---- Reading ---- */

toise_status archive_open(toise_context *context, toise_source *source, archive **opened)
{
    int descriptor;
    TOISE_TRY(archive_new(context, opened));
    TOISE_TRY(toise_source_descriptor(context, source, &descriptor));
    (*opened)->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    (*opened)->size = fstat(descriptor, &status) == 0 ? status.st_size : 0;
    int code = ZIP_ER_OK;
    errno = 0;
    (*opened)->zip = zip_fdopen(descriptor, 0, &code);
    if (!(*opened)->zip) {
        close(descriptor);
        return fail(context, code, true);
    }
    return TOISE_OK;
}

bool archive_has(const archive *from, const char *name)
{
    return zip_name_locate(from->zip, name, 0) >= 0;
}

toise_status member_open(toise_context *context, const archive *from, const char *name,
                         member *opened)
{
    zip_stat_t status;
    if (zip_stat(from->zip, name, 0, &status) != 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "it is not in the archive");
    }
    if (status.comp_size > (uint64_t)from->size || status.size / HIGHEST_RATIO > status.comp_size) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "it claims %llu bytes, which the archive cannot hold: it is damaged",
                          (unsigned long long)status.size);
    }
    errno = 0;
    *opened = (member){zip_fopen(from->zip, name, 0), (int64_t)status.size,
                       (int64_t)status.comp_size, (int64_t)status.index, status.crc};
    return opened->file ? TOISE_OK : fail(context, last_error(from), true);
}

toise_status member_read(toise_context *context, const member *from, void *bytes, int64_t count,
                         int64_t *got)
{
    /* The checksum runs over bytes that are still in the cache. */
    enum { AT_ONCE = 1 << 18 };
    *got = 0;
    for (int64_t some = 1; some > 0 && *got < count; *got += some) {
        TOISE_TRY(toise_poll(context));
        errno = 0;
        some = zip_fread(from->file, (char *)bytes + *got,
                         (zip_uint64_t)(count - *got < AT_ONCE ? count - *got : AT_ONCE));
        if (some < 0) {
            return fail(context, zip_error_code_zip(zip_file_get_error(from->file)), true);
        }
    }
    return TOISE_OK;
}

/* ---- Writing ---- */

static zip_int64_t outcome(archive *to, bool succeeded, zip_int64_t result)
{
    if (!succeeded) {
        zip_error_set(&to->error, ZIP_ER_WRITE, errno);
    }
    return succeeded ? result : -1;
}

/* Shows libzip the stream as an empty file. The core does the renaming that libzip would. */
static zip_int64_t serve_stream(void *state, void *data, zip_uint64_t length,
                                zip_source_cmd_t command)
{
    archive *to = state;
    const zip_source_args_seek_t *seek = data;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&to->error, data, length);
    case ZIP_SOURCE_STAT:
        zip_stat_init(data);
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_WRITE:
        if (toise_poll(to->context) != TOISE_OK) {
            zip_error_set(&to->error, ZIP_ER_CANCELLED, 0);
            return -1;
        }
        return outcome(to, fwrite(data, 1, length, to->stream) == length, (zip_int64_t)length);
    case ZIP_SOURCE_SEEK_WRITE:
        return outcome(to, fseeko(to->stream, seek->offset, seek->whence) == 0, 0);
    case ZIP_SOURCE_TELL_WRITE:
        return ftello(to->stream);
    default:
        return 0;
    }
}

toise_status archive_create(toise_context *context, FILE *stream, archive **created)
{
    TOISE_TRY(archive_new(context, created));
    archive *to = *created;
    to->stream = stream;
    to->context = context;
    errno = 0;
    zip_source_t *source = zip_source_function_create(serve_stream, to, &to->error);
    to->zip = source ? zip_open_from_source(source, ZIP_CREATE | ZIP_TRUNCATE, &to->error) : NULL;
    if (!to->zip) {
        zip_source_free(source);
        return fail(context, zip_error_code_zip(&to->error), false);
    }
    return TOISE_OK;
}

/* Takes over the source, which may be NULL after a failure. */
static toise_status add_source(toise_context *context, archive *to, const char *name,
                               zip_source_t *source)
{
    /* With one date, the same content gives the same file. */
    enum { FIRST_OF_JANUARY_1980 = 1 << 5 | 1 };
    const zip_int64_t index = source ? zip_file_add(to->zip, name, source, 0) : -1;
    if (index < 0) {
        zip_source_free(source);
    }
    if (index < 0 || zip_set_file_compression(to->zip, (zip_uint64_t)index, ZIP_CM_STORE, 0) != 0 ||
        zip_file_set_dostime(to->zip, (zip_uint64_t)index, 0, FIRST_OF_JANUARY_1980, 0) != 0) {
        return fail(context, last_error(to), false);
    }
    return TOISE_OK;
}

toise_status archive_add(toise_context *context, archive *to, const char *name, piece head,
                         piece body)
{
    const zip_buffer_fragment_t fragments[] = {
        {(zip_uint8_t *)head.bytes, (zip_uint64_t)head.count},
        {(zip_uint8_t *)body.bytes, (zip_uint64_t)body.count},
    };
    errno = 0;
    return add_source(context, to, name,
                      zip_source_buffer_fragment(to->zip, fragments, 1 + (body.count > 0), 0));
}

toise_status archive_add_file(toise_context *context, archive *to, const char *name, FILE *file)
{
    errno = 0;
    rewind(file);
    zip_source_t *source = zip_source_filep(to->zip, file, 0, -1);
    if (!source) {
        fclose(file);
    }
    return add_source(context, to, name, source);
}

toise_status archive_finish(toise_context *context, archive *to)
{
    errno = 0;
    if (zip_close(to->zip) != 0) {
        return zip_error_code_zip(&to->error) == ZIP_ER_CANCELLED
                   ? TOISE_CANCELLED
                   : fail(context, last_error(to), false);
    }
    to->zip = NULL;
    return TOISE_OK;
}
