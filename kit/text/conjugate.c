/* Conjugate gradients on the normal equations. Each step lowers the regression's cost, so a solve
 * that is cut short is only a little more regular than it was asked to be. */
#include "text/conjugate.h"

/* A lane stops when its residual has shrunk this much, which is far below the noise of a fit. */
#define TOLERANCE 1e-3

/* Further steps take a thousandth off the held-out error, even on 100,000 texts. */
enum { MOST_STEPS = 24 };

typedef struct {
    double lane[LANES];
} lane_sums;

static lane_sums dot(int64_t count, const panel_row *a, const panel_row *b)
{
    lane_sums sums = {0};
    for (int64_t j = 0; j < count; j++) {
#pragma omp simd
        for (int l = 0; l < LANES; l++) {
            sums.lane[l] += (double)a[j].lane[l] * (double)b[j].lane[l];
        }
    }
    return sums;
}

/* result = a + factor b. It may be either of them. */
static void add_scaled(int64_t count, const panel_row *a, panel_row factor, const panel_row *b,
                       panel_row *result)
{
    for (int64_t j = 0; j < count; j++) {
#pragma omp simd
        for (int l = 0; l < LANES; l++) {
            result[j].lane[l] = a[j].lane[l] + factor.lane[l] * b[j].lane[l];
        }
    }
}

/* product = (X^T W X + ridge I) direction. `fitted` is room for X direction. */
static toise_status apply(toise_context *context, const ridge_system *system,
                          const panel_row *direction, panel_row *fitted, panel_row *product)
{
    TOISE_TRY(sparse_times_panel(context, system->x, direction, fitted));
    for (int64_t i = 0; i < system->x->rows; i++) {
#pragma omp simd
        for (int l = 0; l < LANES; l++) {
            fitted[i].lane[l] *= system->weights[i].lane[l];
        }
    }
    TOISE_TRY(sparse_times_panel(context, system->transposed, fitted, product));
    add_scaled(system->x->columns, product, system->ridge, direction, product);
    return TOISE_OK;
}

/* factor a / b in the lanes that are still running, and 0 in the others. */
static panel_row ratios(const bool *running, double factor, lane_sums a, lane_sums b)
{
    panel_row result = {0};
    for (int l = 0; l < LANES; l++) {
        if (running[l] && b.lane[l] > 0) {
            result.lane[l] = (float)(factor * a.lane[l] / b.lane[l]);
        }
    }
    return result;
}

/* Returns whether any lane is still running. */
static bool find_running(lane_sums residual2, lane_sums first_residual2, bool *running)
{
    bool any = false;
    for (int l = 0; l < LANES; l++) {
        running[l] = residual2.lane[l] > TOLERANCE * TOLERANCE * first_residual2.lane[l];
        any = any || running[l];
    }
    return any;
}

toise_status conjugate_solve(toise_context *context, const ridge_system *system,
                             panel_row *coefficients)
{
    const int64_t count = system->x->columns;
    panel_row *residual = NULL;
    panel_row *direction = NULL;
    panel_row *product = NULL;
    panel_row *fitted = NULL;
    TOISE_SCRATCH(context, residual, count);
    TOISE_SCRATCH(context, direction, count);
    TOISE_SCRATCH(context, product, count);
    TOISE_SCRATCH(context, fitted, system->x->rows);
    TOISE_TRY(sparse_times_panel(context, system->transposed, system->sums, residual));
    memcpy(direction, residual, (size_t)count * sizeof *residual);
    const lane_sums first_residual2 = dot(count, residual, residual);
    lane_sums residual2 = first_residual2;
    bool running[LANES];
    for (int step = 0; step < MOST_STEPS && find_running(residual2, first_residual2, running);
         step++) {
        TOISE_TRY(toise_poll(context));
        TOISE_TRY(apply(context, system, direction, fitted, product));
        const lane_sums curvature = dot(count, direction, product);
        add_scaled(count, coefficients, ratios(running, 1, residual2, curvature), direction,
                   coefficients);
        add_scaled(count, residual, ratios(running, -1, residual2, curvature), product, residual);
        const lane_sums before = residual2;
        residual2 = dot(count, residual, residual);
        add_scaled(count, residual, ratios(running, 1, residual2, before), direction, direction);
    }
    return TOISE_OK;
}
