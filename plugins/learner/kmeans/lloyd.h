/* One run of k-means: the seeding of Arthur and Vassilvitskii (2007), then Lloyd's iteration with
 * the bounds of Hamerly (2010), which skip the rows that cannot have changed cluster. */
#ifndef KMEANS_LLOYD_H
#define KMEANS_LLOYD_H

#include <toise/learner.h>

typedef struct {
    toise_matrix centers; /* In: room for k. Out: fewer if there are fewer distinct rows. */
    double inertia;       /* The sum of squared distances from rows to their centres. */
    double cost;       /* The run with the least is the best. Without a loss it is the inertia. */
    int32_t *clusters; /* Each row's. Only run_curved writes them. */
    int64_t iterations;
    bool converged;
} clustering;

/* Draws a row with a chance in proportion to its weight, or -1 if all the weights are 0. */
int64_t draw_row(toise_context *context, int64_t count, const double *weights);

/* Draws from the context's stream. */
toise_status run_lloyd(toise_context *context, toise_matrix x, int64_t max_iterations,
                       clustering *result);

#endif
