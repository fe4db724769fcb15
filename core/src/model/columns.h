/* The columns of the user's table, behind a model's inputs. */
#ifndef MODEL_COLUMNS_H
#define MODEL_COLUMNS_H

#include "model/model.h"

/* A number is one input, and a category has an indicator for each of its levels. */
typedef struct {
    int64_t first; /* Its first input. */
    int64_t width;
    bool is_category;
    int64_t position; /* Among all the file's columns. */
    const char *name; /* NULL if it has none. */
} table_column;

typedef struct {
    int64_t count;
    table_column *items;
} table_columns;

/* The columns, in scratch. Without a schema that fits, each input is one. */
toise_status find_columns(toise_context *context, const model_origin *origin,
                          table_columns *columns);

/* A column's value in one row: a number, the position of a level, or INFINITY for a gap. */
typedef struct {
    double value;
    int64_t item; /* The row's place in the list that was sorted. */
} table_cell;

/* Writes the column's cell for each of these rows of x, by rising value and then by item. */
void sort_column(table_column column, toise_matrix x, int64_t count, const int64_t *rows,
                 table_cell *cells);

void sort_cells(int64_t count, table_cell *cells);

/* The end of the run of equal values that starts at cell `first`. */
int64_t end_of_ties(int64_t count, const table_cell *cells, int64_t first);

/* Writes each item's rank among sorted cells. Equal values share the mean of their ranks. */
void rank_cells(int64_t count, const table_cell *cells, double *ranks);

/* Draws `count` of the numbers below `bound`, evenly spread, and shuffles them. The draw is the
 * same in every fit. */
void draw_rows(int64_t bound, int64_t count, int64_t *rows);

#endif
