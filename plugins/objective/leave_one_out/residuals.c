/* If S_i is the cost's gradient in R_i, over P_ii, then its gradient in K is
 *
 *     P diag(S_i . R_i) P - (P S A^T + A S^T P) / 2. */
#include "residuals.h"

#include <toise/vector.h>

/* Rows whose S_i . R_i is below this share of the mean are skipped in the first term. */
static const double negligible_share = 1e-3;

/* An intercept takes q q^T / 1^T q from P, where q = P 1. The other formulas hold as they are. */
static toise_status allow_intercept(toise_context *context, toise_floats inverse)
{
    double *sums;
    TOISE_SCRATCH(context, sums, inverse.rows);
    for (int64_t i = 0; i < inverse.rows; i++) {
        for (int64_t j = 0; j < inverse.rows; j++) {
            sums[i] += toise_floats_row(inverse, i)[j];
        }
    }
    const double total = toise_sum(context, inverse.rows, sums);
    for (int64_t i = 0; i < inverse.rows; i++) {
        for (int64_t j = 0; j < inverse.rows; j++) {
            toise_floats_row(inverse, i)[j] -= (float)(sums[i] * sums[j] / total);
        }
    }
    return TOISE_OK;
}

static toise_status invert_kernel(toise_context *context, const toise_part *kernel, toise_floats z,
                                  left_out_fit *fit)
{
    TOISE_TRY(toise_fill_float_gram(context, kernel, z, true, &fit->gram));
    TOISE_TRY(toise_padded_square(context, z.rows, &fit->spare));
    fit->inverse = fit->gram.values;
    TOISE_TRY(
        toise_invert_factor(context, fit->inverse, fit->ridge * fit->gram.diagonal, fit->spare));
    TOISE_TRY(toise_upper_product(context, fit->spare, fit->spare, true, fit->inverse));
    toise_mirror_upper(context, fit->inverse);
    bool needs_intercept = false;
    TOISE_TRY(toise_needs_intercept(context, kernel, z.columns, &needs_intercept));
    return needs_intercept && z.rows > 1 ? allow_intercept(context, fit->inverse) : TOISE_OK;
}

toise_status find_residuals(toise_context *context, const toise_part *kernel, toise_floats z,
                            toise_floats points, double ridge, left_out_fit *fit)
{
    const toise_mark mark = toise_scratch_mark(context);
    fit->ridge = ridge;
    toise_status status = invert_kernel(context, kernel, z, fit);
    while (status == TOISE_DOMAIN) {
        TOISE_TRY(toise_rewind(context, mark, toise_raise_ridge(context, kernel, &fit->ridge)));
        status = invert_kernel(context, kernel, z, fit);
    }
    TOISE_TRY(status);
    TOISE_TRY(toise_scratch_floats(context, z.rows, points.columns, &fit->solved));
    TOISE_TRY(toise_scratch_matrix(context, z.rows, points.columns, &fit->residuals));
    TOISE_TRY(toise_scratch_matrix(context, z.rows, points.columns, &fit->by_residuals));
    toise_floats_multiply(context, TOISE_AB, fit->inverse, points, fit->solved);
    toise_from_floats(context, fit->solved, fit->residuals);
    for (int64_t i = 0; i < z.rows; i++) {
        toise_scale(context, points.columns, 1.0 / toise_floats_row(fit->inverse, i)[i],
                    toise_row(fit->residuals, i));
    }
    return TOISE_OK;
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

static toise_status differentiate_kernel(toise_context *context, const left_out_fit *fit,
                                         toise_floats by_kernel)
{
    const int64_t count = fit->solved.rows;
    const int64_t width = fit->solved.columns;
    double *weights;
    double negligible = 0;
    TOISE_SCRATCH(context, weights, count);
    for (int64_t i = 0; i < count; i++) {
        double *slope = toise_row(fit->by_residuals, i);
        toise_scale(context, width, 1.0 / toise_floats_row(fit->inverse, i)[i], slope);
        weights[i] = toise_dot(context, width, slope, toise_row(fit->residuals, i));
        negligible += negligible_share * fabs(weights[i]) / (double)count;
    }
    toise_floats scaled;
    toise_floats pulled;
    TOISE_TRY(toise_scratch_floats(context, count, width, &scaled));
    TOISE_TRY(toise_scratch_floats(context, count, width, &pulled));
    toise_to_floats(context, fit->by_residuals, scaled);
    toise_floats_multiply(context, TOISE_AB, fit->inverse, scaled, pulled);

    terms sum;
    TOISE_TRY(toise_padded_floats(context, count + 2 * width, count, &sum.left));
    TOISE_TRY(toise_padded_floats(context, count + 2 * width, count, &sum.right));
    sum.left.rows = sum.right.rows = 0;
    for (int64_t i = 0; i < count; i++) {
        /* A row that is predicted with confidence weighs next to nothing. */
        if (fabs(weights[i]) > negligible) {
            const float *row = toise_floats_row(fit->inverse, i);
            add_term(&sum, (float)weights[i], row, row, 1);
        }
    }
    for (int64_t k = 0; k < width; k++) {
        add_term(&sum, -0.5F, pulled.data + k, fit->solved.data + k, width);
        add_term(&sum, -0.5F, fit->solved.data + k, pulled.data + k, width);
    }
    return toise_upper_product(context, sum.left, sum.right, false, by_kernel);
}

toise_status differentiate_residuals(toise_context *context, const left_out_fit *fit,
                                     toise_floats by_z, double *by_log_ridge)
{
    const toise_floats by_kernel = fit->spare;
    TOISE_TRY(differentiate_kernel(context, fit, by_kernel));
    double trace = 0;
    for (int64_t i = 0; i < by_kernel.rows; i++) {
        trace += toise_floats_row(by_kernel, i)[i];
    }
    *by_log_ridge = fit->ridge * fit->gram.diagonal * trace;
    /* The ridge grows with the mean of the kernel's diagonal. */
    for (int64_t i = 0; i < by_kernel.rows; i++) {
        toise_floats_row(by_kernel, i)[i] += (float)(fit->ridge * trace / (double)by_kernel.rows);
    }
    return toise_float_gram_gradient(context, &fit->gram, by_kernel, by_z);
}
