/* For learners whose rows are points of a manifold.
 *
 * A stage keeps its manifold, and the shape of a row, under TOISE_SPACE in its state. The stages of
 * <toise/kit/voting.h> and <toise/kit/gallery.h> then search by that manifold's distance. Below,
 * `points` always has one point a row, in the manifold's own form. */
#ifndef TOISE_KIT_SPACES_H
#define TOISE_KIT_SPACES_H

#include <toise/learner.h>
#include <toise/manifold.h>

/* The option `manifold`, of a learner that is Euclidean without it. */
#define TOISE_MANIFOLD_OF_ROWS(type)                                                               \
    TOISE_SUBPART(type, manifold, "manifold", NULL,                                                \
                  "The manifold that each row is a point of, if its distance is to be used")

typedef struct {
    toise_space space;
    toise_matrix points;
} toise_points;

/* The rows of dense data as points, in scratch. It refuses a manifold without a distance, and a row
 * that is no point. Rows that are not matrices already are read as squares if the manifold's
 * matrices are positive definite, and otherwise as one row or one column, whichever it takes. */
TOISE_API toise_status toise_data_points(toise_context *context, const toise_part *manifold,
                                         const toise_data *data, toise_points *found);

/* The same, but the manifold need not have a distance. */
TOISE_INTERNAL toise_status toise_read_points(toise_context *context, const toise_part *manifold,
                                              const toise_data *data, toise_points *found);

/* Writes the point of row i of a query's `x`, or refuses it in the same way. */
TOISE_API toise_status toise_query_point(toise_context *context, const toise_space *space,
                                         const toise_query *query, int64_t i, double *point);

/* Each group's mean, under a `loss` unless that is NULL, as a row of entries in `means`. `groups`
 * gives each point's row of `means`, or -1; with NULL there is one group. `weights` may be NULL.
 * The row of an empty group stays as it is. */
TOISE_API toise_status toise_group_means(toise_context *context, const toise_points *given,
                                         const int32_t *groups, const double *weights,
                                         const toise_part *loss, toise_matrix means);

/* toise_parallel, for tasks that each call the manifold about `calls` times. If tasks fail with
 * TOISE_DOMAIN, the error is that of the first. */
TOISE_API toise_status toise_space_loop(toise_context *context, const toise_space *space,
                                        int64_t count, double calls, toise_task task, void *state);

/* Puts the space in a stage's state, and reads it back. The state keeps the manifold alive. */
TOISE_API toise_status toise_space_save(toise_context *context, toise_map *state,
                                        const toise_space *space);
TOISE_API toise_status toise_space_open(toise_context *context, const toise_opening *opening,
                                        toise_space *space);

/* For a stage that keeps the rows themselves: makes the data dense, in scratch, checks their rows
 * as toise_data_points does, and saves the space. */
TOISE_API toise_status toise_save_space_of(toise_context *context, toise_map *state,
                                           const toise_part *manifold, const toise_data **data);

#endif
