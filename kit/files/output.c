/* A file is written beside its destination, flushed to the disk, and renamed. A pipe or a device
 * cannot be replaced, and is written as it is. */
#include "files/output.h"

#include "files/source.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static toise_status fill(toise_context *context, const writer *job, FILE *stream)
{
    job->writing->stream = stream;
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = job->slot(job->self, context, job->writing);
    if (ferror(stream) || fflush(stream) != 0) {
        return toise_rewind(context, mark, fail_with_errno(context, "write the file"));
    }
    return toise_rewind(context, mark, status);
}

static toise_status fill_unseekable(toise_context *context, const writer *job, FILE *stream)
{
    if (!job->seeks) {
        return fill(context, job, stream);
    }
    FILE *draft;
    TOISE_TRY(toise_temporary_file(context, &draft));
    toise_status status = fill(context, job, draft);
    rewind(draft);
    while (status == TOISE_OK && !feof(draft)) {
        char bytes[16384];
        const size_t count = fread(bytes, 1, sizeof bytes, draft);
        status = ferror(draft) || fwrite(bytes, 1, count, stream) != count || fflush(stream) != 0
                     ? fail_with_errno(context, "write the file")
                     : toise_poll(context);
    }
    fclose(draft);
    return status;
}

static toise_status close_stream(toise_context *context, FILE *stream, toise_status status)
{
    const bool closed = fclose(stream) == 0;
    return closed || status != TOISE_OK ? status : fail_with_errno(context, "write the file");
}

/* Unlike mkstemp, this leaves the permissions to the umask. */
static toise_status create_beside(toise_context *context, const char *path, const char **draft,
                                  FILE **stream)
{
    enum { ATTEMPTS = 1000 };
    const char *slash = strrchr(path, '/');
    const int folder = slash ? (int)(slash - path) + 1 : 0;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        TOISE_TRY(toise_sprintf(context, draft, "%.*s.toise-%ld-%d.part", folder, path,
                                (long)getpid(), attempt));
        *stream = fopen(*draft, "wbxe");
        if (*stream || errno != EEXIST) {
            break;
        }
    }
    return *stream ? TOISE_OK : fail_with_errno(context, "create the file");
}

static toise_status replace(toise_context *context, const writer *job, const char *path,
                            const struct stat *old)
{
    const char *draft;
    FILE *stream;
    TOISE_TRY(create_beside(context, path, &draft, &stream));
    if (old) {
        fchmod(fileno(stream), old->st_mode & 0777);
    }
    toise_status status = fill(context, job, stream);
    if (status == TOISE_OK && fsync(fileno(stream)) != 0 && errno != EINVAL) {
        status = fail_with_errno(context, "write the file");
    }
    status = close_stream(context, stream, status);
    if (status == TOISE_OK && rename(draft, path) != 0) {
        status = fail_with_errno(context, "replace the file");
    }
    if (status != TOISE_OK) {
        unlink(draft);
    }
    return status;
}

toise_status write_file(toise_context *context, const char *path, const writer *job)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        return fill_unseekable(context, job, stdout);
    }
    struct stat old;
    if (stat(path, &old) != 0) {
        return replace(context, job, path, NULL);
    }
    if (!S_ISREG(old.st_mode)) {
        FILE *stream = fopen(path, "wbe");
        return stream ? close_stream(context, stream, fill_unseekable(context, job, stream))
                      : fail_with_errno(context, "write the file");
    }
    /* A link stays a link, and a file that may not be written is not replaced. */
    char *target;
    TOISE_SCRATCH(context, target, PATH_MAX);
    if (!realpath(path, target) || faccessat(AT_FDCWD, target, W_OK, AT_EACCESS) != 0) {
        return fail_with_errno(context, "write the file");
    }
    return replace(context, job, target, &old);
}
