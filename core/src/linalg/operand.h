/* The views that linear algebra works on inside the core. One type stands for doubles or floats,
 * transposed or not, so that each algorithm is written once for all of those cases. */
#ifndef LINALG_OPERAND_H
#define LINALG_OPERAND_H

#include <toise/floats.h>

typedef struct {
    char *data;
    int64_t rows; /* As seen: a transposed view has as many rows as its memory has columns. */
    int64_t columns;
    int64_t stride;
    bool single; /* Floats, not doubles. */
    bool transposed;
} operand;

/* A square matrix of which only one triangle is read. */
typedef struct {
    operand matrix;
    bool upper;
    bool unit; /* The diagonal is taken to be ones. */
} triangle;

/* BLAS refuses a stride of 0, even for an empty matrix. */
static inline operand of_doubles(toise_matrix a)
{
    return (operand){(char *)a.data, a.rows, a.columns, a.stride > 0 ? a.stride : 1, false, false};
}

static inline operand of_floats(toise_floats a)
{
    return (operand){(char *)a.data, a.rows, a.columns, a.stride > 0 ? a.stride : 1, true, false};
}

/* The memory behind a view of doubles. */
static inline toise_matrix as_stored(operand a)
{
    return (toise_matrix){(double *)a.data, a.transposed ? a.columns : a.rows,
                          a.transposed ? a.rows : a.columns, a.stride};
}

static inline operand transposed(operand a)
{
    return (operand){a.data, a.columns, a.rows, a.stride, a.single, !a.transposed};
}

static inline operand transposed_if(bool condition, operand a)
{
    return condition ? transposed(a) : a;
}

static inline triangle lower_of(operand a)
{
    return (triangle){.matrix = a};
}

static inline triangle flipped_if(bool condition, triangle t)
{
    return (triangle){transposed_if(condition, t.matrix), t.upper != condition, t.unit};
}

static inline size_t entry_size(operand a)
{
    return a.single ? sizeof(float) : sizeof(double);
}

/* The rows from `first` up to `end`. */
static inline operand rows_of(operand a, int64_t first, int64_t end)
{
    a.data += first * (a.transposed ? 1 : a.stride) * (int64_t)entry_size(a);
    a.rows = end - first;
    return a;
}

static inline operand columns_of(operand a, int64_t first, int64_t end)
{
    return transposed(rows_of(transposed(a), first, end));
}

static inline operand diagonal_block(operand a, int64_t first, int64_t end)
{
    return columns_of(rows_of(a, first, end), first, end);
}

static inline double diagonal_entry(operand a, int64_t index)
{
    const int64_t place = index * (a.stride + 1);
    return a.single ? ((const float *)a.data)[place] : ((const double *)a.data)[place];
}

/* A square matrix cut in four after `order` rows and columns. */
typedef struct {
    operand first;
    operand above;
    operand below;
    operand second;
} quarters;

static inline quarters quarters_of(operand a, int64_t order)
{
    return (quarters){.first = diagonal_block(a, 0, order),
                      .above = columns_of(rows_of(a, 0, order), order, a.rows),
                      .below = columns_of(rows_of(a, order, a.rows), 0, order),
                      .second = diagonal_block(a, order, a.rows)};
}

/* About half of an order above 16, in whole vectors. */
static inline int64_t half_of(int64_t order)
{
    return (order + 16) / 32 * 16;
}

#endif
