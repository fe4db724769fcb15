/* The cost and its gradient. Block 0 of a point is A, and block k + 1 is A_k = F F^T.
 *
 * With z = F^-1 s and t = |z|^2, the whitened gradient of a class's terms rho(t) and its log det is
 * I - sum rho'(t) z z^T. That sum is called the weighted scatter. */
#include "rgml.h"

/* Without shrinkage every t gains this much, so that rows which differ only by rounding have a
 * finite, steady loss. */
static const double rounding_floor = 1e-16;

/* A wide fit starts in single precision. That blurs the cost by about 1e-5, which is far below what
 * a step gains until the gradient's norm has fallen to this. */
static const double least_gradient_in_floats = 0.02;

/* What one thread keeps from pass to pass: room for the largest class's z, and as much again. */
typedef struct {
    const rgml_fit *fit;
    toise_matrix z;
    toise_matrix y;
} lane;

typedef struct {
    rgml_fit *fit;
    lane *lanes;
    _Atomic int64_t claimed; /* Classes, in this pass. */
    const double *point;
    double *gradient;
    double *terms;        /* Each class's term of the cost... */
    toise_matrix central; /* ...and a row with the gradient of its d^2 in A. */
} evaluation;

static toise_status apply_loss(toise_context *context, const rgml_fit *fit, toise_loss_block *block,
                               double *value, double *slope)
{
    block->size = sizeof *block;
    block->dimension = fit->order;
    TOISE_TRY(toise_loss_evaluate(context, fit->options->loss, block));
    *value += toise_sum(context, block->count, block->value);
    *slope += toise_sum(context, block->count, block->slope);
    if (!isfinite(*value + *slope)) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "loss.%s gave a %s that is not finite (%s)",
                          toise_part_plugin(fit->options->loss)->name,
                          isfinite(*value) ? "slope" : "value",
                          isnan(*value + *slope) ? "NaN" : "infinite");
    }
    return TOISE_OK;
}

/* Adds the pairs' weighted scatter, and gives their mean rho(t) and rho'(t). All three are
 * multiplied by 1 - delta. */
static toise_status add_pair_terms(toise_context *context, const lane *own, const rgml_class *class,
                                   toise_matrix inverse, double floor, toise_matrix scatter,
                                   double *value, double *slope)
{
    const rgml_fit *fit = own->fit;
    /* A chunk's rows stay in the cache between the two passes over it. A loss that is a script
     * gains more from few calls. */
    const int64_t most =
        toise_part_is(fit->options->loss, TOISE_SERIAL) ? 8192 : 16 + 4096 / fit->padded;
    const difference_loops *loops = TOISE_SIMD_SELECT(context, differences);
    row_pair *room = NULL;
    double *lengths = NULL;
    const toise_matrix z = toise_rows(own->z, 0, class->rows.rows);
    const toise_matrix y = toise_rows(own->y, 0, class->rows.rows);
    TOISE_SCRATCH(context, room, most);
    TOISE_SCRATCH(context, lengths, 3 * most);
    TOISE_TRY(map_rows_into(context, fit, class->rows, inverse, z));
    memset(y.data, 0, (size_t)(y.rows * y.columns) * sizeof(double));

    *value = *slope = 0;
    for (pair_cursor cursor = {0}; cursor.done < class->pairs.count;) {
        toise_loss_block block = {
            .distance2 = lengths, .value = lengths + most, .slope = lengths + 2 * most};
        const row_pair *pairs = next_pairs(&class->pairs, &cursor, most, room, &block.count);
        loops->measure(z, block.count, pairs, lengths);
        for (int64_t i = 0; i < block.count; i++) {
            lengths[i] += floor;
        }
        TOISE_TRY(apply_loss(context, fit, &block, value, slope));
        loops->spread(z, block.count, pairs, block.slope, y);
        TOISE_TRY(toise_poll(context));
    }
    const double weight = (1 - class->delta) / (double)class->pairs.count;
    *value *= weight;
    *slope *= weight;
    return add_product(context, fit, weight, z, y, scatter);
}

/* Writes the weighted scatter to a matrix of zeros, and gives the sum of the terms rho(t). */
static toise_status sum_class_terms(toise_context *context, const lane *own,
                                    const rgml_class *class, toise_matrix inverse,
                                    toise_matrix scatter, double *value)
{
    const rgml_fit *fit = own->fit;
    double slope = 0;
    if (toise_part_is(fit->options->loss, TOISE_LINEAR)) {
        toise_copy(class->scatter, scatter);
        TOISE_TRY(map_symmetric(context, fit, inverse, scatter));
        *value = toise_trace(scatter);
        /* Without shrinkage, rounding in a singular scatter would lead the cost down for ever. */
        if (*value < 0) {
            return TOISE_FAIL(context, TOISE_DOMAIN, "a class's matrix has become singular");
        }
        return TOISE_OK;
    }
    if (class->delta == 0) {
        return add_pair_terms(context, own, class, inverse, rounding_floor, scatter, value, &slope);
    }

    toise_matrix target;
    TOISE_TRY(map_rows(context, fit, fit->target, inverse, &target));
    const double trace = toise_dot(context, target.rows * target.columns, target.data, target.data);
    TOISE_TRY(
        add_pair_terms(context, own, class, inverse, class->floor * trace, scatter, value, &slope));

    double results[2];
    toise_loss_block block = {
        .count = 1, .distance2 = &trace, .value = results, .slope = results + 1};
    double target_value = 0;
    double target_slope = 0;
    TOISE_TRY(apply_loss(context, fit, &block, &target_value, &target_slope));
    *value += class->delta * target_value;
    return add_product(context, fit, class->delta * target_slope + class->floor * slope, target,
                       target, scatter);
}

/* A class's term without lambda d^2, and its gradient. */
static toise_status fit_of_class(toise_context *context, const lane *own, const rgml_class *class,
                                 const double *point, double *value, double *gradient)
{
    const rgml_fit *fit = own->fit;
    toise_matrix inverse;
    toise_matrix scatter;
    double log_determinant = 0;
    TOISE_TRY(toise_scratch_matrix(context, fit->order, fit->order, &inverse));
    TOISE_TRY(toise_scratch_matrix(context, fit->order, fit->order, &scatter));
    TOISE_TRY(
        toise_space_factor(context, &fit->space, point, NULL, inverse.data, &log_determinant));
    TOISE_TRY(sum_class_terms(context, own, class, inverse, scatter, value));
    *value += log_determinant;
    toise_scale(context, fit->order * fit->order, -1, scatter.data);
    toise_add_diagonal(scatter, 1);
    return toise_space_whitened_gradient(context, &fit->space, point, scatter, gradient);
}

static toise_status evaluate_class(toise_context *context, const evaluation *job, const lane *own,
                                   int64_t index)
{
    const rgml_fit *fit = job->fit;
    const rgml_class *class = &fit->classes[index];
    const int64_t size = fit->space.tangent_size;
    const double *point = job->point + (index + 1) * fit->space.point_size;
    double *gradient = job->gradient + (index + 1) * size;

    double value = 0;
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(
        toise_rewind(context, mark, fit_of_class(context, own, class, point, &value, gradient)));

    double distance2 = 0;
    double *by_distance2 = NULL;
    TOISE_SCRATCH(context, by_distance2, size);
    TOISE_TRY(toise_space_distance2(context, &fit->space, job->point, point, &distance2,
                                    toise_row(job->central, index), by_distance2));
    toise_add_scaled(context, size, fit->options->lambda, by_distance2, gradient);
    toise_scale(context, size, class->share, gradient);
    job->terms[index] = class->share * (value + fit->options->lambda * distance2);
    return TOISE_OK;
}

static toise_status evaluate_lane(void *state, toise_context *context, int64_t index)
{
    evaluation *job = state;
    const toise_mark mark = toise_scratch_mark(context);
    for (int64_t k = job->claimed++; k < job->fit->class_count; k = job->claimed++) {
        TOISE_TRY(toise_poll(context));
        TOISE_TRY(toise_rewind(context, mark, evaluate_class(context, job, &job->lanes[index], k)));
    }
    return TOISE_OK;
}

static toise_status evaluate(void *state, toise_context *context, const double *point, double *cost,
                             double *gradient)
{
    evaluation *job = state;
    rgml_fit *fit = job->fit;
    job->point = point;
    job->gradient = gradient;
    job->claimed = 0;
    TOISE_TRY(run_pass(context, fit, fit->lanes, evaluate_lane, job));

    *cost = toise_sum(context, fit->class_count, job->terms);
    memset(gradient, 0, (size_t)fit->space.tangent_size * sizeof(double));
    for (int64_t k = 0; k < fit->class_count; k++) {
        toise_add_scaled(context, fit->space.tangent_size,
                         fit->options->lambda * fit->classes[k].share, toise_row(job->central, k),
                         gradient);
    }
    const int64_t size = (fit->class_count + 1) * fit->space.tangent_size;
    fit->single_precision =
        fit->single_precision &&
        sqrt(toise_dot(context, size, gradient, gradient)) > least_gradient_in_floats;
    return TOISE_OK;
}

static toise_status open_evaluation(toise_context *context, evaluation *job)
{
    const rgml_fit *fit = job->fit;
    int64_t largest = 0;
    /* A linear loss needs the scatter alone. */
    for (int64_t k = 0; k < fit->class_count && !toise_part_is(fit->options->loss, TOISE_LINEAR);
         k++) {
        largest = fit->classes[k].rows.rows > largest ? fit->classes[k].rows.rows : largest;
    }
    TOISE_SCRATCH(context, job->lanes, fit->lanes);
    for (int64_t i = 0; i < fit->lanes; i++) {
        job->lanes[i].fit = fit;
        TOISE_TRY(take_rows(context, fit, largest, &job->lanes[i].z));
        TOISE_TRY(take_rows(context, fit, largest, &job->lanes[i].y));
    }
    TOISE_SCRATCH(context, job->terms, fit->class_count);
    return toise_scratch_matrix(context, fit->class_count, fit->space.tangent_size, &job->central);
}

toise_status minimize_cost(toise_context *context, rgml_fit *fit, double *point, toise_map *report)
{
    const double lambda = fit->options->lambda;
    toise_space *blocks = NULL;
    double *weights = NULL;
    evaluation job = {.fit = fit};
    TOISE_SCRATCH(context, blocks, fit->class_count + 1);
    TOISE_SCRATCH(context, weights, fit->class_count + 1);
    TOISE_TRY(open_evaluation(context, &job));
    /* The weights are the cost's curvature where all classes are alike. A small lambda lets them
     * move apart, and d^2 then curves about twice as much at the centre. */
    const double central = 2 * lambda * (1 + 1 / (1 + 4 * lambda));
    for (int64_t k = 0; k <= fit->class_count; k++) {
        blocks[k] = fit->space;
        weights[k] = k == 0 ? central : fit->classes[k - 1].share * (1 + 2 * lambda);
    }
    const toise_problem problem = {.size = sizeof problem,
                                   .block_count = fit->class_count + 1,
                                   .blocks = blocks,
                                   .weights = weights,
                                   .state = &job,
                                   .evaluate = evaluate};
    fit->single_precision = fit->wide && !toise_part_is(fit->options->loss, TOISE_LINEAR);
    const toise_status status =
        toise_minimize(context, fit->options->optimizer, &problem, point, report);
    fit->single_precision = false;
    return status;
}
