/* A problem on a weighted product of manifolds.
 *
 * Each block of a tangent is stored multiplied by the root of its weight. The product's inner
 * product is then the plain sum of the blocks', which is mostly one dot product. */
#ifndef MINIMIZE_PRODUCT_H
#define MINIMIZE_PRODUCT_H

#include <toise/minimize.h>

typedef struct {
    const toise_space *space;
    int64_t point;   /* Where it starts in a point... */
    int64_t tangent; /* ...and in a tangent. */
    double scale;    /* One over the root of its weight. */
} product_block;

typedef struct {
    const toise_problem *problem;
    product_block *blocks;
    int64_t point_size;
    int64_t tangent_size;
    double work;      /* Of a retraction. */
    bool orthonormal; /* No block has its own inner product or transport. */
    bool flat;        /* No block has constraints, so a retraction is one pass over memory. */
    bool serial;
} product;

/* A point, and what the problem says of it. */
typedef struct {
    double *point;
    double *gradient;
    double cost;
    double gradient_norm; /* Without the weights. */
} iterate;

/* It lives in scratch. */
toise_status product_open(toise_context *context, const toise_problem *problem, product *space);

/* Fills in all but the point. TOISE_DOMAIN if the cost or the gradient is not finite. */
toise_status product_evaluate(toise_context *context, const product *space, iterate *at);

/* Calls the problem's `hessian`. It takes scratch. */
toise_status product_hessian(toise_context *context, const product *space, const double *point,
                             const double *tangent, double *result);

toise_status product_retract(toise_context *context, const product *space, const double *point,
                             const double *tangent, double step, double *result);

toise_status product_inner(toise_context *context, const product *space, const double *point,
                           const double *a, const double *b, double *inner);

toise_status product_transport(toise_context *context, const product *space, const double *from,
                               const double *to, double *tangent);

/* The largest entry of a tangent in size, as its block's manifold would get it. */
double product_largest_entry(const product *space, const double *tangent);

#endif
