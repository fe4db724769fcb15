/* Choosing a large kernel's lambda from a few factorisations.
 *
 * The full search, on a sample of the rows, says where to start. From there it goes from candidate
 * to candidate for as long as the leave-one-out error falls. That error needs the diagonal of the
 * system's inverse, and is taken on some of the rows only. They come last in the system, so their
 * part of the diagonal follows from the last corner of Cholesky's factor alone. */
#include "ridge.h"
#include "triangle.h"

#include <toise/linalg.h>
#include <toise/parallel.h>
#include <toise/random.h>
#include <toise/vector.h>

enum { SAMPLED_ROWS = 800, JUDGED_ROWS = 2000, BLOCK_ROWS = 64 };

/* The error levels off as lambda vanishes. The start is the largest lambda within this share of the
 * sample's least error, and so not far out on that plain. */
static const double start_slack = 0.01;

/* A step that gains less than this share of the error is the last. */
static const double least_gain = 1e-3;

/* A ridge system on some of the rows of another, in any order. */
typedef struct {
    const ridge *whole;
    int64_t *rows;
    toise_matrix gram;
    toise_matrix right;
} selection;

typedef struct {
    selection all;
    double trace;
    int best; /* The candidate, or -1 before one is solved. */
    double error;
    toise_matrix solution;
} descent;

/* Lists all the rows, with `count` drawn ones last. Each part rises, to be read in order. */
static toise_status draw_last(toise_context *context, int64_t total, int64_t count, int64_t **rows)
{
    TOISE_SCRATCH(context, *rows, total);
    toise_random random = toise_random_from(0);
    int64_t drawn = 0;
    for (int64_t row = 0; row < total; row++) {
        const bool chosen = toise_random_below(&random, total - row) < count - drawn;
        (*rows)[chosen ? total - count + drawn : row - drawn] = row;
        drawn += chosen;
    }
    return TOISE_OK;
}

static toise_status copy_block(void *state, toise_context *context, int64_t block)
{
    const selection *part = state;
    const toise_matrix gram = part->whole->gram;
    const int64_t first = block * BLOCK_ROWS;
    const int64_t end = first + toise_rows(part->gram, first, BLOCK_ROWS).rows;
    for (int64_t left = 0; left < end; left += BLOCK_ROWS) {
        for (int64_t i = first; i < end; i++) {
            const int64_t a = part->rows[i];
            for (int64_t j = left; j < left + BLOCK_ROWS && j <= i; j++) {
                const int64_t b = part->rows[j];
                toise_row(part->gram, i)[j] = a > b ? toise_row(gram, a)[b] : toise_row(gram, b)[a];
            }
        }
    }
    return TOISE_OK;
}

static toise_status copy_selection(toise_context *context, selection *part)
{
    const int64_t size = part->gram.rows;
    toise_gather(part->whole->right, part->rows, part->right);
    return toise_parallel(context, (size + BLOCK_ROWS - 1) / BLOCK_ROWS,
                          (double)size * (double)size, copy_block, part);
}

/* Room for a system of `size` rows, of which the last `drawn` are drawn. */
static toise_status select_rows(toise_context *context, const ridge *whole, int64_t size,
                                int64_t drawn, selection *part)
{
    part->whole = whole;
    TOISE_TRY(draw_last(context, whole->gram.rows, drawn, &part->rows));
    part->rows += whole->gram.rows - size;
    TOISE_TRY(scratch_triangle(context, size, &part->gram));
    return toise_scratch_matrix(context, size, whole->right.columns, &part->right);
}

static toise_status find_start(toise_context *context, const ridge *system, double trace,
                               int *start)
{
    selection sample;
    TOISE_TRY(select_rows(context, system, SAMPLED_ROWS, SAMPLED_ROWS, &sample));
    TOISE_TRY(copy_selection(context, &sample));
    const ridge small = {.kind = RIDGE_KERNEL, .gram = sample.gram, .right = sample.right};
    double lambda = 0;
    TOISE_TRY(choose_lambda(context, &small, trace, start_slack, &lambda));
    *start = CANDIDATES - 1 + (int)lround(log10(lambda / trace));
    return TOISE_OK;
}

/* An example that is left out misses its point by its row of the solution, divided by its entry of
 * the inverse's diagonal (Allen, 1974). */
static toise_status leave_one_out(toise_context *context, selection *all, double lambda,
                                  double *error)
{
    const int64_t first = all->gram.rows - JUDGED_ROWS;
    const toise_matrix corner =
        toise_columns(toise_rows(all->gram, first, JUDGED_ROWS), first, JUDGED_ROWS);
    double *diagonal = NULL;
    TOISE_SCRATCH(context, diagonal, JUDGED_ROWS);
    TOISE_TRY(copy_selection(context, all));
    toise_add_diagonal(all->gram, lambda);
    TOISE_TRY(toise_cholesky(context, all->gram));
    toise_solve_cholesky(context, all->gram, all->right);
    TOISE_TRY(toise_invert_lower(context, corner));
    for (int64_t i = 0; i < JUDGED_ROWS; i++) {
        const double *row = toise_row(corner, i);
        for (int64_t j = 0; j <= i; j++) {
            diagonal[j] += row[j] * row[j];
        }
    }
    *error = 0;
    for (int64_t i = 0; i < JUDGED_ROWS; i++) {
        double *row = toise_row(all->right, first + i);
        *error += toise_dot(context, all->right.columns, row, row) / (diagonal[i] * diagonal[i]);
    }
    return isfinite(*error) && toise_is_finite(all->right) ? TOISE_OK : TOISE_DOMAIN;
}

/* Keeps a candidate if it is the best so far, and says whether to go on in its direction. */
static toise_status try_candidate(toise_context *context, descent *state, int index, bool *go_on)
{
    double error = 0;
    const toise_status status =
        leave_one_out(context, &state->all, lambda_at(state->trace, index), &error);
    if (status != TOISE_OK) {
        *go_on = state->best < 0;
        return status == TOISE_DOMAIN ? TOISE_OK : status;
    }
    *go_on = error < (1 - least_gain) * state->error;
    if (error < state->error) {
        state->best = index;
        state->error = error;
        for (int64_t i = 0; i < state->solution.rows; i++) {
            toise_copy(toise_rows(state->all.right, i, 1),
                       toise_rows(state->solution, state->all.rows[i], 1));
        }
    }
    return TOISE_OK;
}

static toise_status descend(toise_context *context, const ridge *system, descent *state)
{
    int start = 0;
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, find_start(context, system, state->trace, &start)));
    TOISE_TRY(select_rows(context, system, system->gram.rows, JUDGED_ROWS, &state->all));
    bool go_on = true;
    /* More rows usually want a smaller lambda, unless rounding already outweighs the first. */
    for (int index = start; go_on && index >= 0; index--) {
        TOISE_TRY(try_candidate(context, state, index, &go_on));
        go_on = go_on && state->best >= 0;
    }
    go_on = state->best < 0 || state->best == start;
    for (int index = start + 1; go_on && index < CANDIDATES; index++) {
        TOISE_TRY(try_candidate(context, state, index, &go_on));
    }
    return state->best < 0 ? TOISE_DOMAIN : TOISE_OK;
}

toise_status descend_to_lambda(toise_context *context, const ridge *system, double trace,
                               double *lambda, toise_matrix solution)
{
    descent state = {.trace = trace, .best = -1, .error = INFINITY, .solution = solution};
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, descend(context, system, &state)));
    *lambda = lambda_at(trace, state.best);
    return TOISE_OK;
}
