/* An optimizer proposes the next step; the minimiser searches along it and decides when to stop. */
#ifndef TOISE_OPTIMIZER_H
#define TOISE_OPTIMIZER_H

#include <toise/part.h>
#include <toise/vector.h>

/* Every optimizer's schema starts with these two, which the minimiser reads. */
/* clang-format off */
#define TOISE_STOPPING_OPTIONS                                                                     \
    {.name = "tolerance", .types = TOISE_NUMBER, TOISE_DEFAULT_NUMBER(1e-4), .maximum = INFINITY,  \
     .help = "Stop when the gradient's norm is at most this"},                                     \
    {.name = "max_iterations", .types = TOISE_NUMBER, TOISE_DEFAULT_NUMBER(200),                   \
     .rules = TOISE_WHOLE, .maximum = INT32_MAX, .help = "Stop after this many steps"}
/* clang-format on */

/* One minimisation. Every tangent here has `dimension` items, and is at the current point. */
typedef struct {
    size_t size;
    int64_t dimension;
    void *state; /* The optimizer's own, set by `start`. */

    int64_t iteration; /* Steps since the start or the last reset. At 0, forget the past. */
    double cost;
    const double *gradient;

    /* From iteration 1 on, the last step: its direction, the multiple of it that was taken, and the
     * cost and gradient before it. */
    const double *last_direction;
    double last_length;
    double last_cost;
    const double *last_gradient;

    double *direction; /* Out: it must point downhill, or the minimiser resets. */
    double length;    /* Out: the multiple of it to try first. Unless set it is 1, or at iteration 0
                         a cautious guess that suits the negative gradient. */
    double curvature; /* Out, optional: accept a step only once the slope along the direction is
                         at most this share of what it was. 0 asks only for a lower cost. */
} toise_search;

typedef struct {
    TOISE_PLUGIN_FIELDS;
    /* Optional. Called once. Its scratch lasts until the minimisation ends. */
    toise_status (*start)(const void *self, toise_context *context, toise_search *search);
    toise_status (*step)(const void *self, toise_context *context, toise_search *search);
} toise_optimizer;

#define TOISE_OPTIMIZER(name, ...) TOISE_EXPORT(toise_optimizer, "optimizer", #name, __VA_ARGS__)

/* For `step`: the inner product of two tangents at the current point. */
TOISE_API toise_status toise_search_inner(toise_context *context, const toise_search *search,
                                          const double *a, const double *b, double *inner);

/* For `step`: carries a tangent that was kept from the last step to the current point. */
TOISE_API toise_status toise_search_transport(toise_context *context, const toise_search *search,
                                              double *tangent);

#endif
