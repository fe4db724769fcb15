/* Keeping an array of single or half precision as it is: mapped from its file if it lies there in
 * this machine's layout, and else read into memory without being widened. */
#include "npy.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <toise/rows.h>
#include <unistd.h>

typedef struct {
    char *bytes;
    size_t size;
} mapping;

static void unmap(void *object)
{
    const mapping *self = object;
    if (self->bytes) {
        munmap(self->bytes, self->size);
    }
}

/* Leaves `bytes` NULL if the file cannot be mapped, or has not the size that its header gives. */
static void map_file(toise_context *context, const npy_array *array, mapping *made)
{
    int descriptor = -1;
    struct stat status;
    if (toise_source_descriptor(context, array->source, &descriptor) != TOISE_OK) {
        return;
    }
    made->size = (size_t)(array->header_size + array->rows * array->columns * array->item_size);
    if (fstat(descriptor, &status) == 0 && (size_t)status.st_size == made->size) {
        void *bytes = mmap(NULL, made->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        made->bytes = bytes == MAP_FAILED ? NULL : bytes;
    }
    close(descriptor);
}

/* Reads the array from its start, in blocks, so that a file which is cut short takes no memory. */
static toise_status read_items(toise_context *context, npy_array *array, char **items)
{
    const int64_t row_size = array->columns * array->item_size;
    if (!array->owner) {
        TOISE_TRY(toise_source_rewind(context, array->source));
        TOISE_TRY(npy_open(context, array->source, &array));
    }
    for (int64_t done = 0, count = 1; done < array->rows; done += count, count *= 2) {
        count = count < array->rows - done ? count : array->rows - done;
        char *more = toise_object_resize(context, *items, done + count, (size_t)row_size);
        TOISE_TRY(more ? TOISE_OK : TOISE_NO_MEMORY);
        *items = more;
        TOISE_TRY(npy_read(context, array, count, more + done * row_size));
    }
    return TOISE_OK;
}

toise_status npy_keep(toise_context *context, npy_array *array, toise_array **kept)
{
    toise_lent_rows rows = {.size = sizeof rows,
                            .type = (toise_number_type)array->item_size,
                            .rows = array->rows,
                            .columns = array->columns};
    if (array->kind != 'f' || (rows.type != TOISE_FLOAT16 && rows.type != TOISE_FLOAT32)) {
        return TOISE_OK;
    }
    mapping *file = toise_object_new(context, 1, sizeof *file, unmap);
    TOISE_TRY(file ? toise_hold(context, file) : TOISE_NO_MEMORY);
    if (!array->owner && !array->swapped && !array->by_columns &&
        array->header_size % array->item_size == 0) {
        map_file(context, array, file);
    }
    if (file->bytes) {
        rows.values = file->bytes + array->header_size;
        return toise_array_lend(context, &rows, file, kept);
    }
    char *items = NULL;
    toise_status status = read_items(context, array, &items);
    rows.values = items;
    if (status == TOISE_OK) {
        status = toise_array_lend(context, &rows, items, kept);
    }
    toise_release(items);
    return status;
}
