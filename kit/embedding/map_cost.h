/* An objective of Z = X P as a problem for the minimiser, on all the rows or on batches of them. */
#ifndef EMBEDDING_MAP_COST_H
#define EMBEDDING_MAP_COST_H

#include <toise/kit/supervision.h>
#include <toise/minimize.h>
#include <toise/objective.h>

/* The caller sets the first five fields, and may change the entries of x and p between calls. */
typedef struct {
    const toise_part *objective;
    const toise_data *data;
    toise_space space;
    toise_matrix x; /* The data's rows, in the coordinates in which Z = X P. */
    toise_matrix p;

    /* To all the rows; or else to the first batch, and then it only holds the parameters. */
    toise_binding *binding;
    toise_sampler *sampler; /* NULL without batches. */
    int64_t *batch;         /* The rows of the current batch... */
    int64_t row_count;      /* ...and how many they are. */
    toise_matrix batch_x;
    toise_matrix z;
    toise_matrix z_gradient;
    toise_matrix p_gradient;
    double *embedded; /* The point at which z was last computed. */
} map_cost;

/* Binds the objective at `unit` times X P, and finds the multiple of that which it likes best. All
 * is in scratch. */
toise_status map_cost_bind(toise_context *context, map_cost *self, const toise_part *optimizer,
                           double unit, double *scale);

/* Minimises from the point nearest to p, and leaves the result in p. */
toise_status map_cost_minimize(toise_context *context, map_cost *self, const toise_part *optimizer,
                               toise_map *report);

/* The space of all matrices of this shape, in scratch. */
toise_status euclidean_space(toise_context *context, int64_t rows, int64_t columns,
                             toise_space *space);

#endif
