/* One regression, while it is fitted. */
#ifndef KERNEL_RIDGE_FITTER_H
#define KERNEL_RIDGE_FITTER_H

#include "outcomes.h"
#include "regression.h"

#include <toise/kit/trainer.h>

typedef struct {
    const toise_part *kernel;
    const toise_part *map;
    const toise_part *optimizer;
    const toise_part *generator;
    const toise_part *loss;
    const toise_part *codes;
    int64_t batch;
    int64_t max_iterations;
    double prior;
    int64_t block;
    int64_t landmarks;
    bool left_out;
} kernel_ridge;

/* What was learned from a row flatters that row's left-out prediction. Where that matters, the rows
 * are cut into so many folds, and each is judged under what was learned without it. */
enum { FOLDS = 3 };

/* It is learned and solved on the originals: one row of each set of copies. */
typedef struct {
    const kernel_ridge *options;
    const toise_data *data;
    toise_copies copies;
    const toise_data *originals;
    const double *weights; /* Each original's, and 1 for a typical one; or NULL. */
    outcomes wanted;

    /* From code_sample. */
    toise_model *coder;
    const toise_data *sample; /* Coded originals, with standardised targets and those weights. */
    const int64_t *sampled;   /* Which originals those are, or NULL for all. */

    /* From learn_map. */
    const toise_trained *map;
    const toise_trained *fold_maps[FOLDS]; /* NULL unless the map needs folds. */
    int *folds;                            /* Each original's. */

    /* From solve_all. */
    regression solution;
    toise_matrix left_out;  /* A point for each original... */
    toise_matrix predicted; /* ...and at the end an outcome for each row. */
    toise_map *state;
} fitter;

/* codes.c: fits the coder on a sample of the originals, which is all of them unless they are very
 * many. `targets` has one for each original, and is NULL for classes. */
toise_status code_sample(toise_context *context, fitter *self, const double *targets,
                         uint64_t seed);

/* The codes and the map are learned without weights, so light rows take part only in proportion to
 * theirs. Removes the others from a list of the sample's rows. */
toise_status thin_rows(toise_context *context, const toise_data *sample, int64_t *count,
                       int64_t *rows);

/* training.c */
toise_status learn_map(toise_context *context, fitter *self);

/* The ridge that was learned with a map. */
double ridge_of(const toise_trained *map);

/* solution.c: chooses the blocks and the landmarks' count, or refuses what cannot be afforded. */
toise_status plan_solution(toise_context *context, fitter *self);

/* The share of the outcome's variance that a map explains, by leave-one-out on at most `count` rows
 * of the sample. */
toise_status measure_map(toise_context *context, const fitter *self, const toise_trained *map,
                         int64_t count, double *explained);

/* Solves the regression, and starts the stage's state with it. */
toise_status solve_all(toise_context *context, fitter *self);

#endif
