/* The source of rows that stay in a file. A map of the file would crash the process if the file
 * were cut, so they are read by pread, and each is compared with the hash that it had at first. */
#include "rows/lent.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <toise/random.h>
#include <unistd.h>

/* Few enough to stay in the cache while they are checked and widened. */
enum { BYTES_AT_ONCE = 1 << 17 };

typedef struct {
    toise_file_rows rows; /* With its own descriptor, and its own path, which is an object. */
    int64_t row_size;
    uint32_t *hashes;
} file_source;

static void destroy(void *object)
{
    const file_source *self = object;
    toise_release(self->rows.path);
    toise_release(self->hashes);
    if (self->rows.descriptor >= 0) {
        close(self->rows.descriptor);
    }
}

static toise_status refuse_change(toise_context *context, const file_source *self)
{
    return TOISE_FAIL(context, TOISE_FILE,
                      "%s: the file changed while it was in use: load it again", self->rows.path);
}

static toise_status read_bytes(toise_context *context, const file_source *self, int64_t first,
                               int64_t count, char *bytes)
{
    const int64_t start = self->rows.offset + first * self->row_size;
    for (int64_t done = 0; done < count * self->row_size;) {
        const ssize_t got = pread(self->rows.descriptor, bytes + done,
                                  (size_t)(count * self->row_size - done), start + done);
        if (got == 0) {
            return refuse_change(context, self);
        }
        if (got < 0 && errno != EINTR) {
            const char *action;
            TOISE_TRY(toise_sprintf(context, &action, "read %s", self->rows.path));
            return toise_fail_with_errno(context, action);
        }
        done += got > 0 ? got : 0;
    }
    return TOISE_OK;
}

static uint32_t hash_row(const file_source *self, const char *row)
{
    return (uint32_t)toise_hash_bytes(row, (size_t)self->row_size, 0);
}

static toise_status read_rows(const void *state, toise_context *context, const int64_t *rows,
                              toise_matrix to)
{
    const file_source *self = state;
    const int64_t most = 1 + BYTES_AT_ONCE / self->row_size;
    char *bytes =
        toise_scratch_raw(context, to.rows < most ? to.rows : most, (size_t)self->row_size);
    if (!bytes) {
        return TOISE_NO_MEMORY;
    }
    for (int64_t i = 0; i < to.rows;) {
        int64_t run = 1;
        while (run < most && i + run < to.rows && rows[i + run] == rows[i] + run) {
            run++;
        }
        TOISE_TRY(read_bytes(context, self, rows[i], run, bytes));
        for (const char *row = bytes; run > 0; run--, i++, row += self->row_size) {
            if (hash_row(self, row) != self->hashes[rows[i]]) {
                return refuse_change(context, self);
            }
            to_doubles(self->rows.type, row, to.columns, toise_row(to, i));
        }
    }
    return TOISE_OK;
}

/* The first pass takes the hashes, and checks that the values are finite. */
static toise_status survey_rows(toise_context *context, const file_source *self)
{
    const int64_t most = 1 + BYTES_AT_ONCE / self->row_size;
    char *bytes;
    toise_matrix row;
    TOISE_SCRATCH(context, bytes, most * self->row_size);
    TOISE_TRY(toise_scratch_matrix(context, 1, self->rows.columns, &row));
    for (int64_t first = 0; first < self->rows.rows; first += most) {
        const int64_t count = self->rows.rows - first < most ? self->rows.rows - first : most;
        TOISE_TRY(toise_poll(context));
        TOISE_TRY(read_bytes(context, self, first, count, bytes));
        for (int64_t i = 0; i < count; i++) {
            self->hashes[first + i] = hash_row(self, bytes + i * self->row_size);
            to_doubles(self->rows.type, bytes + i * self->row_size, row.columns, row.data);
            TOISE_TRY(check_finite_row(context, first + i, row));
        }
    }
    return TOISE_OK;
}

static toise_status open_rows(toise_context *context, const toise_file_rows *rows,
                              toise_array **array)
{
    if (!rows->path || !is_number_type(rows->type)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "rows in a file need their `size`, `type` and `path`");
    }
    file_source *self = toise_object_new(context, 1, sizeof *self, destroy);
    if (!self) {
        return TOISE_NO_MEMORY;
    }
    self->rows = *rows;
    self->rows.path = NULL;
    self->rows.descriptor = fcntl(rows->descriptor, F_DUPFD_CLOEXEC, 0);
    TOISE_TRY(toise_hold(context, self));
    if (self->rows.descriptor < 0) {
        return toise_fail_with_errno(context, "keep the file open");
    }
    const toise_row_source source = {.size = sizeof source,
                                     .rows = rows->rows,
                                     .columns = rows->columns,
                                     .state = self,
                                     .read = read_rows};
    toise_array *made = NULL;
    TOISE_HOLD(context, made, toise_array_from_source(context, &source, &made));
    const size_t path_size = strlen(rows->path) + 1;
    char *path = toise_object_new(context, (int64_t)path_size, 1, NULL);
    if (!path) {
        return TOISE_NO_MEMORY;
    }
    self->rows.path = memcpy(path, rows->path, path_size);
    self->row_size = rows->columns * rows->type;
    self->hashes = toise_object_new(context, rows->rows, sizeof *self->hashes, NULL);
    if (!self->hashes) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(survey_rows(context, self));
    *array = toise_retain(made);
    return TOISE_OK;
}

toise_status toise_array_from_file(toise_context *context, const toise_file_rows *rows,
                                   toise_array **array)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_file_rows given;
    toise_copy_sized(&given, sizeof given, rows);
    return toise_rewind(context, mark, open_rows(context, &given, array));
}
