/* A stage's own copy of rows that are too large to keep as doubles. It is as compact as the
 * rows were: sparse, or in floats if they hold every value exactly. */
#include "voting/gallery.h"
#include "voting/voters.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <toise/format.h>
#include <toise/rows.h>

typedef struct {
    void *bytes;
    size_t mapped; /* Their size if they are a map of a file, and 0 if they are an object. */
} storage;

static void destroy(void *object)
{
    const storage *self = object;
    if (self->mapped > 0) {
        munmap(self->bytes, self->mapped);
    } else {
        toise_release(self->bytes);
    }
}

/* The disk's room is taken first, since writing to a map of a full disk raises a signal. */
static toise_status map_temporary_file(toise_context *context, int64_t size, storage *self)
{
    FILE *file = NULL;
    TOISE_TRY(toise_temporary_file(context, &file));
    void *bytes = MAP_FAILED;
    if (posix_fallocate(fileno(file), 0, size) == 0) {
        bytes = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
    }
    fclose(file);
    if (bytes == MAP_FAILED) {
        return TOISE_FAIL(context, TOISE_NO_MEMORY,
                          "neither the memory limit nor TMPDIR has room for the model's %.0f MB of "
                          "rows: reduce the columns first, as with pca{ dims = 100 }",
                          (double)size / 1e6);
    }
    *self = (storage){bytes, (size_t)size};
    return TOISE_OK;
}

/* Room that is held in scratch: in memory, or in a file without a name if it would take over a
 * quarter of what the limit leaves. */
static toise_status new_storage(toise_context *context, int64_t size, storage **made)
{
    storage *self = *made = toise_object_new(context, 1, sizeof *self, destroy);
    if (!self) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, self));
    if (size > (toise_memory_limit(context) - toise_memory_used(context)) / 4) {
        return map_temporary_file(context, size, self);
    }
    self->bytes = toise_object_new(context, size, 1, NULL);
    return self->bytes ? TOISE_OK : TOISE_NO_MEMORY;
}

static toise_status copy_sparse(toise_context *context, const toise_array *rows,
                                toise_lent_rows *copy, storage **room)
{
    int64_t entries = 0;
    for (int64_t i = 0; i < copy->rows; i++) {
        entries += toise_array_sparse_row(rows, i).count;
    }
    const int64_t entry_size = sizeof(double) + sizeof(int32_t);
    TOISE_TRY(new_storage(
        context, (copy->rows + 1) * (int64_t)sizeof(int64_t) + entries * entry_size, room));
    int64_t *starts = (*room)->bytes;
    double *values = (double *)(starts + copy->rows + 1);
    int32_t *indices = (int32_t *)(values + entries);
    for (int64_t i = 0; i < copy->rows; i++) {
        const toise_sparse_row row = toise_array_sparse_row(rows, i);
        for (int64_t k = 0; k < row.count; k++) {
            values[starts[i] + k] = toise_sparse_value(row, k);
            indices[starts[i] + k] = row.indices[k];
        }
        starts[i + 1] = starts[i] + row.count;
    }
    copy->type = TOISE_FLOAT64;
    copy->values = values;
    copy->row_starts = starts;
    copy->indices = indices;
    return TOISE_OK;
}

typedef struct {
    const toise_lent_rows *copy;
    bool rounds;
} copying;

static toise_status copy_block(void *state, toise_context *context, int64_t lane, int64_t first,
                               toise_matrix block)
{
    const copying *job = state;
    const toise_lent_rows *copy = job->copy;
    if (job->rounds) {
        round_rows(block);
    }
    if (copy->type == TOISE_FLOAT64) {
        toise_copy(block, toise_rows(toise_view(copy->values, copy->rows, copy->columns), first,
                                     block.rows));
        return TOISE_OK;
    }
    float *next = (float *)copy->values + first * copy->columns;
    bool exact = true;
    for (int64_t i = 0; i < block.rows; i++) {
        for (int64_t j = 0; j < block.columns; j++, next++) {
            *next = (float)toise_row(block, i)[j];
            exact &= *next == toise_row(block, i)[j];
        }
    }
    return exact ? TOISE_OK : TOISE_FAIL(context, TOISE_DOMAIN, "the rows are not floats");
}

static toise_status copy_dense(toise_context *context, const toise_array *rows, bool rounds,
                               toise_number_type type, toise_lent_rows *copy, storage **room)
{
    TOISE_TRY(new_storage(context, copy->rows * copy->columns * type, room));
    copy->type = type;
    copy->is_finite = toise_array_source(rows, NULL) != NULL;
    copy->values = (*room)->bytes;
    return toise_array_visit(context, rows, 1, copy_block, &(copying){copy, rounds});
}

toise_status copy_compactly(toise_context *context, const toise_array *rows, bool rounds,
                            toise_array **own)
{
    toise_lent_rows copy = {
        .size = sizeof copy, .rows = rows->matrix.rows, .columns = rows->matrix.columns};
    storage *room = NULL;
    const toise_mark mark = toise_scratch_mark(context);
    toise_status status = toise_array_is_sparse(rows)
                              ? copy_sparse(context, rows, &copy, &room)
                              : copy_dense(context, rows, rounds, TOISE_FLOAT32, &copy, &room);
    if (status == TOISE_DOMAIN) {
        toise_rewind(context, mark, status);
        if (rows->matrix.data && !rounds) {
            *own = toise_retain(rows);
            return TOISE_OK;
        }
        status = copy_dense(context, rows, rounds, TOISE_FLOAT64, &copy, &room);
    }
    if (status == TOISE_OK) {
        status = toise_array_lend(context, &copy, room, own);
    }
    return toise_rewind(context, mark, status);
}
