/* With P = (K + ridge I)^-1 and A = P V, the left-out residual of row i is R_i = A_i / P_ii. If S_i
 * is the loss's gradient in R_i, over P_ii, then its gradient in K is
 *
 *     P diag(S_i . R_i) P - (P S A^T + A S^T P) / 2. */
#include "batch.h"

#include "inverse.h"
#include <toise/vector.h>

typedef struct {
    toise_floats columns; /* The transpose of z. */
    toise_floats inverse;
    toise_floats slopes;
    toise_floats solved; /* A */
    toise_matrix residuals;
    toise_matrix by_residuals;
    toise_floats by_kernel;
} workspace;

static toise_status invert_kernel(toise_context *context, const batch *self, workspace *work)
{
    TOISE_TRY(padded_transpose(context, self->z, &work->columns));
    TOISE_TRY(padded_square(context, self->z.rows, &work->inverse));
    TOISE_TRY(padded_square(context, self->z.rows, &work->slopes));
    TOISE_TRY(padded_square(context, self->z.rows, &work->by_kernel));
    const toise_floats factor = work->by_kernel; /* Its room is free until later. */
    const kernel_tile tile = {self->shape, self->z, work->columns, work->inverse, work->slopes};
    TOISE_TRY(fill_upper(context, &tile));
    TOISE_TRY(invert_factor(context, work->inverse, self->ridge, factor));
    TOISE_SIMD_SELECT(context, inverse_loops)->upper_product(factor, factor, true, work->inverse);
    TOISE_SIMD_SELECT(context, inverse_loops)->mirror_upper(work->inverse);
    return TOISE_OK;
}

static toise_status find_residuals(toise_context *context, const batch *self, workspace *work)
{
    const int64_t count = self->z.rows;
    const int64_t width = self->points.columns;
    TOISE_TRY(toise_scratch_floats(context, count, width, &work->solved));
    TOISE_TRY(toise_scratch_matrix(context, count, width, &work->residuals));
    TOISE_TRY(toise_scratch_matrix(context, count, width, &work->by_residuals));
    toise_floats_multiply(context, TOISE_AB, work->inverse, self->points, work->solved);
    toise_from_floats(context, work->solved, work->residuals);
    for (int64_t i = 0; i < count; i++) {
        toise_scale(context, width, 1.0 / toise_floats_row(work->inverse, i)[i],
                    toise_row(work->residuals, i));
    }
    return TOISE_OK;
}

static void squared_error(const toise_context *context, batch *self, const workspace *work)
{
    const int64_t count = work->residuals.rows * work->residuals.columns;
    const double *residuals = work->residuals.data;
    const double total = toise_dot(context, count, residuals, residuals) + 1e-12;
    self->value = log(total);
    toise_add_scaled(context, count, 2 / total, residuals, work->by_residuals.data);
}

/* The left-out prediction is the class's unit vector less the residual, which puts the classes'
 * shares back. */
static void log_loss(const toise_context *context, batch *self, const workspace *work)
{
    const int64_t classes = work->residuals.columns;
    const double share = 1 / (double)work->residuals.rows;
    for (int64_t i = 0; i < work->residuals.rows; i++) {
        const double *residual = toise_row(work->residuals, i);
        double *slope = toise_row(work->by_residuals, i);
        const int32_t label = self->labels[i];
        double largest = -INFINITY;
        for (int64_t k = 0; k < classes; k++) {
            slope[k] = self->sharpness * ((k == label) - residual[k]);
            largest = slope[k] > largest ? slope[k] : largest;
        }
        for (int64_t k = 0; k < classes; k++) {
            slope[k] = slope[k] - largest > -30 ? slope[k] - largest : -30;
        }
        toise_exp(context, classes, slope);
        const double total = toise_sum(context, classes, slope);
        self->value += share * (log(total) + largest - self->sharpness * (1 - residual[label]));
        for (int64_t k = 0; k < classes; k++) {
            slope[k] = share * self->sharpness * ((k == label) - slope[k] / total);
            self->by_log_sharpness -= slope[k] * ((k == label) - residual[k]);
        }
    }
}

/* The gradient in K, as a sum of products left_k^T right_k of rows. */
typedef struct {
    toise_floats left;
    toise_floats right;
} terms;

/* Adds a term whose two rows are `step` floats from one entry to the next. */
static void add_term(terms *sum, float factor, const float *left, const float *right, int64_t step)
{
    float *to_left = toise_floats_row(sum->left, sum->left.rows++);
    float *to_right = toise_floats_row(sum->right, sum->right.rows++);
#pragma omp simd
    for (int64_t j = 0; j < sum->left.columns; j++) {
        to_left[j] = factor * left[j * step];
        to_right[j] = right[j * step];
    }
}

static toise_status differentiate_kernel(toise_context *context, workspace *work)
{
    const int64_t count = work->solved.rows;
    const int64_t width = work->solved.columns;
    double *weights;
    double negligible = 0;
    TOISE_SCRATCH(context, weights, count);
    for (int64_t i = 0; i < count; i++) {
        double *slope = toise_row(work->by_residuals, i);
        toise_scale(context, width, 1.0 / toise_floats_row(work->inverse, i)[i], slope);
        weights[i] = toise_dot(context, width, slope, toise_row(work->residuals, i));
        negligible += 1e-3 * fabs(weights[i]) / (double)count;
    }
    toise_floats scaled;
    toise_floats pulled;
    TOISE_TRY(toise_scratch_floats(context, count, width, &scaled));
    TOISE_TRY(toise_scratch_floats(context, count, width, &pulled));
    toise_to_floats(context, work->by_residuals, scaled);
    toise_floats_multiply(context, TOISE_AB, work->inverse, scaled, pulled);

    terms sum;
    TOISE_TRY(padded_floats(context, count + 2 * width, count, &sum.left));
    TOISE_TRY(padded_floats(context, count + 2 * width, count, &sum.right));
    sum.left.rows = sum.right.rows = 0;
    for (int64_t i = 0; i < count; i++) {
        /* A row that is predicted with confidence weighs next to nothing. */
        if (fabs(weights[i]) > negligible) {
            const float *row = toise_floats_row(work->inverse, i);
            add_term(&sum, (float)weights[i], row, row, 1);
        }
    }
    for (int64_t k = 0; k < width; k++) {
        add_term(&sum, -0.5F, pulled.data + k, work->solved.data + k, width);
        add_term(&sum, -0.5F, work->solved.data + k, pulled.data + k, width);
    }
    TOISE_SIMD_SELECT(context, inverse_loops)
        ->upper_product(sum.left, sum.right, false, work->by_kernel);
    return TOISE_OK;
}

/* Each pair pulls its two rows together or apart, by the gradient in its kernel value times the
 * kernel's slope. */
static void differentiate_rows(toise_context *context, batch *self, const workspace *work)
{
    const toise_floats pulls = work->by_kernel;
    for (int64_t i = 0; i < pulls.rows; i++) {
        float *pull = toise_floats_row(pulls, i);
        const float *slopes = toise_floats_row(work->slopes, i);
        self->by_log_ridge += self->ridge * pull[i];
        pull[i] = 0;
#pragma omp simd
        for (int64_t j = i + 1; j < pulls.columns; j++) {
            pull[j] *= 2 * slopes[j];
        }
    }
    TOISE_SIMD_SELECT(context, inverse_loops)->mirror_upper(pulls);
    if (self->shape == PRODUCT) {
        TOISE_SIMD_SELECT(context, tile_loops)->sum_signs(work->columns, pulls, self->by_z);
        return;
    }
    for (int64_t i = 0; i < pulls.rows; i++) {
        float *pull = toise_floats_row(pulls, i);
        float total = 0;
#pragma omp simd reduction(+ : total)
        for (int64_t j = 0; j < pulls.columns; j++) {
            total += pull[j];
        }
        pull[i] = -total;
    }
    toise_floats_multiply(context, TOISE_AB, pulls, self->z, self->by_z);
}

static toise_status evaluate(toise_context *context, batch *self)
{
    workspace work;
    self->value = self->by_log_ridge = self->by_log_sharpness = 0;
    TOISE_TRY(invert_kernel(context, self, &work));
    TOISE_TRY(find_residuals(context, self, &work));
    (self->labels ? log_loss : squared_error)(context, self, &work);
    TOISE_TRY(differentiate_kernel(context, &work));
    differentiate_rows(context, self, &work);
    return TOISE_OK;
}

toise_status evaluate_batch(toise_context *context, batch *self)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, evaluate(context, self));
}
