/* Products and Cholesky's factorisation, for small matrices. */
#include "numeric/small_rows.h"

enum { TILE_ROWS = 4, TILE_VECTORS = 3 };

/* c = factor a b, plus c if `add`, for a padded b. */
typedef struct {
    const double *a;
    int64_t row_step; /* Entry i, k of a is at i row_step + k inner_step. */
    int64_t inner_step;
    toise_matrix b;
    toise_matrix c;
    double factor;
    bool add;
} slab;

static inline void write_vector(simd_double value, bool add, int64_t room, double *to)
{
    if (room >= SIMD_DOUBLES) {
        simd_store(to, add ? simd_load(to) + value : value);
        return;
    }
    for (int k = 0; k < SIMD_DOUBLES - 1; k++) {
        if (k < room) {
            to[k] = add ? to[k] + value[k] : value[k];
        }
    }
}

/* A tile that runs past the last row repeats it, and drops the repeats. */
UNROLLED void multiply_tile(int vectors, const slab *job, int64_t row, int64_t column)
{
    const toise_matrix c = toise_rows(job->c, row, TILE_ROWS);
    const double *a[TILE_ROWS];
    simd_double sums[TILE_ROWS][TILE_VECTORS];
    for (int i = 0; i < TILE_ROWS; i++) {
        a[i] = job->a + (row + (i < c.rows ? i : c.rows - 1)) * job->row_step;
        for (int v = 0; v < vectors; v++) {
            sums[i][v] = (simd_double){0};
        }
    }
    for (int64_t k = 0; k < job->b.rows; k++) {
        const double *b = toise_row(job->b, k) + column;
        for (int i = 0; i < TILE_ROWS; i++) {
            for (int v = 0; v < vectors; v++) {
                sums[i][v] += a[i][k * job->inner_step] * simd_load(b + v * SIMD_DOUBLES);
            }
        }
    }
#pragma GCC unroll 4
    for (int i = 0; i < TILE_ROWS; i++) {
#pragma GCC unroll 3
        for (int v = 0; v < vectors; v++) {
            const int64_t j = column + v * SIMD_DOUBLES;
            if (i < c.rows) {
                write_vector(job->factor * sums[i][v], job->add, c.columns - j,
                             toise_row(c, i) + j);
            }
        }
    }
}

static void multiply_slab(slab job)
{
    for (int64_t row = 0; row < job.c.rows; row += TILE_ROWS) {
        for (int64_t column = 0; column < job.b.columns;) {
            /* A tile of one vector waits on its own sums, so four are split evenly. */
            const int64_t left = (job.b.columns - column) / SIMD_DOUBLES;
            if (left == 1) {
                multiply_tile(1, &job, row, column);
                column += SIMD_DOUBLES;
            } else if (left == 2 || left == 4) {
                multiply_tile(2, &job, row, column);
                column += 2 * SIMD_DOUBLES;
            } else {
                multiply_tile(3, &job, row, column);
                column += 3 * SIMD_DOUBLES;
            }
        }
    }
}

static toise_matrix pad_transposed(toise_matrix a, double *room)
{
    const toise_matrix padded = toise_view(room, a.columns, round_up(a.rows));
    for (int64_t j = 0; j < a.columns; j++) {
        double *to = toise_row(padded, j);
        simd_store(to + padded.columns - SIMD_DOUBLES, (simd_double){0});
        for (int64_t i = 0; i < a.rows; i++) {
            to[i] = toise_row(a, i)[j];
        }
    }
    return padded;
}

static void multiply(toise_product product, double factor, toise_matrix a, toise_matrix b, bool add,
                     toise_matrix c)
{
    _Alignas(SIMD_BYTES) double room[SMALL_ORDER * SMALL_ORDER];
    const bool transposed = product == TOISE_ATB;
    slab job = {.row_step = transposed ? 1 : a.stride,
                .inner_step = transposed ? a.stride : 1,
                .c = c,
                .factor = factor};
    /* A slab of b, and of a transposed a, stays in the first cache. */
    const int64_t depth = transposed && c.columns > SMALL_ORDER / 2 ? SMALL_ORDER / 2 : SMALL_ORDER;
    for (int64_t k = 0; k < (transposed ? a.rows : a.columns); k += depth) {
        if (product == TOISE_ABT) {
            job.b = pad_transposed(toise_columns(b, k, depth), room);
        } else {
            job.b = toise_rows(b, k, depth);
            job.b = b.columns % SIMD_DOUBLES == 0 ? job.b : pad(job.b, room);
        }
        job.a = a.data + k * job.inner_step;
        job.add = add || k > 0;
        multiply_slab(job);
    }
}

/* Builds the rows of L^T one by one. What lies left of their diagonal is never read as a weight. */
static bool cholesky(toise_matrix a)
{
    _Alignas(SIMD_BYTES) double room[SMALL_ORDER * SMALL_ORDER];
    const toise_matrix upper = pad_symmetric(a, 1, room);
    for (int64_t j = 0; j < a.rows; j++) {
        double *row = toise_row(upper, j);
        eliminate(toise_rows(upper, 0, j), round_down(j), upper.data + j, upper.stride, 1, row);
        if (!(row[j] > 0)) {
            return false;
        }
        const double root = sqrt(row[j]);
        for (int64_t i = round_down(j); i < upper.columns; i += SIMD_DOUBLES) {
            simd_store(row + i, simd_load(row + i) / root);
        }
        toise_row(a, j)[j] = root;
        for (int64_t i = j + 1; i < a.rows; i++) {
            toise_row(a, i)[j] = row[i];
        }
    }
    return true;
}

static void solve_cholesky(toise_matrix lower, toise_matrix b)
{
    _Alignas(SIMD_BYTES) double room[SMALL_ORDER * SMALL_ORDER];
    const toise_matrix x = pad(b, room);
    const int64_t last = lower.rows - 1;
    for (int64_t i = 0; i <= last; i++) {
        const double *row = toise_row(lower, i);
        eliminate(toise_rows(x, 0, i), 0, row, 1, 1 / row[i], toise_row(x, i));
    }
    /* From the bottom row up, so that the row found last is also needed last. */
    for (int64_t i = last; i >= 0; i--) {
        const toise_matrix below = {toise_row(x, last), last - i, x.columns, -x.stride};
        eliminate(below, 0, toise_row(lower, last) + i, -lower.stride, 1 / toise_row(lower, i)[i],
                  toise_row(x, i));
    }
    toise_copy(toise_columns(x, 0, b.columns), b);
}

const small_kernels TOISE_SIMD_TABLE(small) = {multiply, cholesky, solve_cholesky};
