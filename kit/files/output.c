/* A file is written beside its destination, flushed to the disk, and renamed. Until it is whole it
 * has no name, where the file system allows that, so a process that is killed leaves nothing
 * behind. A pipe or a device cannot be replaced, and is written as it is. */
#include "files/output.h"

#include "cells/cells.h"
#include "files/source.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <toise/file.h>
#include <unistd.h>

unsigned toise_file_withheld(const char *path)
{
    struct stat file;
    const int failed = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &file) : stat(path, &file);
    if (failed || !S_ISREG(file.st_mode) || (file.st_mode & S_IROTH)) {
        return 0;
    }
    /* A new file gets the process's group, which may have other members than this file's. */
    const bool group_may_read = (file.st_mode & S_IRGRP) && file.st_gid == getegid();
    return group_may_read ? S_IRWXO : S_IRWXG | S_IRWXO;
}

static toise_status fill(toise_context *context, const writer *job, FILE *stream)
{
    job->writing->stream = stream;
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = job->slot(job->self, context, job->writing);
    if (ferror(stream) || fflush(stream) != 0) {
        return toise_rewind(context, mark, toise_fail_with_errno(context, "write the file"));
    }
    return toise_rewind(context, mark, status);
}

/* Shows each control character as \x1b and the like, but for those that lay out a table. */
static toise_status copy_to_terminal(toise_context *context, FILE *draft, FILE *stream)
{
    for (int byte = getc(draft); byte != EOF && !ferror(stream); byte = getc(draft)) {
        const char pair[] = {(char)byte, (char)ungetc(getc(draft), draft)};
        const int length = byte == '\n' || byte == '\t' ? 0 : control_length(pair, pair + 2);
        if (length == 0) {
            putc(byte, stream);
        } else {
            fprintf(stream, "\\x%02x", length == 2 ? getc(draft) : byte);
        }
        if (byte == '\n') {
            TOISE_TRY(toise_poll(context));
        }
    }
    return TOISE_OK;
}

static toise_status copy(toise_context *context, FILE *draft, FILE *stream)
{
    while (!feof(draft) && !ferror(draft) && !ferror(stream)) {
        char bytes[4096];
        fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, draft), stream);
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

static toise_status fill_unseekable(toise_context *context, const writer *job, FILE *stream)
{
    const bool is_terminal = isatty(fileno(stream));
    if (!job->seeks && !is_terminal) {
        return fill(context, job, stream);
    }
    FILE *draft;
    TOISE_TRY(toise_temporary_file(context, &draft));
    toise_status status = fill(context, job, draft);
    rewind(draft);
    if (status == TOISE_OK) {
        status = (is_terminal ? copy_to_terminal : copy)(context, draft, stream);
    }
    if (status == TOISE_OK && (ferror(draft) || ferror(stream) || fflush(stream) != 0)) {
        status = toise_fail_with_errno(context, "write the file");
    }
    fclose(draft);
    return status;
}

static toise_status close_stream(toise_context *context, FILE *stream, toise_status status)
{
    const bool closed = fclose(stream) == 0;
    return closed || status != TOISE_OK ? status : toise_fail_with_errno(context, "write the file");
}

/* The length of a path up to its last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* A file that is being written, in the folder of its destination. */
typedef struct {
    const char *folder; /* It ends with a slash. */
    const char *name;   /* NULL until it has one. */
    const char *link;   /* Of a file without a name: its descriptor in /proc. */
    int descriptor;
    mode_t mode;
} draft_file;

/* Links the file to a free name, or creates it there. Unlike mkstemp, this leaves the permissions
 * to the umask. */
static toise_status name_draft(toise_context *context, draft_file *draft)
{
    enum { ATTEMPTS = 1000 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const char *name;
        TOISE_TRY(toise_sprintf(context, &name, "%s.toise-%ld-%d.part", draft->folder,
                                (long)getpid(), attempt));
        if (!draft->link) {
            draft->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, draft->mode);
        }
        if (draft->link ? linkat(AT_FDCWD, draft->link, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0
                        : draft->descriptor >= 0) {
            draft->name = name;
            return TOISE_OK;
        }
        if (errno != EEXIST) {
            break;
        }
    }
    return toise_fail_with_errno(context, "create the file");
}

static toise_status create_draft(toise_context *context, const char *path, draft_file *draft)
{
    enum { LINK_ROOM = 32 };
    char *link;
    TOISE_SCRATCH(context, link, LINK_ROOM);
    const int length = folder_length(path);
    TOISE_TRY(toise_sprintf(context, &draft->folder, "%.*s%s", length, path, length ? "" : "./"));
    draft->descriptor = access("/proc/self/fd", X_OK) == 0
                            ? open(draft->folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, draft->mode)
                            : -1;
    if (draft->descriptor < 0) {
        return name_draft(context, draft);
    }
    snprintf(link, LINK_ROOM, "/proc/self/fd/%d", draft->descriptor);
    draft->link = link;
    return TOISE_OK;
}

static toise_status fill_draft(toise_context *context, const writer *job, draft_file *draft)
{
    FILE *stream;
    TOISE_TRY(open_stream(context, draft->descriptor, "wb", &stream));
    toise_status status = fill(context, job, stream);
    if (status == TOISE_OK && fsync(draft->descriptor) != 0 && errno != EINVAL) {
        status = toise_fail_with_errno(context, "write the file");
    }
    if (status == TOISE_OK && !draft->name) {
        status = name_draft(context, draft);
    }
    return close_stream(context, stream, status);
}

static toise_status replace(toise_context *context, const writer *job, const char *path,
                            const struct stat *old)
{
    draft_file draft = {.mode = 0666 & ~job->withheld};
    TOISE_TRY(create_draft(context, path, &draft));
    if (old) {
        fchmod(draft.descriptor, old->st_mode & 0777);
    }
    toise_status status = fill_draft(context, job, &draft);
    if (status == TOISE_OK && rename(draft.name, path) != 0) {
        status = toise_fail_with_errno(context, "replace the file");
    }
    if (status != TOISE_OK && draft.name) {
        unlink(draft.name);
    }
    /* The new name outlasts a power cut only once its folder is on the disk. A folder that may be
     * written but not read cannot be flushed, and that is no failure. */
    const int folder = open(draft.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return status;
}

/* Follows links to their end, which need not exist. */
static toise_status follow_links(toise_context *context, const char **path)
{
    enum { MOST_LINKS = 40 };
    char *target;
    TOISE_SCRATCH(context, target, PATH_MAX);
    for (int links = 0; links < MOST_LINKS; links++) {
        const int length = (int)readlink(*path, target, PATH_MAX);
        if (length < 0) {
            return TOISE_OK;
        }
        const char *from = *path;
        TOISE_TRY(toise_sprintf(context, path, "%.*s%.*s", *target == '/' ? 0 : folder_length(from),
                                from, length, target));
    }
    errno = ELOOP;
    return toise_fail_with_errno(context, "write the file");
}

toise_status write_file(toise_context *context, const char *path, const writer *job)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        return fill_unseekable(context, job, stdout);
    }
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        FILE *stream = fopen(path, "wbe");
        return stream ? close_stream(context, stream, fill_unseekable(context, job, stream))
                      : toise_fail_with_errno(context, "write the file");
    }
    /* A link stays a link, and a file that may not be written is not replaced. */
    TOISE_TRY(follow_links(context, &path));
    if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0) {
        return toise_fail_with_errno(context, "write the file");
    }
    return replace(context, job, path, exists ? &old : NULL);
}

static toise_status read_back(toise_context *context, FILE *stream, char **bytes, size_t *size)
{
    const off_t length = fseeko(stream, 0, SEEK_END) == 0 ? ftello(stream) : 0;
    rewind(stream);
    char *all = toise_object_new(context, length, 1, NULL);
    if (!all) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, all));
    if (length <= 0 || fread(all, 1, (size_t)length, stream) != (size_t)length) {
        return toise_fail_with_errno(context, "read a file in memory");
    }
    *bytes = toise_retain(all);
    *size = (size_t)length;
    return TOISE_OK;
}

toise_status write_to_memory(toise_context *context, const writer *job, char **bytes, size_t *size)
{
    FILE *stream;
    TOISE_TRY(memory_file(context, &stream));
    toise_status status = fill(context, job, stream);
    status = status == TOISE_OK ? read_back(context, stream, bytes, size) : status;
    fclose(stream);
    return status;
}
