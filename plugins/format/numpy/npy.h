/* One NumPy array, in a file of its own or in an archive: npy.c reads its bytes, items.c converts
 * them, and write.c writes arrays. */
#ifndef NUMPY_NPY_H
#define NUMPY_NPY_H

#include "archive.h"

#include <iconv.h>

#define NPY_SIGNATURE "\x93NUMPY"
#define NPY_NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<')

enum { NPY_MOST_DIMENSIONS = 64 };

/* An object. Dimensions after the first are flattened into the columns. */
typedef struct {
    toise_source *source; /* Its bytes come from this... */
    archive *owner;       /* ...or from a member of this. */
    member part;
    char name[128];

    char kind; /* NumPy's letter: f, i, u, b, U, S, O and so on. */
    int64_t item_size;
    bool swapped;
    bool by_columns;
    int dimensions;
    int64_t shape[NPY_MOST_DIMENSIONS];
    int64_t rows;
    int64_t columns;

    int64_t header_size;
    int64_t position; /* The rows read so far. */
    FILE *copy;       /* Of an array that is stored by columns. */
    iconv_t to_utf8;
    bool has_converter;
} npy_array;

/* These read the header. The array is held in scratch. `name` is without ".npy". */
toise_status npy_open(toise_context *context, toise_source *source, npy_array **array);
toise_status npy_open_member(toise_context *context, archive *owner, const char *name,
                             npy_array **array);

/* Refuses an array of pickles, records, complex numbers or dates, or of another size than it says.
 */
toise_status npy_check(toise_context *context, const npy_array *array);

/* Reads the items of the next rows of a checked array, row by row and in this machine's byte
 * order. After the last row it checks that the data end there. */
toise_status npy_read(toise_context *context, npy_array *array, int64_t rows, void *items);

/* For the slot `keep`: sets `kept` if the checked array, which is still unread, holds floats of
 * single or half precision. */
toise_status npy_keep(toise_context *context, npy_array *array, const char *path,
                      toise_array **kept);

static inline bool npy_is_text(const npy_array *array)
{
    return array->kind == 'U' || array->kind == 'S';
}

static inline bool npy_is_double(const npy_array *array)
{
    return array->kind == 'f' && array->item_size == sizeof(double);
}

/* For an array of numbers. */
void npy_to_doubles(const npy_array *array, const void *items, int64_t count, double *numbers);

/* The most bytes that an item's text takes, with its NUL. */
static inline int64_t npy_text_room(const npy_array *array)
{
    return npy_is_text(array) ? array->item_size + 1 : TOISE_NUMBER_ROOM;
}

/* For any checked array. The text is written to `room`. */
toise_status npy_to_cell(toise_context *context, npy_array *array, const void *item, char *room,
                         toise_cell *cell);

/* The matrix must stay until the archive is finished. */
toise_status npy_add_matrix(toise_context *context, archive *to, const char *name,
                            toise_matrix matrix);

/* The same for an array of any storage. Lent floats are stored as such, in half the room, and so is
 * a large matrix whose entries all are floats. */
toise_status npy_add_compactly(toise_context *context, archive *to, const char *name,
                               const toise_array *array);

/* It also takes rows that are read by blocks, and a `tree` of matrices, lists of numbers and
 * booleans, each of which becomes an array of its name. */
toise_status numpy_write_table(const void *self, toise_context *context, toise_writing *writing);
toise_status numpy_write_tree(const void *self, toise_context *context, toise_writing *writing);
toise_status numpy_read_tree(const void *self, toise_context *context, toise_tree_reading *reading);

#endif
