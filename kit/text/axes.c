/* The leading axes of the features, by randomised subspace iteration on X^T W X: Halko, Martinsson
 * and Tropp, "Finding structure with randomness" (2011), algorithms 4.4 and 5.3. */
#include "text/sample.h"

#include <toise/linalg.h>
#include <toise/parallel.h>
#include <toise/random.h>

/* An eigenvalue below this share of the largest is the rounding of floats, and has no axis. */
#define NEGLIGIBLE 1e-6

enum {
    SPARE_AXES = 4, /* They speed up the convergence of the last that are wanted. */
    ITERATIONS = 6,
};

typedef struct {
    const text_sample *sample;
    toise_matrix axes;
} axes_job;

/* product = X^T W X basis, for LANES columns. */
static toise_status multiply_panel(toise_context *context, const text_sample *sample,
                                   toise_matrix basis, toise_matrix product)
{
    panel_row *panel = NULL;
    panel_row *fitted = NULL;
    TOISE_SCRATCH(context, panel, sample->x.columns);
    TOISE_SCRATCH(context, fitted, sample->count);
    for (int64_t j = 0; j < sample->x.columns; j++) {
        for (int l = 0; l < LANES; l++) {
            panel[j].lane[l] = (float)toise_row(basis, j)[l];
        }
    }
    TOISE_TRY(sparse_times_panel(context, &sample->x, panel, fitted));
    for (int64_t i = 0; i < sample->count; i++) {
        for (int l = 0; l < LANES; l++) {
            fitted[i].lane[l] *= (float)sample->weights[i];
        }
    }
    TOISE_TRY(sparse_times_panel(context, &sample->transposed, fitted, panel));
    for (int64_t j = 0; j < sample->x.columns; j++) {
        for (int l = 0; l < LANES; l++) {
            toise_row(product, j)[l] = panel[j].lane[l];
        }
    }
    return toise_poll(context);
}

/* Leaves an orthonormal `basis` of the leading subspace, and X^T W X basis in `product`. */
static toise_status iterate(toise_context *context, const text_sample *sample, toise_matrix basis,
                            toise_matrix product)
{
    toise_matrix triangle;
    TOISE_TRY(toise_scratch_matrix(context, basis.columns, basis.columns, &triangle));
    /* A stream of its own: the axes of the same texts are the same in every fit. */
    toise_random random = toise_random_from(0);
    for (int64_t k = 0; k < sample->x.columns * product.columns; k++) {
        product.data[k] = toise_random_uniform(&random) - 0.5;
    }
    const toise_mark mark = toise_scratch_mark(context);
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        toise_copy(product, basis);
        TOISE_TRY(toise_qr(context, basis, triangle));
        for (int64_t first = 0; first < basis.columns; first += LANES) {
            TOISE_TRY(multiply_panel(context, sample, toise_columns(basis, first, LANES),
                                     toise_columns(product, first, LANES)));
            toise_rewind(context, mark, TOISE_OK);
        }
    }
    return TOISE_OK;
}

/* Copies an axis, with the sign that makes its largest entry positive. */
static void copy_axis(toise_matrix from, toise_matrix to)
{
    double largest = 0;
    for (int64_t j = 0; j < to.rows; j++) {
        if (fabs(*toise_row(from, j)) > fabs(largest)) {
            largest = *toise_row(from, j);
        }
    }
    for (int64_t j = 0; j < to.rows; j++) {
        *toise_row(to, j) = largest > 0 ? *toise_row(from, j) : -*toise_row(from, j);
    }
}

static toise_status find_axes(void *state, toise_context *context, int64_t index)
{
    const axes_job *job = state;
    const int64_t width = LANES * groups_for(job->axes.columns + SPARE_AXES, LANES);
    /* QR needs as many rows as columns. Any beyond the features stay zero in the product. */
    const int64_t height = job->axes.rows > width ? job->axes.rows : width;
    toise_matrix basis;
    toise_matrix product;
    toise_matrix rotation;
    double *values = NULL;
    TOISE_TRY(toise_scratch_matrix(context, height, width, &basis));
    TOISE_TRY(toise_scratch_matrix(context, height, width, &product));
    TOISE_TRY(toise_scratch_matrix(context, width, width, &rotation));
    TOISE_SCRATCH(context, values, width);
    TOISE_TRY(iterate(context, job->sample, basis, product));
    toise_multiply(context, TOISE_ATB, basis, product, rotation);
    TOISE_TRY(toise_eigen(context, rotation, values, rotation));
    const toise_matrix rising_axes = product;
    toise_multiply(context, TOISE_ABT, basis, rotation, rising_axes);
    for (int64_t a = 0; a < job->axes.columns; a++) {
        if (values[width - 1 - a] > NEGLIGIBLE * values[width - 1]) {
            copy_axis(toise_columns(rising_axes, width - 1 - a, 1), toise_columns(job->axes, a, 1));
        }
    }
    return TOISE_OK;
}

toise_status axes_fit(toise_context *context, const text_sample *sample, toise_matrix axes)
{
    /* On one thread, since the rounding of dense products depends on how many share them. */
    axes_job job = {sample, axes};
    const toise_loop loop = {
        .size = sizeof loop, .count = 1, .state = &job, .task = find_axes, .one_thread_each = true};
    return toise_run_loop(context, &loop);
}
