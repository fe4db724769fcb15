/* Data sets, and the ways to resample them. A data set never changes once made. */
#ifndef TOISE_DATA_H
#define TOISE_DATA_H

#include <toise/value.h>

typedef struct {
    int64_t count;
    const int64_t *rows; /* Pair i is rows[2 i] and rows[2 i + 1]. */
} toise_pairs;

/* Read a data set's fields directly. To make one, fill the first group and call toise_data_new. */
struct toise_data {
    size_t size;
    const toise_array *array;      /* The rows; all else is optional. NaN is a missing value. */
    const toise_list *features;    /* The columns' names. */
    const int32_t *labels;         /* Each row's position in `classes`. */
    const toise_list *classes;     /* The classes' names. */
    const int32_t *groups;         /* Each row's position in `group_names`. */
    const toise_list *group_names; /* Splits and folds keep a group whole. */
    toise_pairs similar;           /* Supervision in place of labels. */
    toise_pairs dissimilar;
    const toise_map *schema; /* How a file's columns became features. Models keep it for `like`. */
    const toise_map *report; /* How the file was read. Subsets do not keep it. */

    /* toise_data_new fills these. */
    toise_matrix x;
    int64_t class_count;        /* 0 without labels. Every class has a row. */
    const int64_t *class_sizes; /* Rows in each class. */
    const int64_t *class_rows;  /* All rows, sorted by class and then by row. */
    const int64_t *class_start; /* Where each class starts in class_rows; one more entry ends it. */
    int64_t group_count;        /* 0 without groups. Every group has a row. */
    bool has_missing;
};

/* Makes a data set, retaining the objects and copying the rest. Classes and groups without a row
 * are left out; the others keep their order. Infinite values are refused. A copy of a data set's
 * struct, with some fields changed, is a valid description. */
TOISE_API toise_status toise_data_new(toise_context *context, const toise_data *description,
                                      toise_data **data);

typedef struct {
    int64_t count;
    const int64_t *rows; /* Triplet i is rows[3 i], an anchor; then a nearer row; then a farther. */
} toise_triplets;

/* What a data set holds beside its struct, which cannot grow. All of it is optional. */
typedef struct {
    size_t size;
    const double *targets; /* Each row's number to predict, in place of labels. */
    toise_triplets triplets;
    /* Each row's position in the file or array that it came from; subsets keep it. NULL stands for
     * 0, 1, 2... */
    const int64_t *source_rows;
    const toise_list *ids; /* A string for each row of that source. */
    bool ids_are_inferred; /* Nobody asked for the ids, so a model does not keep them. */
    unsigned withheld;     /* The permissions that a file made from these rows does not get. */
    /* A model has made the columns, so their widths are its choice and not a mistake of units. */
    bool is_embedded;
} toise_extras;

/* toise_data_new, with extras or NULL. To change a data set, pass copies of both its structs. */
TOISE_API toise_status toise_data_new_with(toise_context *context, const toise_data *description,
                                           const toise_extras *extras, toise_data **data);

/* Fills as much of `extras` as its `size` says. */
TOISE_API void toise_data_read_extras(const toise_data *data, toise_extras *extras);

static inline toise_extras toise_data_extras(const toise_data *data)
{
    toise_extras extras;
    extras.size = sizeof extras;
    toise_data_read_extras(data, &extras);
    return extras;
}

/* Each row's target, or NULL. */
TOISE_API const double *toise_data_targets(const toise_data *data);

/* A row's id, or NULL if the data have none. */
TOISE_API const char *toise_data_id(const toise_data *data, int64_t row);

/* Makes a data set from a copy of `x`, which must be finite. `labels` and `groups` have a string
 * for each row, or are NULL. Classes are in order of first appearance. */
TOISE_API toise_status toise_data_from(toise_context *context, toise_matrix x,
                                       const char *const *labels, const char *const *groups,
                                       toise_data **data);

/* The same labels, groups, pairs and extras over other columns. */
TOISE_API toise_status toise_data_embed(toise_context *context, const toise_data *data,
                                        const toise_array *rows, toise_data **embedded);

/* These rows, in this order. A pair or a triplet stays if all its rows do. */
TOISE_API toise_status toise_data_rows(toise_context *context, const toise_data *data,
                                       int64_t count, const int64_t *rows, toise_data **subset);

/* Mixes the rows, their supervision and their groups into `seed`, as toise_value_hash does. */
TOISE_API uint64_t toise_data_hash(const toise_data *data, uint64_t seed);

/* A stratified split with about the share `train` of each class, and at least a row of it, on the
 * training side. Rows keep their order. */
TOISE_API toise_status toise_data_split(toise_context *context, const toise_data *data,
                                        double train, uint64_t seed, toise_data **training,
                                        toise_data **test);

/* Fold number `fold` of `folds` stratified folds is the test side. One seed gives one partition. */
TOISE_API toise_status toise_data_fold(toise_context *context, const toise_data *data,
                                       int64_t folds, int64_t fold, uint64_t seed,
                                       toise_data **training, toise_data **test);

/* A copy in which ceil(rate n) labels moved to another class. `moved`, unless NULL, has a flag for
 * each row, and is set to which did. */
TOISE_API toise_status toise_data_mislabel(toise_context *context, const toise_data *data,
                                           double rate, uint64_t seed, bool *moved,
                                           toise_data **noisy);

#endif
