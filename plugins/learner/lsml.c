/* Least squared-residual metric learning (Liu, Guo, Zhang, Jojic and Wang, 2012). A comparison says
 * that a pair s is nearer than a pair d. Over positive definite M, it minimises
 *
 *     weight mean max(0, |s|_M - |d|_M)^2 + tr M - log det M. */
#include <toise/kit/discriminant.h>
#include <toise/kit/pairs.h>
#include <toise/kit/statistics.h>
#include <toise/learner.h>
#include <toise/minimize.h>

typedef struct {
    int64_t pairs;
    double weight;
    const toise_part *optimizer;
} lsml;

static const toise_option options[] = {
    TOISE_PAIRS_OPTION(lsml),
    TOISE_POSITIVE(lsml, weight, 1, "The weight of the comparisons against the Euclidean prior"),
    TOISE_SUBPART(lsml, optimizer, "optimizer", "lbfgs", "What minimises the cost"),
    {0},
};

/* Comparison i is of row i of each list; the shorter list is used again from its start. */
typedef struct {
    toise_space space;
    toise_matrix differences[2];
    double weight;
} comparisons;

/* With M = F F^T and z = s F, a term's whitened gradient is its slope in |z|^2 times z^T z. */
static toise_status evaluate(void *state, toise_context *context, const double *point, double *cost,
                             double *gradient)
{
    const comparisons *self = state;
    const int64_t order = self->space.rows;
    toise_matrix factor;
    toise_matrix whitened;
    double log_determinant = 0;
    TOISE_TRY(toise_scratch_matrix(context, order, order, &factor));
    TOISE_TRY(toise_scratch_matrix(context, order, order, &whitened));
    TOISE_TRY(
        toise_space_factor(context, &self->space, point, factor.data, NULL, &log_determinant));
    toise_gram(context, TOISE_ATB, factor, whitened);
    *cost = toise_trace(whitened) - log_determinant;
    toise_add_diagonal(whitened, -1);

    toise_matrix z[2];
    toise_matrix violated[2];
    const int64_t similar = self->differences[0].rows;
    const int64_t count = similar > self->differences[1].rows ? similar : self->differences[1].rows;
    for (int side = 0; side < 2; side++) {
        TOISE_TRY(toise_scratch_matrix(context, self->differences[side].rows, order, &z[side]));
        TOISE_TRY(toise_scratch_matrix(context, count, order, &violated[side]));
        toise_multiply(context, TOISE_AB, self->differences[side], factor, z[side]);
    }
    const double share = self->weight / (double)count;
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++) {
        const double *near = toise_row(z[0], i % z[0].rows);
        const double *far = toise_row(z[1], i % z[1].rows);
        const double near_length = sqrt(toise_dot(context, order, near, near));
        const double far_length = sqrt(toise_dot(context, order, far, far));
        const double excess = near_length - far_length;
        if (excess > 0) {
            *cost += share * excess * excess;
            toise_add_scaled(context, order, sqrt(excess / near_length), near,
                             toise_row(violated[0], found));
            toise_add_scaled(context, order, far_length > 0 ? sqrt(excess / far_length) : 0, far,
                             toise_row(violated[1], found++));
        }
    }
    for (int side = 0; found > 0 && side < 2; side++) {
        toise_gram_add(context, TOISE_ATB, side == 0 ? share : -share,
                       toise_rows(violated[side], 0, found), whitened);
    }
    toise_mirror(whitened);
    return toise_space_whitened_gradient(context, &self->space, point, whitened, gradient);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const lsml *given = self;
    const int64_t order = fitting->data->x.columns;
    comparisons state = {.weight = given->weight};
    toise_part *spd = NULL;
    toise_matrix components;
    double *point = NULL;
    TOISE_TRY(toise_require_square_memory(context, fitting->data->x, 24, "lsml"));
    TOISE_TRY(toise_check_units(context, fitting->data));
    TOISE_TRY(toise_pair_differences(context, fitting->data, given->pairs, &state.differences[0],
                                     &state.differences[1]));
    TOISE_HOLD(context, spd, toise_part_new(context, "manifold", "spd", toise_nil(), &spd));
    TOISE_TRY(toise_space_of(context, spd, order, order, &state.space));
    TOISE_SCRATCH(context, point, state.space.point_size);
    TOISE_TRY(toise_scratch_matrix(context, order, order, &components));
    toise_set_identity(components);
    TOISE_TRY(toise_space_project(context, &state.space, components, point));

    const toise_problem problem = {.size = sizeof problem,
                                   .block_count = 1,
                                   .blocks = &state.space,
                                   .state = &state,
                                   .evaluate = evaluate};
    TOISE_TRY(toise_minimize(context, given->optimizer, &problem, point, fitting->report));
    TOISE_TRY(toise_space_factor(context, &state.space, point, components.data, NULL, NULL));
    return toise_add_linear_stage(context, fitting, NULL, NULL, &components);
}

TOISE_LEARNER(lsml, .help = "Least squares on comparisons: this pair is nearer than that one",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_PAIRS | TOISE_TAKES_TRIPLETS,
              .options = options, .fit = fit);
