/* NumPy's files as tables. A .npy is one array. A .npz has `x` or `X`, or is a sparse
 * matrix of SciPy's. It may have `groups`, `ids`, `y` or `targets`, and the names `features`. Its
 * table is the columns of x, and then one for each of those arrays. */
#include "npy.h"
#include "sparse.h"

#include <string.h>

enum { MOST_ARRAYS = 4, BLOCK_BYTES = 1 << 23 };

typedef struct {
    sparse_matrix *sparse; /* In place of the first array, or NULL. */
    npy_array *arrays[MOST_ARRAYS];
    int count;
    int64_t width; /* Of x. */
    int64_t position;
    bool kept; /* The slot `keep` has given x. */
} numpy_reader;

static toise_status probe(const void *self, toise_context *context, toise_probing *probing)
{
    const bool is_ours = strncmp(probing->head, NPY_SIGNATURE, strlen(NPY_SIGNATURE)) == 0 ||
                         strncmp(probing->head, ZIP_SIGNATURE, strlen(ZIP_SIGNATURE)) == 0;
    probing->confidence = is_ours ? 80 : 0;
    return TOISE_OK;
}

static void destroy(void *object)
{
    const numpy_reader *reader = object;
    toise_release(reader->sparse);
    for (int k = 0; k < reader->count; k++) {
        toise_release(reader->arrays[k]);
    }
}

static toise_status add_array(toise_context *context, toise_reading *reading, npy_array *array)
{
    numpy_reader *reader = reading->reader;
    TOISE_TRY(npy_check(context, array));
    if (reading->rows >= 0 && (array->rows != reading->rows || array->columns != 1)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "array \"%s\" is %lld by %lld, but must have one value for each of the "
                          "%lld rows of x",
                          array->name, (long long)array->rows, (long long)array->columns,
                          (long long)reading->rows);
    }
    if (reading->rows < 0) {
        reader->width = array->columns;
        reading->only_numbers = !npy_is_text(array);
        if (array->dimensions == 3 && array->columns > 0) {
            reading->row_shape =
                (toise_row_shape){(int32_t)array->shape[1], (int32_t)array->shape[2]};
        }
    }
    reader->arrays[reader->count++] = toise_retain(array);
    reading->rows = array->rows;
    reading->columns += array->columns;
    return TOISE_OK;
}

/* If the archive has this array, adds it as the table's next column, and sets `column` to that. */
static toise_status add_member(toise_context *context, toise_reading *reading, archive *file,
                               const char *name, int64_t *column)
{
    const char *path;
    TOISE_TRY(toise_sprintf(context, &path, "%s.npy", name));
    if (*column >= 0 || !archive_has(file, path)) {
        return TOISE_OK;
    }
    npy_array *array;
    TOISE_TRY(npy_open_member(context, file, name, &array));
    *column = reading->columns;
    return add_array(context, reading, array);
}

/* An array of this name is ignored unless it has one plain value for each row: the user may have
 * saved it for another purpose. */
static toise_status add_if_fitting(toise_context *context, toise_reading *reading, archive *file,
                                   const char *name, int64_t *column)
{
    const char *path;
    TOISE_TRY(toise_sprintf(context, &path, "%s.npy", name));
    if (!archive_has(file, path)) {
        return TOISE_OK;
    }
    npy_array *array;
    TOISE_TRY(npy_open_member(context, file, name, &array));
    if (array->rows != reading->rows || array->columns != 1 || !strchr("fiubUS", array->kind)) {
        return TOISE_OK;
    }
    *column = reading->columns;
    return add_array(context, reading, array);
}

static toise_status add_sparse(toise_context *context, toise_reading *reading, archive *file)
{
    numpy_reader *reader = reading->reader;
    sparse_matrix *matrix;
    TOISE_TRY(sparse_open(context, file, &matrix));
    reader->sparse = toise_retain(matrix);
    reading->rows = matrix->rows;
    reading->columns = reader->width = matrix->columns;
    reading->only_numbers = true;
    return TOISE_OK;
}

/* `y` comes before `targets`, unless the option `target` asks for those. */
static toise_status add_answers(toise_context *context, toise_reading *reading, archive *file)
{
    const toise_value target = toise_map_get(reading->options, "target");
    const bool is_wanted =
        toise_is_word(target, "targets") || (target.type == TOISE_BOOLEAN && target.boolean);
    if (is_wanted || (!archive_has(file, "y.npy") && !archive_has(file, "Y.npy"))) {
        TOISE_TRY(add_if_fitting(context, reading, file, "targets", &reading->label));
        reading->label_is_target = reading->label >= 0;
    }
    TOISE_TRY(add_member(context, reading, file, "y", &reading->label));
    return add_member(context, reading, file, "Y", &reading->label);
}

/* Lets the options name the arrays after x as columns. */
static toise_status report_arrays(toise_context *context, toise_reading *reading)
{
    const numpy_reader *reader = reading->reader;
    toise_map *arrays;
    TOISE_HOLD(context, arrays, toise_map_new(context, &arrays));
    for (int k = !reader->sparse; k < reader->count; k++) {
        const double column = (double)(reading->columns - reader->count + k + 1);
        TOISE_TRY(toise_map_set(context, arrays, reader->arrays[k]->name, toise_number(column)));
    }
    return toise_map_set(context, reading->report, "arrays", toise_map_value(arrays));
}

static toise_status refuse_archive(toise_context *context, const archive *file)
{
    if (archive_has(file, "model.json")) {
        return TOISE_FAIL(context, TOISE_INVALID, "it is a model, not a data set");
    }
    if (archive_has(file, "[Content_Types].xml") || archive_has(file, "content.xml")) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "it is a spreadsheet (Excel or OpenDocument): save it as CSV");
    }
    const char *first = zip_get_name(file->zip, 0, 0);
    return TOISE_FAIL(context, TOISE_INVALID,
                      "the archive has no array x or X, but \"%.60s\": save it with "
                      "numpy.savez(path, x=..., y=...), or unpack it",
                      first ? first : "");
}

/* An array `features` of another kind or size is the user's own, and is left alone. */
static toise_status read_names(toise_context *context, toise_reading *reading, archive *file)
{
    const numpy_reader *reader = reading->reader;
    npy_array *array;
    TOISE_TRY(npy_open_member(context, file, "features", &array));
    if (!npy_is_text(array) || array->rows != reader->width || array->columns != 1 ||
        array->rows > TOISE_MAX_COLUMNS) {
        return TOISE_OK;
    }
    TOISE_TRY(npy_check(context, array));
    char *item;
    char *room;
    toise_list *names;
    TOISE_SCRATCH(context, item, array->item_size);
    TOISE_SCRATCH(context, room, npy_text_room(array));
    TOISE_HOLD(context, names, toise_list_new(context, &names));
    for (int64_t j = 0; j < array->rows; j++) {
        toise_cell name;
        TOISE_TRY(npy_read(context, array, 1, item));
        TOISE_TRY(npy_to_cell(context, array, item, room, &name));
        TOISE_TRY(toise_list_add(context, names, toise_string(name.text)));
    }
    for (int k = !reader->sparse; k < reader->count; k++) {
        TOISE_TRY(toise_list_add(context, names, toise_string(reader->arrays[k]->name)));
    }
    reading->names = names;
    return TOISE_OK;
}

static toise_status open_archive(toise_context *context, toise_reading *reading)
{
    archive *file;
    TOISE_TRY(archive_open(context, reading->source, &file));
    int64_t first = -1;
    if (reading->only_labels && archive_has(file, "y.npy")) {
        return add_member(context, reading, file, "y", &first);
    }
    TOISE_TRY(add_member(context, reading, file, "x", &first));
    TOISE_TRY(add_member(context, reading, file, "X", &first));
    if (first < 0) {
        if (!sparse_is_in(file)) {
            return refuse_archive(context, file);
        }
        TOISE_TRY(add_sparse(context, reading, file));
    }
    TOISE_TRY(add_member(context, reading, file, "groups", &reading->group));
    TOISE_TRY(add_if_fitting(context, reading, file, "ids", &reading->id));
    TOISE_TRY(add_answers(context, reading, file));
    TOISE_TRY(report_arrays(context, reading));
    if (!archive_has(file, "features.npy")) {
        return TOISE_OK;
    }
    return read_names(context, reading, file);
}

static toise_status open_table(const void *self, toise_context *context, toise_reading *reading)
{
    reading->reader = toise_object_new(context, 1, sizeof(numpy_reader), destroy);
    if (!reading->reader) {
        return TOISE_NO_MEMORY;
    }
    char start[2] = {0};
    int64_t got;
    TOISE_TRY(toise_source_read(context, reading->source, start, sizeof start, &got));
    TOISE_TRY(toise_source_rewind(context, reading->source));
    if (memcmp(start, ZIP_SIGNATURE, sizeof start) == 0) {
        return open_archive(context, reading);
    }
    npy_array *array;
    TOISE_TRY(npy_open(context, reading->source, &array));
    return add_array(context, reading, array);
}

/* ---- Rows. `first` is the table's column at which an array starts. ---- */

static bool fills_the_rows(const npy_array *array, const toise_block *block, int64_t first)
{
    for (int64_t j = 0; j < array->columns; j++) {
        if (block->number_at[first + j] != j) {
            return false;
        }
    }
    return !npy_is_text(array) && block->numbers.stride == array->columns;
}

static toise_status put_numbers(toise_context *context, const npy_array *array, const char *items,
                                const toise_block *block, int64_t first)
{
    double *row;
    TOISE_SCRATCH(context, row, array->columns);
    for (int64_t i = 0; i < block->count; i++) {
        npy_to_doubles(array, items + i * array->columns * array->item_size, array->columns, row);
        for (int64_t j = 0; j < array->columns; j++) {
            if (block->number_at[first + j] >= 0) {
                toise_row(block->numbers, i)[block->number_at[first + j]] = row[j];
            }
        }
    }
    return TOISE_OK;
}

static toise_status put_texts(toise_context *context, npy_array *array, const char *items,
                              const toise_block *block, int64_t column)
{
    const int64_t size = npy_text_room(array);
    char *room;
    TOISE_SCRATCH(context, room, block->count * size);
    for (int64_t i = 0; i < block->count; i++) {
        toise_cell cell;
        TOISE_TRY(npy_to_cell(context, array, items + i * array->columns * array->item_size,
                              room + i * size, &cell));
        TOISE_TRY(toise_put_cell(context, block, i, column, cell));
    }
    return TOISE_OK;
}

static toise_status read_array(toise_context *context, npy_array *array, const toise_block *block,
                               int64_t first)
{
    const bool direct = fills_the_rows(array, block, first);
    if (direct && npy_is_double(array)) {
        return npy_read(context, array, block->count, block->numbers.data);
    }
    char *items =
        toise_scratch_raw(context, block->count * array->columns, (size_t)array->item_size);
    if (!items) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(npy_read(context, array, block->count, items));
    if (direct) {
        npy_to_doubles(array, items, block->count * array->columns, block->numbers.data);
        return TOISE_OK;
    }
    for (int64_t j = 0; j < array->columns; j++) {
        if (block->text_at[first + j] >= 0 || npy_is_text(array)) {
            TOISE_TRY(put_texts(context, array, items + j * array->item_size, block, first + j));
        }
    }
    if (npy_is_text(array)) {
        return TOISE_OK;
    }
    return put_numbers(context, array, items, block, first);
}

static toise_status read_rows(const void *self, toise_context *context, toise_block *block)
{
    numpy_reader *reader = block->reading->reader;
    const int64_t left = block->reading->rows - reader->position;
    block->count = left < block->numbers.rows ? left : block->numbers.rows;
    for (int k = 0; k < reader->count; k++) {
        const npy_array *array = reader->arrays[k];
        const int64_t most = 1 + BLOCK_BYTES / (1 + array->columns * array->item_size);
        block->count = block->count < most ? block->count : most;
    }
    int64_t first = reader->sparse || reader->kept ? reader->width : 0;
    if (reader->sparse && !reader->kept) {
        TOISE_TRY(sparse_read(context, reader->sparse, reader->position, block));
    }
    reader->position += block->count;
    for (int k = reader->kept && !reader->sparse; k < reader->count && block->count > 0; k++) {
        TOISE_TRY(read_array(context, reader->arrays[k], block, first));
        first += reader->arrays[k]->columns;
    }
    return TOISE_OK;
}

static toise_status keep(const void *self, toise_context *context, toise_keeping *keeping)
{
    numpy_reader *reader = keeping->reading->reader;
    if (keeping->columns == reader->width) {
        if (reader->sparse) {
            TOISE_TRY(sparse_keep(context, reader->sparse, &keeping->rows));
        } else {
            TOISE_TRY(npy_keep(context, reader->arrays[0], keeping->path, &keeping->rows));
        }
    }
    reader->kept = keeping->rows != NULL;
    return TOISE_OK;
}

TOISE_FORMAT(numpy, .help = "NumPy's .npy and .npz files, and model files",
             .flags = TOISE_BINARY | TOISE_WRITES_BLOCKS, .extensions = "npy npz", .probe = probe,
             .open = open_table, .read = read_rows, .write = numpy_write_table,
             .read_tree = numpy_read_tree, .write_tree = numpy_write_tree, .keep = keep);
