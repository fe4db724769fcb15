/* The trainer: an optimizer moves the parameters of a map, so that the embedded rows minimise an
 * objective. Under an optimizer such as adam it learns from batches of rows. */
#ifndef TOISE_KIT_TRAINER_H
#define TOISE_KIT_TRAINER_H

#include <toise/learner.h>
#include <toise/mapping.h>

typedef struct {
    size_t size;
    const toise_part *map;
    const toise_part *objective;
    const toise_part *optimizer;
    const toise_data *data; /* Without gaps. The rows may be sparse, or in a file. */

    /* The rest is optional. */

    toise_map *report; /* Gets the minimiser's report, and the objective's named `parameters`. */
    /* Learn from these rows only, which are in order of class. Each batch keeps their order. */
    int64_t row_count;
    const int64_t *rows;
    /* The map sees (row - center) * unit. By default those rows have the mean 0 and a mean squared
     * length of 1, and Z is multiplied by the objective's `start_scale`. */
    const double *center;
    double unit;
    /* Work in doubles as far as the parts can, as a line search needs, on rows that are dense. */
    bool exact;
    double pull; /* Adds pull |parameters - their start|^2 / 2 to the objective's mean. */

    /* For the map: see toise_pass. */
    int64_t dims;
    double prior;
    const toise_part *manifold;
    const int64_t *code_columns;
    const int64_t *code_axes;
} toise_training;

/* A learned map: Z = gain map((X - center) * unit). */
typedef struct {
    toise_pass pass; /* It has the blocks, `outputs`, `center`, `unit` and `gain`. */
    /* The objective's own parameters. */
    int64_t parameter_count;
    double *parameters;
} toise_trained;

/* The result is in scratch, and borrows what the training points to. After a batch that fails with
 * TOISE_DOMAIN, an optimizer such as adam tries half the step on another batch. */
TOISE_API toise_status toise_train(toise_context *context, const toise_training *training,
                                   toise_trained **trained);

/* For a map with TOISE_AVERAGES: moves all the parameters of `mean` the `share` of the way to those
 * of another fit, which had the same parts, `center` and `unit`. */
TOISE_API void toise_trained_average(toise_trained *mean, const toise_trained *other, double share);

/* Embeds x into z, as the stage will. */
TOISE_API toise_status toise_trained_embed(toise_context *context, const toise_trained *trained,
                                           toise_matrix x, toise_matrix z);

/* For a map with the slot `affine`: Z = ((X - center) * scales) components, in scratch. One of the
 * two may be NULL. */
TOISE_INTERNAL toise_status toise_trained_affine(toise_context *context,
                                                 const toise_trained *trained, double **scales,
                                                 toise_matrix *components);

/* Adds the map to a model, as one stage. */
TOISE_API toise_status toise_add_trained_stage(toise_context *context, toise_fitting *fitting,
                                               const toise_trained *trained);

#endif
