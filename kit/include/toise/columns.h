/* Tables by their columns: data sets from columns in memory, and the columns behind features. */
#ifndef TOISE_COLUMNS_H
#define TOISE_COLUMNS_H

#include <toise/data.h>

/* A column has a number or a text for each row. This struct will not grow. */
typedef struct {
    const char *name;         /* NULL if no column has a name. */
    const double *numbers;    /* NaN is a missing value. */
    const char *const *texts; /* If `numbers` is NULL. NULL or "" is a missing value. */
} toise_column;

/* Builds a data set as toise_load does from a CSV file with these columns and with every text in
 * quotes. It takes the same options, `infer` and `like` among them; they may be NULL. So the last
 * column is the label, unless `label` or `target` says otherwise. Numbers in a column
 * that `dates` names are seconds since 1970. */
TOISE_API toise_status toise_data_from_columns(toise_context *context, int64_t rows, int64_t count,
                                               const toise_column *columns,
                                               const toise_map *options, toise_data **data);

/* The same for a table whose outcome is none of its columns. `outcome` is NULL, or has each row's
 * target or the number of its class. It only helps `infer` tell row numbers from a feature. */
TOISE_API toise_status toise_data_from_columns_for(toise_context *context, int64_t rows,
                                                   int64_t count, const toise_column *columns,
                                                   const double *outcome, const toise_map *options,
                                                   toise_data **data);

/* Finds the indicators of each categorical column, which are adjacent features. For each feature j,
 * first[j] is the first indicator of its column, or -1 if it is a column of numbers. All are -1 for
 * data that have neither a schema nor `code_columns`. */
TOISE_API void toise_data_categories(const toise_data *data, int64_t *first);

#endif
