/* Sparse metric learning by a penalised log-determinant (Qi, Tang, Zha, Chua and Zhang, 2009). With
 * C the scatter of the similar pairs less that of the dissimilar ones, and S = I + balance C, it
 * minimises
 *
 *     tr(S M) - log det M + sparsity (the sum of |M_ij| off the diagonal).
 *
 * That is the graphical lasso (Friedman, Hastie and Tibshirani, 2008): W = M^-1 is improved a
 * column at a time, each by a lasso regression on the other columns. */
#include <toise/kit/discriminant.h>
#include <toise/kit/pairs.h>
#include <toise/kit/statistics.h>
#include <toise/learner.h>

typedef struct {
    int64_t pairs;
    toise_value balance;
    double sparsity;
    double tolerance;
    int64_t max_iterations;
} sdml;

static const toise_option options[] = {
    TOISE_PAIRS_OPTION(sdml),
    {TOISE_FIELD(sdml, balance), .types = TOISE_NUMBER | TOISE_STRING, TOISE_DEFAULT_WORD("auto"),
     .words = "auto", .rules = TOISE_ABOVE_MINIMUM, .maximum = INFINITY,
     .help = "The weight of each pair; \"auto\" is 0.9 of the most that has a solution"},
    TOISE_RANGE(sdml, sparsity, 0.01, 0, INFINITY, "The penalty on entries off the diagonal"),
    TOISE_POSITIVE(sdml, tolerance, 1e-6, "Stop when a sweep changes no correlation by more"),
    TOISE_COUNT(sdml, max_iterations, 100, 1, "Stop after this many sweeps over the columns"),
    {0},
};

enum { MOST_PASSES = 1000 };

/* Turns C into S. */
static toise_status add_prior(toise_context *context, toise_value given, toise_matrix c,
                              toise_map *report)
{
    toise_matrix vectors;
    double *values = NULL;
    TOISE_TRY(toise_scratch_matrix(context, c.rows, c.rows, &vectors));
    TOISE_SCRATCH(context, values, c.rows);
    TOISE_TRY(toise_eigen(context, c, values, vectors));
    /* Without a negative eigenvalue any balance has a solution, and the largest sets the scale. */
    const double extreme = fmax(-values[0], 1e-6 * values[c.rows - 1]);
    const double balance = given.type == TOISE_NUMBER ? given.number
                           : extreme > 0              ? 0.9 / extreme
                                                      : 1;
    if (balance * values[0] <= -1) {
        return TOISE_FAIL(
            context, TOISE_INVALID,
            "sdml: with a balance of %g the dissimilar pairs outweigh the prior: keep "
            "it below %.3g, or leave it \"auto\"",
            balance, -1 / values[0]);
    }
    toise_scale(context, c.rows * c.rows, balance, c.data);
    toise_add_diagonal(c, 1);
    return toise_map_set(context, report, "balance", toise_number(balance));
}

/* Solves column j's lasso by coordinate descent from `beta`, and writes W beta to `fitted`. */
static void solve_lasso(toise_context *context, const sdml *given, toise_matrix s, toise_matrix w,
                        int64_t j, double *beta, double *fitted)
{
    toise_multiply(context, TOISE_AB, toise_view(beta, 1, w.rows), w,
                   toise_view(fitted, 1, w.rows));
    double change2 = INFINITY;
    const double goal2 = 0.01 * given->tolerance * given->tolerance * toise_row(s, j)[j];
    for (int pass = 0; pass < MOST_PASSES && change2 > goal2; pass++) {
        change2 = 0;
        for (int64_t i = 0; i < w.rows; i++) {
            const double diagonal = toise_row(w, i)[i];
            const double wanted = toise_row(s, j)[i] - fitted[i] + diagonal * beta[i];
            const double step =
                copysign(fmax(fabs(wanted) - given->sparsity, 0), wanted) / diagonal - beta[i];
            if (i != j && step != 0) {
                beta[i] += step;
                toise_add_scaled(context, w.rows, step, toise_row(w, i), fitted);
                change2 = fmax(change2, step * step * diagonal);
            }
        }
    }
}

/* Row j of `metric` holds column j's coefficients until the end, when it becomes M. */
static toise_status graphical_lasso(toise_context *context, const sdml *given, toise_matrix s,
                                    toise_matrix metric, toise_map *report)
{
    toise_matrix w;
    double *fitted = NULL;
    TOISE_TRY(toise_scratch_copy(context, s, &w));
    TOISE_SCRATCH(context, fitted, s.rows);
    double change = INFINITY;
    int64_t sweeps = 0;
    for (; sweeps < given->max_iterations && change > given->tolerance; sweeps++) {
        change = 0;
        for (int64_t j = 0; j < s.rows; j++) {
            TOISE_TRY(toise_poll(context));
            solve_lasso(context, given, s, w, j, toise_row(metric, j), fitted);
            fitted[j] = toise_row(s, j)[j];
            for (int64_t i = 0; i < s.rows; i++) {
                change = fmax(change, fabs(fitted[i] - toise_row(w, j)[i]) /
                                          sqrt(fitted[j] * toise_row(s, i)[i]));
                toise_row(w, i)[j] = toise_row(w, j)[i] = fitted[i];
            }
        }
    }
    for (int64_t j = 0; j < s.rows; j++) {
        double *row = toise_row(metric, j);
        const double rest = toise_row(w, j)[j] - toise_dot(context, s.rows, toise_row(w, j), row);
        row[j] = -1;
        toise_scale(context, s.rows, -1 / rest, row);
    }
    const char *stop = change > given->tolerance ? "max_iterations" : "converged";
    TOISE_TRY(toise_map_set(context, report, "iterations", toise_number((double)sweeps)));
    return toise_map_set(context, report, "stop", toise_string(stop));
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const sdml *given = self;
    const int64_t order = fitting->data->x.columns;
    toise_matrix near;
    toise_matrix far;
    toise_matrix s;
    toise_matrix metric;
    TOISE_TRY(toise_require_square_memory(context, fitting->data->x, 8, "sdml"));
    TOISE_TRY(toise_check_units(context, fitting->data));
    TOISE_TRY(toise_pair_differences(context, fitting->data, given->pairs, &near, &far));
    TOISE_TRY(toise_scratch_matrix(context, order, order, &s));
    TOISE_TRY(toise_scratch_matrix(context, order, order, &metric));
    toise_gram_add(context, TOISE_ATB, 1, near, s);
    toise_gram_add(context, TOISE_ATB, -1, far, s);
    toise_mirror(s);
    TOISE_TRY(add_prior(context, given->balance, s, fitting->report));
    TOISE_TRY(graphical_lasso(context, given, s, metric, fitting->report));
    TOISE_TRY(toise_symmetric_power(context, metric, 0.5, metric));
    return toise_add_linear_stage(context, fitting, NULL, NULL, &metric);
}

TOISE_LEARNER(sdml, .help = "A sparse metric, from pairs and the graphical lasso",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_PAIRS | TOISE_TAKES_TRIPLETS,
              .options = options, .fit = fit);
