/* Data sets. A data set never changes once made. */
#ifndef TOISE_DATA_H
#define TOISE_DATA_H

#include <toise/value.h>

typedef struct {
    int64_t count;
    const int64_t *rows; /* Pair i is rows[2 i] and rows[2 i + 1]. */
} toise_pairs;

typedef struct {
    int64_t count;
    const int64_t *rows; /* Triplet i is rows[3 i], an anchor; then a nearer row; then a farther. */
} toise_triplets;

/* What the cells of a column stand for. Every cell is one double, whatever its type. */
typedef enum {
    TOISE_COLUMN_NUMBER,
    TOISE_COLUMN_CATEGORY, /* A hash of the category's name. */
    TOISE_COLUMN_DATE,     /* Seconds since 1970. */
    TOISE_COLUMN_TEXT,     /* A hash of the text. */
} toise_column_type;

/* The shape of a matrix that is laid out, row after row, as one row of a data set. */
typedef struct {
    int32_t rows;
    int32_t columns;
} toise_row_shape;

/* The strings behind the cells of columns of text: see toise/texts.h. */
typedef struct toise_texts toise_texts;

/* Read a data set's fields directly. To make one, set `size`, `array` and any of the fields before
 * `x`, and call toise_data_new. */
struct toise_data {
    size_t size;
    const toise_array *array;              /* The rows. NaN is a missing value. */
    const toise_list *features;            /* The columns' names. */
    const toise_column_type *column_types; /* NULL if all the columns are numbers. */
    /* Both NULL, unless a stage such as `expand` has made several codes of a table's column. Then
     * they give each code's column, and the axis that it shares with the codes that may be added to
     * it. Both start at 0, and rise by 0 or 1. */
    const int64_t *code_columns;
    const int64_t *code_axes;

    /* What to learn. */
    const int32_t *labels;     /* Each row's position in `classes`. */
    const toise_list *classes; /* The classes' names. */
    const double *targets;     /* Each row's number to predict, in place of labels. */
    toise_pairs similar;
    toise_pairs dissimilar;
    toise_triplets triplets;

    /* How the rows count. */
    const double *weights;         /* A row of weight 2 counts as two rows. NULL is 1 for all. */
    const double *times;           /* When each row was observed, in seconds. */
    const int32_t *groups;         /* Each row's position in `group_names`. */
    const toise_list *group_names; /* Splits and folds keep a group whole. */

    /* Where the rows came from. */
    const int64_t *source_rows; /* Each row's position in its file or array. NULL is 0, 1, 2... */
    const toise_list *ids;      /* A string for each row of that source. */
    const toise_map *schema; /* How a file's columns became features. Models keep it for `like`. */
    const toise_map *report; /* How the file was read. Subsets do not keep it. */
    unsigned withheld;       /* The permissions that a file made from these rows does not get. */
    bool ids_are_inferred;   /* Nobody asked for the ids, so a model does not keep them. */
    bool is_embedded; /* A model made the columns, so unequal scales are not a mistake of units. */
    bool from_floats; /* It made them from float32 vectors, so floats hold all that they tell. */

    /* toise_data_new fills these. */
    toise_matrix x;
    int64_t class_count;        /* 0 without labels. Every class has a row. */
    const int64_t *class_sizes; /* Rows in each class. */
    const int64_t *class_rows;  /* All rows, sorted by class and then by row. */
    const int64_t *class_start; /* Where each class starts in class_rows; one more entry ends it. */
    int64_t group_count;        /* 0 without groups. Every group has a row. */
    bool has_missing;

    /* Set this too if a column is text. The data set shares the store, and keeps it alive. */
    const toise_texts *texts;

    /* For a search, as toise_data_retrieval sets them. So many first rows are documents, the others
     * are queries, and a `similar` pair is a query and a document that is relevant to it. A subset
     * keeps the count if it has both kinds of row, with the documents first. */
    int64_t document_count;
    const double *grades; /* How relevant each of those pairs is, above 0. NULL is 1 for all. */

    /* Set if each row is a matrix, and otherwise 0 by 0. toise_data_new drops a shape that has not
     * as many entries as a row, so a copy of the struct may be given other columns. */
    toise_row_shape row_shape;

    /* For a batch from the middle of a file: the source row whose id is the first of `ids`. */
    int64_t first_id_row;

    /* New fields take their place from these, so that a copy of the struct is whole even in a
     * program that was built before they were added. */
    const void *reserved[11];
};

/* Makes a data set, retaining the objects and copying the rest. Classes and groups without a row
 * are left out; the others keep their order. Infinite values are refused, and so are negative
 * weights. Rows that all weigh zero can be queried, but not fitted on, split or scored. To change a
 * data set, copy its struct, set some fields and pass it here: such a copy is only a description,
 * which no other call takes. */
TOISE_API toise_status toise_data_new(toise_context *context, const toise_data *description,
                                      toise_data **data);

/* A row's position in its file or array. A message names the row by one more than this. */
static inline int64_t toise_source_row(const toise_data *data, int64_t row)
{
    return data->source_rows ? data->source_rows[row] : row;
}

/* A row's id, or NULL if the data have none. */
TOISE_API const char *toise_data_id(const toise_data *data, int64_t row);

/* Makes a data set from a copy of `x`, which must be finite. `labels` and `groups` have a string
 * for each row, or are NULL. Classes are in order of first appearance. */
TOISE_API toise_status toise_data_from(toise_context *context, toise_matrix x,
                                       const char *const *labels, const char *const *groups,
                                       toise_data **data);

/* The same rows, with all that is known of them, over other columns, which are numbers. */
TOISE_API toise_status toise_data_embed(toise_context *context, const toise_data *data,
                                        const toise_array *rows, toise_data **embedded);

/* These rows, in this order. A pair or a triplet stays if all its rows do. */
TOISE_API toise_status toise_data_rows(toise_context *context, const toise_data *data,
                                       int64_t count, const int64_t *rows, toise_data **subset);

static inline double toise_row_weight(const toise_data *data, int64_t row)
{
    return data->weights ? data->weights[row] : 1;
}

/* The sum of the weights of all the rows, and of the rows of one class. */
TOISE_API double toise_total_weight(const toise_data *data);
TOISE_API double toise_class_weight(const toise_data *data, int64_t label);

/* Replaces the data by their rows of positive weight, held in scratch. Weights that are then all 1
 * become NULL. It fails if all the rows weigh zero. */
TOISE_INTERNAL toise_status toise_drop_weightless(toise_context *context, const toise_data **data);

/* Mixes into `seed`, as toise_value_hash does, the cells and their types, what there is to learn,
 * and the weights, times and groups. */
TOISE_API uint64_t toise_data_hash(const toise_data *data, uint64_t seed);

#endif
