/* LAPACK does nearly all of its work through a few routines of BLAS. They are defined here, under
 * their Fortran names, so that its factorisations run in toise's tiles and on toise's threads. */
#include "linalg/routines.h"

#include "linalg/loops.h"
#include "linalg/tiles.h"

#include <cblas.h>
#include <pthread.h>
#include <string.h>
#include <toise/vector.h>

/* An operation between a matrix and a vector waits on memory, and takes this many times longer. */
static const double memory_bound = 16;

/* Fortran's signatures have no place for these, so each thread keeps them under a key. */
typedef struct {
    toise_context *context;
    double *sums; /* A vector for each thread of dsymv. */
} lapack_user;

static pthread_key_t user_key;
static bool has_key;

__attribute__((constructor)) static void make_key(void)
{
    has_key = pthread_key_create(&user_key, NULL) == 0;
}

static const lapack_user *current(void)
{
    return pthread_getspecific(user_key);
}

static int symmetric_threads(const toise_context *context, int64_t order)
{
    return tile_threads(context, memory_bound * 2 * (double)(order * order));
}

toise_status lapack_use(toise_context *context, int64_t order)
{
    lapack_user *user = NULL;
    TOISE_SCRATCH(context, user, 1);
    TOISE_SCRATCH(context, user->sums, symmetric_threads(context, order) * order);
    user->context = context;
    return has_key && pthread_setspecific(user_key, user) == 0
               ? TOISE_OK
               : TOISE_FAIL(context, TOISE_NO_MEMORY, "there is no memory for a thread's own data");
}

toise_status lapack_poll(toise_context *context)
{
    const lapack_user *own = current();
    const toise_status status = toise_poll(context);
    pthread_setspecific(user_key, own);
    return status;
}

static bool is(const char *flag, char letter)
{
    return (*flag & ~0x20) == letter;
}

/* The `rows` by `columns` matrix that a routine works with, from what it was passed. */
static operand argument(const double *data, const int *stride, const char *transpose, int rows,
                        int columns)
{
    return (operand){(char *)data, rows, columns, *stride, .transposed = is(transpose, 'N')};
}

/* Each is declared only to be defined: LAPACK is the one caller. */
#define ROUTINE(name, ...)                                                                         \
    void name(__VA_ARGS__);                                                                        \
    void name(__VA_ARGS__)

ROUTINE(dgemm_, const char *a_way, const char *b_way, const int *m, const int *n, const int *k,
        const double *factor, const double *a, const int *a_stride, const double *b,
        const int *b_stride, const double *keep, double *c, const int *c_stride)
{
    tiled_product(current()->context, *factor, argument(a, a_stride, a_way, *m, *k),
                  argument(b, b_stride, b_way, *k, *n), *keep, argument(c, c_stride, "N", *m, *n));
}

ROUTINE(dsyr2k_, const char *half, const char *way, const int *n, const int *k,
        const double *factor, const double *a, const int *a_stride, const double *b,
        const int *b_stride, const double *keep, double *c, const int *c_stride)
{
    const operand second = argument(b, b_stride, way, *n, *k);
    tiled_symmetric(current()->context, *factor, argument(a, a_stride, way, *n, *k), &second, *keep,
                    transposed_if(is(half, 'U'), argument(c, c_stride, "N", *n, *n)));
}

static void triangular(triangular_operation operation, const char *side, const char *half,
                       const char *way, const char *diagonal, double factor, const double *a,
                       const int *a_stride, operand b)
{
    const bool right = is(side, 'R');
    const int order = (int)(right ? b.columns : b.rows);
    const triangle t = {argument(a, a_stride, "N", order, order), is(half, 'U'), is(diagonal, 'U')};
    tiled_triangular(current()->context, operation, factor, flipped_if(is(way, 'N') == right, t),
                     transposed_if(right, b));
}

ROUTINE(dtrmm_, const char *side, const char *half, const char *way, const char *diagonal,
        const int *m, const int *n, const double *factor, const double *a, const int *a_stride,
        double *b, const int *b_stride)
{
    triangular(MULTIPLY, side, half, way, diagonal, *factor, a, a_stride,
               argument(b, b_stride, "N", *m, *n));
}

ROUTINE(dtrsm_, const char *side, const char *half, const char *way, const char *diagonal,
        const int *m, const int *n, const double *factor, const double *a, const int *a_stride,
        double *b, const int *b_stride)
{
    triangular(SOLVE, side, half, way, diagonal, *factor, a, a_stride,
               argument(b, b_stride, "N", *m, *n));
}

typedef struct {
    operand a;
    double factor;
    const double *x;
    int x_step;
    double keep;
    double *y;
    int y_step;
    int threads;
} vector_job;

static void general_rows(const void *state, toise_context *context, int64_t index)
{
    const vector_job *job = state;
    const int64_t first = part_start(job->a.rows, index, job->threads);
    const toise_matrix a =
        as_stored(rows_of(job->a, first, part_start(job->a.rows, index + 1, job->threads)));
    cblas_dgemv(CblasRowMajor, job->a.transposed ? CblasTrans : CblasNoTrans, (int)a.rows,
                (int)a.columns, job->factor, a.data, (int)a.stride, job->x, job->x_step, job->keep,
                job->y + first * job->y_step, job->y_step);
}

/* LAPACK's steps are never negative. */
ROUTINE(dgemv_, const char *way, const int *m, const int *n, const double *factor, const double *a,
        const int *a_stride, const double *x, const int *x_step, const double *keep, double *y,
        const int *y_step)
{
    const int threads = tile_threads(current()->context, memory_bound * 2 * *m * *n);
    if (threads == 1) {
        cblas_dgemv(CblasColMajor, is(way, 'N') ? CblasNoTrans : CblasTrans, *m, *n, *factor, a,
                    *a_stride, x, *x_step, *keep, y, *y_step);
        return;
    }
    const operand matrix = transposed_if(!is(way, 'N'), argument(a, a_stride, "N", *m, *n));
    const vector_job job = {matrix, *factor, x, *x_step, *keep, y, *y_step, threads};
    run_tiles(current()->context, threads, threads, general_rows, &job);
}

typedef struct {
    toise_matrix a;
    bool upper; /* Of its rows, as we see them. */
    const double *x;
    double *sums;
    int threads;
} symmetric_job;

static void symmetric_rows(const void *state, toise_context *context, int64_t index)
{
    const symmetric_job *job = state;
    const int64_t order = job->a.rows;
    const int64_t first = strip_start(order, index, job->threads);
    const int64_t end = strip_start(order, index + 1, job->threads);
    double *sum = memset(job->sums + index * order, 0, (size_t)order * sizeof *sum);
    TOISE_SIMD_SELECT(context, linalg_loops)
        ->add_symmetric_rows(job->a, job->upper, job->upper ? order - end : first, end - first,
                             job->x, sum);
}

/* BLAS has no call for some rows of this product, so threads share it through a loop of our own. */
ROUTINE(dsymv_, const char *half, const int *n, const double *factor, const double *a,
        const int *a_stride, const double *x, const int *x_step, const double *keep, double *y,
        const int *y_step)
{
    const int threads = symmetric_threads(current()->context, *n);
    if (threads == 1 || *x_step != 1 || *y_step != 1 || *keep != 0) {
        cblas_dsymv(CblasColMajor, is(half, 'U') ? CblasUpper : CblasLower, *n, *factor, a,
                    *a_stride, x, *x_step, *keep, y, *y_step);
        return;
    }
    const symmetric_job job = {
        {(double *)a, *n, *n, *a_stride}, is(half, 'L'), x, current()->sums, threads};
    run_tiles(current()->context, threads, threads, symmetric_rows, &job);
    memset(y, 0, (size_t)*n * sizeof *y);
    for (int64_t i = 0; i < threads; i++) {
        toise_add_scaled(current()->context, *n, *factor, job.sums + i * *n, y);
    }
}
