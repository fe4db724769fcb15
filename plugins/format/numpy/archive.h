/* Zip archives, through libzip. An archive is an object. */
#ifndef NUMPY_ARCHIVE_H
#define NUMPY_ARCHIVE_H

#include <toise/format.h>
#include <zip.h>

#define ZIP_SIGNATURE "PK\x03\x04"

typedef struct {
    zip_t *zip;
    int64_t size;           /* When reading: of the file. */
    FILE *stream;           /* When writing. */
    toise_context *context; /* When writing: to poll. */
    zip_error_t error;
    /* For member_read_floats: the file or -1, and a member with the place of its header. */
    int descriptor;
    int64_t next_member;
    int64_t next_offset;
} archive;

/* Both archives are held in scratch. */
toise_status archive_open(toise_context *context, toise_source *source, archive **opened);
toise_status archive_create(toise_context *context, FILE *stream, archive **created);

bool archive_has(const archive *from, const char *name);

/* A member that is being read. */
typedef struct {
    zip_file_t *file;
    int64_t size;
    int64_t packed_size;
    int64_t index;
    uint32_t crc;
} member;

/* Close its file with zip_fclose, before the archive goes. */
toise_status member_open(toise_context *context, const archive *from, const char *name,
                         member *opened);

/* As toise_source_read. The checksum is verified by the read that finds the end. */
toise_status member_read(toise_context *context, const member *from, void *bytes, int64_t count,
                         int64_t *got);

/* A quicker way to read a member that holds finite floats after its first bytes. Its `file` stays
 * where it is. Unless `done` is set, it is compressed, out of order or damaged: use member_read. */
toise_status member_read_floats(toise_context *context, archive *from, const member *part,
                                int64_t skipped, float *floats, bool *done);

/* Bytes that stay where they are until the archive is finished. */
typedef struct {
    const void *bytes;
    int64_t count;
} piece;

/* Adds a member made of two pieces, without compression. */
toise_status archive_add(toise_context *context, archive *to, const char *name, piece head,
                         piece body);

/* Adds a member with the bytes of a file, which the archive closes, even after a failure. */
toise_status archive_add_file(toise_context *context, archive *to, const char *name, FILE *file);

toise_status archive_finish(toise_context *context, archive *to);

#endif
