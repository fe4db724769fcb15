/* What scalar, diagonal and full share: Z = X diag(exp(scale + weights)) A, where A adds up the
 * inputs of each axis. Learning logarithms follows the geodesics of the positive diagonal matrices.
 * The first block is the scale. The second, if there is one, has the weights. */
#ifndef MAP_WEIGHTING_H
#define MAP_WEIGHTING_H

#include <string.h>
#include <toise/floats.h>
#include <toise/mapping.h>
#include <toise/vector.h>

enum { SCALE, WEIGHTS };

/* Beyond these logarithms of the scale, a kernel sees all rows as equal, or all as unrelated. */
static const double least_scale = -3.5;
static const double greatest_scale = 4;

static inline int64_t axis_of(const toise_pass *pass, int64_t input)
{
    return pass->code_axes ? pass->code_axes[input] : input;
}

static inline int64_t column_of(const toise_pass *pass, int64_t input)
{
    return pass->code_columns ? pass->code_columns[input] : input;
}

/* Adding inputs up takes a matrix, which for very many axes would be too large. */
static inline void keep_many_inputs_apart(toise_pass *pass)
{
    enum { MOST_ADDED_AXES = 500 };
    if (axis_of(pass, pass->inputs - 1) >= MOST_ADDED_AXES) {
        pass->code_axes = NULL;
    }
}

static inline toise_status start_weighting(toise_context *context, toise_pass *pass, bool weights)
{
    toise_parameter_block *block = NULL;
    pass->outputs = axis_of(pass, pass->inputs - 1) + 1;
    TOISE_TRY(toise_add_block(context, pass, "scale", 1, 1, &block));
    return weights ? toise_add_block(context, pass, "weights", 1, pass->inputs, &block) : TOISE_OK;
}

static inline double factor_of(const toise_pass *pass, int64_t input)
{
    const double scale =
        toise_clamp(*pass->blocks[SCALE]->matrix.data, least_scale, greatest_scale);
    return exp(pass->block_count > WEIGHTS ? scale + pass->blocks[WEIGHTS]->matrix.data[input]
                                           : scale);
}

static inline toise_status weigh(toise_context *context, const toise_pass *pass, toise_floats z)
{
    float *factors = NULL;
    TOISE_SCRATCH(context, factors, pass->inputs);
    for (int64_t j = 0; j < pass->inputs; j++) {
        factors[j] = (float)factor_of(pass, j);
    }
    for (int64_t i = 0; i < z.rows; i++) {
        const float *from = toise_floats_row(pass->x, i);
        float *to = toise_floats_row(z, i);
        if (z.columns == pass->inputs) {
#pragma omp simd
            for (int64_t j = 0; j < z.columns; j++) {
                to[j] = from[j] * factors[j];
            }
            continue;
        }
        memset(to, 0, (size_t)z.columns * sizeof *to);
        for (int64_t j = 0; j < pass->inputs; j++) {
            to[pass->code_axes[j]] += from[j] * factors[j];
        }
    }
    return TOISE_OK;
}

/* Writes the gradients of the scale and the weights, from that of the weighed rows. */
static inline toise_status unweigh(toise_context *context, const toise_pass *pass,
                                   toise_floats gradient)
{
    double *slopes = NULL;
    TOISE_SCRATCH(context, slopes, pass->inputs);
    for (int64_t i = 0; i < gradient.rows; i++) {
        const float *row = toise_floats_row(pass->x, i);
        const float *slope = toise_floats_row(gradient, i);
        for (int64_t j = 0; j < pass->inputs; j++) {
            slopes[j] += slope[axis_of(pass, j)] * row[j];
        }
    }
    for (int64_t j = 0; j < pass->inputs; j++) {
        slopes[j] *= factor_of(pass, j);
    }
    if (pass->block_count > WEIGHTS) {
        toise_to_floats(context, toise_view(slopes, 1, pass->inputs),
                        pass->blocks[WEIGHTS]->gradient);
    }
    /* A scale that has passed a bound feels only the slope that leads back. */
    const double scale = *pass->blocks[SCALE]->matrix.data;
    const double total = toise_sum(context, pass->inputs, slopes);
    const bool is_stopped = total > 0 ? scale < least_scale : scale > greatest_scale;
    *pass->blocks[SCALE]->gradient.data = is_stopped ? 0 : (float)total;
    return TOISE_OK;
}

/* Pulls each weight toward the mean of its column's, with `within` rows' worth of evidence, and
 * that mean toward 0. */
static inline void hold_weights(const toise_context *context, toise_pass *pass, double within)
{
    const double *weights = pass->blocks[WEIGHTS]->matrix.data;
    float *gradient = pass->blocks[WEIGHTS]->gradient.data;
    const double rows = (double)pass->row_count;
    for (int64_t first = 0, end = 0; first < pass->inputs; first = end) {
        while (end < pass->inputs && column_of(pass, end) == column_of(pass, first)) {
            end++;
        }
        const double size = (double)(end - first);
        const double mean = toise_sum(context, end - first, weights + first) / size;
        pass->penalty += pass->prior * mean * mean / (2 * rows);
        for (int64_t j = first; j < end; j++) {
            const double offset = weights[j] - mean;
            pass->penalty += within * offset * offset / (2 * rows);
            gradient[j] += (float)((pass->prior * mean / size + within * offset) / rows);
        }
    }
}

static inline toise_status write_scales(toise_context *context, toise_pass *pass)
{
    TOISE_SCRATCH(context, pass->scales, pass->inputs);
    for (int64_t j = 0; j < pass->inputs; j++) {
        pass->scales[j] = factor_of(pass, j);
    }
    return TOISE_OK;
}

/* Makes `components` A. */
static inline toise_status write_sums(toise_context *context, toise_pass *pass)
{
    TOISE_TRY(toise_scratch_matrix(context, pass->inputs, pass->outputs, &pass->components));
    for (int64_t j = 0; j < pass->inputs; j++) {
        toise_row(pass->components, j)[axis_of(pass, j)] = 1;
    }
    return TOISE_OK;
}

/* The slots of a map that only weighs. */
static inline toise_status weighting_forward(const void *self, toise_context *context,
                                             toise_pass *pass)
{
    return weigh(context, pass, pass->z);
}

static inline toise_status weighting_affine(const void *self, toise_context *context,
                                            toise_pass *pass)
{
    TOISE_TRY(write_scales(context, pass));
    return pass->outputs < pass->inputs ? write_sums(context, pass) : TOISE_OK;
}

#endif
