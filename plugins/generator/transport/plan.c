#include "plan.h"

#include "sweep.h"

#include <toise/linalg.h>
#include <toise/parallel.h>
#include <toise/vector.h>

enum { BLOCK_ROWS = 256 };

/* Each row of the kernel peaks at 1, and no entry is below e to this power. That is nothing beside
 * the peak under any shift, yet it keeps every product normal and every column's sum positive. */
static const double least_exponent = -400;

static int64_t block_count(const plan *state)
{
    return (state->costs.rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
}

static double entries(const plan *state)
{
    return (double)state->costs.rows * (double)state->costs.columns;
}

toise_status plan_start(toise_context *context, int64_t rows, int64_t landmarks, int64_t classes,
                        const int32_t *labels, plan *started)
{
    const int64_t padded = (landmarks + SIMD_WIDEST - 1) / SIMD_WIDEST * SIMD_WIDEST;
    *started = (plan){.labels = labels};
    TOISE_TRY(toise_scratch_matrix(context, rows, landmarks, &started->costs));
    TOISE_TRY(toise_scratch_matrix(context, classes, landmarks, &started->penalty));
    TOISE_TRY(toise_scratch_matrix(context, rows, padded, &started->kernel));
    TOISE_SCRATCH(context, started->absorbed, landmarks);
    TOISE_SCRATCH(context, started->shift, landmarks);
    TOISE_SCRATCH(context, started->scales, padded);
    TOISE_SCRATCH(context, started->totals, rows);
    TOISE_SCRATCH(context, started->marginal, landmarks);
    const int lanes = toise_lanes(context, entries(started));
    /* Past its sums, each row has a line of the cache for the thread's share of the dual. */
    return toise_scratch_matrix(context, lanes < rows ? lanes : rows, padded + SIMD_WIDEST,
                                &started->partial);
}

static toise_status build_block(void *pointer, toise_context *context, int64_t index)
{
    const plan *state = pointer;
    const int64_t count = state->costs.columns;
    const double cold = 1 / state->temperature;
    const int64_t first = index * BLOCK_ROWS;
    for (int64_t i = first; i < first + BLOCK_ROWS && i < state->costs.rows; i++) {
        const double *costs = toise_row(state->costs, i);
        const double *penalty = toise_row(state->penalty, state->labels[i]);
        const double *absorbed = state->absorbed;
        double *row = toise_row(state->kernel, i);
        double peak = -INFINITY;
#pragma omp simd reduction(max : peak)
        for (int64_t j = 0; j < count; j++) {
            row[j] = absorbed[j] - penalty[j] - costs[j];
            peak = row[j] > peak ? row[j] : peak;
        }
#pragma omp simd
        for (int64_t j = 0; j < count; j++) {
            const double exponent = (row[j] - peak) * cold;
            row[j] = exponent > least_exponent ? exponent : least_exponent;
        }
        toise_exp(context, count, row);
    }
    return TOISE_OK;
}

toise_status plan_rebuild(toise_context *context, plan *state, double temperature)
{
    const int64_t count = state->costs.columns;
    toise_add_scaled(context, count, state->temperature, state->shift, state->absorbed);
    toise_fill(toise_view(state->shift, 1, count), 0);
    state->temperature = temperature;
    TOISE_TRY(toise_parallel(context, block_count(state), 20 * entries(state), build_block, state));
    return plan_measure(context, state);
}

static toise_status sweep_lane(void *pointer, toise_context *context, int64_t lane)
{
    const plan *state = pointer;
    const toise_matrix partial = toise_rows(state->partial, lane, 1);
    const int64_t end = state->costs.rows * (lane + 1) / state->partial.rows;
    toise_fill(partial, 0);
    for (int64_t first = state->costs.rows * lane / state->partial.rows; first < end;
         first += BLOCK_ROWS) {
        const toise_matrix block = toise_rows(toise_rows(state->kernel, 0, end), first, BLOCK_ROWS);
        double logs[BLOCK_ROWS];
        TOISE_SIMD_SELECT(context, sweep)
            ->sweep(block, state->scales, state->totals + first, partial.data);
        memcpy(logs, state->totals + first, (size_t)block.rows * sizeof *logs);
        toise_log(context, block.rows, logs);
        partial.data[block.columns] += toise_sum(context, block.rows, logs);
    }
    return TOISE_OK;
}

toise_status plan_measure(toise_context *context, plan *state)
{
    const int64_t count = state->costs.columns;
    const double rows = (double)state->costs.rows;
    memcpy(state->scales, state->shift, (size_t)count * sizeof *state->scales);
    toise_exp(context, count, state->scales);
    TOISE_TRY(toise_parallel(context, state->partial.rows, entries(state), sweep_lane, state));
    double *sums = state->partial.data;
    for (int64_t lane = 1; lane < state->partial.rows; lane++) {
        toise_add_scaled(context, state->partial.columns, 1, toise_row(state->partial, lane), sums);
    }
    state->error = 0;
    for (int64_t j = 0; j < count; j++) {
        state->marginal[j] = state->scales[j] * sums[j] / rows;
        state->error += fabs(state->marginal[j] - 1 / (double)count);
    }
    state->dual = sums[state->kernel.columns] / rows -
                  toise_sum(context, count, state->shift) / (double)count;
    return TOISE_OK;
}

void plan_class_mass(toise_context *context, const plan *state, toise_matrix mass)
{
    toise_fill(mass, 0);
    for (int64_t i = 0; i < state->costs.rows; i++) {
        toise_add_scaled(context, mass.columns, 1 / state->totals[i], toise_row(state->kernel, i),
                         toise_row(mass, state->labels[i]));
    }
    for (int64_t k = 0; k < mass.rows; k++) {
        for (int64_t j = 0; j < mass.columns; j++) {
            toise_row(mass, k)[j] *= state->scales[j] / (double)state->costs.rows;
        }
    }
}

toise_status plan_barycenters(toise_context *context, const plan *state, toise_matrix landmarks,
                              toise_matrix points)
{
    /* About the first landmark, so that a large shift of the data costs no accuracy. */
    toise_matrix scaled;
    TOISE_TRY(toise_scratch_matrix(context, landmarks.rows, landmarks.columns, &scaled));
    toise_subtract_row(landmarks, landmarks.data, scaled);
    for (int64_t j = 0; j < landmarks.rows; j++) {
        toise_scale(context, landmarks.columns, state->scales[j], toise_row(scaled, j));
    }
    const toise_matrix kernel = toise_columns(state->kernel, 0, landmarks.rows);
    for (int64_t first = 0; first < points.rows; first += BLOCK_ROWS) {
        toise_multiply(context, TOISE_AB, toise_rows(kernel, first, BLOCK_ROWS), scaled,
                       toise_rows(points, first, BLOCK_ROWS));
        TOISE_TRY(toise_poll(context));
    }
    for (int64_t i = 0; i < points.rows; i++) {
        toise_scale(context, points.columns, 1 / state->totals[i], toise_row(points, i));
        toise_add_scaled(context, points.columns, 1, landmarks.data, toise_row(points, i));
    }
    return TOISE_OK;
}
