/* Robust geometric metric learning (Collas, Breloy, Ginolhac, Ren and Ovarlez, 2022, equation 7).
 * From the differences s of pairs inside each class k, it minimises over A and every A_k
 *
 *     sum_k pi_k [ (1 - delta_k) mean rho(s^T A_k^-1 s) + delta_k rho(tr(A_k^-1 T))
 *                  + log det A_k + lambda d^2(A, A_k) ]
 *
 * and the metric is A^-1. The paper has no shrinkage delta towards the diagonal matrix T. */
#ifndef RGML_RGML_H
#define RGML_RGML_H

#include <toise/learner.h>
#include <toise/loss.h>
#include <toise/minimize.h>

#include "pairing.h"
#include <toise/kit/statistics.h>

typedef struct {
    const toise_part *loss;
    const toise_part *manifold;
    const toise_part *optimizer;
    double lambda;
    toise_value pairs;
    toise_value shrinkage;
} rgml;

typedef struct {
    int64_t label; /* -1 for the user's pairs. */
    double share;  /* pi */
    double delta;
    double floor; /* With shrinkage, every s^T A_k^-1 s gains this share of tr(A_k^-1 T). */
    pairing pairs;
    toise_matrix rows;    /* Those of the pairing: centred, whitened, and padded with zeros. */
    toise_matrix scatter; /* (1 - delta) mean s s^T + delta T, whitened. */
} rgml_class;

/* One fit. All of it lives in scratch. */
typedef struct {
    const rgml *options;
    const toise_data *data;
    toise_column_moments columns;
    int64_t order;  /* The columns that vary. */
    int64_t padded; /* The same, rounded up for the loops over differences. */
    toise_space space;
    bool diagonal; /* True if the manifold holds diagonal matrices; other entries are skipped. */
    bool wide;     /* There are many columns, and the classes' floors are raised. */
    bool single_precision; /* For now, the products with rows are taken in single precision. */

    int64_t class_count;
    rgml_class *classes;
    double work;   /* Of a pass over all classes... */
    int64_t lanes; /* ...and the threads that share it. */

    toise_matrix whitener; /* A lower triangle: whitened rows are x whitener^T. */
    toise_matrix target;   /* Rows whose Gram matrix is T, whitened. */
} rgml_fit;

/* ---- classes.c ---- */

/* Lists the classes that have a pair to learn from, and fails if there is none. */
toise_status choose_classes(toise_context *context, rgml_fit *fit);

/* Draws their pairs, copies their rows and measures their scatter; nothing is whitened or shrunk
 * yet. It first refuses a fit that would outgrow the memory limit. */
toise_status gather_classes(toise_context *context, rgml_fit *fit);

/* Runs `count` tasks that make up a pass over the classes, in parallel if the parts allow it. */
toise_status run_pass(toise_context *context, const rgml_fit *fit, int64_t count, toise_task task,
                      void *state);

/* ---- whiten.c ---- */

/* Shrinks the scatter matrices, and moves to coordinates in which their mean is the identity. */
toise_status whiten_classes(toise_context *context, rgml_fit *fit);

/* ---- products.c. Each does the diagonal's work alone if that is all that matters. ---- */

/* Room in scratch for padded rows. It is not zeroed, so the threads that fill it share the cost of
 * touching new memory. */
toise_status take_rows(toise_context *context, const rgml_fit *fit, int64_t count,
                       toise_matrix *rows);

/* z = x factor^T, padded. */
toise_status map_rows_into(toise_context *context, const rgml_fit *fit, toise_matrix x,
                           toise_matrix factor, toise_matrix z);

/* The same, to new scratch. */
toise_status map_rows(toise_context *context, const rgml_fit *fit, toise_matrix x,
                      toise_matrix factor, toise_matrix *z);

/* a = factor a factor^T, in place, for a symmetric a. */
toise_status map_symmetric(toise_context *context, const rgml_fit *fit, toise_matrix factor,
                           toise_matrix a);

/* sum += weight z^T y, for padded rows whose product is symmetric. */
toise_status add_product(toise_context *context, const rgml_fit *fit, double weight, toise_matrix z,
                         toise_matrix y, toise_matrix sum);

/* ---- start.c and cost.c. A point is A and then each A_k, end to end. ---- */

toise_status choose_start(toise_context *context, const rgml_fit *fit, double *point);

toise_status minimize_cost(toise_context *context, rgml_fit *fit, double *point, toise_map *report);

#endif
