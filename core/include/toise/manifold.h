/* A manifold is a space of matrices: to optimise over, or in which the rows of a data set lie.
 *
 * A point is an array of doubles that only its manifold reads, so it can keep a factorisation
 * beside the matrix. A tangent is an array of doubles that others add and scale. If tangents are
 * written in an orthonormal frame, then `inner` and `transport` are not needed.
 *
 * The minimiser and the learners call the slots through the functions toise_space_ below. The
 * caller owns every point and tangent, at the sizes that `sizes` gives. */
#ifndef TOISE_MANIFOLD_H
#define TOISE_MANIFOLD_H

#include <toise/linalg.h>
#include <toise/part.h>
#include <toise/vector.h>

enum {
    TOISE_POSITIVE_DEFINITE = 1, /* Its matrices are square, symmetric and positive definite. */
    TOISE_UNIT_DETERMINANT = 2,
    TOISE_AXIS_ALIGNED = 4,   /* Its matrices are square and diagonal. */
    TOISE_BOUNDED_CONE = 8,   /* Singular matrices lie at a finite distance. */
    TOISE_UNCONSTRAINED = 16, /* Every matrix of the shape is a point. */
    /* Two points are no nearer than their logarithms are, at any third. Searches use it. */
    TOISE_NONPOSITIVE_CURVATURE = 32,
};

/* The arguments of every slot: each one's comment names the fields that it uses. Matrices have
 * `rows` rows and `columns` columns, without gaps. Results overlap no input. */
typedef struct {
    size_t size;
    int64_t rows;
    int64_t columns;
    const double *point;
    const double *other_point;
    const double *tangent;
    const double *other_tangent;
    double step;
    toise_matrix matrix;
    double *result;
    double *other_result;
    double value;
    int64_t point_size;
    int64_t tangent_size;
    toise_matrix other_matrix;
    toise_matrix points; /* One point a row. */
    const double *weights;
} toise_manifold_call;

typedef toise_status (*toise_manifold_slot)(const void *self, toise_context *context,
                                            toise_manifold_call *call);

typedef struct {
    TOISE_PLUGIN_FIELDS;
    /* Writes to `result` the point nearest to `matrix`. */
    toise_manifold_slot project;
    /* Writes to `result` the point reached from `point` along `step` times `tangent`. Fails with
     * TOISE_DOMAIN if that leaves the manifold. */
    toise_manifold_slot retract;
    /* Writes to `result` the tangent at `point` that is the Riemannian gradient of a function whose
     * Euclidean gradient is `matrix`. */
    toise_manifold_slot gradient;

    /* The other slots are optional. */

    /* Changes `point_size` and `tangent_size` from rows x columns, or refuses the shape. */
    toise_manifold_slot sizes;
    /* Writes the matrix of `point` to `result`. By default a point starts with its matrix. */
    toise_manifold_slot matrix;
    /* For a positive definite `point` A = F F^T: writes F to `result` and F^-1 to `other_result`,
     * each unless NULL, and sets `value` to log det A. By default F is the Cholesky factor. */
    toise_manifold_slot factor;
    /* As `gradient`, where `matrix` is F^T G F for the Euclidean gradient G. It saves work. */
    toise_manifold_slot whitened_gradient;
    /* Sets `value` to the inner product of `tangent` and `other_tangent` at `point`. By default it
     * is their dot product. */
    toise_manifold_slot inner;
    /* Writes to `result` the `tangent` at `point`, carried to `other_point`. By default a copy. */
    toise_manifold_slot transport;
    /* Sets `value` to the squared distance between `point` and `other_point`, and writes its
     * Riemannian gradients at the two to `result` and `other_result`. RGML needs it, and the
     * last four slots are derived from it. */
    toise_manifold_slot distance2;
    /* Writes to `result` the rate at which the matrix of `point` changes along `tangent`. By
     * default it is a difference of matrices. */
    toise_manifold_slot velocity;
    /* Writes to `result` the Riemannian Hessian at `point` times `tangent`, for a function whose
     * Euclidean gradient is `matrix`, and whose Euclidean Hessian times the tangent's velocity is
     * `other_matrix`. By default it is a difference of gradients. */
    toise_manifold_slot hessian;
    /* Writes to `result` the tangent at `point` whose geodesic reaches `other_point` at step 1. By
     * default it is -1/2 times the gradient of `distance2`. */
    toise_manifold_slot log;
    /* As `retract`, along the geodesic itself. By default it takes short retractions, and corrects
     * each until `log` agrees. */
    toise_manifold_slot exp;
    /* Writes to `result` the point with the least sum of `weights` times squared distances to
     * `points`. The weights are not negative, and sum to 1. `point` is a guess, or NULL. By default
     * it descends along the mean of the logarithms. */
    toise_manifold_slot mean;
    /* Writes to `result` the squared distance from `point` to each of `points`. It saves the work
     * of the gradients. */
    toise_manifold_slot distances2;
} toise_manifold;

#define TOISE_MANIFOLD(name, ...) TOISE_EXPORT(toise_manifold, "manifold", #name, __VA_ARGS__)

/* A manifold at one size. It borrows the part. */
typedef struct {
    const toise_part *manifold;
    int64_t rows;
    int64_t columns;
    int64_t point_size;
    int64_t tangent_size;
} toise_space;

/* Fails if the manifold has no matrices of this shape. */
TOISE_API toise_status toise_space_of(toise_context *context, const toise_part *manifold,
                                      int64_t rows, int64_t columns, toise_space *space);

/* These call the slots of the same names, or do what their defaults say. */
TOISE_API toise_status toise_space_project(toise_context *context, const toise_space *space,
                                           toise_matrix matrix, double *point);
TOISE_API toise_status toise_space_retract(toise_context *context, const toise_space *space,
                                           const double *point, const double *tangent, double step,
                                           double *result);
TOISE_API toise_status toise_space_gradient(toise_context *context, const toise_space *space,
                                            const double *point, toise_matrix euclidean,
                                            double *tangent);
TOISE_API toise_status toise_space_matrix(toise_context *context, const toise_space *space,
                                          const double *point, double *matrix);
TOISE_API toise_status toise_space_factor(toise_context *context, const toise_space *space,
                                          const double *point, double *factor, double *inverse,
                                          double *log_determinant);
TOISE_API toise_status toise_space_whitened_gradient(toise_context *context,
                                                     const toise_space *space, const double *point,
                                                     toise_matrix whitened, double *tangent);
TOISE_API toise_status toise_space_inner(toise_context *context, const toise_space *space,
                                         const double *point, const double *a, const double *b,
                                         double *inner);
/* In place. */
TOISE_API toise_status toise_space_transport(toise_context *context, const toise_space *space,
                                             const double *from, const double *to, double *tangent);
TOISE_API toise_status toise_space_distance2(toise_context *context, const toise_space *space,
                                             const double *a, const double *b, double *distance2,
                                             double *gradient_a, double *gradient_b);

/* A manifold needs `distance2` or `log` for these, unless it has the slot itself. `points` has one
 * point a row. */
TOISE_API toise_status toise_space_log(toise_context *context, const toise_space *space,
                                       const double *from, const double *to, double *tangent);
TOISE_API toise_status toise_space_exp(toise_context *context, const toise_space *space,
                                       const double *point, const double *tangent, double step,
                                       double *result);
TOISE_API toise_status toise_space_distances2(toise_context *context, const toise_space *space,
                                              const double *point, toise_matrix points,
                                              double *distances2);

/* `weights` may be NULL, and need not sum to 1. With a `loss`, which may be NULL too, far points
 * count less: it sees the squared distances in units that make their median the dimension. */
TOISE_API toise_status toise_space_mean(toise_context *context, const toise_space *space,
                                        toise_matrix points, const double *weights,
                                        const toise_part *loss, double *mean);

/* The second order. Matrices have the space's shape, without gaps. */
TOISE_API toise_status toise_space_velocity(toise_context *context, const toise_space *space,
                                            const double *point, const double *tangent,
                                            double *matrix);

/* `gradient` is the Euclidean one, and `product` the Euclidean Hessian times the velocity. */
TOISE_API toise_status toise_space_hessian(toise_context *context, const toise_space *space,
                                           const double *point, const double *tangent,
                                           const double *gradient, const double *product,
                                           double *result);

#endif
