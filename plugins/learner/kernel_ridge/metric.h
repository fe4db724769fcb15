/* Learns the map Z = X L, and the ridge, by Adam on batches of rows. */
#ifndef KERNEL_RIDGE_METRIC_H
#define KERNEL_RIDGE_METRIC_H

#include "tiles.h"

#include <toise/data.h>

typedef enum {
    SCALAR,   /* One weight for all the inputs. */
    DIAGONAL, /* A weight for each. */
    FULL,     /* A weight for each, and then any square matrix. */
} map_form;

typedef struct {
    const toise_data *data; /* Its targets, if it has any, are standardised. */
    const double *center;
    const int64_t *columns; /* For each input, the table's column that it codes. */
    const int64_t *axes;    /* For each input, the column of Z that it is added to. */
    int64_t axis_count;
    double unit; /* The mean distance between rows, before any weight. */
    kernel_shape shape;
    map_form form;
    int64_t batch;
    int64_t steps;
    double prior; /* How many rows' worth of evidence holds the weights together. */
} metric_problem;

typedef struct {
    double *log_weights; /* One for each input. */
    toise_matrix mixing; /* For FULL: what is added to the identity. */
    double log_ridge;
} metric;

/* Zeros in scratch. */
toise_status make_metric(toise_context *context, const metric_problem *problem, metric *made);

/* Learns from these rows, which are in order of class. */
toise_status learn_metric(toise_context *context, const metric_problem *problem, int64_t count,
                          const int64_t *rows, metric *learned);

/* Writes these embedded rows to z; NULL stands for the first rows. */
toise_status embed_rows(toise_context *context, const metric_problem *problem,
                        const metric *learned, const int64_t *rows, toise_floats z);

/* What multiplies each centred input, in scratch. */
toise_status find_factors(toise_context *context, const metric_problem *problem,
                          const metric *learned, double **factors);

double ridge_of(const metric *learned);

#endif
