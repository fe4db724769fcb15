/* Choosing lambda by a squared error in closed form.
 *
 * The Gram matrix is rotated once into a tridiagonal one, T = Q gram Q^T. For each lambda,
 * T + lambda I = L D L^T with a single diagonal below L's own, and so the system's inverse is
 * W^T D^-1 W, where row j of W = L^-1 Q is row j of Q less a multiple of the row before it. */
#include "ridge.h"

#include <float.h>
#include <math.h>
#include <toise/linalg.h>
#include <toise/parallel.h>
#include <toise/vector.h>

enum { BLOCK_ROWS = 32 };

/* A residual below this share of |V|^2 cannot be told from rounding. */
static const double residual_floor = 1e-12;

typedef struct {
    const ridge *system; /* The diagonal of its Gram matrix is T's. */
    double trace;
    double *beside;
    toise_matrix right;    /* Q times the system's. */
    toise_matrix rotation; /* Q, for leave-one-out alone. */
    double scores[CANDIDATES];
} search;

typedef struct {
    double lambda;
    double *pivots;        /* D */
    double *multiples;     /* Entry j, j - 1 of L. */
    toise_matrix solution; /* Q times the system's. */
} candidate;

/* False if rounding outweighs lambda. */
static bool solve(toise_context *context, const search *state, candidate *trial)
{
    const toise_matrix x = trial->solution;
    for (int64_t j = 0; j < x.rows; j++) {
        trial->pivots[j] = toise_row(state->system->gram, j)[j] + trial->lambda;
        if (j > 0) {
            trial->multiples[j] = state->beside[j - 1] / trial->pivots[j - 1];
            trial->pivots[j] -= trial->multiples[j] * state->beside[j - 1];
            toise_add_scaled(context, x.columns, -trial->multiples[j], toise_row(x, j - 1),
                             toise_row(x, j));
        }
        if (!(trial->pivots[j] > 0)) {
            return false;
        }
    }
    for (int64_t j = x.rows - 1; j >= 0; j--) {
        toise_scale(context, x.columns, 1 / trial->pivots[j], toise_row(x, j));
        if (j + 1 < x.rows) {
            toise_add_scaled(context, x.columns, -trial->multiples[j + 1], toise_row(x, j + 1),
                             toise_row(x, j));
        }
    }
    return true;
}

/* |X L - V|^2 */
static double training_error(toise_context *context, const search *state, const candidate *trial)
{
    const toise_matrix x = trial->solution;
    double length2 = 0;
    double explained = 0;
    for (int64_t j = 0; j < x.rows; j++) {
        const double *row = toise_row(x, j);
        length2 += trial->lambda * toise_dot(context, x.columns, row, row);
        explained += toise_dot(context, x.columns, row, toise_row(state->right, j));
    }
    return state->system->kind == RIDGE_FEATURES
               ? fmax(0, state->system->total - explained - length2)
               : trial->lambda * length2;
}

/* Golub, Heath and Wahba, 1979. With more columns than rows, the error and the degrees of freedom
 * left both vanish with lambda. Rounding is counted against each, so that noise cannot win. */
static double cross_validation(toise_context *context, const search *state, const candidate *trial)
{
    const ridge *system = state->system;
    const double trusted = trial->lambda - 4 * DBL_EPSILON * state->trace;
    double left = system->freedom;
    double length2 = 0; /* Of row j of W. */
    for (int64_t j = 0; j < system->gram.rows; j++) {
        length2 = 1 + trial->multiples[j] * trial->multiples[j] * length2;
        left -= 1 - trusted * length2 / trial->pivots[j];
    }
    const double growth = system->freedom / left;
    const double error = training_error(context, state, trial) + residual_floor * system->total;
    return left > 0 ? error * growth * growth : INFINITY;
}

/* Turns row j - 1 of W into row j, and adds its part to the diagonal of the system's inverse. */
static void add_to_inverse(const search *state, const candidate *trial, int64_t j,
                           double *restrict row, double *restrict inverse)
{
    const double *restrict given = toise_row(state->rotation, j);
    const double multiple = trial->multiples[j];
    const double weight = 1 / trial->pivots[j];
    for (int64_t i = 0; i < state->rotation.columns; i++) {
        row[i] = given[i] - multiple * row[i];
        inverse[i] += weight * row[i] * row[i];
    }
}

/* An example that is left out misses its point by its row of the solution, divided by its entry of
 * the inverse's diagonal (Allen, 1974). */
static toise_status leave_one_out(toise_context *context, const search *state,
                                  const candidate *trial, double *error)
{
    const int64_t rows = trial->solution.rows;
    toise_matrix misses;
    double *row;
    double *inverse;
    TOISE_TRY(toise_scratch_matrix(context, rows, trial->solution.columns, &misses));
    TOISE_SCRATCH(context, row, rows);
    TOISE_SCRATCH(context, inverse, rows);
    for (int64_t first = 0; first < rows; first += BLOCK_ROWS) {
        const toise_matrix block = toise_rows(state->rotation, first, BLOCK_ROWS);
        for (int64_t j = first; j < first + block.rows; j++) {
            add_to_inverse(state, trial, j, row, inverse);
        }
        toise_multiply_add(context, TOISE_ATB, 1, block,
                           toise_rows(trial->solution, first, BLOCK_ROWS), misses);
        TOISE_TRY(toise_poll(context));
    }
    *error = 0;
    for (int64_t i = 0; i < rows; i++) {
        double *miss = toise_row(misses, i);
        toise_scale(context, misses.columns, 1 / inverse[i], miss);
        *error += toise_dot(context, misses.columns, miss, miss);
    }
    return TOISE_OK;
}

static toise_status score(void *pointer, toise_context *context, int64_t index)
{
    search *state = pointer;
    candidate trial = {.lambda = lambda_at(state->trace, index)};
    TOISE_SCRATCH(context, trial.pivots, state->right.rows);
    TOISE_SCRATCH(context, trial.multiples, state->right.rows);
    TOISE_TRY(toise_scratch_copy(context, state->right, &trial.solution));
    state->scores[index] = INFINITY;
    if (!solve(context, state, &trial)) {
        return TOISE_OK;
    }
    if (state->system->kind == RIDGE_KERNEL) {
        return leave_one_out(context, state, &trial, &state->scores[index]);
    }
    state->scores[index] = cross_validation(context, state, &trial);
    return TOISE_OK;
}

static toise_status score_all(toise_context *context, search *state)
{
    const toise_matrix gram = state->system->gram;
    TOISE_SCRATCH(context, state->beside, gram.rows);
    TOISE_TRY(toise_scratch_copy(context, state->system->right, &state->right));
    if (state->system->kind == RIDGE_KERNEL) {
        TOISE_TRY(toise_scratch_matrix(context, gram.rows, gram.rows, &state->rotation));
    }
    TOISE_TRY(toise_tridiagonalize(context, gram, state->beside, state->right, state->rotation));
    const double work = 2.0 * CANDIDATES * (double)gram.rows * (double)(state->right.columns + 2) *
                        (double)(state->rotation.rows + 4);
    return toise_parallel(context, CANDIDATES, work, score, state);
}

toise_status choose_lambda(toise_context *context, const ridge *system, double trace, double slack,
                           double *lambda)
{
    search state = {.system = system, .trace = trace};
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, score_all(context, &state)));
    double best = INFINITY;
    *lambda = trace;
    for (int index = 0; index < CANDIDATES; index++) {
        if (state.scores[index] < (1 + slack) * best) {
            best = fmin(best, state.scores[index]);
            *lambda = lambda_at(trace, index);
        }
    }
    return TOISE_OK;
}
