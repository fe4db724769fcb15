/* One run of k-means among points of a manifold, or under a robust loss. */
#ifndef KMEANS_CURVED_H
#define KMEANS_CURVED_H

#include "lloyd.h"

#include <toise/kit/spaces.h>

/* As run_lloyd, but the result needs room for its `clusters` too. `loss` may be NULL. The first
 * centres are `seeds`, as points, or are drawn if that has no data. */
toise_status run_curved(toise_context *context, const toise_points *given, const toise_part *loss,
                        toise_matrix seeds, int64_t max_iterations, clustering *result);

#endif
