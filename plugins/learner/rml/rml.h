/* Regressive metric learning (Perrot and Habrard, 2015): minimise |X L - V|^2 + lambda |L|^2, where
 * a generator gives the virtual points V, or they are the targets.
 *
 * rml.c poses the problem, forms.c turns it into a ridge system, lambda.c chooses lambda,
 * ridge.c solves the system, rank.c narrows the solution, robust.c reweights for other losses,
 * stage.c keeps the result, and online.c learns from batches.
 */
#ifndef RML_H
#define RML_H

#include <toise/kit/kernels.h>
#include <toise/kit/statistics.h>

typedef struct {
    const toise_part *generator;
    const toise_part *loss;
    toise_value lambda;
    const toise_part *kernel;
    toise_value landmarks;
    int64_t dims;
} rml;

/* Stands for lambda = "auto" until a solution has chosen it. */
#define AUTOMATIC_LAMBDA (-1.0)

static inline double given_lambda(const rml *options)
{
    return options->lambda.type == TOISE_NUMBER ? options->lambda.number : AUTOMATIC_LAMBDA;
}

typedef enum { PRIMAL, DUAL, EXACT_KERNEL, NYSTROEM } rml_form;

typedef struct {
    rml_form form;
    const toise_data *data;
    toise_matrix x;
    toise_matrix points;
    bool has_targets;
    double offset; /* The points are then the targets less this. */
    bool precise;  /* No single precision: reweighting compares the last digits of its costs. */
    double lambda;
    int64_t dims; /* The most columns that a solution may have, or 0. */
    toise_nystroem
        basis; /* With a kernel. An exact one has every row as a landmark, and no factor. */

    /* Keys in the memo, or 0 for what is not worth keeping. */
    uint64_t gram_key;   /* Stands for the rows and the basis. */
    uint64_t sums_key;   /* Those and the points. */
    uint64_t factor_key; /* The first and lambda. */
} problem;

/* In scratch. The kernel forms fit k(x) coefficients, and the others
 * (x - center) coefficients + intercept. */
typedef struct {
    toise_matrix coefficients;
    double *center;
    double *intercept;
    double lambda;
} solution;

/* ---- forms.c ---- */

/* Minimises the weighted sum of squares. `weights` may be NULL. */
toise_status solve_problem(toise_context *context, const problem *task, const double *weights,
                           solution *found);

/* The same for the primal and Nystroem forms, from sums that it destroys. It reads neither the
 * rows nor the points. */
toise_status solve_sums(toise_context *context, const problem *task, toise_sums *total,
                        solution *found);

static inline toise_expansion expansion_of(const problem *task, const solution *found)
{
    return (toise_expansion){.kernel = task->basis.kernel,
                             .landmarks = task->basis.landmarks,
                             .coefficients = found->coefficients};
}

/* Where the solution sends the training rows. */
toise_status fit_points(toise_context *context, const problem *task, const solution *found,
                        toise_matrix fitted);

/* ---- blocks.c ---- */

/* The primal form, for rows of any storage. With labels, `points` has a row for each class. */
toise_status solve_by_blocks(toise_context *context, const problem *task, solution *found);

/* ---- stage.c ---- */

/* A kernel's expansion; or after a linear stage fitted on targets, the intercept alone. */
typedef struct {
    toise_expansion map;
    const double *intercept;
} rml_stage;

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening);
toise_status transform_stage(const void *stage, toise_context *context, toise_query *query);
toise_status affine_stage(const void *stage, toise_context *context, toise_query *query);
toise_status predict_numbers(const void *stage, toise_context *context, toise_query *query);

/* Reports the solution, and adds its stages. */
toise_status add_solution(toise_context *context, toise_fitting *fitting, const problem *task,
                          const solution *found);

/* ---- robust.c ---- */

/* The weights under which least squares minimises the loss, or NULL if none are needed. Fixes an
 * automatic lambda, and reports the iterations. */
toise_status find_weights(toise_context *context, const toise_part *loss, problem *task,
                          toise_map *report, const double **weights);

/* ---- online.c ---- */

/* Each class's point, for a generator that goes by label and rows of `inputs` columns. */
toise_status class_points(toise_context *context, const rml *learner, const toise_list *classes,
                          int64_t inputs, uint64_t seed, toise_matrix *points);

toise_status start_online(const void *self, toise_context *context, toise_online_call *call);
toise_status update_online(const void *self, toise_context *context, toise_online_call *call);
toise_status merge_online(const void *self, toise_context *context, toise_online_call *call);
toise_status finish_online(const void *self, toise_context *context, toise_online_call *call);

#endif
