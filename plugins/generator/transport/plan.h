/* An entropic transport plan between rows and landmarks, with uniform marginals.
 *
 * Entry (i, j) is proportional to exp((g_j - C_ij - penalty[y_i, j]) / temperature), and each row
 * is scaled to its marginal; so the potentials g decide the plan. They are kept in two parts: what
 * the kernel has absorbed, and a small shift, which is cheap to change. Nothing underflows. */
#ifndef TRANSPORT_PLAN_H
#define TRANSPORT_PLAN_H

#include <toise/matrix.h>

/* A shift past this must be absorbed. */
#define LARGEST_SHIFT 100.0

typedef struct {
    toise_matrix costs;
    const int32_t *labels;
    toise_matrix penalty; /* A row for each class. */
    double temperature;
    double *absorbed; /* In the costs' units. */
    double *shift;    /* In units of the temperature. */
    toise_matrix kernel;

    /* What plan_measure finds: entry (i, j) is kernel[i][j] scales[j] / (rows totals[i]). */
    double *scales;
    double *totals;
    double *marginal; /* Of the landmarks. */
    double error;     /* Its L1 distance from uniform. */
    double dual;      /* A convex function of the shift, whose gradient is that difference. */

    toise_matrix partial; /* Sums, a row for each thread. */
} plan;

/* Makes room in scratch, with no penalty. The caller then fills the costs. */
toise_status plan_start(toise_context *context, int64_t rows, int64_t landmarks, int64_t classes,
                        const int32_t *labels, plan *started);

/* Absorbs the shift, builds the kernel for the penalty at this temperature, and measures. */
toise_status plan_rebuild(toise_context *context, plan *state, double temperature);

/* One pass over the kernel. */
toise_status plan_measure(toise_context *context, plan *state);

/* The mass that each class sends to each landmark. */
void plan_class_mass(toise_context *context, const plan *state, toise_matrix mass);

/* Each row's mean of the landmarks, weighted by the plan. */
toise_status plan_barycenters(toise_context *context, const plan *state, toise_matrix landmarks,
                              toise_matrix points);

#endif
