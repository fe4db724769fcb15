/* The factor lies in panels of columns, each from the diagonal down, one after the other. A panel's
 * corner holds its inverse, because BLAS multiplies by a triangle much faster than it solves. */
#include "linalg/single.h"

#include <float.h>
#include <math.h>
#include <toise/floats.h>
#include <toise/parallel.h>

enum { WIDTH = 256 };

/* A turn of the factorisation: its panel starts at column `first`. */
typedef struct {
    const single_factor *factor;
    toise_matrix a;
    int64_t first;
} turn;

static int64_t panel_count(int64_t order)
{
    return (order + WIDTH - 1) / WIDTH;
}

static int64_t floats_before(int64_t order, int64_t panel)
{
    return (panel * order - panel * (panel - 1) / 2 * WIDTH) * WIDTH;
}

/* A row of the panel that starts at column `first`. */
static float *row_at(const single_factor *factor, int64_t first, int64_t row)
{
    return factor->panels + floats_before(factor->order, first / WIDTH) + (row - first) * WIDTH;
}

static int side_at(const single_factor *factor, int64_t first)
{
    return factor->order - first < WIDTH ? (int)(factor->order - first) : WIDTH;
}

/* The rows from `row` down of the panel that starts at column `first`. */
static toise_floats rows_from(const single_factor *factor, int64_t first, int64_t row)
{
    return (toise_floats){row_at(factor, first, row), factor->order - row, side_at(factor, first),
                          WIDTH};
}

static toise_floats corner_at(const single_factor *factor, int64_t first)
{
    return toise_floats_rows(rows_from(factor, first, first), 0, WIDTH);
}

static toise_status fill_panel(void *state, toise_context *context, int64_t index)
{
    const turn *job = state;
    const int64_t first = index * WIDTH;
    const double scale = 1 / job->factor->unit;
    for (int64_t i = first; i < job->a.rows; i++) {
        const double *from = toise_row(job->a, i) + first;
        float *to = row_at(job->factor, first, i);
        const int64_t count = i - first < WIDTH ? i - first + 1 : WIDTH;
        for (int64_t j = 0; j < count; j++) {
            to[j] = (float)(from[j] * scale);
        }
    }
    return TOISE_OK;
}

/* Subtracts this turn's share from a later panel. The tallest go first. */
static toise_status update_panel(void *state, toise_context *context, int64_t index)
{
    const turn *job = state;
    const int64_t later = job->first + (index + 1) * WIDTH;
    const toise_floats solved = rows_from(job->factor, job->first, later);
    toise_floats_multiply_add(context, TOISE_ABT, -1, solved, toise_floats_rows(solved, 0, WIDTH),
                              rows_from(job->factor, later, later));
    return TOISE_OK;
}

toise_status single_cholesky(toise_context *context, toise_matrix a, double unit,
                             single_factor *factor)
{
    *factor = (single_factor){.order = a.rows, .unit = unit};
    const int64_t count = floats_before(a.rows, panel_count(a.rows));
    TOISE_SCRATCH(context, factor->panels, count);
    turn job = {.factor = factor, .a = a};
    TOISE_TRY(toise_parallel(context, panel_count(a.rows), (double)count, fill_panel, &job));
    for (; job.first < a.rows; job.first += WIDTH) {
        const int64_t later = panel_count(a.rows - job.first) - 1;
        const double work = (double)(later * later) * WIDTH * WIDTH * WIDTH;
        const toise_floats corner = corner_at(factor, job.first);
        TOISE_TRY(toise_floats_cholesky(context, corner));
        TOISE_TRY(toise_floats_invert_lower(context, corner));
        toise_floats_multiply_lower(context, TOISE_BLT, corner,
                                    rows_from(factor, job.first, job.first + corner.rows));
        TOISE_TRY(toise_parallel(context, later, work, update_panel, &job));
    }
    return TOISE_OK;
}

/* b becomes (L L^T)^-1 b. */
static void substitute(toise_context *context, const single_factor *factor, toise_floats b)
{
    int64_t first = 0;
    for (; first < b.rows; first += WIDTH) {
        const toise_floats part = toise_floats_rows(b, first, WIDTH);
        const int64_t end = first + part.rows;
        toise_floats_multiply_lower(context, TOISE_LB, corner_at(factor, first), part);
        toise_floats_multiply_add(context, TOISE_AB, -1, rows_from(factor, first, end), part,
                                  toise_floats_rows(b, end, b.rows));
    }
    for (first -= WIDTH; first >= 0; first -= WIDTH) {
        const toise_floats part = toise_floats_rows(b, first, WIDTH);
        const int64_t end = first + part.rows;
        toise_floats_multiply_add(context, TOISE_ATB, -1, rows_from(factor, first, end),
                                  toise_floats_rows(b, end, b.rows), part);
        toise_floats_multiply_lower(context, TOISE_LTB, corner_at(factor, first), part);
    }
}

static toise_status solve_add(toise_context *context, const single_factor *factor, toise_matrix b,
                              toise_matrix x)
{
    double *units;
    float *rounded;
    TOISE_SCRATCH(context, units, b.columns);
    TOISE_SCRATCH(context, rounded, b.rows * b.columns);
    for (int64_t j = 0; j < b.columns; j++) {
        units[j] = fmax(largest_in_column(b, j), DBL_MIN);
        for (int64_t i = 0; i < b.rows; i++) {
            rounded[i * b.columns + j] = (float)(toise_row(b, i)[j] / units[j]);
        }
    }
    substitute(context, factor, toise_floats_view(rounded, b.rows, b.columns));
    for (int64_t i = 0; i < b.rows; i++) {
        for (int64_t j = 0; j < b.columns; j++) {
            toise_row(x, i)[j] += units[j] / factor->unit * rounded[i * b.columns + j];
        }
    }
    return TOISE_OK;
}

toise_status single_solve_add(toise_context *context, const single_factor *factor, toise_matrix b,
                              toise_matrix x)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, solve_add(context, factor, b, x));
}
