/* The metric for clustering of Xing, Ng, Jordan and Russell (2002): the mean distance of dissimilar
 * pairs is as large as it can be while the mean squared distance of similar pairs is 1.
 *
 * In coordinates that whiten the similar pairs, the constraint says that the map P has norm 1. The
 * problem is convex in P P^T, so on that sphere every local minimum is a global one. */
#include <toise/kit/discriminant.h>
#include <toise/kit/pairs.h>
#include <toise/kit/statistics.h>
#include <toise/learner.h>
#include <toise/minimize.h>

typedef struct {
    int64_t pairs;
    bool diagonal;
    const toise_part *optimizer;
} mmc;

static const toise_option options[] = {
    TOISE_PAIRS_OPTION(mmc),
    TOISE_SWITCH(mmc, diagonal, false, "Learn only a weight for each column"),
    TOISE_SUBPART(mmc, optimizer, "optimizer", "lbfgs", "What minimises the cost"),
    {0},
};

/* A diagonal P is kept as one row. */
typedef struct {
    toise_space space;
    toise_matrix far; /* The differences of the dissimilar pairs, whitened. */
} separation;

static toise_status apply_map(toise_context *context, toise_matrix a, toise_matrix map,
                              toise_matrix *result)
{
    TOISE_TRY(toise_scratch_matrix(context, a.rows, a.columns, result));
    if (map.rows > 1) {
        toise_multiply(context, TOISE_AB, a, map, *result);
    }
    for (int64_t i = 0; map.rows == 1 && i < a.rows; i++) {
        for (int64_t j = 0; j < a.columns; j++) {
            toise_row(*result, i)[j] = toise_row(a, i)[j] * map.data[j];
        }
    }
    return TOISE_OK;
}

/* The cost is minus the logarithm of the mean distance. */
static toise_status evaluate(void *state, toise_context *context, const double *point, double *cost,
                             double *gradient)
{
    const separation *self = state;
    const toise_matrix map = toise_view(point, self->space.rows, self->space.columns);
    toise_matrix z;
    toise_matrix euclidean;
    TOISE_TRY(apply_map(context, self->far, map, &z));
    TOISE_TRY(toise_scratch_matrix(context, map.rows, map.columns, &euclidean));
    double total = 0;
    for (int64_t i = 0; i < z.rows; i++) {
        double *row = toise_row(z, i);
        const double length = sqrt(toise_dot(context, z.columns, row, row));
        total += length;
        toise_scale(context, z.columns, length > 0 ? 1 / length : 0, row);
        for (int64_t j = 0; map.rows == 1 && j < z.columns; j++) {
            euclidean.data[j] += toise_row(self->far, i)[j] * row[j];
        }
    }
    if (total == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "mmc needs a dissimilar pair whose rows differ");
    }
    if (map.rows > 1) {
        toise_multiply(context, TOISE_ATB, self->far, z, euclidean);
    }
    toise_scale(context, map.rows * map.columns, -1 / total, euclidean.data);
    *cost = -log(total / (double)z.rows);
    return toise_space_gradient(context, &self->space, point, euclidean, gradient);
}

/* A map under which the similar pairs have the identity as their mean scatter; or, if it is
 * `diagonal`, ones on that diagonal. */
static toise_status find_whitener(toise_context *context, toise_matrix x, toise_matrix near,
                                  toise_matrix far, bool diagonal, toise_matrix *whitener)
{
    const int64_t order = near.columns;
    toise_matrix within;
    toise_matrix total;
    toise_column_moments columns;
    double *ratios = NULL;
    TOISE_TRY(toise_measure_columns(context, x, &columns));
    TOISE_TRY(toise_scratch_matrix(context, order, order, &within));
    toise_multiply_add(context, TOISE_ATB, 1 / (double)near.rows, near, near, within);
    TOISE_TRY(toise_scratch_copy(context, within, &total));
    toise_multiply_add(context, TOISE_ATB, 1 / (double)far.rows, far, far, total);
    if (!diagonal) {
        return toise_discriminant_axes(context, &columns, total, within, near.rows, order, whitener,
                                       &ratios);
    }
    TOISE_TRY(toise_scratch_matrix(context, order, order, whitener));
    for (int64_t j = 0; j < order; j++) {
        const double scatter = fmax(toise_row(within, j)[j], 1e-6 * toise_row(total, j)[j]);
        toise_row(*whitener, j)[j] = columns.variance[j] > 0 && scatter > 0 ? 1 / sqrt(scatter) : 0;
    }
    return TOISE_OK;
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const mmc *given = self;
    toise_matrix near;
    toise_matrix far;
    toise_matrix whitener;
    TOISE_TRY(toise_require_square_memory(context, fitting->data->x, 32, "mmc"));
    TOISE_TRY(toise_check_cells(context, fitting->data));
    TOISE_TRY(toise_pair_differences(context, fitting->data, given->pairs, &near, &far));
    TOISE_TRY(find_whitener(context, fitting->data->x, near, far, given->diagonal, &whitener));

    const int64_t width = whitener.columns;
    separation state;
    toise_part *sphere = NULL;
    toise_matrix map;
    TOISE_TRY(toise_scratch_matrix(context, far.rows, width, &state.far));
    toise_multiply(context, TOISE_AB, far, whitener, state.far);
    TOISE_TRY(toise_scratch_matrix(context, given->diagonal ? 1 : width, width, &map));
    for (int64_t j = 0; j < width; j++) {
        toise_row(map, given->diagonal ? 0 : j)[j] = 1 / sqrt((double)width);
    }
    TOISE_HOLD(context, sphere,
               toise_part_new(context, "manifold", "sphere", toise_nil(), &sphere));
    TOISE_TRY(toise_space_of(context, sphere, map.rows, width, &state.space));
    const toise_problem problem = {.size = sizeof problem,
                                   .block_count = 1,
                                   .blocks = &state.space,
                                   .state = &state,
                                   .evaluate = evaluate};
    TOISE_TRY(toise_minimize(context, given->optimizer, &problem, map.data, fitting->report));

    toise_matrix components;
    TOISE_TRY(apply_map(context, whitener, map, &components));
    return toise_add_linear_stage(context, fitting, NULL, NULL, &components);
}

TOISE_LEARNER(mmc, .help = "Xing's metric for clustering: dissimilar pairs as far apart as can be",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_PAIRS | TOISE_TAKES_TRIPLETS,
              .options = options, .fit = fit);
