/* Sparse compositional metric learning (Shi, Bellet and Sha, 2014): M = sum of w_k b_k^T b_k over
 * bases b_k, each scaled so that it changes a typical triplet's hinge by 1. Over w >= 0, it
 * minimises
 *
 *     mean max(0, 1 + |anchor - nearer|_M^2 - |anchor - farther|_M^2) + sparsity sum w_k
 *
 * by regularised dual averaging, with a step for each weight (Duchi, Hazan and Singer, 2011). That
 * leaves most weights at exactly 0. */
#include "scml.h"

#include <toise/kit/copies.h>
#include <toise/kit/discriminant.h>
#include <toise/kit/statistics.h>

typedef struct {
    int64_t bases;
    double sparsity;
    int64_t k;
    int64_t impostors;
    int64_t max_iterations;
} scml;

static const toise_option options[] = {
    TOISE_OPTIONAL_COUNT(scml, bases,
                         "Directions to choose from; by default 20 a column, up to 500"),
    TOISE_RANGE(scml, sparsity, 1e-5, 0, INFINITY, "The penalty on the sum of the weights"),
    TOISE_COUNT(scml, k, 3, 1, "With labels: the nearest classmates in each row's triplets"),
    TOISE_COUNT(scml, impostors, 10, 1, "With labels: the nearest rows of other classes in them"),
    TOISE_COUNT(scml, max_iterations, 2000, 1, "Steps, each on 32 triplets"),
    {0},
};

enum { BATCH = 32, MOST_BASES = 500 };

static const double rate = 0.3;

/* Row i of `gaps` becomes a random triplet's derivatives in the weights. `work` has two rows for
 * each.
 */
static void draw_gaps(toise_context *context, toise_matrix x, toise_triplets triplets,
                      toise_matrix bases, const toise_matrix work[2], toise_matrix gaps)
{
    for (int64_t i = 0; i < gaps.rows; i++) {
        const int64_t *triplet =
            triplets.rows + 3 * toise_random_below(toise_stream(context), triplets.count);
        for (int side = 0; side < 2; side++) {
            toise_subtract_row(toise_rows(x, triplet[0], 1), toise_row(x, triplet[1 + side]),
                               toise_rows(work[0], 2 * i + side, 1));
        }
    }
    toise_multiply(context, TOISE_ABT, work[0], bases, work[1]);
    for (int64_t i = 0; i < gaps.rows; i++) {
        const double *near = toise_row(work[1], 2 * i);
        const double *far = toise_row(work[1], 2 * i + 1);
        double *gap = toise_row(gaps, i);
#pragma omp simd
        for (int64_t k = 0; k < gaps.columns; k++) {
            gap[k] = near[k] * near[k] - far[k] * far[k];
        }
    }
}

/* Gives each basis gaps of size 1 on average, so that the data's unit decides nothing. */
static toise_status scale_bases(toise_context *context, toise_matrix x, toise_triplets triplets,
                                toise_matrix bases, const toise_matrix work[2], toise_matrix gaps)
{
    double *sizes = NULL;
    TOISE_SCRATCH(context, sizes, bases.rows);
    for (int round = 0; round < BATCH; round++) {
        draw_gaps(context, x, triplets, bases, work, gaps);
        for (int64_t i = 0; i < BATCH; i++) {
            for (int64_t k = 0; k < bases.rows; k++) {
                sizes[k] += fabs(toise_row(gaps, i)[k]) / (BATCH * BATCH);
            }
        }
    }
    for (int64_t k = 0; k < bases.rows; k++) {
        toise_scale(context, bases.columns, sizes[k] > 0 ? 1 / sqrt(sizes[k]) : 0,
                    toise_row(bases, k));
    }
    return TOISE_OK;
}

static toise_status learn_weights(toise_context *context, const scml *given, toise_matrix x,
                                  toise_triplets triplets, toise_matrix bases, double *weights)
{
    const int64_t count = bases.rows;
    toise_matrix work[2];
    toise_matrix gaps;
    double *gradient = NULL;
    double *sums = NULL;    /* Of the gradients so far... */
    double *squares = NULL; /* ...and of their squares. */
    TOISE_TRY(toise_scratch_matrix(context, 2 * (int64_t)BATCH, x.columns, &work[0]));
    TOISE_TRY(toise_scratch_matrix(context, 2 * (int64_t)BATCH, count, &work[1]));
    TOISE_TRY(toise_scratch_matrix(context, BATCH, count, &gaps));
    TOISE_SCRATCH(context, gradient, count);
    TOISE_SCRATCH(context, sums, count);
    TOISE_SCRATCH(context, squares, count);
    TOISE_TRY(scale_bases(context, x, triplets, bases, work, gaps));
    for (int64_t step = 0; step < given->max_iterations; step++) {
        TOISE_TRY(toise_progress(context, "scml", step, given->max_iterations));
        draw_gaps(context, x, triplets, bases, work, gaps);
        toise_fill(toise_view(gradient, 1, count), 0);
        for (int64_t i = 0; i < BATCH; i++) {
            if (toise_dot(context, count, weights, toise_row(gaps, i)) > -1) {
                toise_add_scaled(context, count, 1.0 / BATCH, toise_row(gaps, i), gradient);
            }
        }
        for (int64_t k = 0; k < count; k++) {
            sums[k] += gradient[k] + given->sparsity;
            squares[k] += gradient[k] * gradient[k];
            weights[k] = sums[k] < 0 ? -rate * sums[k] / sqrt(squares[k]) : 0;
        }
    }
    return TOISE_OK;
}

/* Moves the bases that have weight to the top, each times the root of it, and returns those. */
static toise_matrix keep_weighted(toise_context *context, const double *weights, toise_matrix bases)
{
    int64_t kept = 0;
    for (int64_t k = 0; k < bases.rows; k++) {
        if (weights[k] > 0) {
            toise_scale(context, bases.columns, sqrt(weights[k]), toise_row(bases, k));
            if (kept++ < k) {
                toise_copy(toise_rows(bases, k, 1), toise_rows(bases, kept - 1, 1));
            }
        }
    }
    return toise_rows(bases, 0, kept);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const scml *given = self;
    const toise_data *data = fitting->data;
    TOISE_TRY(toise_drop_copies(context, &data, NULL));
    const toise_matrix x = data->x;
    const int64_t usual = 20 * x.columns < MOST_BASES ? 20 * x.columns : MOST_BASES;
    toise_triplets triplets = fitting->data->triplets;
    toise_matrix bases;
    double *weights = NULL;
    TOISE_TRY(toise_require_square_memory(context, x, 8.0 * toise_threads(context), "scml"));
    TOISE_TRY(toise_check_units(context, fitting->data));
    if (triplets.count == 0) {
        TOISE_TRY(neighbor_triplets(context, data, given->k, given->impostors, &triplets));
    }
    TOISE_TRY(
        toise_scratch_matrix(context, given->bases ? given->bases : usual, x.columns, &bases));
    TOISE_SCRATCH(context, weights, bases.rows);
    TOISE_TRY(local_bases(context, x, triplets, bases));
    TOISE_TRY(learn_weights(context, given, x, triplets, bases, weights));

    const toise_matrix kept = keep_weighted(context, weights, bases);
    TOISE_TRY(toise_map_set(context, fitting->report, "bases", toise_number((double)kept.rows)));
    if (kept.rows == 0) {
        TOISE_TRY(toise_warn(context, "scml found no direction that is worth its `sparsity`, so "
                                      "it leaves the rows as they are"));
        return toise_add_linear_stage(context, fitting, NULL, NULL, NULL);
    }
    toise_matrix components;
    TOISE_TRY(toise_scratch_matrix(context, x.columns,
                                   kept.rows < x.columns ? kept.rows : x.columns, &components));
    if (kept.rows < x.columns) {
        toise_transpose(kept, components);
    } else {
        toise_gram(context, TOISE_ATB, kept, components);
        TOISE_TRY(toise_symmetric_power(context, components, 0.5, components));
    }
    return toise_add_linear_stage(context, fitting, NULL, NULL, &components);
}

TOISE_LEARNER(scml, .help = "A sparse sum of locally discriminant directions, from triplets",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_TRIPLETS, .options = options, .fit = fit);
