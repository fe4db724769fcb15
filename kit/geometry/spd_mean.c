/* The mean under the affine-invariant metric, by Newton's method.
 *
 * Seen from the estimate, let a point be V^T diag(exp l) V. Its logarithm is V^T diag(l) V. The
 * Hessian of half its squared distance multiplies entry i, j of V X V^T by h / tanh h, where
 * h = (l_i - l_j) / 2. Once V is known that costs far less than V did, so conjugate gradients solve
 * Newton's equation, and two or three decompositions of each point are enough. */
#include "geometry/spd.h"

#include <toise/parallel.h>

enum {
    BLOCK = 32, /* Points in a task. Each task has its own sum, so threads change no bit. */
    MOST_ITERATIONS = 100,
};

/* Newton's step leaves an error of less than the pull's square, so this one is the last. */
static const double last_pull = 3e-6;

/* If no step this short makes the pull smaller, what is left of it is rounding. */
static const double least_step = 1e-4;

/* A search that ends with a longer pull has failed. The pull is about the mean's relative error. */
static const double notable_pull = 1e-3;

typedef struct {
    const void *self;
    const toise_manifold_call *call;
    const double *estimate;
    toise_matrix vectors; /* A row for each point: its V, */
    toise_matrix factors; /* and its weight times each h / tanh h. */
    toise_matrix operand; /* What the Hessian is applied to. */
    toise_matrix sums;    /* A row for each block. */
} newton;

static toise_matrix square_at(const newton *at, toise_matrix rows, int64_t row)
{
    return toise_shaped(at->call, toise_row(rows, row));
}

static int64_t end_of(const newton *at, int64_t block)
{
    const int64_t end = (block + 1) * BLOCK;
    return end < at->call->points.rows ? end : at->call->points.rows;
}

static void write_factors(const double *values, const double *logs, double weight,
                          toise_matrix factors)
{
    /* Below this h, the quotient is 1 to eight digits, and its formula starts to cancel. */
    const double small = 1e-4;
    for (int64_t i = 0; i < factors.rows; i++) {
        double *row = toise_row(factors, i);
        for (int64_t j = 0; j < i; j++) {
            const double h = (logs[i] - logs[j]) / 2;
            const double quotient = h * (values[i] + values[j]) / (values[i] - values[j]);
            row[j] = toise_row(factors, j)[i] = h > small ? weight * quotient : weight;
        }
        row[i] = weight;
    }
}

/* Decomposes a block's points, and sums their weighted logarithms. */
static toise_status add_logarithms(void *state, toise_context *context, int64_t block)
{
    const newton *at = state;
    const int64_t order = at->call->rows;
    toise_matrix scaled;
    double *values = NULL;
    double *logs = NULL;
    TOISE_TRY(toise_scratch_matrix(context, order, order, &scaled));
    TOISE_SCRATCH(context, values, order);
    TOISE_SCRATCH(context, logs, order);
    for (int64_t k = block * BLOCK; k < end_of(at, block); k++) {
        const double weight = at->call->weights[k];
        if (weight == 0) {
            continue;
        }
        const toise_matrix vectors = square_at(at, at->vectors, k);
        TOISE_TRY(relative_eigen(context, parts_of(at->estimate, order),
                                 parts_of(toise_row(at->call->points, k), order), values, vectors));
        toise_copy(toise_view(values, 1, order), toise_view(logs, 1, order));
        toise_log(context, order, logs);
        write_factors(values, logs, weight, square_at(at, at->factors, k));
        for (int64_t i = 0; i < order; i++) {
#pragma omp simd
            for (int64_t j = 0; j < order; j++) {
                toise_row(scaled, i)[j] = logs[i] * toise_row(vectors, i)[j];
            }
        }
        toise_multiply_add(context, TOISE_ATB, weight, vectors, scaled,
                           square_at(at, at->sums, block));
    }
    return TOISE_OK;
}

/* Sums a block's Hessians times the operand. */
static toise_status add_hessians(void *state, toise_context *context, int64_t block)
{
    const newton *at = state;
    const int64_t order = at->call->rows;
    toise_matrix half;
    toise_matrix inside;
    TOISE_TRY(toise_scratch_matrix(context, order, order, &half));
    TOISE_TRY(toise_scratch_matrix(context, order, order, &inside));
    for (int64_t k = block * BLOCK; k < end_of(at, block); k++) {
        if (at->call->weights[k] == 0) {
            continue;
        }
        const toise_matrix vectors = square_at(at, at->vectors, k);
        const double *factors = toise_row(at->factors, k);
        toise_multiply(context, TOISE_AB, vectors, at->operand, half);
        toise_multiply(context, TOISE_ABT, half, vectors, inside);
#pragma omp simd
        for (int64_t i = 0; i < order * order; i++) {
            inside.data[i] *= factors[i];
        }
        toise_multiply(context, TOISE_AB, inside, vectors, half);
        toise_multiply_add(context, TOISE_ATB, 1, vectors, half, square_at(at, at->sums, block));
    }
    return TOISE_OK;
}

/* Runs a task on every block, and packs the total of their sums as a tangent. */
static toise_status sum_blocks(toise_context *context, newton *at, toise_task task, double *tangent)
{
    const double work = 10 * (double)at->call->points.rows * pow((double)at->call->rows, 3);
    toise_fill(at->sums, 0);
    TOISE_TRY(toise_parallel(context, at->sums.rows, work, task, at));
    for (int64_t block = 1; block < at->sums.rows; block++) {
        toise_add_scaled(context, at->sums.columns, 1, toise_row(at->sums, block), at->sums.data);
    }
    toise_pack_symmetric(square_at(at, at->sums, 0), tangent);
    return toise_poll(context);
}

/* The pull is the weighted mean of the logarithms at an estimate. */
static toise_status find_pull(toise_context *context, newton *at, const double *estimate,
                              double *pull, double *length)
{
    at->estimate = estimate;
    TOISE_TRY(sum_blocks(context, at, add_logarithms, pull));
    *length = sqrt(toise_dot(context, at->call->tangent_size, pull, pull));
    return TOISE_OK;
}

/* Conjugate gradients for Hessian x step = pull, which they destroy. `room` is for two tangents. */
static toise_status find_step(toise_context *context, newton *at, double *pull, double length,
                              double *room, double *step)
{
    const int64_t size = at->call->tangent_size;
    double *residual = pull;
    double *direction = room;
    double *image = room + size;
    /* Newton's step has an error of about this size however well it is solved for. */
    const double enough = fmax(fmin(length, 1) * length, last_pull * last_pull) / 100;
    double residual2 = length * length;
    toise_fill(toise_view(step, 1, size), 0);
    toise_copy(toise_view(residual, 1, size), toise_view(direction, 1, size));
    for (int i = 0; i < MOST_ITERATIONS && residual2 > enough * enough; i++) {
        toise_unpack_symmetric(direction, 1, at->operand);
        TOISE_TRY(sum_blocks(context, at, add_hessians, image));
        const double along = residual2 / toise_dot(context, size, direction, image);
        toise_add_scaled(context, size, along, direction, step);
        toise_add_scaled(context, size, -along, image, residual);
        const double last2 = residual2;
        residual2 = toise_dot(context, size, residual, residual);
        toise_scale(context, size, residual2 / last2, direction);
        toise_add_scaled(context, size, 1, residual, direction);
    }
    return TOISE_OK;
}

static toise_status move(toise_context *context, const newton *at, const double *from,
                         const double *tangent, double step, double *to)
{
    toise_manifold_call call = {
        .rows = at->call->rows, .point = from, .tangent = tangent, .step = step, .result = to};
    return toise_spd_exp(at->self, context, &call);
}

/* The arithmetic mean of the points or of their inverses, each scaled to determinant 1. */
static toise_status average_shapes(toise_context *context, const newton *at, bool inverses,
                                   double *mean)
{
    const int64_t order = at->call->rows;
    toise_manifold_call call = {.rows = order, .matrix = at->operand, .result = mean};
    toise_fill(call.matrix, 0);
    for (int64_t k = 0; k < at->call->points.rows; k++) {
        const spd_point point = parts_of(toise_row(at->call->points, k), order);
        const toise_matrix factor = inverses ? point.inverse : point.transposed;
        const double scale = exp((inverses ? 1 : -1) * *point.log_determinant / (double)order);
        toise_multiply_add(context, TOISE_ATB, at->call->weights[k] * scale, factor, factor,
                           call.matrix);
    }
    return toise_spd_project(at->self, context, &call);
}

/* Starts halfway between the arithmetic and the harmonic mean, which err on opposite sides, and
 * with the mean's own determinant. */
static toise_status find_start(toise_context *context, const newton *at, double *start)
{
    const int64_t order = at->call->rows;
    double *arithmetic = NULL;
    double *harmonic = NULL;
    double *tangent = NULL;
    TOISE_SCRATCH(context, arithmetic, at->call->point_size);
    TOISE_SCRATCH(context, harmonic, at->call->point_size);
    TOISE_SCRATCH(context, tangent, at->call->tangent_size);
    TOISE_TRY(average_shapes(context, at, false, arithmetic));
    TOISE_TRY(average_shapes(context, at, true, start));
    toise_copy(parts_of(start, order).inverse, parts_of(harmonic, order).transposed);
    toise_manifold_call call = {
        .rows = order, .point = arithmetic, .other_point = harmonic, .result = tangent};
    TOISE_TRY(toise_spd_log(at->self, context, &call));

    double missing = -*parts_of(arithmetic, order).log_determinant;
    for (int64_t k = 0; k < at->call->points.rows; k++) {
        const spd_point point = parts_of(toise_row(at->call->points, k), order);
        missing += at->call->weights[k] * *point.log_determinant;
    }
    /* Half of the tangent's trace is added to log det. A packed tangent starts with its diagonal.
     */
    const double shift = (2 * missing - toise_sum(context, order, tangent)) / (double)order;
    for (int64_t i = 0; i < order; i++) {
        tangent[i] += shift;
    }
    return move(context, at, arithmetic, tangent, 0.5, start);
}

static toise_status warn_if_far(toise_context *context, double pull)
{
    if (pull <= notable_pull) {
        return TOISE_OK;
    }
    return toise_warn(context, "a mean of positive definite matrices did not converge, and is only "
                               "approximate: if they are nearly singular, apply shrink first");
}

/* Improves the call's result. A step is halved until it makes the pull clearly shorter. */
static toise_status iterate(toise_context *context, newton *at)
{
    const toise_matrix mean = toise_view(at->call->result, 1, at->call->point_size);
    toise_matrix trial;
    double *pull = NULL;
    double *direction = NULL;
    double *room = NULL;
    double length = 0;
    TOISE_TRY(toise_scratch_copy(context, mean, &trial));
    TOISE_SCRATCH(context, pull, at->call->tangent_size);
    TOISE_SCRATCH(context, direction, at->call->tangent_size);
    TOISE_SCRATCH(context, room, 2 * at->call->tangent_size);
    TOISE_TRY(find_pull(context, at, mean.data, pull, &length));
    for (int i = 0; i < MOST_ITERATIONS; i++) {
        TOISE_TRY(find_step(context, at, pull, length, room, direction));
        if (length <= last_pull) {
            return move(context, at, trial.data, direction, 1, mean.data);
        }
        const double before = length;
        double step = 2;
        do {
            step /= 2;
            if (step < least_step) {
                return warn_if_far(context, before);
            }
            TOISE_TRY(move(context, at, mean.data, direction, step, trial.data));
            TOISE_TRY(find_pull(context, at, trial.data, pull, &length));
        } while (!(length <= (1 - step / 4) * before));
        toise_copy(trial, mean);
    }
    return warn_if_far(context, length);
}

toise_status toise_spd_mean(const void *self, toise_context *context, toise_manifold_call *call)
{
    const int64_t count = call->points.rows;
    const int64_t area = call->rows * call->rows;
    newton at = {.self = self, .call = call};
    TOISE_TRY(toise_scratch_matrix(context, count, area, &at.vectors));
    TOISE_TRY(toise_scratch_matrix(context, count, area, &at.factors));
    TOISE_TRY(toise_scratch_matrix(context, call->rows, call->rows, &at.operand));
    TOISE_TRY(toise_scratch_matrix(context, (count + BLOCK - 1) / BLOCK, area, &at.sums));
    if (call->point) {
        toise_copy(toise_view(call->point, 1, call->point_size),
                   toise_view(call->result, 1, call->point_size));
    } else {
        TOISE_TRY(find_start(context, &at, call->result));
    }
    return iterate(context, &at);
}
