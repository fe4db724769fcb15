/* The gradient of a cost in the rows of a kernel matrix. With G its symmetric gradient in that
 * matrix, row i gets 2 sum over j of G_ij times the gradient of k(x_i, x_j) in x_i.
 *
 * A kernel without slopes is differentiated numerically. That takes two more kernel matrices if it
 * is a function of the Euclidean distance, and otherwise two for each column. */
#include <toise/kit/float_kernels.h>

enum { PROBED_ROWS = 12 };

/* The step of a difference, as a share of the rows' spread. */
static const double relative_step = 1e-5;
/* Between rows nearer than this share of the spread, a difference is only rounding. */
static const double nearest = 1e-3;
/* Values this near, as a share of the diagonal, are equal but for rounding. */
static const double tolerance = 1e-6;

/* Row i of by_x becomes the sum over j of weight (i, j) times x_j - x_i. */
static void sum_differences(toise_context *context, toise_floats x, toise_floats weights,
                            toise_floats by_x)
{
    for (int64_t i = 0; i < weights.rows; i++) {
        float *row = toise_floats_row(weights, i);
        float total = 0;
        row[i] = 0;
#pragma omp simd reduction(+ : total)
        for (int64_t j = 0; j < weights.columns; j++) {
            total += row[j];
        }
        row[i] = -total;
    }
    toise_floats_multiply(context, TOISE_AB, weights, x, by_x);
}

static toise_status use_slopes(toise_context *context, const toise_float_gram *gram,
                               toise_floats weights, toise_floats by_x)
{
    for (int64_t i = 0; i < weights.rows; i++) {
        float *row = toise_floats_row(weights, i);
        const float *slopes = toise_floats_row(gram->slopes, i);
#pragma omp simd
        for (int64_t j = i; j < weights.columns; j++) {
            row[j] *= 2 * slopes[j];
        }
    }
    toise_mirror_upper(context, weights);
    const toise_kernel *slots = (const toise_kernel *)toise_part_plugin(gram->kernel);
    if (!slots->float_tile || !slots->float_gradient) {
        sum_differences(context, gram->x, weights, by_x);
        return TOISE_OK;
    }
    toise_float_gradient sum = {.size = sizeof sum,
                                .x_transposed = gram->x_transposed,
                                .weights = weights,
                                .gradient = by_x};
    return slots->float_gradient(toise_part_self(gram->kernel), context, &sum);
}

/* The rows in double precision, and room for two kernel matrices. */
typedef struct {
    toise_matrix x;
    double spread; /* The root mean squared distance from the first row. */
    toise_matrix moved;
    toise_matrix before;
    toise_matrix after;
} differences;

/* Whether some pairs of rows have the values of other pairs that lie as far apart, but elsewhere
 * and along the diagonal of the space. */
static toise_status depends_on_distance(toise_context *context, const toise_float_gram *gram,
                                        toise_matrix x, bool *depends)
{
    const int64_t count = x.rows < PROBED_ROWS ? x.rows : PROBED_ROWS;
    toise_matrix rows;
    toise_matrix others;
    TOISE_TRY(toise_scratch_matrix(context, count, x.columns, &rows));
    TOISE_TRY(toise_scratch_matrix(context, count, x.columns, &others));
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = i * x.rows / count;
        const double distance2 = toise_distance2(context, x.columns, x.data, toise_row(x, row));
        toise_copy(toise_rows(x, row, 1), toise_rows(rows, i, 1));
        toise_fill(toise_rows(others, i, 1), sqrt(distance2 / (double)x.columns));
    }
    double values[PROBED_ROWS];
    double other_values[PROBED_ROWS];
    TOISE_TRY(toise_kernel_fill(context, gram->kernel, toise_rows(rows, 0, 1), rows,
                                toise_view(values, 1, count)));
    TOISE_TRY(toise_kernel_fill(context, gram->kernel, toise_rows(others, 0, 1), others,
                                toise_view(other_values, 1, count)));
    *depends = true;
    for (int64_t i = 0; i < count; i++) {
        *depends &= fabs(values[i] - other_values[i]) <= tolerance * gram->diagonal;
    }
    return TOISE_OK;
}

/* Stretching all the rows by 1 + h changes k(d) by h d k'(d). */
static toise_status estimate_slopes(toise_context *context, toise_float_gram *gram,
                                    const differences *work)
{
    const toise_matrix x = work->x;
    toise_scale(context, x.rows * x.columns, 1 + relative_step, work->moved.data);
    TOISE_TRY(toise_kernel_gram(context, gram->kernel, x, work->before));
    TOISE_TRY(toise_kernel_gram(context, gram->kernel, work->moved, work->after));
    TOISE_TRY(toise_padded_square(context, x.rows, &gram->slopes));
    const double least2 = pow(nearest * work->spread, 2);
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < i; j++) {
            const double distance2 =
                toise_distance2(context, x.columns, toise_row(x, i), toise_row(x, j));
            const double fall = toise_row(work->before, i)[j] - toise_row(work->after, i)[j];
            if (distance2 > least2) {
                toise_floats_row(gram->slopes, j)[i] = (float)(fall / (relative_step * distance2));
            }
        }
    }
    return TOISE_OK;
}

/* The kernel between the rows with one column shifted, and the rows as they are. */
static toise_status fill_shifted(toise_context *context, const toise_part *kernel,
                                 const differences *work, int64_t column, double shift,
                                 toise_matrix values)
{
    toise_copy(work->x, work->moved);
    for (int64_t i = 0; i < work->x.rows; i++) {
        toise_row(work->moved, i)[column] += shift;
    }
    return toise_kernel_fill(context, kernel, work->moved, work->x, values);
}

/* Central differences, which are 0 at a symmetric kink. */
static toise_status differentiate_columns(toise_context *context, const toise_part *kernel,
                                          const differences *work, toise_floats weights,
                                          toise_floats by_x)
{
    const double step = relative_step * work->spread;
    toise_mirror_upper(context, weights);
    for (int64_t c = 0; c < by_x.columns; c++) {
        TOISE_TRY(fill_shifted(context, kernel, work, c, -step, work->before));
        TOISE_TRY(fill_shifted(context, kernel, work, c, step, work->after));
        for (int64_t i = 0; i < by_x.rows; i++) {
            double change = 0;
            for (int64_t j = 0; j < by_x.rows; j++) {
                change += toise_floats_row(weights, i)[j] *
                          (toise_row(work->after, i)[j] - toise_row(work->before, i)[j]);
            }
            toise_floats_row(by_x, i)[c] = (float)(change / step);
        }
    }
    return TOISE_OK;
}

static toise_status use_differences(toise_context *context, toise_float_gram gram,
                                    toise_floats weights, toise_floats by_x)
{
    const int64_t count = gram.x.rows;
    differences work;
    TOISE_TRY(toise_scratch_matrix(context, count, gram.x.columns, &work.x));
    toise_from_floats(context, gram.x, work.x);
    TOISE_TRY(toise_scratch_copy(context, work.x, &work.moved));
    TOISE_TRY(toise_scratch_matrix(context, count, count, &work.before));
    TOISE_TRY(toise_scratch_matrix(context, count, count, &work.after));
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        squares += toise_distance2(context, work.x.columns, work.x.data, toise_row(work.x, i));
    }
    work.spread = squares > 0 ? sqrt(squares / (double)count) : 1;

    bool by_distance = false;
    TOISE_TRY(depends_on_distance(context, &gram, work.x, &by_distance));
    if (!by_distance) {
        return differentiate_columns(context, gram.kernel, &work, weights, by_x);
    }
    TOISE_TRY(estimate_slopes(context, &gram, &work));
    return use_slopes(context, &gram, weights, by_x);
}

toise_status toise_float_gram_gradient(toise_context *context, const toise_float_gram *gram,
                                       toise_floats by_values, toise_floats by_x)
{
    const toise_mark mark = toise_scratch_mark(context);
    if (!gram->slopes.data) {
        return toise_rewind(context, mark, use_differences(context, *gram, by_values, by_x));
    }
    return toise_rewind(context, mark, use_slopes(context, gram, by_values, by_x));
}
