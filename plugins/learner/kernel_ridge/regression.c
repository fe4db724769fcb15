/* Let F hold the rows' Nystroem features, and D the blocks of K - F F^T + ridge I, so that the
 * matrix to invert is F F^T + D. With D^-1 = T^T T and W = T F, Woodbury's identity gives
 *
 *     u = (I + W^T W)^-1 W^T T V,    A = T^T (T V - W u),
 *     P = T^T T - T^T W (I + W^T W)^-1 W^T T,
 *
 * and the left-out residual of row i is A_i / P_ii. One pass over the blocks finds u, and a second
 * finds A and the diagonal of P. */
#include "regression.h"

#include "blocks.h"

#include <string.h>
#include <toise/parallel.h>
#include <toise/vector.h>

/* On the landmarks' diagonal. It keeps their factor accurate, and D positive definite. */
static const double jitter = 1e-3;
/* The blocks of the first pass are kept for the second, up to this many bytes. */
static const double most_kept = 4e8;
/* A heavier row would leave too small a ridge for single precision. */
static const double heaviest = 100;
/* A lighter one could have too large a ridge for it, and moves nothing anyway. */
static const double lightest = 1e-6;

typedef struct {
    int64_t count;
    const int64_t *rows;
    toise_floats factor;   /* T */
    toise_floats features; /* F */
    toise_floats whitened; /* W */
    toise_floats points;   /* T V */
} block;

typedef struct {
    const regression *problem;
    toise_floats landmarks; /* Transposed. */
    toise_floats whitener;  /* The inverse of the Cholesky factor of their kernel matrix. */
    int64_t kept_count;
    block *kept;
    int64_t lanes;
    toise_matrix *sums;   /* For each lane, W^T W beside W^T T V. */
    toise_floats weights; /* u */
    toise_floats spread;  /* The inverse of the Cholesky factor of I + W^T W. */
} solver;

/* Row i of `gathered`, which is made in scratch, is row rows[i] of `from`. */
static toise_status gather_floats(toise_context *context, toise_floats from, int64_t count,
                                  const int64_t *rows, toise_floats *gathered)
{
    TOISE_TRY(toise_scratch_floats(context, count, from.columns, gathered));
    for (int64_t i = 0; i < count; i++) {
        memcpy(toise_floats_row(*gathered, i), toise_floats_row(from, rows[i]),
               (size_t)from.columns * sizeof(float));
    }
    return TOISE_OK;
}

static void copy_floats(toise_floats from, toise_floats to)
{
    for (int64_t i = 0; i < from.rows; i++) {
        memcpy(toise_floats_row(to, i), toise_floats_row(from, i),
               (size_t)from.columns * sizeof(float));
    }
}

/* The upper triangle of the kernel matrix of some rows. */
static toise_status fill_kernel(toise_context *context, const regression *problem, int64_t count,
                                const int64_t *rows, toise_float_gram *gram)
{
    toise_floats gathered;
    TOISE_TRY(gather_floats(context, problem->z, count, rows, &gathered));
    return toise_fill_float_gram(context, problem->kernel, gathered, false, gram);
}

static toise_status run_tasks(toise_context *context, solver *self, int64_t count, toise_task task)
{
    const toise_loop loop = {.size = sizeof loop,
                             .count = count,
                             .work = INFINITY,
                             .state = self,
                             .task = task,
                             .serial = toise_part_is(self->problem->kernel, TOISE_SERIAL)};
    return toise_run_loop(context, &loop);
}

static toise_status make_room(toise_context *context, const regression *problem, int64_t index,
                              block *part)
{
    const int64_t first = block_start(problem->z.rows, problem->blocks, index);
    part->count = block_start(problem->z.rows, problem->blocks, index + 1) - first;
    part->rows = problem->order + first;
    TOISE_TRY(toise_padded_square(context, part->count, &part->factor));
    TOISE_TRY(toise_padded_floats(context, part->count, problem->landmark_count, &part->features));
    TOISE_TRY(toise_padded_floats(context, part->count, problem->landmark_count, &part->whitened));
    return toise_scratch_floats(context, part->count, problem->points.columns, &part->points);
}

/* Finds F, and subtracts F F^T from the upper triangle of the block's kernel matrix. */
static toise_status explain(toise_context *context, const solver *self, const toise_float_gram *own,
                            const block *part)
{
    TOISE_TRY(
        toise_kernel_fill_floats(context, own->kernel, own->x, self->landmarks, part->features));
    toise_floats_multiply_lower(context, TOISE_BLT, self->whitener, part->features);
    enum { STRIP = 128 };
    for (int64_t first = 0; first < part->count; first += STRIP) {
        const toise_floats strip = toise_floats_rows(own->values, first, STRIP);
        toise_floats_multiply_add(context, TOISE_ABT, -1,
                                  toise_floats_rows(part->features, first, STRIP),
                                  toise_floats_rows(part->features, first, part->count),
                                  toise_floats_columns(strip, first, part->count));
    }
    return toise_poll(context);
}

static toise_status factor_block(toise_context *context, const solver *self, const block *part)
{
    const regression *problem = self->problem;
    const double ridge = problem->ridge * problem->diagonal;
    toise_float_gram own;
    TOISE_TRY(fill_kernel(context, problem, part->count, part->rows, &own));
    if (problem->landmark_count > 0) {
        TOISE_TRY(explain(context, self, &own, part));
    }
    for (int64_t i = 0; problem->weights && i < part->count; i++) {
        const double weight = fmax(lightest, fmin(problem->weights[part->rows[i]], heaviest));
        toise_floats_row(own.values, i)[i] += (float)(ridge / weight - ridge);
    }
    TOISE_TRY(toise_invert_factor(context, own.values, ridge, part->factor));
    for (int64_t i = 0; i < part->count; i++) {
        toise_to_floats(context, toise_rows(problem->points, part->rows[i], 1),
                        toise_floats_rows(part->points, i, 1));
    }
    toise_floats_multiply_lower(context, TOISE_LB, part->factor, part->points);
    if (problem->landmark_count > 0) {
        copy_floats(part->features, part->whitened);
        toise_floats_multiply_lower(context, TOISE_LB, part->factor, part->whitened);
    }
    return TOISE_OK;
}

static toise_status add_block(toise_context *context, const solver *self, int64_t index,
                              toise_matrix sums)
{
    block part;
    if (index < self->kept_count) {
        part = self->kept[index];
    } else {
        TOISE_TRY(make_room(context, self->problem, index, &part));
    }
    TOISE_TRY(factor_block(context, self, &part));
    toise_floats own;
    TOISE_TRY(toise_scratch_floats(context, sums.rows, sums.columns, &own));
    toise_floats_gram_add(context, TOISE_ATB, 1, part.whitened,
                          toise_floats_columns(own, 0, sums.rows));
    toise_floats_multiply(context, TOISE_ATB, part.whitened, part.points,
                          toise_floats_columns(own, sums.rows, sums.columns));
    for (int64_t i = 0; i < sums.rows * sums.columns; i++) {
        sums.data[i] += own.data[i];
    }
    return toise_poll(context);
}

static toise_status add_lane(void *state, toise_context *context, int64_t lane)
{
    const solver *self = state;
    for (int64_t index = lane; index < self->problem->blocks; index += self->lanes) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, add_block(context, self, index, self->sums[lane])));
    }
    return TOISE_OK;
}

/* The first pass. */
static toise_status find_weights(toise_context *context, solver *self)
{
    const int64_t count = self->problem->landmark_count;
    const int64_t width = self->problem->points.columns;
    TOISE_SCRATCH(context, self->sums, self->lanes);
    for (int64_t lane = 0; lane < self->lanes; lane++) {
        TOISE_TRY(toise_scratch_matrix(context, count, count + width, &self->sums[lane]));
    }
    TOISE_TRY(run_tasks(context, self, self->lanes, add_lane));
    for (int64_t lane = 1; lane < self->lanes; lane++) {
        toise_add_scaled(context, count * (count + width), 1, self->sums[lane].data,
                         self->sums[0].data);
    }
    const toise_matrix gram = toise_columns(self->sums[0], 0, count);
    const toise_matrix weights = toise_columns(self->sums[0], count, width);
    toise_add_diagonal(gram, 1);
    TOISE_TRY(toise_cholesky(context, gram));
    toise_solve_cholesky(context, gram, weights);
    toise_to_floats(context, weights, self->weights);
    toise_to_floats(context, gram, self->spread);
    return toise_floats_invert_lower(context, self->spread);
}

static toise_status prepare_landmarks(toise_context *context, solver *self)
{
    const regression *problem = self->problem;
    const int64_t count = problem->landmark_count;
    toise_float_gram among;
    TOISE_TRY(fill_kernel(context, problem, count, problem->landmarks, &among));
    self->landmarks = among.x_transposed;
    self->spread = among.values;
    TOISE_TRY(toise_padded_square(context, count, &self->whitener));
    TOISE_TRY(toise_invert_factor(context, among.values, jitter * among.diagonal, self->whitener));
    TOISE_TRY(toise_scratch_floats(context, count, problem->points.columns, &self->weights));

    const double size = (double)problem->z.rows / (double)problem->blocks;
    const double room = fmin(most_kept, (double)toise_memory_limit(context) / 8);
    self->kept_count = (int64_t)fmin((double)problem->blocks,
                                     room / (sizeof(float) * size * (size + 2 * (double)count)));
    TOISE_SCRATCH(context, self->kept, self->kept_count);
    for (int64_t index = 0; index < self->kept_count; index++) {
        TOISE_TRY(make_room(context, problem, index, &self->kept[index]));
    }
    return TOISE_OK;
}

/* Writes the landmarks' coefficients, and subtracts their part from the diagonal of P. The block's
 * own coefficients are in part->points. */
static toise_status finish_landmarks(toise_context *context, const solver *self, const block *part,
                                     toise_matrix coefficients, float *diagonal)
{
    toise_floats rest;
    TOISE_TRY(toise_scratch_floats(context, self->weights.rows, self->weights.columns, &rest));
    copy_floats(self->weights, rest);
    toise_floats_multiply_add(context, TOISE_ATB, -1, part->features, part->points, rest);
    toise_floats_multiply_lower(context, TOISE_LTB, self->whitener, rest);
    toise_from_floats(context, rest, coefficients);
    toise_floats_multiply_lower(context, TOISE_LTB, part->factor, part->whitened);
    toise_floats_multiply_lower(context, TOISE_BLT, self->spread, part->whitened);
    for (int64_t i = 0; i < part->count; i++) {
        const float *row = toise_floats_row(part->whitened, i);
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t j = 0; j < rest.rows; j++) {
            sum += row[j] * row[j];
        }
        /* Rounding must not take all of it. */
        diagonal[i] = fmaxf(diagonal[i] - sum, 1e-5F * diagonal[i]);
    }
    return TOISE_OK;
}

/* The second pass. */
static toise_status finish_block(void *state, toise_context *context, int64_t index)
{
    const solver *self = state;
    const regression *problem = self->problem;
    const int64_t landmarks = problem->landmark_count;
    block part;
    if (index < self->kept_count) {
        part = self->kept[index];
    } else {
        TOISE_TRY(make_room(context, problem, index, &part));
        TOISE_TRY(factor_block(context, self, &part));
    }
    float *diagonal;
    TOISE_SCRATCH(context, diagonal, part.count);
    for (int64_t i = 0; i < part.count; i++) {
        const float *row = toise_floats_row(part.factor, i);
#pragma omp simd
        for (int64_t j = 0; j <= i; j++) {
            diagonal[j] += row[j] * row[j];
        }
    }
    if (landmarks > 0) {
        toise_floats_multiply_add(context, TOISE_AB, -1, part.whitened, self->weights, part.points);
    }
    toise_floats_multiply_lower(context, TOISE_LTB, part.factor, part.points);
    const int64_t first = (part.rows - problem->order) + index * landmarks;
    const toise_matrix own = toise_rows(problem->coefficients, first + landmarks, part.count);
    toise_from_floats(context, part.points, own);
    if (landmarks > 0) {
        TOISE_TRY(finish_landmarks(context, self, &part,
                                   toise_rows(problem->coefficients, first, landmarks), diagonal));
    }
    for (int64_t i = 0; i < part.count; i++) {
        const toise_matrix left_out = toise_rows(problem->left_out, part.rows[i], 1);
        toise_copy(toise_rows(problem->points, part.rows[i], 1), left_out);
        toise_add_scaled(context, own.columns, -1.0 / diagonal[i], toise_row(own, i),
                         left_out.data);
    }
    return toise_poll(context);
}

static toise_status solve(toise_context *context, const regression *problem)
{
    solver self = {.problem = problem, .lanes = toise_lanes(context, INFINITY)};
    self.lanes = self.lanes < problem->blocks ? self.lanes : problem->blocks;
    if (problem->landmark_count > 0) {
        TOISE_TRY(prepare_landmarks(context, &self));
        TOISE_TRY(find_weights(context, &self));
    }
    return run_tasks(context, &self, problem->blocks, finish_block);
}

static toise_status estimate_diagonal(toise_context *context, regression *self)
{
    toise_floats spaced = self->z;
    const int64_t spacing = (spaced.rows + TOISE_PADDING - 1) / TOISE_PADDING;
    spaced.rows /= spacing;
    spaced.stride *= spacing;
    toise_float_gram gram;
    TOISE_TRY(toise_fill_float_gram(context, self->kernel, spaced, false, &gram));
    self->diagonal = gram.diagonal;
    return TOISE_OK;
}

toise_status solve_regression(toise_context *context, regression *self)
{
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, estimate_diagonal(context, self)));
    toise_status status = toise_rewind(context, mark, solve(context, self));
    while (status == TOISE_DOMAIN) {
        TOISE_TRY(toise_raise_ridge(context, self->kernel, &self->ridge));
        status = toise_rewind(context, mark, solve(context, self));
    }
    return status;
}
