/* Lending rows to toise as they are: in single or half precision, or sparse.
 *
 * Make a data set of the array as of any other. `pca`, `rml`, `contrastive`, `triplet`, `knn`,
 * `index`, the linear `auto` and toise_transform_data read it by blocks; other learners get a dense
 * copy. Read a result of toise_transform_data with toise_array_read: a large one is computed as it
 * is read. */
#ifndef TOISE_ROWS_H
#define TOISE_ROWS_H

#include <toise/row_source.h>

/* IEEE 754 numbers, in this machine's byte order. Each is its size in bytes. */
typedef enum { TOISE_FLOAT16 = 2, TOISE_FLOAT32 = 4, TOISE_FLOAT64 = 8 } toise_number_type;

typedef struct {
    size_t size;
    toise_number_type type;
    const void *values;
    int64_t rows;
    int64_t columns;
    /* Dense rows: values from the start of a row to the start of the next; 0 for `columns`. */
    int64_t stride;
    /* Sparse rows, as SciPy's CSR: row i has the values from row_starts[i] to before
     * row_starts[i + 1], in the columns that `indices` names, each at most once. */
    const int64_t *row_starts;
    const int32_t *indices;
    bool is_finite; /* Dense rows: the caller has checked this, so toise need not. */
} toise_lent_rows;

/* An array over memory that must not change. One pass checks that every index is in range, and
 * every value finite (else TOISE_DOMAIN). It retains the object `owner`. With NULL, the caller
 * keeps the memory alive as long as the array, and the data sets and models made from it. */
TOISE_API toise_status toise_array_lend(toise_context *context, const toise_lent_rows *rows,
                                        const void *owner, toise_array **array);

/* The description of an array of dense lent rows, with its `stride` set; or NULL for any other. */
TOISE_API const toise_lent_rows *toise_array_lent(const toise_array *array);

/* Whether the rows are float32 vectors, in any storage, or what a model has made of such. */
TOISE_API toise_status toise_detect_floats(toise_context *context, const toise_data *data,
                                           bool *are_floats);

/* The key of a list of arrays. In the state of a learner that has TOISE_READS_BLOCKS and
 * `add_rows`, it says that these and the state's "rows" may be lent, also in a model's tree and
 * after a load. See <toise/kit/gallery.h>. */
#define TOISE_ADDED_ROWS "added_rows"

/* Dense rows that lie one after another in a file. */
typedef struct {
    size_t size;
    toise_number_type type;
    int descriptor;   /* It can seek. The array keeps a duplicate. */
    const char *path; /* For messages. */
    int64_t offset;   /* Of the first value, in bytes. */
    int64_t rows;
    int64_t columns;
} toise_file_rows;

/* An array that reads its rows from the file when they are needed. One pass checks that every value
 * is finite (else TOISE_DOMAIN). To read a row that has changed since is an error. */
TOISE_API toise_status toise_array_from_file(toise_context *context, const toise_file_rows *rows,
                                             toise_array **array);

/* A data set of any array, with an integer label for each row, or none for NULL. A class is named
 * by its integer in decimal, and classes are in rising order. */
TOISE_API toise_status toise_data_from_integers(toise_context *context, const toise_array *array,
                                                const int64_t *labels, toise_data **data);

/* ---- Reading sparse rows as they are ---- */

TOISE_API bool toise_array_is_sparse(const toise_array *array);

typedef struct {
    int64_t count;          /* Of its entries. */
    const int32_t *indices; /* The column of each. */
    const void *values;
    toise_number_type type;
} toise_sparse_row;

/* For an array that is sparse. */
TOISE_INTERNAL toise_sparse_row toise_array_sparse_row(const toise_array *array, int64_t row);

TOISE_INTERNAL double toise_sparse_value(toise_sparse_row row, int64_t entry);

#endif
