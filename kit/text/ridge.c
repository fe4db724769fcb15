/* The regression of the points on the features: choosing its ridge, and a fit without each fold. */
#include "text/conjugate.h"
#include "text/sample.h"

#include <toise/parallel.h>

/* A text's features have a squared length of 2, whatever it says, so these suit any column. */
static const float ridges[] = {16, 4, 1, 0.25F};

/* The largest ridge is taken whose held-out error is within this factor of the least. One fold
 * cannot tell such errors apart, and the learner that follows does better on steadier codes. */
#define NEAR_ENOUGH 1.02

enum {
    RIDGE_COUNT = sizeof ridges / sizeof ridges[0],
    WORK_PER_ENTRY = 100 * LANES, /* Rough operations in the solve of one panel. */
};

/* Weighted sums of products over the held-out fold, of the predictions and the centred points. */
typedef struct {
    double cross;
    double predictions2;
    double points2;
} agreement;

/* Each column of the points is regressed in several variants, which take neighbouring lanes. */
typedef struct {
    const toise_text_problem *problem;
    const text_sample *sample;
    int64_t variants;
    int32_t left_out[LANES]; /* Each variant's fold. */
    float ridge[LANES];
    agreement *agreements; /* For each column and ridge. */
    toise_matrix coefficients;
    toise_matrix predictions;
} regressions;

/* One task's regressions. */
typedef struct {
    toise_matrix points; /* Its columns of the points. */
    int64_t first_column;
    double means[LANES];
    panel_row *coefficients;
    panel_row *fitted; /* For each text. */
} solved_panel;

static int64_t panels_for(int64_t columns, int64_t variants)
{
    return columns > 0 ? groups_for(columns, LANES / variants) : 0;
}

int64_t ridge_panels(const toise_text_problem *problem)
{
    return panels_for(problem->points.columns, RIDGE_COUNT) +
           panels_for(problem->points.columns, problem->fold_count);
}

/* Gives a lane the rows outside its fold. It centres their points by their own mean, so that
 * nothing of the fold gets in. `totals` is room for each text's weight and sum, which are added up
 * in doubles so that a row of weight 2 is rounded as two rows are. */
static void fill_lane(const regressions *job, int64_t lane, toise_matrix totals,
                      solved_panel *panel, ridge_system *system)
{
    const sample_row *rows = job->sample->rows;
    const int32_t *folds = job->problem->folds;
    const int32_t left_out = job->left_out[lane % job->variants];
    const toise_matrix points = toise_columns(panel->points, lane / job->variants, 1);
    double total = 0;
    double sum = 0;
    for (int64_t i = 0; i < job->sample->row_count; i++) {
        if (folds[rows[i].row] != left_out) {
            total += rows[i].weight;
            sum += rows[i].weight * *toise_row(points, rows[i].row);
        }
    }
    panel->means[lane] = total > 0 ? sum / total : 0;
    toise_fill(totals, 0);
    for (int64_t i = 0; i < job->sample->row_count; i++) {
        if (folds[rows[i].row] != left_out) {
            const double centered = *toise_row(points, rows[i].row) - panel->means[lane];
            toise_row(totals, 0)[rows[i].text] += rows[i].weight;
            toise_row(totals, 1)[rows[i].text] += rows[i].weight * centered;
        }
    }
    for (int64_t t = 0; t < totals.columns; t++) {
        system->weights[t].lane[lane] = (float)toise_row(totals, 0)[t];
        system->sums[t].lane[lane] = (float)toise_row(totals, 1)[t];
    }
    system->ridge.lane[lane] = job->ridge[lane % job->variants];
}

static toise_status solve_panel(toise_context *context, const regressions *job, int64_t index,
                                solved_panel *panel)
{
    const text_sample *sample = job->sample;
    const int64_t columns = LANES / job->variants;
    panel->first_column = index * columns;
    panel->points = toise_columns(job->problem->points, panel->first_column, columns);
    ridge_system system = {.x = &sample->x, .transposed = &sample->transposed};
    toise_matrix totals;
    TOISE_TRY(toise_scratch_matrix(context, 2, sample->count, &totals));
    TOISE_SCRATCH(context, system.weights, sample->count);
    TOISE_SCRATCH(context, system.sums, sample->count);
    TOISE_SCRATCH(context, panel->coefficients, sample->x.columns);
    TOISE_SCRATCH(context, panel->fitted, sample->count);
    for (int64_t lane = 0; lane < panel->points.columns * job->variants; lane++) {
        fill_lane(job, lane, totals, panel, &system);
    }
    TOISE_TRY(conjugate_solve(context, &system, panel->coefficients));
    return sparse_times_panel(context, &sample->x, panel->coefficients, panel->fitted);
}

/* The variants are the ridges, all without fold 0. Compares them with the points of that fold. */
static toise_status try_ridges(void *state, toise_context *context, int64_t index)
{
    const regressions *job = state;
    solved_panel panel = {0};
    TOISE_TRY(solve_panel(context, job, index, &panel));
    agreement *sums = job->agreements + panel.first_column * RIDGE_COUNT;
    for (int64_t i = 0; i < job->sample->row_count; i++) {
        const sample_row row = job->sample->rows[i];
        if (job->problem->folds[row.row] != 0) {
            continue;
        }
        for (int64_t lane = 0; lane < panel.points.columns * RIDGE_COUNT; lane++) {
            const double prediction = panel.fitted[row.text].lane[lane];
            const double point =
                toise_row(panel.points, row.row)[lane / RIDGE_COUNT] - panel.means[lane];
            sums[lane].cross += row.weight * prediction * point;
            sums[lane].predictions2 += row.weight * prediction * prediction;
            sums[lane].points2 += row.weight * point * point;
        }
    }
    return TOISE_OK;
}

/* The variants are the folds. */
static toise_status fit_folds(void *state, toise_context *context, int64_t index)
{
    const regressions *job = state;
    solved_panel panel = {0};
    TOISE_TRY(solve_panel(context, job, index, &panel));
    for (int64_t c = 0; c < panel.points.columns; c++) {
        const int64_t column = panel.first_column + c;
        const int64_t first_lane = c * job->variants;
        for (int64_t i = 0; i < job->sample->row_count; i++) {
            const sample_row row = job->sample->rows[i];
            const int64_t lane = first_lane + job->problem->folds[row.row];
            toise_row(job->predictions, i)[column] = panel.fitted[row.text].lane[lane];
        }
        for (int64_t j = 0; j < job->coefficients.rows; j++) {
            float sum = 0;
            for (int64_t fold = 0; fold < job->variants; fold++) {
                sum += panel.coefficients[j].lane[first_lane + fold];
            }
            toise_row(job->coefficients, j)[column] = sum / (float)job->variants;
        }
    }
    return TOISE_OK;
}

static toise_status run_panels(toise_context *context, regressions *job, toise_task task)
{
    const sparse_matrix *x = &job->sample->x;
    const int64_t panels = panels_for(job->problem->points.columns, job->variants);
    const double work = WORK_PER_ENTRY * (double)panels * (double)x->starts[x->rows];
    return toise_parallel(context, panels, work, task, job);
}

/* A ridge's squared error once its predictions are scaled at best. Whatever reads the codes sets
 * their scale itself, so a large ridge is not blamed for shrinking them. */
static double scaled_error(const regressions *job, int ridge)
{
    agreement total = {0};
    for (int64_t c = 0; c < job->problem->points.columns; c++) {
        const agreement sums = job->agreements[c * RIDGE_COUNT + ridge];
        total.cross += sums.cross;
        total.predictions2 += sums.predictions2;
        total.points2 += sums.points2;
    }
    const double explained = total.cross > 0 ? total.cross * total.cross / total.predictions2 : 0;
    return fmax(total.points2 - explained, 0);
}

static toise_status choose_ridge(toise_context *context, const toise_text_problem *problem,
                                 const text_sample *sample, float *ridge)
{
    regressions job = {.problem = problem, .sample = sample, .variants = RIDGE_COUNT};
    memcpy(job.ridge, ridges, sizeof ridges);
    TOISE_SCRATCH(context, job.agreements, problem->points.columns * RIDGE_COUNT);
    TOISE_TRY(run_panels(context, &job, try_ridges));
    double least = INFINITY;
    for (int r = 0; r < RIDGE_COUNT; r++) {
        least = fmin(least, scaled_error(&job, r));
    }
    int chosen = 0;
    while (chosen + 1 < RIDGE_COUNT && scaled_error(&job, chosen) > NEAR_ENOUGH * least) {
        chosen++;
    }
    *ridge = ridges[chosen];
    return TOISE_OK;
}

toise_status ridge_fit(toise_context *context, const toise_text_problem *problem,
                       const text_sample *sample, toise_matrix coefficients,
                       toise_matrix predictions)
{
    float ridge = 0;
    TOISE_TRY(choose_ridge(context, problem, sample, &ridge));
    regressions job = {.problem = problem,
                       .sample = sample,
                       .variants = problem->fold_count,
                       .coefficients = coefficients,
                       .predictions = predictions};
    for (int32_t fold = 0; fold < problem->fold_count; fold++) {
        job.left_out[fold] = fold;
        job.ridge[fold] = ridge;
    }
    return run_panels(context, &job, fit_folds);
}
