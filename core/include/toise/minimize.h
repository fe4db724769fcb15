/* The minimiser: an optimizer's steps on a product of manifolds. */
#ifndef TOISE_MINIMIZE_H
#define TOISE_MINIMIZE_H

#include <toise/manifold.h>

/* Where a minimisation stands after a step. */
typedef struct {
    int64_t iteration; /* The steps so far. */
    const double *point;
    double cost;
    double gradient_norm;
    bool stop; /* Out: end the run here. The report's `stop` is then "callback". */
} toise_step;

typedef struct {
    size_t size;

    /* The product: a point, or a tangent, is those of the blocks end to end. */
    int64_t block_count;
    const toise_space *blocks;
    /* Optional: each block's weight in the product's inner product. Weights near the cost's
     * curvature speed the search up. The gradient's reported norm is without them. */
    const double *weights;

    void *state; /* For the callbacks. Scratch is rewound after each returns. */
    /* Writes the cost, and each block's Riemannian gradient without its weight. TOISE_DOMAIN, or a
     * cost that is not finite, makes the line search back off. */
    toise_status (*evaluate)(void *state, toise_context *context, const double *point, double *cost,
                             double *gradient);
    /* Optional. Called between steps, and with `last` before stopping. Setting `changed` says that
     * the cost is now another function: the optimizer starts afresh. */
    toise_status (*refresh)(void *state, toise_context *context, const double *point, bool last,
                            bool *changed);

    /* The cost has kinks, so its gradient need not vanish at a minimum. Then it has converged too
     * once five steps together lower it by no more than `tolerance` times itself. */
    bool kinked;

    /* Optional, for a cost that is a mean over `row_count` rows. An optimizer such as adam calls it
     * with fewer than that: `evaluate` must then estimate the cost from a new batch of about
     * `count` rows. A run on batches ends only at `max_iterations`, and its history is the
     * batches'. */
    toise_status (*draw)(void *state, toise_context *context, int64_t count);
    int64_t row_count;

    /* Optional. Writes the Riemannian Hessian at `point` times `tangent`, both without the weights.
     * See toise_space_hessian. */
    toise_status (*hessian)(void *state, toise_context *context, const double *point,
                            const double *tangent, double *result);

    /* Optional: for each block, whether its entries should all move at one rate. See toise_search.
     */
    const bool *isotropic;
    /* The cost is computed in single precision, so a line search that stalls is no sign of a fault.
     */
    bool rounded;

    /* Optional. Called after each step. */
    toise_status (*callback)(void *state, toise_context *context, toise_step *step);
} toise_problem;

/* Moves `point` downhill until the optimizer's `tolerance` or `max_iterations` is reached, or no
 * step helps. Sets `iterations`, `stop` and `history` in `report`, unless that is NULL, and the
 * `reason` of a stall; one that points to a fault, such as a wrong gradient, is also a warning. The
 * history's costs never rise in a line search, except through `refresh`. Fails if the start is
 * outside the domain. */
TOISE_API toise_status toise_minimize(toise_context *context, const toise_part *optimizer,
                                      const toise_problem *problem, double *point,
                                      toise_map *report);

#endif
