/* The columns of the user's table, behind a model's inputs. */
#ifndef MODEL_COLUMNS_H
#define MODEL_COLUMNS_H

#include "model/model.h"

#include <toise/sort.h>

/* A small category has an indicator for each of its levels, and any other column is one input. */
typedef struct {
    int64_t first; /* Its first input. */
    int64_t width;
    bool is_category; /* Its values have no order: it is indicators, or a hash. */
    int64_t position; /* Among all the file's columns. */
    const char *name; /* NULL if it has none. */
    toise_column_type type;
} table_column;

static inline toise_column_type type_of(const toise_column_type *types, int64_t input)
{
    return types ? types[input] : TOISE_COLUMN_NUMBER;
}

static inline bool is_hashed(toise_column_type type)
{
    return type == TOISE_COLUMN_CATEGORY || type == TOISE_COLUMN_TEXT;
}

/* Wider rows are words or pixels, and get no background: a prediction for each column and each of
 * its rows would take hours. */
enum { MOST_BACKGROUND_INPUTS = 10000 };

typedef struct {
    int64_t count;
    table_column *items;
} table_columns;

/* The columns, in scratch. Without a schema that fits, each input is one. */
toise_status find_columns(toise_context *context, const model_origin *origin,
                          table_columns *columns);

/* Gives the columns the types of their inputs, which may be NULL. Until then a hash counts as a
 * number. */
void set_column_types(const toise_column_type *types, table_columns *columns);

/* Sorts these rows of x by the column. A key is a number, a level's position or hash, or INFINITY
 * for a gap. Each `row` is a place in the list `rows`. */
void sort_column(table_column column, toise_matrix x, int64_t count, const int64_t *rows,
                 toise_keyed_row *cells);

/* Draws `count` of the numbers below `bound`, evenly spread, and shuffles them. The draw is the
 * same in every fit. */
void draw_rows(int64_t bound, int64_t count, int64_t *rows);

#endif
