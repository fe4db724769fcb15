/* Virtual points by optimal transport (Perrot and Habrard, 2015, section 3.3.1): each row goes to a
 * mean of landmarks, weighted by an entropic plan in which classes avoid each other's landmarks
 * (Courty, Flamary and Tuia, 2014). Each round solves for the plan, and then charges a class more
 * for the landmarks to which it sent little. */
#include "balance.h"
#include "spread.h"

#include <toise/kit/kernels.h>
#include <toise/kit/statistics.h>

#include <toise/generator.h>
#include <toise/neighbors.h>
#include <toise/parallel.h>
#include <toise/vector.h>

enum { BLOCK_ROWS = 128 };

typedef struct {
    toise_value landmarks;
    double epsilon;
    double eta;
    int64_t rounds;
    double tolerance;
    int64_t max_iterations;
} transport;

static const toise_option options[] = {
    {TOISE_FIELD(transport, landmarks), .types = TOISE_STRING | TOISE_NUMBER | TOISE_LIST,
     TOISE_DEFAULT_WORD("spread"), .words = "spread", .rules = TOISE_ABOVE_MINIMUM,
     .maximum = INFINITY,
     .help =
         "Where rows go: rows that cover the data, a share or count drawn at random, or a list"},
    TOISE_RANGE(transport, epsilon, 2, 1e-12, INFINITY,
                "The weight of entropy; more spreads a row over more landmarks"),
    TOISE_RANGE(transport, eta, 10, 0, 1e12, "How strongly classes avoid each other's landmarks"),
    TOISE_COUNT(transport, rounds, 10, 1, "How many times the plan is solved"),
    TOISE_POSITIVE(transport, tolerance, 1e-3, "The L1 error allowed in the plan's marginals"),
    TOISE_COUNT(transport, max_iterations, 5000, 1,
                "The most passes over the plan, for each round and temperature"),
    {0},
};

/* A warm start copes with costs that have changed by this many temperatures. */
static const double warm_reach = 64;

/* Enough for a plan that only starts a colder one. */
static const double loose_tolerance = 1e-3;

typedef struct {
    toise_matrix x;
    toise_matrix landmarks;
    double unit;
    toise_matrix costs;
    double *peaks; /* Each block's largest cost. */
} pricing;

static toise_status validate(const void *self, toise_context *context)
{
    return toise_check_landmarks(context, ((const transport *)self)->landmarks);
}

static toise_status price_block(void *state, toise_context *context, int64_t index)
{
    const pricing *job = state;
    const toise_matrix costs = toise_rows(job->costs, index * BLOCK_ROWS, BLOCK_ROWS);
    const int64_t count = costs.rows * costs.columns;
    TOISE_TRY(toise_distance_tile(context, toise_rows(job->x, index * BLOCK_ROWS, BLOCK_ROWS),
                                  job->landmarks, costs));
    toise_sqrt(context, count, costs.data);
    toise_scale(context, count, 1 / job->unit, costs.data);
    if (!isfinite(job->unit) || !toise_is_finite(costs)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "transport: the distances between these rows overflow: scale the data");
    }
    double peak = 0;
#pragma omp simd reduction(max : peak)
    for (int64_t i = 0; i < count; i++) {
        peak = costs.data[i] > peak ? costs.data[i] : peak;
    }
    job->peaks[index] = peak;
    return TOISE_OK;
}

/* Distances, in units of 3 times the root mean variance of the columns that vary. */
static toise_status fill_costs(toise_context *context, toise_matrix x, toise_matrix landmarks,
                               toise_matrix costs, double *largest)
{
    toise_column_moments moments;
    TOISE_TRY(toise_measure_columns(context, x, &moments));
    const double variance = toise_sum(context, x.columns, moments.variance);
    pricing job = {.x = x,
                   .landmarks = landmarks,
                   .unit = variance == 0 ? 1 : 3 * sqrt(variance / (double)moments.varying_count),
                   .costs = costs};
    const int64_t blocks = (x.rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
    TOISE_SCRATCH(context, job.peaks, blocks);
    const double work = (double)x.rows * (double)landmarks.rows * (double)(2 * x.columns + 20);
    TOISE_TRY(toise_parallel(context, blocks, work, price_block, &job));
    for (int64_t block = 0; block < blocks; block++) {
        *largest = fmax(*largest, job.peaks[block]);
    }
    return TOISE_OK;
}

/* Solves for the plan after its costs have changed by at most `change`. Where epsilon is tiny
 * beside that, it starts warmer and halves the temperature. */
static toise_status cool(toise_context *context, const transport *generator, double change,
                         plan *state)
{
    int halvings = 0;
    while (ldexp(generator->epsilon, halvings) * warm_reach < change) {
        halvings++;
    }
    const double loose = fmax(generator->tolerance, loose_tolerance);
    for (; halvings > 0; halvings--) {
        TOISE_TRY(plan_rebuild(context, state, ldexp(generator->epsilon, halvings)));
        TOISE_TRY(balance(context, state, loose, generator->max_iterations));
    }
    TOISE_TRY(plan_rebuild(context, state, generator->epsilon));
    return balance(context, state, generator->tolerance, generator->max_iterations);
}

/* Sets the next round's penalty, and returns the range of its changes. */
static double penalize(toise_context *context, double eta, toise_matrix mass, plan *state)
{
    plan_class_mass(context, state, mass);
    double least = INFINITY;
    double most = -INFINITY;
    for (int64_t i = 0; i < mass.rows * mass.columns; i++) {
        const double penalty = eta / (2 * sqrt(1e-3 + mass.data[i]));
        least = fmin(least, penalty - state->penalty.data[i]);
        most = fmax(most, penalty - state->penalty.data[i]);
        state->penalty.data[i] = penalty;
    }
    return most - least;
}

static toise_status solve_rounds(toise_context *context, const transport *generator, double change,
                                 plan *state)
{
    toise_matrix mass;
    TOISE_TRY(toise_scratch_matrix(context, state->penalty.rows, state->penalty.columns, &mass));
    double worst = 0;
    for (int64_t round = 0; round < generator->rounds; round++) {
        if (round > 0) {
            change = penalize(context, generator->eta, mass, state);
        }
        TOISE_TRY(cool(context, generator, change, state));
        worst = fmax(worst, state->error);
    }
    if (worst < generator->tolerance) {
        return TOISE_OK;
    }
    return toise_warn(context,
                      "transport has not converged: its marginals were off by %.2g, where the "
                      "tolerance is %g; raise max_iterations, epsilon or tolerance",
                      worst, generator->tolerance);
}

static toise_status require_memory(toise_context *context, int64_t rows, int64_t landmarks)
{
    const char *job = NULL;
    TOISE_TRY(toise_sprintf(context, &job, "transport from %lld rows to %lld landmarks",
                            (long long)rows, (long long)landmarks));
    return toise_require_memory(context, 2.0 * (double)rows * (double)landmarks * sizeof(double),
                                job, "use fewer landmarks");
}

static toise_status points(const void *self, toise_context *context, toise_generation *generation)
{
    const transport *generator = self;
    const toise_data *data = generation->data;
    const toise_matrix x = data->x;
    toise_matrix landmarks;
    if (generator->landmarks.type == TOISE_STRING) {
        TOISE_TRY(spread_landmarks(context, x, data->class_count, &landmarks));
    } else {
        const toise_array *chosen = NULL;
        TOISE_TRY(toise_choose_landmarks(context, generator->landmarks, x, &chosen));
        landmarks = chosen->matrix;
    }
    TOISE_TRY(require_memory(context, x.rows, landmarks.rows));
    plan state;
    double largest = 0;
    TOISE_TRY(plan_start(context, x.rows, landmarks.rows, data->class_count, data->labels, &state));
    TOISE_TRY(fill_costs(context, x, landmarks, state.costs, &largest));
    TOISE_TRY(solve_rounds(context, generator, largest, &state));
    TOISE_TRY(toise_array_new(context, x.rows, x.columns, &generation->points));
    return plan_barycenters(context, &state, landmarks, generation->points->matrix);
}

TOISE_GENERATOR(transport,
                .help = "Sends each row to a mean of landmarks, by optimal transport that keeps "
                        "the classes apart",
                .options = options, .validate = validate, .points = points);
