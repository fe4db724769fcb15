/* The factor lies in panels of columns, each from the diagonal down, one after the other. A panel's
 * corner holds its inverse, because BLAS multiplies by a triangle much faster than it solves. */
#include "linalg/single.h"

#include "linalg/blas.h"

#include <float.h>
#include <math.h>
#include <toise/parallel.h>

enum { WIDTH = 256 };

/* Smaller entries count for nothing, and their products would be subnormal, which is slow. */
static const double negligible = 0x1p-50;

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

int64_t single_bytes(int64_t order)
{
    return floats_before(order, panel_count(order)) * (int64_t)sizeof(float);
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

static float narrow(double value)
{
    return (float)(fabs(value) < negligible ? 0 : value);
}

static void drop_negligible(int64_t count, float *values)
{
    for (int64_t i = 0; i < count; i++) {
        values[i] = fabsf(values[i]) < (float)negligible ? 0 : values[i];
    }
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
            to[j] = narrow(from[j] * scale);
        }
    }
    return TOISE_OK;
}

static toise_status invert_corner(toise_context *context, const turn *job)
{
    float *corner = row_at(job->factor, job->first, job->first);
    const int side = side_at(job->factor, job->first);
    const int stride = WIDTH;
    int info = 0;
    const int before = blas_begin(context, 0);
    LAPACK_spotrf("U", &side, corner, &stride, &info);
    if (info == 0) {
        LAPACK_strtri("U", "N", &side, corner, &stride, &info);
    }
    blas_end(before);
    drop_negligible((int64_t)side * WIDTH, corner);
    return info == 0 ? TOISE_OK : TOISE_DOMAIN;
}

/* A block under the corner becomes itself times L^-T. */
static toise_status solve_block(void *state, toise_context *context, int64_t index)
{
    const turn *job = state;
    const int64_t row = job->first + (index + 1) * WIDTH;
    const int rows = side_at(job->factor, row);
    float *block = row_at(job->factor, job->first, row);
    const int before = blas_begin(context, 0);
    cblas_strmm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, rows, WIDTH, 1,
                row_at(job->factor, job->first, job->first), WIDTH, block, WIDTH);
    blas_end(before);
    drop_negligible((int64_t)rows * WIDTH, block);
    return TOISE_OK;
}

/* Subtracts this turn's share from a later panel. The tallest go first. */
static toise_status update_panel(void *state, toise_context *context, int64_t index)
{
    const turn *job = state;
    const int64_t later = job->first + (index + 1) * WIDTH;
    const float *solved = row_at(job->factor, job->first, later);
    const int before = blas_begin(context, 0);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)(job->factor->order - later),
                side_at(job->factor, later), WIDTH, -1, solved, WIDTH, solved, WIDTH, 1,
                row_at(job->factor, later, later), WIDTH);
    blas_end(before);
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
        const double work = (double)later * cube(WIDTH);
        TOISE_TRY(invert_corner(context, &job));
        TOISE_TRY(toise_parallel(context, later, work, solve_block, &job));
        TOISE_TRY(toise_parallel(context, later, work * (double)later, update_panel, &job));
    }
    return TOISE_OK;
}

/* One panel's part in making b into L^-1 b, or with CblasTrans into L^-T b. */
static void substitute(const single_factor *factor, int64_t first, CBLAS_TRANSPOSE way, int columns,
                       float *b)
{
    const int side = side_at(factor, first);
    const int height = (int)(factor->order - first - side);
    const float *below = row_at(factor, first, first + side);
    float *part = b + first * columns;
    float *rest = b + (first + side) * columns;
    if (way == CblasTrans && height > 0) {
        cblas_sgemm(CblasRowMajor, way, CblasNoTrans, side, columns, height, -1, below, WIDTH, rest,
                    columns, 1, part, columns);
    }
    cblas_strmm(CblasRowMajor, CblasLeft, CblasLower, way, CblasNonUnit, side, columns, 1,
                row_at(factor, first, first), WIDTH, part, columns);
    drop_negligible((int64_t)side * columns, part);
    if (way == CblasNoTrans && height > 0) {
        cblas_sgemm(CblasRowMajor, way, CblasNoTrans, height, columns, side, -1, below, WIDTH, part,
                    columns, 1, rest, columns);
    }
}

static toise_status solve_add(toise_context *context, const single_factor *factor, toise_matrix b,
                              toise_matrix x)
{
    double *units;
    float *rough;
    TOISE_SCRATCH(context, units, b.columns);
    TOISE_SCRATCH(context, rough, b.rows * b.columns);
    for (int64_t j = 0; j < b.columns; j++) {
        units[j] = fmax(largest_in_column(b, j), DBL_MIN);
        for (int64_t i = 0; i < b.rows; i++) {
            rough[i * b.columns + j] = narrow(toise_row(b, i)[j] / units[j]);
        }
    }
    const int before = blas_begin(context, (double)b.rows * (double)(b.rows * b.columns));
    int64_t first = 0;
    for (; first < b.rows; first += WIDTH) {
        substitute(factor, first, CblasNoTrans, (int)b.columns, rough);
    }
    for (first -= WIDTH; first >= 0; first -= WIDTH) {
        substitute(factor, first, CblasTrans, (int)b.columns, rough);
    }
    blas_end(before);
    for (int64_t i = 0; i < b.rows; i++) {
        for (int64_t j = 0; j < b.columns; j++) {
            toise_row(x, i)[j] += units[j] / factor->unit * rough[i * b.columns + j];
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
