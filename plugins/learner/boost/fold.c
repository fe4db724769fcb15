#include "fold.h"

#include <toise/kit/float_kernels.h>
#include <toise/kit/statistics.h>
#include <toise/loss.h>

/* The most that a leaf moves a logit, before the rate. Newton's step overshoots for rare classes.
 */
static const double longest_step = 8;

/* A larger difference of two logits counts as this, so that its exponential stays finite. */
static const double widest_gap = 100;

enum { MEDIAN_ROWS = 4096 }; /* So many rows give the typical residual. */

static toise_status make_derivatives(toise_context *context, const outcomes *goal,
                                     derivatives *work)
{
    const int64_t outputs = goal->wanted.rows;
    const int64_t stride = goal->wanted.columns;
    work->wanted = goal->wanted;
    work->logits = has_logits(&goal->scores) ? goal->scores.center.data : NULL;
    TOISE_TRY(toise_scratch_floats(context, outputs, stride, &work->sums));
    TOISE_TRY(toise_scratch_floats(context, outputs, stride, &work->gradients));
    if (work->logits && outputs > 1) {
        TOISE_TRY(toise_scratch_floats(context, outputs, stride, &work->hessians));
    }
    TOISE_SCRATCH(context, work->weights, stride);
    TOISE_SCRATCH(context, work->sizes, stride);
    return TOISE_OK;
}

/* Least squares start at the mean of the fold's own rows: that of all would give away a wild target
 * that is left out. */
static void start_at_means(fold *self)
{
    const derivatives *work = &self->work;
    for (int64_t k = 0; k < work->sums.rows; k++) {
        double total = 0;
        double weight = 0;
        for (int64_t i = 0; i < work->sums.columns; i++) {
            total += (double)self->weights[i] * toise_floats_row(work->wanted, k)[i];
            weight += self->weights[i];
        }
        self->starts[k] = weight > 0 ? (float)(total / weight) : 0;
        for (int64_t i = 0; i < work->sums.columns; i++) {
            toise_floats_row(work->sums, k)[i] = self->starts[k];
        }
    }
}

static toise_status make_room_for_trees(toise_context *context, fold *self)
{
    const plan *settings = &self->shared->settings;
    const int64_t leaves = settings->trees * settings->rules.leaves;
    const size_t leaf_bytes = (size_t)settings->rules.outputs * sizeof *self->values;
    TOISE_TRY(toise_require_memory(context,
                                   (double)leaves * (double)(leaf_bytes + sizeof *self->cuts),
                                   "each fold of boost", "lower `trees`, `leaves` or the effort"));
    TOISE_SCRATCH(context, self->trees, settings->trees);
    self->cuts = toise_scratch_raw(context, leaves, sizeof *self->cuts);
    self->values = toise_scratch_raw(context, leaves, leaf_bytes);
    return self->cuts && self->values ? TOISE_OK : TOISE_NO_MEMORY;
}

toise_status start_fold(toise_context *context, const problem *shared, int64_t index, fold *self)
{
    const plan *settings = &shared->settings;
    const int64_t rows = shared->bins->rows;
    *self = (fold){.shared = shared,
                   .index = index,
                   .random = toise_random_from(toise_random_bits(toise_stream(context)))};
    TOISE_TRY(make_derivatives(context, shared->goal, &self->work));
    TOISE_TRY(toise_grower_new(context, shared->layout, &settings->rules, &self->grower));
    TOISE_SCRATCH(context, self->weights, shared->bins->stride);
    for (int64_t i = 0; i < rows; i++) {
        self->left_out_count += shared->fold_of_row[i] == index;
    }
    TOISE_SCRATCH(context, self->left_out, self->left_out_count);
    for (int32_t i = 0, count = 0; i < rows; i++) {
        if (shared->fold_of_row[i] == index) {
            self->left_out[count++] = i;
        } else {
            self->weights[i] = shared->weights[i];
        }
    }
    TOISE_SCRATCH(context, self->starts, settings->rules.outputs);
    if (!self->work.logits && !shared->robust_loss) {
        start_at_means(self);
    }
    return make_room_for_trees(context, self);
}

toise_floats leaf_values(const fold *self, int64_t tree)
{
    const toise_tree_rules *rules = &self->shared->settings.rules;
    return toise_floats_view(self->values + tree * rules->leaves * rules->outputs, rules->outputs,
                             self->trees[tree].cut_count + 1);
}

/* ---- A robust loss ---- */

/* Each row's squared residual, in scratch. With two classes, it counts that of each. */
static toise_status square_residuals(toise_context *context, const fold *self, double **squares)
{
    const derivatives *work = &self->work;
    const double copies = work->logits && work->sums.rows == 1 ? 2 : 1;
    TOISE_SIMD_SELECT(context, boost_loops)->differentiate(context, work);
    TOISE_SCRATCH(context, *squares, self->shared->bins->rows);
    for (int64_t k = 0; k < work->gradients.rows; k++) {
        const float *residuals = toise_floats_row(work->gradients, k);
        for (int64_t i = 0; i < self->shared->bins->rows; i++) {
            (*squares)[i] += copies * residuals[i] * residuals[i];
        }
    }
    return TOISE_OK;
}

/* Over the rows that the fold trains on. */
static double typical_value(const fold *self, const double *values, double *sample)
{
    const int64_t rows = self->shared->bins->rows;
    int64_t count = 0;
    for (int64_t i = 0; i < rows; i += rows / MEDIAN_ROWS + 1) {
        if (self->shared->fold_of_row[i] != self->index) {
            sample[count++] = values[i];
        }
    }
    return count > 0 ? toise_median(count, sample) : 0;
}

/* Weighs each row by the loss's slope at its residual. The median residual sets the loss's unit,
 * and has the slope 1, so that the ridge keeps its meaning. */
static toise_status reweigh(toise_context *context, fold *self)
{
    const problem *shared = self->shared;
    const int64_t rows = shared->bins->rows;
    toise_loss_block block = {
        .size = sizeof block, .count = rows, .dimension = self->work.sums.rows};
    double *squares = NULL;
    double *sample;
    TOISE_TRY(square_residuals(context, self, &squares));
    TOISE_SCRATCH(context, sample, MEDIAN_ROWS);
    TOISE_SCRATCH(context, block.value, rows);
    TOISE_SCRATCH(context, block.slope, rows);
    const double typical = fmax(typical_value(self, squares, sample),
                                toise_least_typical_error(shared->goal->scores.class_count > 0));
    toise_scale(context, rows, (double)block.dimension / typical, squares);
    block.distance2 = squares;
    TOISE_TRY(toise_loss_evaluate(context, shared->robust_loss, &block));
    for (int64_t i = 0; i < rows; i++) {
        if (!(block.slope[i] >= 0 && isfinite(block.slope[i]))) {
            return TOISE_FAIL(
                context, TOISE_INVALID, "loss %s has the slope %g at %g, which cannot weigh a row",
                toise_part_plugin(shared->robust_loss)->name, block.slope[i], squares[i]);
        }
    }
    const double unit = typical_value(self, block.slope, sample);
    for (int64_t i = 0; i < rows; i++) {
        const double slope = unit > 0 ? block.slope[i] / unit : block.slope[i];
        self->weights[i] =
            shared->fold_of_row[i] == self->index ? 0 : (float)(shared->weights[i] * slope);
    }
    return TOISE_OK;
}

/* ---- Trees ---- */

static double sum_over(const toise_leaf *leaf, const float *values)
{
    float sums[4] = {0}; /* Several, so that no addition waits for the one before. */
    int64_t i = 0;
    for (; i + 4 <= leaf->count; i += 4) {
        for (int j = 0; j < 4; j++) {
            sums[j] += values[leaf->rows[i + j]];
        }
    }
    for (; i < leaf->count; i++) {
        sums[0] += values[leaf->rows[i]];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Each value is the rate times Newton's step. */
static void fill_leaves(const fold *self, const toise_leaf *leaves, double rate,
                        toise_floats values)
{
    const derivatives *work = &self->work;
    const double longest = work->logits ? longest_step : INFINITY;
    for (int64_t k = 0; k < values.rows; k++) {
        for (int64_t l = 0; l < values.columns; l++) {
            const toise_leaf *leaf = &leaves[l];
            const double gradient = values.rows == 1
                                        ? leaf->gradient
                                        : sum_over(leaf, toise_floats_row(work->gradients, k));
            const double hessian = work->hessians.data
                                       ? sum_over(leaf, toise_floats_row(work->hessians, k))
                                       : leaf->weight;
            const double divisor = hessian + self->shared->settings.rules.ridge;
            const double step = divisor > 0 ? gradient / divisor : 0;
            toise_floats_row(values, k)[l] =
                (float)(rate * (fabs(step) < longest ? step : copysign(longest, step)));
        }
    }
}

static toise_status add_tree(toise_context *context, fold *self)
{
    const problem *shared = self->shared;
    const plan *settings = &shared->settings;
    const boost_loops *loops = TOISE_SIMD_SELECT(context, boost_loops);
    const double trained = (double)(shared->bins->rows - self->left_out_count);
    loops->differentiate(context, &self->work);
    loops->sample(&self->work, (sampling){.weights = self->weights,
                                          .takes_all = settings->row_share == 1,
                                          .count = (float)(settings->row_share * trained),
                                          .seed = (uint32_t)toise_random_bits(&self->random)});
    toise_growth growth = {.gradients = self->work.gradients,
                           .weights = self->work.weights,
                           .random = &self->random,
                           .most_leaves =
                               (int64_t)round(value_at(settings->leaves, self->tree_count))};
    TOISE_TRY(toise_grow_tree(context, self->grower, &growth));
    const int64_t index = self->tree_count++;
    toise_tree *tree = &self->trees[index];
    *tree = (toise_tree){growth.tree.cut_count, self->cuts + index * settings->rules.leaves};
    memcpy(tree->cuts, growth.tree.cuts, (size_t)tree->cut_count * sizeof *tree->cuts);
    fill_leaves(self, growth.leaves, value_at(settings->rate, index), leaf_values(self, index));
    toise_add_tree(context, shared->bins, *tree, leaf_values(self, index), self->work.sums);
    return TOISE_OK;
}

toise_status advance_fold(toise_context *context, fold *self)
{
    const plan *settings = &self->shared->settings;
    if (self->shared->robust_loss) {
        TOISE_TRY(reweigh(context, self));
    }
    for (int64_t t = 0; t < settings->step && self->tree_count < settings->trees; t++) {
        TOISE_TRY(add_tree(context, self));
    }
    return TOISE_OK;
}

/* ---- The error of the rows that are left out ---- */

/* The log-loss of each of those rows. */
static toise_status find_log_losses(toise_context *context, const fold *self, double *errors)
{
    const derivatives *work = &self->work;
    const int64_t count = self->left_out_count;
    double *powers; /* The exponentials of a class's logits, less that of the row's own class. */
    double *own;
    TOISE_SCRATCH(context, powers, count);
    TOISE_SCRATCH(context, own, count);
    for (int64_t k = 0; k < work->sums.rows; k++) {
        for (int64_t i = 0; i < count; i++) {
            own[i] += toise_floats_row(work->wanted, k)[self->left_out[i]] *
                      (work->logits[k] + toise_floats_row(work->sums, k)[self->left_out[i]]);
        }
    }
    /* The first of two classes has the logit 0. */
    for (int64_t k = work->sums.rows == 1 ? -1 : 0; k < work->sums.rows; k++) {
        for (int64_t i = 0; i < count; i++) {
            const double logit =
                k < 0 ? 0 : work->logits[k] + toise_floats_row(work->sums, k)[self->left_out[i]];
            powers[i] = logit - own[i] < widest_gap ? logit - own[i] : widest_gap;
        }
        toise_exp(context, count, powers);
        toise_add_scaled(context, count, 1, powers, errors);
    }
    toise_log(context, count, errors);
    return TOISE_OK;
}

/* Under a robust loss, the errors are ones that a wrong row cannot decide: the squared residuals of
 * probabilities, and the plain residuals of targets. */
static toise_status find_errors(toise_context *context, const fold *self, double *errors)
{
    const derivatives *work = &self->work;
    if (self->shared->robust_loss) {
        double *squares = NULL;
        TOISE_TRY(square_residuals(context, self, &squares));
        for (int64_t i = 0; i < self->left_out_count; i++) {
            errors[i] =
                work->logits ? squares[self->left_out[i]] : sqrt(squares[self->left_out[i]]);
        }
        return TOISE_OK;
    }
    if (work->logits) {
        return find_log_losses(context, self, errors);
    }
    for (int64_t k = 0; k < work->sums.rows; k++) {
        for (int64_t i = 0; i < self->left_out_count; i++) {
            const double residual = toise_floats_row(work->wanted, k)[self->left_out[i]] -
                                    toise_floats_row(work->sums, k)[self->left_out[i]];
            errors[i] += residual * residual;
        }
    }
    return TOISE_OK;
}

toise_status judge_fold(toise_context *context, const fold *self, toise_floats sums, double *error)
{
    double *errors;
    TOISE_SCRATCH(context, errors, self->left_out_count);
    TOISE_TRY(find_errors(context, self, errors));
    double total = 0;
    for (int64_t i = 0; i < self->left_out_count; i++) {
        const int64_t row = self->left_out[i];
        total += self->shared->weights[row] * errors[i];
        for (int64_t k = 0; k < sums.rows; k++) {
            toise_floats_row(sums, k)[row] = toise_floats_row(self->work.sums, k)[row];
        }
    }
    *error = total;
    return TOISE_OK;
}
