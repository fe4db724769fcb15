/* L = diag(exp(w + scale)) M (I + Q), where M adds up the inputs of each axis. Working in the
 * logarithms w follows the geodesics of the manifold of positive diagonal matrices. */
#include "metric.h"

#include "adam.h"
#include "batch.h"

#include <toise/random.h>
#include <toise/vector.h>

/* Below this ridge, single precision cannot factor the kernel matrix. */
static const double least_ridge = 2e-4;
static const double rate = 0.15;
/* The step of a column of Q, as a share of that of a weight. */
static const double mixing_rate = 0.3;

enum { RUN = 8 };

/* The parameters that follow the inputs' weights. */
enum { SCALE, RIDGE, SHARPNESS, EXTRAS };

typedef struct {
    const metric_problem *problem;
    int64_t count;
    const int64_t *rows;
    parameters weights;
    parameters extras;
    parameters mixing;
    metric *current;
} descent;

double ridge_of(const metric *learned)
{
    return exp(learned->log_ridge) + least_ridge;
}

toise_status find_factors(toise_context *context, const metric_problem *problem,
                          const metric *learned, double **factors)
{
    TOISE_SCRATCH(context, *factors, problem->data->x.columns);
    for (int64_t j = 0; j < problem->data->x.columns; j++) {
        (*factors)[j] = exp(learned->log_weights[j]) / problem->unit;
    }
    return TOISE_OK;
}

/* The rows before they are mixed. */
static void weigh_rows(const metric_problem *problem, const double *factors, const int64_t *rows,
                       toise_floats weighed)
{
    const toise_matrix x = problem->data->x;
    for (int64_t i = 0; i < weighed.rows; i++) {
        const double *from = toise_row(x, rows ? rows[i] : i);
        float *to = toise_floats_row(weighed, i);
        memset(to, 0, (size_t)weighed.columns * sizeof *to);
        for (int64_t j = 0; j < x.columns; j++) {
            to[problem->axes[j]] += (float)((from[j] - problem->center[j]) * factors[j]);
        }
    }
}

/* I + Q */
static toise_status find_mixer(toise_context *context, const metric *learned, toise_floats *mixer)
{
    TOISE_TRY(toise_scratch_floats(context, learned->mixing.rows, learned->mixing.rows, mixer));
    toise_to_floats(context, learned->mixing, *mixer);
    for (int64_t j = 0; j < mixer->rows; j++) {
        toise_floats_row(*mixer, j)[j] += 1;
    }
    return TOISE_OK;
}

toise_status embed_rows(toise_context *context, const metric_problem *problem,
                        const metric *learned, const int64_t *rows, toise_floats z)
{
    double *factors;
    toise_floats weighed = z;
    toise_floats mixer;
    TOISE_TRY(find_factors(context, problem, learned, &factors));
    if (problem->form == FULL) {
        TOISE_TRY(toise_scratch_floats(context, z.rows, z.columns, &weighed));
    }
    weigh_rows(problem, factors, rows, weighed);
    if (problem->form == FULL) {
        TOISE_TRY(find_mixer(context, learned, &mixer));
        toise_floats_multiply(context, TOISE_AB, weighed, mixer, z);
    }
    return TOISE_OK;
}

/* Among many classes a row would seldom meet a classmate, so the batch is drawn in runs of rows
 * that follow each other. Either way its rows stay in order of class. */
static void draw_rows(toise_context *context, const descent *self, int64_t size, int64_t *rows)
{
    const bool crowded =
        self->problem->data->class_count * RUN > size && size + 2 * (int64_t)RUN < self->count;
    const int64_t run = crowded ? RUN : 1;
    const int64_t offset = toise_random_below(toise_stream(context), run);
    toise_sample(toise_stream(context), (self->count - offset) / run, (size + run - 1) / run, rows);
    for (int64_t i = size - 1; i >= 0; i--) {
        rows[i] = self->rows[offset + rows[i / run] * run + i % run];
    }
}

/* Gives the batch a column of virtual points for each class that is in it. */
static toise_status mark_classes(toise_context *context, const int32_t *labels, const int64_t *rows,
                                 batch *drawn)
{
    const int64_t size = drawn->z.rows;
    int32_t *own;
    float *shares;
    TOISE_SCRATCH(context, own, size);
    TOISE_SCRATCH(context, shares, size);
    for (int64_t i = 0; i < size; i++) {
        own[i] = i == 0 ? 0 : own[i - 1] + (labels[rows[i]] != labels[rows[i - 1]]);
        shares[own[i]] += 1 / (float)size;
    }
    drawn->labels = own;
    TOISE_TRY(toise_scratch_floats(context, size, own[size - 1] + 1, &drawn->points));
    for (int64_t i = 0; i < size; i++) {
        for (int64_t k = 0; k < drawn->points.columns; k++) {
            toise_floats_row(drawn->points, i)[k] = (float)(k == own[i]) - shares[k];
        }
    }
    return TOISE_OK;
}

static toise_status draw_batch(toise_context *context, const descent *self, int64_t **rows,
                               batch *drawn)
{
    const metric_problem *problem = self->problem;
    const int64_t size = problem->batch < self->count ? problem->batch : self->count;
    const double *targets = problem->data->targets;
    *drawn = (batch){.shape = problem->shape,
                     .ridge = ridge_of(self->current),
                     .sharpness = exp(self->extras.values[SHARPNESS])};
    TOISE_SCRATCH(context, *rows, size);
    TOISE_TRY(toise_scratch_floats(context, size, problem->axis_count, &drawn->z));
    TOISE_TRY(toise_scratch_floats(context, size, problem->axis_count, &drawn->by_z));
    draw_rows(context, self, size, *rows);
    TOISE_TRY(embed_rows(context, problem, self->current, *rows, drawn->z));
    if (!targets) {
        return mark_classes(context, problem->data->labels, *rows, drawn);
    }
    TOISE_TRY(toise_scratch_floats(context, size, 1, &drawn->points));
    for (int64_t i = 0; i < size; i++) {
        drawn->points.data[i] = (float)targets[(*rows)[i]];
    }
    return TOISE_OK;
}

/* Sets the gradient in Q, and turns by_z into the gradient in the rows before they are mixed. */
static toise_status unmix(toise_context *context, descent *self, const double *factors,
                          const int64_t *rows, batch *drawn)
{
    const metric_problem *problem = self->problem;
    const int64_t width = drawn->z.columns;
    toise_floats mixer;
    TOISE_TRY(find_mixer(context, self->current, &mixer));
    toise_floats by_mixer;
    TOISE_TRY(toise_scratch_floats(context, width, width, &by_mixer));
    weigh_rows(problem, factors, rows, drawn->z);
    toise_floats_multiply(context, TOISE_ATB, drawn->z, drawn->by_z, by_mixer);
    toise_from_floats(context, by_mixer, toise_view(self->mixing.gradient, width, width));
    toise_add_scaled(context, self->mixing.count,
                     problem->prior * (double)width / (double)self->count, self->mixing.values,
                     self->mixing.gradient);
    toise_floats_multiply(context, TOISE_ABT, drawn->by_z, mixer, drawn->z);
    drawn->by_z = drawn->z;
    return TOISE_OK;
}

/* Pulls each weight toward the mean of its column's, and that mean toward 0. */
static toise_status add_prior(toise_context *context, descent *self)
{
    const metric_problem *problem = self->problem;
    const double *weights = self->weights.values;
    const double within = problem->form == FULL ? 5 : 1;
    for (int64_t first = 0, end = 0; first < self->weights.count; first = end) {
        while (end < self->weights.count && problem->columns[end] == problem->columns[first]) {
            end++;
        }
        const double size = (double)(end - first);
        const double mean = toise_sum(context, end - first, weights + first) / size;
        for (int64_t j = first; j < end; j++) {
            self->weights.gradient[j] +=
                (problem->prior * mean / size + within * (weights[j] - mean)) / (double)self->count;
        }
    }
    return TOISE_OK;
}

static toise_status find_gradient(toise_context *context, descent *self)
{
    const metric_problem *problem = self->problem;
    int64_t *rows;
    double *factors;
    batch drawn;
    TOISE_TRY(draw_batch(context, self, &rows, &drawn));
    TOISE_TRY(evaluate_batch(context, &drawn));
    TOISE_TRY(find_factors(context, problem, self->current, &factors));
    if (problem->form == FULL) {
        TOISE_TRY(unmix(context, self, factors, rows, &drawn));
    }
    double *by_weight = self->weights.gradient;
    memset(by_weight, 0, (size_t)self->weights.count * sizeof *by_weight);
    for (int64_t i = 0; i < drawn.z.rows; i++) {
        const double *row = toise_row(problem->data->x, rows[i]);
        const float *slope = toise_floats_row(drawn.by_z, i);
        for (int64_t j = 0; j < problem->data->x.columns; j++) {
            by_weight[j] += slope[problem->axes[j]] * (row[j] - problem->center[j]) * factors[j];
        }
    }
    self->extras.gradient[SCALE] = toise_sum(context, self->weights.count, by_weight);
    self->extras.gradient[RIDGE] = drawn.by_log_ridge;
    self->extras.gradient[SHARPNESS] = drawn.by_log_sharpness;
    return add_prior(context, self);
}

static void publish(const descent *self)
{
    for (int64_t j = 0; j < self->weights.count; j++) {
        self->current->log_weights[j] = self->weights.values[j] + self->extras.values[SCALE];
    }
    self->current->log_ridge = self->extras.values[RIDGE];
}

static toise_status take_step(toise_context *context, descent *self, int64_t step)
{
    const metric_problem *problem = self->problem;
    const double done = (double)step / (double)(problem->steps + 1);
    const double length = rate * fmin(1, 2 * (1 - done));
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = toise_rewind(context, mark, find_gradient(context, self));
    if (status == TOISE_DOMAIN) {
        self->extras.values[RIDGE] = log(2 * ridge_of(self->current));
        return TOISE_OK;
    }
    TOISE_TRY(status);
    adam_step(context, &self->extras, step, problem->form == SCALAR ? 2 * length : length, 0);
    self->extras.values[SCALE] = fmax(-3, fmin(self->extras.values[SCALE], 4));
    if (problem->form != SCALAR) {
        adam_step(context, &self->weights, step, length, 0.1);
    }
    if (problem->form == FULL) {
        adam_step(context, &self->mixing, step,
                  length * mixing_rate / sqrt((double)problem->axis_count), INFINITY);
    }
    return toise_poll(context);
}

toise_status make_metric(toise_context *context, const metric_problem *problem, metric *made)
{
    const int64_t mixed = problem->form == FULL ? problem->axis_count : 0;
    made->log_ridge = 0;
    TOISE_SCRATCH(context, made->log_weights, problem->data->x.columns);
    return toise_scratch_matrix(context, mixed, mixed, &made->mixing);
}

toise_status learn_metric(toise_context *context, const metric_problem *problem, int64_t count,
                          const int64_t *rows, metric *learned)
{
    const int64_t mixed = learned->mixing.rows;
    descent self = {.problem = problem, .count = count, .rows = rows, .current = learned};
    TOISE_TRY(make_parameters(context, problem->data->x.columns, &self.weights));
    TOISE_TRY(make_parameters(context, EXTRAS, &self.extras));
    TOISE_TRY(make_parameters(context, mixed * mixed, &self.mixing));
    self.mixing.values = learned->mixing.data;
    self.extras.values[SCALE] = problem->shape == MATERN ? 0.5 : 0;
    self.extras.values[RIDGE] = log(0.03);
    self.extras.values[SHARPNESS] = log(5);
    for (int64_t step = 1; step <= problem->steps; step++) {
        publish(&self);
        TOISE_TRY(take_step(context, &self, step));
    }
    publish(&self);
    return TOISE_OK;
}
