/* Matrices in single precision. <toise/kit/floats.h> has their arithmetic. */
#ifndef TOISE_FLOATS_H
#define TOISE_FLOATS_H

#include <toise/matrix.h>

/* A view of row-major floats that something else owns, passed by value. */
typedef struct {
    float *data;
    int64_t rows;
    int64_t columns;
    int64_t stride; /* Floats from the start of a row to the start of the next. */
} toise_floats;

static inline toise_floats toise_floats_view(const float *data, int64_t rows, int64_t columns)
{
    const toise_floats view = {(float *)data, rows, columns, columns};
    return view;
}

static inline float *toise_floats_row(toise_floats a, int64_t row)
{
    return a.data + row * a.stride;
}

static inline toise_floats toise_floats_rows(toise_floats a, int64_t first, int64_t count)
{
    a.data += first * a.stride;
    a.rows = count < a.rows - first ? count : a.rows - first;
    return a;
}

static inline toise_floats toise_floats_columns(toise_floats a, int64_t first, int64_t count)
{
    a.data += first;
    a.columns = count < a.columns - first ? count : a.columns - first;
    return a;
}

#endif
