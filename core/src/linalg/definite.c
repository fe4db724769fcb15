/* Positive definite systems. A large one that is well conditioned is factored in single precision,
 * and refined until its residual is no more than the rounding of doubles (Langou and others, 2006).
 * If that stalls, it is solved in double precision like any other. */
#include "linalg/single.h"

#include <float.h>
#include <string.h>
#include <toise/linalg.h>
#include <toise/parallel.h>
#include <toise/vector.h>

/* Refining pays from this many rows for each column of b, counting a few more for the passes over
 * memory. */
enum { ROWS_PER_COLUMN = 200, IDLE_COLUMNS = 16, MOST_STEPS = 12, TILE = 48 };

/* Rounding to floats moves the eigenvalues by about FLT_EPSILON sqrt(order) of the diagonal. With
 * the least of them this many times larger, each step gains two digits or more. */
static const double margin = 200;

static double largest_on_diagonal(toise_matrix a)
{
    return largest_in_column((toise_matrix){.data = a.data, .rows = a.rows, .stride = a.stride + 1},
                             0);
}

static bool worth_refining(const toise_context *context, toise_matrix a, double least,
                           toise_matrix b)
{
    return toise_instruction_set(context) != TOISE_ISA_REFERENCE && b.columns > 0 &&
           a.rows >= ROWS_PER_COLUMN * (b.columns + IDLE_COLUMNS) &&
           least > margin * FLT_EPSILON * sqrt((double)a.rows) * largest_on_diagonal(a);
}

/* The Frobenius norm, in `unit`. */
static double norm_of(toise_matrix a, double unit)
{
    const double scale = 1 / unit;
    double total = 0;
    for (int64_t i = 0; i < a.rows; i++) {
        const double *row = toise_row(a, i);
#pragma omp simd reduction(+ : total)
        for (int64_t j = 0; j < i; j++) {
            total += 2 * (scale * row[j]) * (scale * row[j]);
        }
        total += (scale * row[i]) * (scale * row[i]);
    }
    return sqrt(total);
}

typedef struct {
    toise_matrix a;
    toise_matrix x;
    double work;
    int64_t lanes;
    toise_matrix sums; /* Each lane's share of a x, one under the other. */
} product;

/* Each tile is read once for itself and its mirror image. `square` is room for the diagonal one. */
static void multiply_strip(toise_context *context, const product *job, int64_t first,
                           toise_matrix square, toise_matrix sum)
{
    const toise_matrix strip = toise_rows(job->a, first, TILE);
    const toise_matrix x = toise_rows(job->x, first, TILE);
    const toise_matrix own = toise_rows(sum, first, TILE);
    for (int64_t column = 0; column < first; column += TILE) {
        const toise_matrix tile = toise_columns(strip, column, TILE);
        toise_multiply_add(context, TOISE_AB, 1, tile, toise_rows(job->x, column, TILE), own);
        toise_multiply_add(context, TOISE_ATB, 1, tile, x, toise_rows(sum, column, TILE));
    }
    square.rows = square.columns = strip.rows;
    for (int64_t i = 0; i < strip.rows; i++) {
        memcpy(toise_row(square, i), toise_row(strip, i) + first, (size_t)(i + 1) * sizeof(double));
    }
    toise_mirror(square);
    toise_multiply_add(context, TOISE_AB, 1, square, x, own);
}

static toise_status multiply_lane(void *state, toise_context *context, int64_t lane)
{
    const product *job = state;
    const toise_matrix sum = toise_rows(job->sums, lane * job->x.rows, job->x.rows);
    toise_matrix square;
    TOISE_TRY(toise_scratch_matrix(context, TILE, TILE, &square));
    toise_fill(sum, 0);
    for (int64_t first = lane * TILE; first < sum.rows; first += job->lanes * TILE) {
        multiply_strip(context, job, first, square, sum);
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

/* residual = b - a x, in a matrix without gaps. */
static toise_status find_residual(toise_context *context, product *job, toise_matrix b,
                                  toise_matrix residual)
{
    const int64_t count = b.rows * b.columns;
    TOISE_TRY(toise_parallel(context, job->lanes, job->work, multiply_lane, job));
    toise_copy(b, residual);
    for (int64_t lane = 0; lane < job->lanes; lane++) {
        toise_add_scaled(context, count, -1, job->sums.data + lane * count, residual.data);
    }
    return TOISE_OK;
}

/* How large the residual is beside the solution, in the worst column. */
static double worst_share(toise_matrix residual, toise_matrix x)
{
    double worst = 0;
    for (int64_t j = 0; j < x.columns; j++) {
        const double size = largest_in_column(residual, j);
        worst = fmax(worst, size > 0 ? size / largest_in_column(x, j) : 0);
    }
    return worst;
}

/* A failure leaves b as it was. */
static toise_status refine(toise_context *context, toise_matrix a, toise_matrix b)
{
    single_factor factor;
    toise_matrix x;
    toise_matrix residual;
    TOISE_TRY(single_cholesky(context, a, largest_on_diagonal(a), &factor));
    TOISE_TRY(toise_scratch_matrix(context, b.rows, b.columns, &x));
    TOISE_TRY(toise_scratch_copy(context, b, &residual));
    const double work = (double)(b.rows * b.rows * b.columns);
    product job = {.a = a, .x = x, .work = work, .lanes = toise_lanes(context, work)};
    TOISE_TRY(toise_scratch_matrix(context, job.lanes * b.rows, b.columns, &job.sums));
    const double rounding = DBL_EPSILON * norm_of(a, factor.unit) * factor.unit;
    double last = INFINITY;
    for (int step = 0; step < MOST_STEPS; step++) {
        TOISE_TRY(single_solve_add(context, &factor, residual, x));
        TOISE_TRY(find_residual(context, &job, b, residual));
        const double share = worst_share(residual, x);
        if (!toise_is_finite(residual) || share > last / 2) {
            break;
        }
        if (share <= rounding) {
            toise_copy(x, b);
            return TOISE_OK;
        }
        last = share;
    }
    return TOISE_DOMAIN;
}

toise_status toise_solve_definite(toise_context *context, toise_matrix a, double least,
                                  toise_matrix b)
{
    if (worth_refining(context, a, least, b)) {
        const toise_mark mark = toise_scratch_mark(context);
        const toise_status status = toise_rewind(context, mark, refine(context, a, b));
        if (status == TOISE_NO_MEMORY) {
            TOISE_TRY(toise_warn(context,
                                 "memory is short, so a linear system is solved by a slower "
                                 "method: the last digits may differ from other runs"));
        } else if (status != TOISE_DOMAIN) {
            return status;
        }
    }
    TOISE_TRY(toise_cholesky(context, a));
    toise_solve_cholesky(context, a, b);
    return TOISE_OK;
}
