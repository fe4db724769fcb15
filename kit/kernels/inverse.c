#include "inverse.h"

#include <toise/parallel.h>

/* The work of a loop is counted in plain operations, and these loops do so many in the time of one.
 */
static const double operations_at_once = 20;

/* Row i of U is that of a, less the sum over k < i of U_ki times row k, over U_ii. */
static void eliminate_square(toise_floats a, int64_t strip, int64_t panel)
{
    for (int64_t i = strip; i < strip + TOISE_PADDING; i++) {
        for (int64_t k = 0; k < strip; k++) {
            const float *above = toise_floats_row(a, k);
            for (int64_t j = panel; j < panel + TOISE_PADDING; j++) {
                toise_floats_row(a, i)[j] -= above[i] * above[j];
            }
        }
    }
}

static bool factor_strip(toise_floats a, int64_t first)
{
    for (int64_t i = first; i < first + TOISE_PADDING; i++) {
        float *row = toise_floats_row(a, i);
        for (int64_t k = first; k < i; k++) {
            const float *above = toise_floats_row(a, k);
            for (int64_t j = i; j < a.columns; j++) {
                row[j] -= above[i] * above[j];
            }
        }
        if (!(row[i] > 0)) {
            return false;
        }
        row[i] = 1 / sqrtf(row[i]);
        for (int64_t j = i + 1; j < a.columns; j++) {
            row[j] *= row[i];
        }
    }
    return true;
}

/* Row i of T comes from that of the identity in the same way. */
static void invert_panel(toise_floats upper, toise_floats factor, int64_t first)
{
    for (int64_t i = first; i < upper.rows; i++) {
        float *row = toise_floats_row(factor, i);
        for (int64_t j = first; j < first + TOISE_PADDING; j++) {
            for (int64_t k = j; k < i; k++) {
                row[j] -= toise_floats_row(upper, k)[i] * toise_floats_row(factor, k)[j];
            }
            row[j] *= toise_floats_row(upper, i)[i];
        }
    }
}

static void upper_panel(toise_floats a, toise_floats b, bool triangular, toise_floats c,
                        int64_t first)
{
    const int64_t end = first + TOISE_PADDING;
    for (int64_t i = 0; i < end && i < c.rows; i++) {
        float *row = toise_floats_row(c, i);
        memset(row + first, 0, TOISE_PADDING * sizeof *row);
        for (int64_t k = triangular ? first : 0; k < a.rows; k++) {
            for (int64_t j = first; j < end; j++) {
                row[j] += toise_floats_row(a, k)[i] * toise_floats_row(b, k)[j];
            }
        }
    }
}

static void subtract_upper_gram(toise_floats a, toise_floats c)
{
    for (int64_t k = 0; k < a.rows; k++) {
        const float *row = toise_floats_row(a, k);
        for (int64_t i = 0; i < c.rows; i++) {
            for (int64_t j = i; j < c.columns; j++) {
                toise_floats_row(c, i)[j] -= row[i] * row[j];
            }
        }
    }
}

/* Each row is replaced only after the rows that need it. */
static void lower_product(toise_floats lower, bool transposed, toise_floats b)
{
    for (int64_t done = 0; done < b.rows; done++) {
        const int64_t i = transposed ? done : b.rows - 1 - done;
        for (int64_t j = 0; j < b.columns; j++) {
            float sum = 0;
            for (int64_t k = transposed ? i : 0; k < (transposed ? b.rows : i + 1); k++) {
                const float entry =
                    transposed ? toise_floats_row(lower, k)[i] : toise_floats_row(lower, i)[k];
                sum += entry * toise_floats_row(b, k)[j];
            }
            toise_floats_row(b, i)[j] = sum;
        }
    }
}

static void transpose(toise_floats from, toise_floats to)
{
    for (int64_t i = 0; i < from.rows; i++) {
        for (int64_t j = 0; j < from.columns; j++) {
            toise_floats_row(to, j)[i] = toise_floats_row(from, i)[j];
        }
    }
}

static void mirror_upper(toise_floats a)
{
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < i; j++) {
            toise_floats_row(a, i)[j] = toise_floats_row(a, j)[i];
        }
    }
}

const inverse_loops inverse_loops_reference = {.eliminate_square = eliminate_square,
                                               .factor_strip = factor_strip,
                                               .invert_panel = invert_panel,
                                               .upper_panel = upper_panel,
                                               .subtract_upper_gram = subtract_upper_gram,
                                               .lower_product = lower_product,
                                               .transpose = transpose,
                                               .mirror_upper = mirror_upper};

/* In each of these loops the threads take a panel at a time, so their count changes no bit. */
typedef struct {
    toise_floats a;
    toise_floats b;
    bool triangular;
    toise_floats c;
} product_job;

/* The last panels are the highest, so they go first. */
static toise_status multiply_panel(void *state, toise_context *context, int64_t index)
{
    const product_job *job = state;
    const int64_t first = toise_padded(job->c.rows) - (index + 1) * TOISE_PADDING;
    TOISE_SIMD_SELECT(context, inverse_loops)
        ->upper_panel(job->a, job->b, job->triangular, job->c, first);
    return TOISE_OK;
}

toise_status toise_upper_product(toise_context *context, toise_floats a, toise_floats b,
                                 bool triangular, toise_floats c)
{
    const double operations =
        (double)c.rows * (double)c.rows * (double)a.rows / (triangular ? 3 : 1);
    return toise_parallel(context, toise_padded(c.rows) / TOISE_PADDING,
                          operations / operations_at_once, multiply_panel,
                          &(product_job){a, b, triangular, c});
}

void toise_subtract_upper_gram(const toise_context *context, toise_floats a, toise_floats c)
{
    TOISE_SIMD_SELECT(context, inverse_loops)->subtract_upper_gram(a, c);
}

void toise_lower_product(const toise_context *context, toise_floats lower, bool transposed,
                         toise_floats b)
{
    TOISE_SIMD_SELECT(context, inverse_loops)->lower_product(lower, transposed, b);
}

void toise_transpose_block(const toise_context *context, toise_floats from, toise_floats to)
{
    TOISE_SIMD_SELECT(context, inverse_loops)->transpose(from, to);
}

void toise_mirror_upper(const toise_context *context, toise_floats a)
{
    TOISE_SIMD_SELECT(context, inverse_loops)->mirror_upper(a);
}

typedef struct {
    const inverse_loops *loops;
    toise_floats a;
    toise_floats factor;
    int64_t strip;
} inverse_job;

static toise_status eliminate_in_panel(void *state, toise_context *context, int64_t index)
{
    const inverse_job *job = state;
    job->loops->eliminate_square(job->a, job->strip, job->strip + index * TOISE_PADDING);
    return TOISE_OK;
}

static toise_status invert_in_panel(void *state, toise_context *context, int64_t index)
{
    const inverse_job *job = state;
    job->loops->invert_panel(job->a, job->factor, index * TOISE_PADDING);
    return TOISE_OK;
}

toise_status toise_invert_factor(toise_context *context, toise_floats a, double ridge,
                                 toise_floats factor)
{
    /* The padding becomes a block of the identity. */
    const int64_t order = a.rows;
    a.rows = a.columns = toise_padded(order);
    for (int64_t i = 0; i < a.rows; i++) {
        float *row = toise_floats_row(a, i);
        memset(row + order, 0, (size_t)(a.columns - order) * sizeof *row);
        row[i] += i < order ? (float)ridge : 1;
        toise_floats_row(factor, i)[i] = 1;
    }
    inverse_job job = {TOISE_SIMD_SELECT(context, inverse_loops), a, factor, 0};
    for (; job.strip < order; job.strip += TOISE_PADDING) {
        const int64_t columns = a.columns - job.strip;
        const double operations = 2.0 * TOISE_PADDING * (double)(job.strip * columns);
        TOISE_TRY(toise_parallel(context, columns / TOISE_PADDING, operations / operations_at_once,
                                 eliminate_in_panel, &job));
        if (!job.loops->factor_strip(a, job.strip)) {
            return TOISE_FAIL(context, TOISE_DOMAIN, "the kernel matrix is not positive definite");
        }
    }
    const double operations = pow((double)order, 3) / 3;
    return toise_parallel(context, a.rows / TOISE_PADDING, operations / operations_at_once,
                          invert_in_panel, &job);
}
