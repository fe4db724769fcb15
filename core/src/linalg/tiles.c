#include "linalg/tiles.h"

#include "base/context.h"

#include <math.h>

/* About 30 microseconds of arithmetic: several times the cost of handing it to a thread. */
static const double work_for_a_thread = 2e6;

/* From this much work for each thread, smaller tiles cost little and even out the threads' pace. */
static const double work_for_more_tiles = 4e9;

enum {
    GRAIN = 16,
    /* BLAS solves at a third of its rate for products, so it gets only small triangles to solve. */
    SOLVED_ORDER = 96,
    MULTIPLIED_ORDER = 1024,
    /* The fewest columns for which a thread should read a whole triangle by itself. */
    STRIP_COLUMNS = 48,
};

typedef struct {
    toise_context *context;
    int64_t count;
    void (*tile)(const void *state, toise_context *context, int64_t index);
    const void *state;
    _Atomic int64_t claimed;
} tile_queue;

static void take_tiles(void *state, int helper)
{
    tile_queue *queue = state;
    for (int64_t index = queue->claimed++; index < queue->count; index = queue->claimed++) {
        queue->tile(queue->state, queue->context, index);
    }
}

void run_tiles(toise_context *context, int threads, int64_t count,
               void (*tile)(const void *state, toise_context *context, int64_t index),
               const void *state)
{
    tile_queue queue = {context, count, tile, state, 0};
    if (threads <= 1 || count <= 1) {
        take_tiles(&queue, 0);
        return;
    }
    const int outer = context->scope.threads;
    context->scope.threads = 1;
    pool_offer(&context->pool, (int)(threads < count ? threads : count) - 1, take_tiles, &queue);
    take_tiles(&queue, 0);
    while (!pool_wait(context->pool)) {
    }
    context->scope.threads = outer;
}

int tile_threads(const toise_context *context, double work)
{
    return work < 2 * work_for_a_thread
               ? 1
               : (int)fmin(toise_threads(context), work / work_for_a_thread);
}

static int64_t tile_count(int threads, double work)
{
    const double rounds = threads == 1 ? 1 : fmin(4, ceil(work / threads / work_for_more_tiles));
    return threads * (int64_t)rounds;
}

int64_t part_start(int64_t size, int64_t index, int64_t count)
{
    const int64_t start = (size * index / count + GRAIN / 2) / GRAIN * GRAIN;
    return index == count || start > size ? size : start;
}

int64_t strip_start(int64_t order, int64_t index, int64_t count)
{
    enum { FINE = 1 << 20 };
    return part_start(order, (int64_t)(FINE * sqrt((double)index / (double)count)), FINE);
}

/* The least multiple of `parts` that leaves no part with too many rows for one call. */
static int64_t enough_parts(int64_t rows, int64_t parts)
{
    return parts * (1 + rows / (parts * (BLAS_MOST_ROWS - 2 * GRAIN)));
}

typedef struct {
    double factor;
    operand a;
    operand b;
    double keep;
    operand c;
    int64_t row_parts;
    int64_t column_parts;
} product_job;

static void product_tile(const void *state, toise_context *context, int64_t index)
{
    const product_job *job = state;
    const int64_t i = index / job->column_parts;
    const int64_t j = index % job->column_parts;
    const int64_t top = part_start(job->c.rows, i, job->row_parts);
    const int64_t bottom = part_start(job->c.rows, i + 1, job->row_parts);
    const int64_t left = part_start(job->c.columns, j, job->column_parts);
    const int64_t right = part_start(job->c.columns, j + 1, job->column_parts);
    blas_product(context, job->factor, rows_of(job->a, top, bottom),
                 columns_of(job->b, left, right), job->keep,
                 columns_of(rows_of(job->c, top, bottom), left, right));
}

void tiled_product(toise_context *context, double factor, operand a, operand b, double keep,
                   operand c)
{
    if (c.transposed) {
        tiled_product(context, factor, transposed(b), transposed(a), keep, transposed(c));
        return;
    }
    const double work = 2.0 * (double)(c.rows * c.columns) * (double)a.columns;
    const int threads = tile_threads(context, work);
    if (threads == 1 && c.rows <= BLAS_MOST_ROWS) {
        blas_product(context, factor, a, b, keep, c);
        return;
    }
    /* Each tile reads its rows of a and its columns of b: choose the grid that reads the least. */
    product_job job = {factor, a, b, keep, c, 1, 1};
    const int64_t tiles = tile_count(threads, work);
    int64_t least = INT64_MAX;
    for (int64_t column_parts = 1; column_parts <= tiles; column_parts++) {
        const int64_t row_parts = enough_parts(c.rows, (tiles - 1) / column_parts + 1);
        const int64_t read = column_parts * c.rows + row_parts * c.columns;
        if (tiles % column_parts == 0 && read < least) {
            least = read;
            job.row_parts = row_parts;
            job.column_parts = column_parts;
        }
    }
    run_tiles(context, threads, job.row_parts * job.column_parts, product_tile, &job);
}

typedef struct {
    double factor;
    operand a;
    const operand *b;
    double keep;
    operand c;
    int64_t strips;
} symmetric_job;

/* A strip of rows is a rectangle, and a triangle on the diagonal. */
static void symmetric_strip(const void *state, toise_context *context, int64_t index)
{
    const symmetric_job *job = state;
    const int64_t first = strip_start(job->c.rows, index, job->strips);
    const int64_t end = strip_start(job->c.rows, index + 1, job->strips);
    const operand a = job->a;
    const operand b = job->b ? *job->b : a;
    const operand own_a = rows_of(a, first, end);
    const operand own_b = rows_of(b, first, end);
    const operand rectangle = columns_of(rows_of(job->c, first, end), 0, first);
    tiled_product(context, job->factor, own_a, transposed(rows_of(b, 0, first)), job->keep,
                  rectangle);
    if (job->b) {
        tiled_product(context, job->factor, own_b, transposed(rows_of(a, 0, first)), 1, rectangle);
    }
    tiled_symmetric(context, job->factor, own_a, job->b ? &own_b : NULL, job->keep,
                    diagonal_block(job->c, first, end));
}

void tiled_symmetric(toise_context *context, double factor, operand a, const operand *b,
                     double keep, operand c)
{
    const double work = (b ? 2.0 : 1.0) * (double)(c.rows * c.rows) * (double)a.columns;
    const int threads = tile_threads(context, work);
    if (threads == 1 && c.rows <= BLAS_MOST_ROWS) {
        blas_symmetric(factor, a, b, keep, c);
        return;
    }
    const symmetric_job job = {factor, a, b, keep, c, threads > 1 ? tile_count(threads, work) : 4};
    run_tiles(context, threads, job.strips, symmetric_strip, &job);
}

typedef struct {
    triangular_operation operation;
    double factor;
    triangle t;
    operand b;
    int64_t strips;
} triangular_job;

static void triangular_strip(const void *state, toise_context *context, int64_t index)
{
    const triangular_job *job = state;
    tiled_triangular(context, job->operation, job->factor, job->t,
                     columns_of(job->b, part_start(job->b.columns, index, job->strips),
                                part_start(job->b.columns, index + 1, job->strips)));
}

/* With t = [t1 0; link t2], the part of b that t1 acts on depends on nothing else, and `link`
 * carries it over to the other part. An upper triangle is the same from the other end. */
static void by_halves(toise_context *context, const triangular_job *job)
{
    const triangle t = job->t;
    const int64_t half = half_of(t.matrix.rows);
    const quarters q = quarters_of(t.matrix, half);
    const triangle triangles[] = {{q.first, t.upper, t.unit}, {q.second, t.upper, t.unit}};
    const operand parts[] = {rows_of(job->b, 0, half), rows_of(job->b, half, job->b.rows)};
    const operand link = t.upper ? q.above : q.below;
    const int source = t.upper;
    const int target = !t.upper;
    if (job->operation == SOLVE) {
        tiled_triangular(context, SOLVE, job->factor, triangles[source], parts[source]);
        tiled_product(context, -1, link, parts[source], job->factor, parts[target]);
        tiled_triangular(context, SOLVE, 1, triangles[target], parts[target]);
    } else {
        tiled_triangular(context, MULTIPLY, job->factor, triangles[target], parts[target]);
        tiled_product(context, job->factor, link, parts[source], 1, parts[target]);
        tiled_triangular(context, MULTIPLY, job->factor, triangles[source], parts[source]);
    }
}

void tiled_triangular(toise_context *context, triangular_operation operation, double factor,
                      triangle t, operand b)
{
    const double work = (double)(b.rows * b.rows) * (double)b.columns;
    const int threads = tile_threads(context, work);
    const bool small =
        b.rows <= (operation == SOLVE || threads > 1 ? SOLVED_ORDER : MULTIPLIED_ORDER);
    const triangular_job job = {operation, factor, t, b, enough_parts(b.columns, threads)};
    if (job.strips > 1 && (small || b.columns >= job.strips * STRIP_COLUMNS)) {
        run_tiles(context, threads, job.strips, triangular_strip, &job);
    } else if (small) {
        blas_triangular(operation, factor, t, b);
    } else {
        by_halves(context, &job);
    }
}
