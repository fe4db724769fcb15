/* Keeping an array of single or half precision as it is: left in its file if it lies there in
 * this machine's layout, and else read into memory without being widened. */
#include "npy.h"

#include <sys/stat.h>
#include <toise/rows.h>
#include <unistd.h>

/* Leaves `kept` NULL if the file is compressed, or has not the size that its header gives. */
static toise_status leave_in_file(toise_context *context, const npy_array *array, const char *path,
                                  toise_array **kept)
{
    toise_file_rows rows = {.size = sizeof rows,
                            .type = (toise_number_type)array->item_size,
                            .path = path,
                            .offset = array->header_size,
                            .rows = array->rows,
                            .columns = array->columns};
    if (toise_source_descriptor(context, array->source, &rows.descriptor) != TOISE_OK) {
        return TOISE_OK;
    }
    struct stat file;
    const bool fits = fstat(rows.descriptor, &file) == 0 &&
                      file.st_size == rows.offset + rows.rows * rows.columns * array->item_size;
    toise_status status = TOISE_OK;
    if (fits) {
        status = toise_array_from_file(context, &rows, kept);
    }
    close(rows.descriptor);
    return status;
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
        if (!more) {
            return TOISE_NO_MEMORY;
        }
        *items = more;
        TOISE_TRY(npy_read(context, array, count, more + done * row_size));
    }
    return TOISE_OK;
}

toise_status npy_keep(toise_context *context, npy_array *array, const char *path,
                      toise_array **kept)
{
    toise_lent_rows rows = {.size = sizeof rows,
                            .type = (toise_number_type)array->item_size,
                            .rows = array->rows,
                            .columns = array->columns};
    if (array->kind != 'f' || (rows.type != TOISE_FLOAT16 && rows.type != TOISE_FLOAT32)) {
        return TOISE_OK;
    }
    if (!array->owner && !array->swapped && !array->by_columns) {
        TOISE_TRY(leave_in_file(context, array, path, kept));
    }
    if (*kept) {
        return TOISE_OK;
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
