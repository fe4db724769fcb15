/* An optimizer either proposes a direction for the minimiser to search along (`step`), or moves the
 * point by itself (`advance`). Either way the minimiser keeps the history and says when to stop.
 * It calls the slots of one search on one thread, and owns every array in it but `state`. */
#ifndef TOISE_OPTIMIZER_H
#define TOISE_OPTIMIZER_H

#include <toise/manifold.h>

/* Every optimizer's schema starts with these two, which the minimiser reads. It also reads `batch`:
 * with that option the first cost and gradient are those of a batch of so many rows. */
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

    /* For `step`, from iteration 1 on, the last step: its direction, the multiple of it that was
     * taken, and the cost and gradient before it. */
    const double *last_direction;
    double last_length;
    double last_cost;
    const double *last_gradient;

    double *direction; /* Out: it must point downhill, or the minimiser resets. */
    double length;    /* Out: the multiple of it to try first. Unless set it is 1, or at iteration 0
                         a cautious guess that suits the negative gradient. */
    double curvature; /* Out, optional: accept a step only once the slope along the direction is
                         at most this share of what it was. 0 asks only for a lower cost. */

    /* The product of manifolds: a point, or a tangent, is those of the blocks end to end. */
    int64_t block_count;
    const toise_space *blocks;
    const double *point;
    int64_t steps_done; /* Unlike `iteration`, it is never reset. */
    int64_t max_iterations;
    /* NULL, or for each block whether its entries are all of one scale. An optimizer that adapts a
     * rate to each entry should then use one rate for the block. */
    const bool *isotropic;
} toise_search;

typedef struct {
    TOISE_PLUGIN_FIELDS;
    /* Optional. Called once. Its scratch lasts until the minimisation ends. */
    toise_status (*start)(const void *self, toise_context *context, toise_search *search);
    /* Writes `direction`. An optimizer has either this slot or the next. */
    toise_status (*step)(const void *self, toise_context *context, toise_search *search);
    /* Takes one step, with toise_search_try and toise_search_accept. If it accepts no point, the
     * run has stalled; TOISE_DOMAIN stalls it with a warning. `direction` is free for its use. */
    toise_status (*advance)(const void *self, toise_context *context, toise_search *search);
} toise_optimizer;

#define TOISE_OPTIMIZER(name, ...) TOISE_EXPORT(toise_optimizer, "optimizer", #name, __VA_ARGS__)

/* The inner product of two tangents at the current point. */
TOISE_API toise_status toise_search_inner(toise_context *context, const toise_search *search,
                                          const double *a, const double *b, double *inner);

/* Carries a tangent that was kept from the last step to the current point. In `advance`, call it
 * before the first trial. */
TOISE_API toise_status toise_search_transport(toise_context *context, const toise_search *search,
                                              double *tangent);

/* ---- For `advance` ---- */

/* Finds the cost at the trial point, which is `length` times `tangent` from the current one. Fails
 * with TOISE_DOMAIN if that is outside the manifold, or the cost is not finite there. */
TOISE_API toise_status toise_search_try(toise_context *context, toise_search *search,
                                        const double *tangent, double length, double *cost);

/* Makes the last trial point the current one, and updates the fields of `search`. */
TOISE_API toise_status toise_search_accept(toise_context *context, toise_search *search);

/* Makes later trials use a new batch of `count` rows. Does nothing if the cost has no batches. */
TOISE_API toise_status toise_search_draw(toise_context *context, toise_search *search,
                                         int64_t count);

/* The Riemannian Hessian at the current point, times `tangent`. Unless the problem has its own, it
 * is a difference of gradients, which costs one evaluation and forgets the trial point. */
TOISE_API toise_status toise_search_hessian(toise_context *context, toise_search *search,
                                            const double *tangent, double *result);

#endif
