/* Products and Cholesky's factorisation, for small matrices. */
#include "linalg/small_rows.h"

enum { TILE_ROWS = 4, TILE_VECTORS = 3 };

/* c = factor a b, plus c if `add` */
typedef struct {
    const double *a;
    int64_t row_step; /* Entry i, k of a is at i row_step + k inner_step. */
    int64_t inner_step;
    toise_matrix b;
    toise_matrix c;
    double factor;
    bool add;
} slab;

UNROLLED void write_row(int vectors, const slab *job, const simd_double *sums, int64_t last,
                        double *to)
{
    for (int v = 0; v < vectors - 1; v++, to += SIMD_DOUBLES) {
        simd_store(to, job->add ? simd_load(to) + job->factor * sums[v] : job->factor * sums[v]);
    }
    const simd_double end = job->factor * sums[vectors - 1];
    store_part(to, job->add ? load_part(to, last) + end : end, last);
}

/* The tiles of `vectors` vectors that start at a column. A tile that runs past the last row repeats
 * it, and drops the repeats. */
UNROLLED void multiply_tiles(int vectors, const slab *job, int64_t column)
{
    const toise_matrix b = toise_columns(job->b, column, vectors * SIMD_DOUBLES);
    const int64_t last = b.columns - (vectors - 1) * SIMD_DOUBLES;
    for (int64_t row = 0; row < job->c.rows; row += TILE_ROWS) {
        const toise_matrix c = toise_rows(job->c, row, TILE_ROWS);
        const double *a[TILE_ROWS];
        simd_double sums[TILE_ROWS][TILE_VECTORS];
        for (int i = 0; i < TILE_ROWS; i++) {
            a[i] = job->a + (row + (i < c.rows ? i : c.rows - 1)) * job->row_step;
            for (int v = 0; v < vectors; v++) {
                sums[i][v] = (simd_double){0};
            }
        }
        for (int64_t k = 0; k < b.rows; k++) {
            for (int v = 0; v < vectors; v++) {
                const double *from = toise_row(b, k) + v * SIMD_DOUBLES;
                const simd_double entries =
                    v + 1 < vectors ? simd_load(from) : load_part(from, last);
                for (int i = 0; i < TILE_ROWS; i++) {
                    sums[i][v] += a[i][k * job->inner_step] * entries;
                }
            }
        }
#pragma GCC unroll 4
        for (int i = 0; i < TILE_ROWS; i++) {
            if (i < c.rows) {
                write_row(vectors, job, sums[i], last, toise_row(c, i) + column);
            }
        }
    }
}

static void multiply_slab(slab job)
{
    for (int64_t column = 0; column < job.b.columns;) {
        /* A tile of one vector waits on its own sums, so four are split evenly. */
        const int64_t left = round_up(job.b.columns - column) / SIMD_DOUBLES;
        if (left == 1) {
            multiply_tiles(1, &job, column);
            column += SIMD_DOUBLES;
        } else if (left == 2 || left == 4) {
            multiply_tiles(2, &job, column);
            column += 2 * SIMD_DOUBLES;
        } else {
            multiply_tiles(3, &job, column);
            column += 3 * SIMD_DOUBLES;
        }
    }
}

/* Its rows start on whole vectors. */
static toise_matrix transpose(toise_matrix a, double *room)
{
    const toise_matrix transposed = {room, a.columns, a.rows, round_up(a.rows)};
    for (int64_t j = 0; j < a.columns; j++) {
        for (int64_t i = 0; i < a.rows; i++) {
            toise_row(transposed, j)[i] = toise_row(a, i)[j];
        }
    }
    return transposed;
}

static void multiply(toise_product product, double factor, toise_matrix a, toise_matrix b, bool add,
                     toise_matrix c)
{
    _Alignas(SIMD_BYTES) double room[SMALL_ORDER * SMALL_ORDER];
    const bool transposed = product == TOISE_ATB;
    slab job = {.row_step = transposed ? 1 : a.stride,
                .inner_step = transposed ? a.stride : 1,
                .factor = factor};
    /* What the tiles of a slab share stays in the first cache. */
    for (int64_t k = 0; k < (transposed ? a.rows : a.columns); k += SMALL_ORDER) {
        job.b = product == TOISE_ABT ? transpose(toise_columns(b, k, SMALL_ORDER), room)
                                     : toise_rows(b, k, SMALL_ORDER);
        job.add = add || k > 0;
        for (int64_t i = 0; i < c.rows; i += SMALL_ORDER) {
            job.a = a.data + k * job.inner_step + i * job.row_step;
            job.c = toise_rows(c, i, SMALL_ORDER);
            multiply_slab(job);
        }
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

/* Solves L X = I row by row. The rows of X are zero past the diagonal. */
static bool invert_lower(toise_matrix lower)
{
    _Alignas(SIMD_BYTES) double room[SMALL_ORDER * SMALL_ORDER];
    const toise_matrix x = toise_view(room, lower.rows, round_up(lower.rows));
    toise_set_identity(x);
    for (int64_t i = 0; i < lower.rows; i++) {
        double *row = toise_row(lower, i);
        if (row[i] == 0) {
            return false;
        }
        const toise_matrix above = {room, i, round_up(i + 1), x.stride};
        eliminate(above, 0, row, 1, 1 / row[i], toise_row(x, i));
        memcpy(row, toise_row(x, i), (size_t)(i + 1) * sizeof *row);
    }
    return true;
}

const small_kernels TOISE_SIMD_TABLE(small) = {multiply, cholesky, solve_cholesky, invert_lower};
