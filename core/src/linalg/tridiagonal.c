/* Householder's reduction to a tridiagonal matrix: LAPACK's dsytrd and dorgtr, a panel at a time so
 * that it can be cancelled. LAPACK works on our upper triangle, and leaves a reflector in each row.
 */
#include "linalg/routines.h"
#include "linalg/tiles.h"

enum { PANEL = 32, REFLECTORS = 96 };

/* lapack.h leaves this one out. */
#define LAPACK_dlatrd LAPACK_GLOBAL(dlatrd, DLATRD)
void LAPACK_dlatrd(const char *triangle, const int *size, const int *count, double *a,
                   const int *stride, double *beside, double *scales, double *w,
                   const int *w_stride, size_t triangle_length);

typedef struct {
    toise_matrix a;
    double *beside;
    double *scales;    /* Of the reflectors. */
    double *workspace; /* REFLECTORS rows, as wide as any of the matrices. */
    double *triangle;  /* REFLECTORS squared. */
} reduction;

static toise_matrix from_corner(toise_matrix a, int64_t first)
{
    return toise_columns(toise_rows(a, first, a.rows), first, a.columns);
}

static void reduce_panel(toise_context *context, const reduction *job, int64_t first)
{
    const toise_matrix a = from_corner(job->a, first);
    const int size = (int)a.rows;
    const int count = size < PANEL ? size : PANEL;
    const int stride = lapack_stride(a);
    LAPACK_dlatrd("L", &size, &count, a.data, &stride, job->beside + first, job->scales + first,
                  job->workspace, &size, 1);
    if (size > count) {
        const operand reflectors =
            transposed(columns_of(rows_of(of_doubles(a), 0, count), count, size));
        const operand images = transposed(
            columns_of(of_doubles(toise_view(job->workspace, count, size)), count, size));
        tiled_symmetric(context, -1, reflectors, &images, 1,
                        transposed(of_doubles(from_corner(a, count))));
    }
}

/* Applies the reflectors from `first` to the rows of `c` (side "R", since LAPACK sees it
 * transposed) or to its columns ("L"). `c` starts where they do: at first + 1. */
static void reflect(const reduction *job, int64_t first, const char *side, toise_matrix c)
{
    const double *reflectors = toise_row(job->a, first) + first + 1;
    const int stride = lapack_stride(job->a);
    const int length = (int)(job->a.rows - first - 1);
    const int count = length < REFLECTORS ? length : REFLECTORS;
    const int shape[] = {(int)c.columns, (int)c.rows, lapack_stride(c)};
    LAPACK_dlarft("F", "C", &length, &count, reflectors, &stride, job->scales + first,
                  job->triangle, &count);
    LAPACK_dlarfb(side, "N", "F", "C", &shape[0], &shape[1], &count, reflectors, &stride,
                  job->triangle, &count, c.data, &shape[2], job->workspace, &shape[side[0] == 'L']);
}

static toise_status reduce(toise_context *context, reduction job, toise_matrix b, toise_matrix q)
{
    const int64_t size = job.a.rows;
    TOISE_TRY(require_finite_lower(context, job.a));
    TOISE_TRY(lapack_use(context, size));
    TOISE_SCRATCH(context, job.scales, size);
    TOISE_SCRATCH(context, job.workspace, REFLECTORS * (size > b.columns ? size : b.columns));
    TOISE_SCRATCH(context, job.triangle, REFLECTORS * REFLECTORS);
    toise_mirror(job.a);
    for (int64_t first = 0; first < size; first += PANEL) {
        reduce_panel(context, &job, first);
        TOISE_TRY(lapack_poll(context));
    }
    for (int64_t first = 0; first < size - 1 && b.columns > 0; first += REFLECTORS) {
        reflect(&job, first, "R", toise_rows(b, first + 1, size));
        TOISE_TRY(lapack_poll(context));
    }
    if (!q.data) {
        return TOISE_OK;
    }
    toise_set_identity(q);
    for (int64_t first = (size - 2) / REFLECTORS * REFLECTORS; first >= 0 && size > 1;
         first -= REFLECTORS) {
        reflect(&job, first, "L", from_corner(q, first + 1));
        TOISE_TRY(lapack_poll(context));
    }
    return TOISE_OK;
}

toise_status toise_tridiagonalize(toise_context *context, toise_matrix a, double *beside,
                                  toise_matrix b, toise_matrix q)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark,
                        reduce(context, (reduction){.a = a, .beside = beside}, b, q));
}
