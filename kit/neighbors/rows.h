/* Rows that are searched, in doubles or in floats. Either way, distances are taken in doubles. */
#ifndef NEIGHBORS_ROWS_H
#define NEIGHBORS_ROWS_H

#include <toise/floats.h>

typedef struct {
    const void *data;
    int64_t rows;
    int64_t columns;
    int64_t stride; /* In entries. */
    bool in_floats;
} row_view;

static inline row_view view_of(toise_matrix x)
{
    return (row_view){x.data, x.rows, x.columns, x.stride, false};
}

static inline int64_t entry_size(row_view x)
{
    return x.in_floats ? sizeof(float) : sizeof(double);
}

static inline const void *row_start(row_view x, int64_t row)
{
    return (const char *)x.data + row * x.stride * entry_size(x);
}

/* As toise_rows. */
static inline row_view some_rows(row_view x, int64_t first, int64_t count)
{
    x.data = row_start(x, first);
    x.rows = count < x.rows - first ? count : x.rows - first;
    return x;
}

static inline double entry_at(row_view x, int64_t row, int64_t column)
{
    const int64_t place = row * x.stride + column;
    return x.in_floats ? ((const float *)x.data)[place] : ((const double *)x.data)[place];
}

/* A row as doubles. If it is in floats, it is copied to `room`. */
static inline const double *row_in_doubles(const toise_context *context, row_view x, int64_t row,
                                           double *room)
{
    if (!x.in_floats) {
        return row_start(x, row);
    }
    toise_from_floats(context, toise_floats_view(row_start(x, row), 1, x.columns),
                      toise_view(room, 1, x.columns));
    return room;
}

/* The squared distance that every search reports: summed column by column. */
static inline double exact_distance2(row_view x, int64_t row, const double *query)
{
    double distance2 = 0;
    for (int64_t j = 0; j < x.columns; j++) {
        const double difference = query[j] - entry_at(x, row, j);
        const double square = difference * difference;
        distance2 += square;
    }
    return distance2;
}

/* Asks for the start of a row that will soon be read: the tree's order jumps about in memory. */
static inline void fetch_row(row_view x, int64_t row)
{
    enum { LINE = 64 };
    const char *bytes = row_start(x, row);
    const int64_t size = x.columns * entry_size(x);
    __builtin_prefetch(bytes);
    __builtin_prefetch(bytes + (size > LINE ? LINE : 0));
    __builtin_prefetch(bytes + (size > 2 * (int64_t)LINE ? 2 * (int64_t)LINE : size - 1));
}

#endif
