/* Let F hold the rows' Nystroem features, and D the blocks of K - F F^T + ridge I, so that the
 * matrix to invert is F F^T + D. With D^-1 = T^T T and W = T F, Woodbury's identity gives
 *
 *     u = (I + W^T W)^-1 W^T T V,    A = T^T (T V - W u),
 *     P = T^T T - T^T W (I + W^T W)^-1 W^T T,
 *
 * and the left-out residual of row i is A_i / P_ii. One pass over the blocks finds u, and a second
 * finds A and the diagonal of P.
 *
 * An intercept b is found from q = P 1, as b = 1^T A / 1^T q. It takes q b from A, and
 * q q^T / 1^T q from P. */
#include "regression.h"

#include "blocks.h"

#include <string.h>
#include <toise/parallel.h>
#include <toise/vector.h>

/* On the landmarks' diagonal. It keeps their factor accurate, and D positive definite. */
static const double jitter = 1e-3;
/* The blocks of the first pass are kept for the second, up to this many bytes. */
static const double most_kept = 2e8;
/* A heavier row would leave too small a ridge for single precision. */
static const double heaviest = 100;
/* Where a part is subtracted from P_ii, rounding must leave at least this share of it. */
static const double least_share = 1e-5;

typedef struct {
    int64_t count;
    const int64_t *rows;
    toise_floats factor;   /* T */
    toise_floats whitened; /* W */
    toise_floats points;   /* T V */
} block;

typedef struct {
    toise_floats gram;   /* W^T W */
    toise_floats across; /* W^T T V */
} moments;

typedef struct {
    const regression *problem;
    toise_floats landmarks;
    toise_floats whitener; /* The inverse of the Cholesky factor of their kernel matrix. */
    int64_t kept_count;
    block *kept;
    int64_t first;        /* The first of the blocks that the threads are working on... */
    moments *of_lanes;    /* ...and what each of those gives. */
    toise_floats weights; /* u */
    toise_floats spread;  /* The inverse of the Cholesky factor of I + W^T W. */
    double *precisions;   /* NULL, or room for each P_ii. */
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
    TOISE_TRY(toise_padded_block(context, part->count, problem->landmark_count, &part->whitened));
    return toise_padded_block(context, part->count, problem->points.columns, &part->points);
}

/* Writes F where W will be, and subtracts F F^T from the upper triangle of the block's kernel
 * matrix. */
static toise_status explain(toise_context *context, const solver *self, const toise_float_gram *own,
                            const block *part)
{
    toise_floats transposed;
    TOISE_TRY(toise_padded_block(context, self->landmarks.rows, part->count, &transposed));
    TOISE_TRY(toise_kernel_fill_floats(context, own->kernel, self->landmarks, own->x_transposed,
                                       transposed));
    toise_lower_product(context, self->whitener, false, transposed);
    toise_subtract_upper_gram(context, transposed, own->values);
    toise_transpose_block(context, transposed, part->whitened);
    return toise_poll(context);
}

static toise_status factor_block(toise_context *context, const solver *self, const block *part)
{
    const regression *problem = self->problem;
    const double ridge = problem->ridge * problem->diagonal;
    toise_float_gram own;
    TOISE_TRY(fill_kernel(context, problem, part->count, part->rows, &own));
    if (problem->landmark_count > 0) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, explain(context, self, &own, part)));
    }
    for (int64_t i = 0; problem->weights && i < part->count; i++) {
        const double weight = toise_clamp(problem->weights[part->rows[i]], lightest, heaviest);
        toise_floats_row(own.values, i)[i] += (float)(ridge / weight - ridge);
    }
    TOISE_TRY(toise_invert_factor(context, own.values, ridge, part->factor));
    for (int64_t i = 0; i < part->count; i++) {
        toise_to_floats(context, toise_rows(problem->points, part->rows[i], 1),
                        toise_floats_rows(part->points, i, 1));
    }
    toise_lower_product(context, part->factor, false, part->points);
    toise_lower_product(context, part->factor, false, part->whitened);
    return TOISE_OK;
}

static void add_floats(int64_t count, const float *terms, double *sums)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        sums[i] += terms[i];
    }
}

static toise_status measure_block(void *state, toise_context *context, int64_t lane)
{
    const solver *self = state;
    const int64_t index = self->first + lane;
    const moments *own = &self->of_lanes[lane];
    block part;
    if (index < self->kept_count) {
        part = self->kept[index];
    } else {
        TOISE_TRY(make_room(context, self->problem, index, &part));
    }
    TOISE_TRY(factor_block(context, self, &part));
    TOISE_TRY(toise_upper_product(context, part.whitened, part.whitened, false, own->gram));
    toise_mirror_upper(context, own->gram);
    toise_floats_multiply(context, TOISE_ATB, part.whitened, part.points, own->across);
    return toise_poll(context);
}

/* The blocks are added in their order, so the count of threads changes no bit. */
static toise_status sum_blocks(toise_context *context, solver *self, toise_matrix gram,
                               toise_matrix across)
{
    const int64_t blocks = self->problem->blocks;
    const int64_t threads = toise_lanes(context, INFINITY);
    const int64_t lanes = threads < blocks ? threads : blocks;
    TOISE_SCRATCH(context, self->of_lanes, lanes);
    for (int64_t lane = 0; lane < lanes; lane++) {
        moments *own = &self->of_lanes[lane];
        TOISE_TRY(toise_padded_square(context, gram.rows, &own->gram));
        TOISE_TRY(toise_scratch_floats(context, across.rows, across.columns, &own->across));
    }
    for (self->first = 0; self->first < blocks; self->first += lanes) {
        const int64_t count = lanes < blocks - self->first ? lanes : blocks - self->first;
        TOISE_TRY(run_tasks(context, self, count, measure_block));
        for (int64_t lane = 0; lane < count; lane++) {
            const moments *own = &self->of_lanes[lane];
            for (int64_t i = 0; i < gram.rows; i++) {
                add_floats(i + 1, toise_floats_row(own->gram, i), toise_row(gram, i));
                add_floats(across.columns, toise_floats_row(own->across, i), toise_row(across, i));
            }
        }
    }
    return TOISE_OK;
}

/* The first pass. */
static toise_status find_weights(toise_context *context, solver *self)
{
    const int64_t count = self->problem->landmark_count;
    toise_matrix gram;
    toise_matrix weights;
    TOISE_TRY(toise_scratch_matrix(context, count, count, &gram));
    TOISE_TRY(toise_scratch_matrix(context, count, self->problem->points.columns, &weights));
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, sum_blocks(context, self, gram, weights)));
    toise_add_diagonal(gram, 1);
    TOISE_TRY(toise_cholesky(context, gram));
    toise_solve_cholesky(context, gram, weights);
    toise_to_floats(context, weights, self->weights);
    TOISE_TRY(toise_padded_square(context, count, &self->spread));
    for (int64_t i = 0; i < count; i++) {
        toise_to_floats(context, toise_view(toise_row(gram, i), 1, i + 1),
                        toise_floats_view(toise_floats_row(self->spread, i), 1, i + 1));
    }
    return toise_floats_invert_lower(context, self->spread);
}

static toise_status prepare_landmarks(toise_context *context, solver *self)
{
    const regression *problem = self->problem;
    const int64_t count = problem->landmark_count;
    toise_float_gram among;
    TOISE_TRY(fill_kernel(context, problem, count, problem->landmarks, &among));
    self->landmarks = among.x;
    TOISE_TRY(toise_padded_square(context, count, &self->whitener));
    TOISE_TRY(toise_invert_factor(context, among.values, jitter * among.diagonal, self->whitener));
    TOISE_TRY(toise_scratch_floats(context, count, problem->points.columns, &self->weights));

    const double size = (double)problem->z.rows / (double)problem->blocks;
    const double room = fmin(most_kept, (double)toise_memory_limit(context) / 8);
    self->kept_count = (int64_t)fmin((double)problem->blocks,
                                     room / (sizeof(float) * size * (size + (double)count)));
    TOISE_SCRATCH(context, self->kept, self->kept_count);
    for (int64_t index = 0; index < self->kept_count; index++) {
        TOISE_TRY(make_room(context, problem, index, &self->kept[index]));
    }
    return TOISE_OK;
}

/* Adds the squares of the first `count` entries of a row to as many sums. */
static void add_squares(int64_t count, const float *row, float *sums)
{
#pragma omp simd
    for (int64_t j = 0; j < count; j++) {
        sums[j] += row[j] * row[j];
    }
}

/* Takes W u from the block's T V, and writes the landmarks' coefficients. In terms of the features
 * those are u - F^T A, which is u - W^T (T V - W u). */
static toise_status weigh_landmarks(toise_context *context, const solver *self, const block *part,
                                    toise_matrix coefficients)
{
    toise_floats rest;
    TOISE_TRY(toise_padded_block(context, self->weights.rows, self->weights.columns, &rest));
    for (int64_t i = 0; i < rest.rows; i++) {
        memcpy(toise_floats_row(rest, i), toise_floats_row(self->weights, i),
               (size_t)rest.columns * sizeof(float));
    }
    toise_floats_multiply_add(context, TOISE_AB, -1, part->whitened, self->weights, part->points);
    toise_floats_multiply_add(context, TOISE_ATB, -1, part->whitened, part->points, rest);
    toise_lower_product(context, self->whitener, true, rest);
    toise_from_floats(context, rest, coefficients);
    return TOISE_OK;
}

/* Subtracts the landmarks' part from the diagonal of P. It destroys W. */
static toise_status discount_landmarks(toise_context *context, const solver *self,
                                       const block *part, float *diagonal)
{
    toise_floats transposed;
    float *sums;
    TOISE_TRY(toise_padded_block(context, part->whitened.columns, part->count, &transposed));
    TOISE_SCRATCH(context, sums, part->count);
    toise_lower_product(context, part->factor, true, part->whitened);
    toise_transpose_block(context, part->whitened, transposed);
    toise_lower_product(context, self->spread, false, transposed);
    for (int64_t j = 0; j < transposed.rows; j++) {
        add_squares(part->count, toise_floats_row(transposed, j), sums);
    }
    for (int64_t i = 0; i < part->count; i++) {
        diagonal[i] = fmaxf(diagonal[i] - sums[i], (float)least_share * diagonal[i]);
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
        add_squares(i + 1, toise_floats_row(part.factor, i), diagonal);
    }
    const int64_t first = (part.rows - problem->order) + index * landmarks;
    if (landmarks > 0) {
        TOISE_TRY(weigh_landmarks(context, self, &part,
                                  toise_rows(problem->coefficients, first, landmarks)));
        TOISE_TRY(discount_landmarks(context, self, &part, diagonal));
    }
    toise_lower_product(context, part.factor, true, part.points);
    const toise_matrix own = toise_rows(problem->coefficients, first + landmarks, part.count);
    toise_from_floats(context, part.points, own);
    for (int64_t i = 0; i < part.count; i++) {
        const toise_matrix left_out = toise_rows(problem->left_out, part.rows[i], 1);
        toise_copy(toise_rows(problem->points, part.rows[i], 1), left_out);
        toise_add_scaled(context, own.columns, -1.0 / diagonal[i], toise_row(own, i),
                         left_out.data);
        if (self->precisions) {
            self->precisions[part.rows[i]] = diagonal[i];
        }
    }
    return toise_poll(context);
}

static toise_status solve(toise_context *context, const regression *problem, double *precisions)
{
    solver self = {.problem = problem};
    self.precisions = precisions;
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

static toise_status solve_raising_ridge(toise_context *context, regression *self,
                                        double *precisions)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_status status = toise_rewind(context, mark, solve(context, self, precisions));
    while (status == TOISE_DOMAIN) {
        TOISE_TRY(toise_raise_ridge(context, self->kernel, &self->ridge));
        status = toise_rewind(context, mark, solve(context, self, precisions));
    }
    return status;
}

/* For each row, the position of its own coefficients. */
static void locate_rows(const regression *self, int64_t *positions)
{
    for (int64_t index = 0; index < self->blocks; index++) {
        const int64_t end = block_start(self->z.rows, self->blocks, index + 1);
        for (int64_t i = block_start(self->z.rows, self->blocks, index); i < end; i++) {
            positions[self->order[i]] = i + (index + 1) * self->landmark_count;
        }
    }
}

/* Solves for the points and for a last column of ones, whose coefficients are q. */
static toise_status solve_with_intercept(toise_context *context, regression *self)
{
    const int64_t rows = self->z.rows;
    const int64_t width = self->points.columns;
    regression wider = *self;
    double *precisions;
    double *intercept;
    int64_t *positions;
    TOISE_SCRATCH(context, precisions, rows);
    TOISE_SCRATCH(context, intercept, width + 1);
    TOISE_SCRATCH(context, positions, rows);
    TOISE_TRY(toise_scratch_matrix(context, rows, width + 1, &wider.points));
    TOISE_TRY(toise_scratch_matrix(context, rows, width + 1, &wider.left_out));
    TOISE_TRY(
        toise_scratch_matrix(context, self->coefficients.rows, width + 1, &wider.coefficients));
    toise_fill(wider.points, 1);
    toise_copy(self->points, toise_columns(wider.points, 0, width));
    TOISE_TRY(solve_raising_ridge(context, &wider, precisions));
    self->ridge = wider.ridge;

    locate_rows(self, positions);
    for (int64_t i = 0; i < rows; i++) {
        toise_add_scaled(context, width + 1, 1, toise_row(wider.coefficients, positions[i]),
                         intercept);
    }
    const double total = intercept[width];
    toise_scale(context, width, 1 / total, intercept);
    toise_copy(toise_columns(wider.coefficients, 0, width), self->coefficients);
    for (int64_t i = 0; i < self->coefficients.rows; i++) {
        toise_add_scaled(context, width, -toise_row(wider.coefficients, i)[width], intercept,
                         toise_row(self->coefficients, i));
    }
    toise_copy(self->points, self->left_out);
    for (int64_t i = 0; i < rows; i++) {
        const double q = toise_row(wider.coefficients, positions[i])[width];
        const double precision = fmax(precisions[i] - q * q / total, least_share * precisions[i]);
        toise_add_scaled(context, width, -1 / precision,
                         toise_row(self->coefficients, positions[i]), toise_row(self->left_out, i));
    }
    if (self->intercept) {
        toise_copy(toise_view(intercept, 1, width), toise_view(self->intercept, 1, width));
    }
    return TOISE_OK;
}

toise_status solve_regression(toise_context *context, regression *self)
{
    const toise_mark mark = toise_scratch_mark(context);
    bool needs_intercept = false;
    TOISE_TRY(toise_rewind(context, mark, estimate_diagonal(context, self)));
    TOISE_TRY(toise_rewind(
        context, mark,
        toise_needs_intercept(context, self->kernel, self->z.columns, &needs_intercept)));
    if (needs_intercept) {
        return toise_rewind(context, mark, solve_with_intercept(context, self));
    }
    return solve_raising_ridge(context, self, NULL);
}
