/* The laws of a manifold. */
#include "places.h"

#include <string.h>

enum { DIRECTIONS = 3 };

static toise_status copy_tangent(toise_context *context, const place *at, const double *tangent,
                                 double factor, double **copy)
{
    TOISE_TRY(check_room(context, at->space.tangent_size, copy));
    memcpy(*copy, tangent, (size_t)at->space.tangent_size * sizeof(double));
    toise_scale(context, at->space.tangent_size, factor, *copy);
    return TOISE_OK;
}

static toise_status carry(toise_context *context, const place *at, const double *to,
                          const double *tangent, double **carried)
{
    TOISE_TRY(copy_tangent(context, at, tangent, 1, carried));
    TOISE_TRY(toise_space_transport(context, &at->space, at->point, to, *carried));
    return check_filled(context, "transport's result", *carried, at->space.tangent_size);
}

typedef struct {
    double value;
    double *gradients[2];
} separation;

static toise_status separate(toise_context *context, const place *at, const double *a,
                             const double *b, separation *result)
{
    const int64_t size = at->space.tangent_size;
    TOISE_TRY(check_room(context, size, &result->gradients[0]));
    TOISE_TRY(check_room(context, size, &result->gradients[1]));
    TOISE_TRY(toise_space_distance2(context, &at->space, a, b, &result->value, result->gradients[0],
                                    result->gradients[1]));
    TOISE_TRY(check_filled(context, "distance2's first gradient", result->gradients[0], size));
    return check_filled(context, "distance2's second gradient", result->gradients[1], size);
}

/* Calls each slot, on copies that no slot has seen yet. */
static toise_status exercise_at(toise_context *context, const place *at, check_record *record)
{
    const size_t point_bytes = (size_t)at->space.point_size * sizeof(double);
    const int64_t size = at->space.tangent_size;
    toise_matrix input;
    toise_matrix matrix;
    double *point = NULL;
    double *tangent = NULL;
    double *moved = NULL;
    separation apart = {0};
    TOISE_TRY(toise_scratch_copy(context, at->start, &input));
    toise_scale(context, at->entries, 1.25, input.data);
    TOISE_TRY(check_watch_matrix(context, record, "project's matrix", input));
    TOISE_TRY(place_project(context, at, input, &point));
    TOISE_TRY(check_watch(context, record, "a point", point, point_bytes));

    TOISE_TRY(check_random(context, input.rows, input.columns, &input));
    TOISE_TRY(check_watch_matrix(context, record, "gradient's matrix", input));
    TOISE_TRY(place_gradient(context, at, point, input, &tangent));
    TOISE_TRY(check_watch(context, record, "a tangent", tangent, (size_t)size * sizeof(double)));

    TOISE_TRY(place_retract(context, at, point, tangent, 1e-3, &moved));
    TOISE_TRY(check_watch(context, record, "the other point", moved, point_bytes));
    TOISE_TRY(place_matrix(context, at, moved, &matrix));
    check_note(record, matrix.data, at->entries);

    TOISE_TRY(toise_space_inner(context, &at->space, point, tangent, tangent, &apart.value));
    check_note(record, &apart.value, 1);
    TOISE_TRY(carry(context, at, moved, at->tangent, &tangent));
    check_note(record, tangent, size);
    if (((const toise_manifold *)toise_part_plugin(at->space.manifold))->distance2) {
        TOISE_TRY(separate(context, at, point, moved, &apart));
        check_note(record, apart.gradients[0], size);
        check_note(record, apart.gradients[1], size);
    }
    return TOISE_OK;
}

static toise_status exercise(toise_context *context, const toise_part *manifold,
                             check_record *record)
{
    const place *at = NULL;
    TOISE_TRY(places_on(context, manifold, &at));
    for (; at; at = at->next) {
        TOISE_TRY(exercise_at(context, at, record));
    }
    return TOISE_OK;
}

static toise_status projects_once(toise_context *context, const toise_part *manifold)
{
    const place *at = NULL;
    TOISE_TRY(places_on(context, manifold, &at));
    for (; at; at = at->next) {
        TOISE_TRY(place_contains(
            context, at, "project moves a matrix that is on the manifold already", at->point));
    }
    return TOISE_OK;
}

static toise_status retracts(toise_context *context, const toise_part *manifold)
{
    const place *at = NULL;
    TOISE_TRY(places_on(context, manifold, &at));
    for (; at; at = at->next) {
        double *shorter = NULL;
        double *ends[2] = {NULL, NULL};
        TOISE_TRY(place_retract(context, at, at->point, at->tangent, 0, &ends[0]));
        TOISE_TRY(
            place_same(context, at, "retract moves the point on a step of 0", ends[0], at->point));
        TOISE_TRY(copy_tangent(context, at, at->tangent, 0.01, &shorter));
        TOISE_TRY(place_retract(context, at, at->point, shorter, 1, &ends[0]));
        TOISE_TRY(place_retract(context, at, at->point, at->tangent, 0.01, &ends[1]));
        TOISE_TRY(place_same(context, at, "retract must move along `step` times the tangent",
                             ends[1], ends[0]));
        TOISE_TRY(place_contains(
            context, at, "retract leaves the manifold: project moves its result", at->other));
    }
    return TOISE_OK;
}

/* A function along the retraction: <weights, A>, or else the squared distance to `fixed`. */
typedef struct {
    const place *at;
    const double *from;
    const double *tangent;
    toise_matrix weights;
    const double *fixed;
    bool fixed_first;
} path;

static toise_status value_along(void *state, toise_context *context, double step, double *value)
{
    const path *along = state;
    double *point = NULL;
    TOISE_TRY(place_retract(context, along->at, along->from, along->tangent, step, &point));
    if (along->fixed) {
        separation apart;
        TOISE_TRY(separate(context, along->at, along->fixed_first ? along->fixed : point,
                           along->fixed_first ? point : along->fixed, &apart));
        *value = apart.value;
        return TOISE_OK;
    }
    toise_matrix matrix;
    TOISE_TRY(place_matrix(context, along->at, point, &matrix));
    *value = toise_dot(context, along->at->entries, along->weights.data, matrix.data);
    return TOISE_OK;
}

static toise_status test_path(toise_context *context, const char *what, path *along,
                              const double *gradient)
{
    const toise_space *space = &along->at->space;
    check_curve curve = {.value = value_along, .state = along};
    TOISE_TRY(toise_space_inner(context, space, along->from, gradient, along->tangent,
                                &curve.derivative));
    TOISE_TRY(toise_space_inner(context, space, along->from, gradient, gradient, &curve.typical));
    curve.typical = sqrt(curve.typical / (double)space->tangent_size);
    return check_taylor(context, what, &curve);
}

/* Holds only if gradient, inner and retract agree, and `tangent` is one. */
static toise_status test_tangent(toise_context *context, const place *at, const char *what,
                                 const double *point, const double *tangent)
{
    path along = {.at = at, .from = point, .tangent = tangent};
    double *gradient = NULL;
    TOISE_TRY(check_random(context, at->space.rows, at->space.columns, &along.weights));
    TOISE_TRY(place_gradient(context, at, point, along.weights, &gradient));
    return test_path(context, what, &along, gradient);
}

static toise_status gradient_is_right(toise_context *context, const toise_part *manifold)
{
    const place *at = NULL;
    TOISE_TRY(places_on(context, manifold, &at));
    for (; at; at = at->next) {
        for (int i = 0; i < DIRECTIONS; i++) {
            const double *point = i % 2 ? at->other : at->point;
            double *tangent = NULL;
            TOISE_TRY(place_tangent(context, at, point, &tangent));
            TOISE_TRY(test_tangent(context, at,
                                   "`gradient` does not agree with `inner` and `retract`, for a "
                                   "Euclidean gradient that need not be symmetric or tangent",
                                   point, tangent));
        }
    }
    return TOISE_OK;
}

static toise_status inner_is_a_product(toise_context *context, const toise_part *manifold)
{
    const place *at = NULL;
    TOISE_TRY(places_on(context, manifold, &at));
    for (; at; at = at->next) {
        double *a = at->tangent;
        double *b = NULL;
        double *sum = NULL;
        double products[3];
        TOISE_TRY(place_tangent(context, at, at->point, &b));
        TOISE_TRY(copy_tangent(context, at, b, 2, &sum));
        toise_add_scaled(context, at->space.tangent_size, 1, a, sum);
        TOISE_TRY(toise_space_inner(context, &at->space, at->point, a, b, &products[0]));
        TOISE_TRY(toise_space_inner(context, &at->space, at->point, b, a, &products[1]));
        TOISE_TRY(toise_space_inner(context, &at->space, at->point, a, sum, &products[2]));
        const double expected[] = {products[0], products[0], 1 + 2 * products[0]};
        TOISE_TRY(check_same(context, "`inner` must be symmetric, and linear in each tangent",
                             products, expected, 3));
    }
    return TOISE_OK;
}

static toise_status transports(toise_context *context, const toise_part *manifold)
{
    const place *at = NULL;
    TOISE_TRY(places_on(context, manifold, &at));
    for (; at; at = at->next) {
        const int64_t size = at->space.tangent_size;
        double *carried[3] = {NULL, NULL, NULL};
        double *mixed = NULL;
        TOISE_TRY(carry(context, at, at->point, at->tangent, &carried[0]));
        TOISE_TRY(check_same(context, "transport to the same point changes the tangent", carried[0],
                             at->tangent, size));
        TOISE_TRY(place_tangent(context, at, at->point, &mixed));
        TOISE_TRY(carry(context, at, at->other, at->tangent, &carried[0]));
        TOISE_TRY(carry(context, at, at->other, mixed, &carried[1]));
        toise_add_scaled(context, size, 2, at->tangent, mixed);
        TOISE_TRY(carry(context, at, at->other, mixed, &carried[2]));
        toise_add_scaled(context, size, 2, carried[0], carried[1]);
        TOISE_TRY(check_same(context, "transport is not linear in the tangent", carried[2],
                             carried[1], size));
        TOISE_TRY(test_tangent(context, at, "transport's result is no tangent at the other point",
                               at->other, carried[0]));
    }
    return TOISE_OK;
}

static toise_status measures_distance(toise_context *context, const toise_part *manifold)
{
    const place *at = NULL;
    TOISE_TRY(places_on(context, manifold, &at));
    for (; at; at = at->next) {
        separation there;
        separation back;
        separation none;
        TOISE_TRY(separate(context, at, at->point, at->other, &there));
        TOISE_TRY(separate(context, at, at->other, at->point, &back));
        TOISE_TRY(separate(context, at, at->point, at->point, &none));
        CHECK_THAT(context, there.value > 0, "distance2 is %g between two points", there.value);
        CHECK_THAT(context, fabs(none.value) <= 1e-9 * there.value,
                   "distance2 is %g from a point to itself", none.value);
        TOISE_TRY(check_same(context, "distance2 is not symmetric", &back.value, &there.value, 1));
    }
    return TOISE_OK;
}

/* A short step along a tangent of length 1 must go that far. The mean of the two ways cancels most
 * of the retraction's bend. */
static toise_status distance_is_in_the_metric(toise_context *context, const toise_part *manifold)
{
    const double step = 1e-3;
    const place *at = NULL;
    TOISE_TRY(places_on(context, manifold, &at));
    for (; at; at = at->next) {
        for (int i = 0; i < DIRECTIONS; i++) {
            const double *point = i % 2 ? at->other : at->point;
            double *tangent = NULL;
            double ends[2];
            TOISE_TRY(place_tangent(context, at, point, &tangent));
            path along = {at, point, tangent, .fixed = point};
            TOISE_TRY(value_along(&along, context, step, &ends[0]));
            TOISE_TRY(value_along(&along, context, -step, &ends[1]));
            const double ratio = sqrt((ends[0] + ends[1]) / 2) / step;
            CHECK_THAT(context, fabs(ratio - 1) <= step,
                       "over a short step, the distance is %.4g times the length that `inner` "
                       "gives the step: look for a lost factor in either",
                       ratio);
        }
    }
    return TOISE_OK;
}

static toise_status distance_gradients_are_right(toise_context *context, const toise_part *manifold)
{
    const char *what[] = {"distance2's Riemannian gradient at its first point is wrong",
                          "distance2's Riemannian gradient at its second point is wrong"};
    const place *at = NULL;
    TOISE_TRY(places_on(context, manifold, &at));
    for (; at; at = at->next) {
        const double *points[] = {at->point, at->other};
        separation apart;
        TOISE_TRY(separate(context, at, points[0], points[1], &apart));
        for (int i = 0; i < 2 * DIRECTIONS; i++) {
            const int end = i % 2;
            double *tangent = NULL;
            TOISE_TRY(place_tangent(context, at, points[end], &tangent));
            path along = {at, points[end], tangent, .fixed = points[!end], .fixed_first = end};
            TOISE_TRY(test_path(context, what[end], &along, apart.gradients[end]));
        }
    }
    return TOISE_OK;
}

#define SLOT(name) .slot = offsetof(toise_manifold, name)

static const check_law laws[] = {
    {"project leaves the manifold's own matrices alone", .run = projects_once},
    {"retract starts at the point, and stays on the manifold", .run = retracts},
    {"inner is an inner product", inner_is_a_product, SLOT(inner)},
    {"gradient gives the Riemannian gradient", .run = gradient_is_right},
    {"transport maps tangents to tangents, linearly", transports, SLOT(transport)},
    {"distance2 is a squared distance", measures_distance, SLOT(distance2)},
    {"distance2 agrees with inner", distance_is_in_the_metric, SLOT(distance2)},
    {"distance2 gives both its gradients", distance_gradients_are_right, SLOT(distance2)},
    {"distance2 is the length of a geodesic", check_path_length, SLOT(distance2)},
    {"log agrees with the distance", check_log, SLOT(log)},
    {"exp follows geodesics", check_exp, SLOT(exp)},
    {"mean has the least sum of squared distances", check_mean, SLOT(mean)},
    {"distances2 agrees with the distance", check_distances2, SLOT(distances2)},
    {"its curvature is not positive, as it declares", check_nonpositive_curvature,
     .flag = TOISE_NONPOSITIVE_CURVATURE},
    {"its points are positive definite, as it declares", check_positive_definite,
     .flag = TOISE_POSITIVE_DEFINITE},
    {"its points have determinant 1, as it declares", check_unit_determinant,
     .flag = TOISE_UNIT_DETERMINANT},
    {"its points are diagonal, as it declares", check_axis_aligned, .flag = TOISE_AXIS_ALIGNED},
    {"every matrix is a point, as it declares", check_unconstrained, .flag = TOISE_UNCONSTRAINED},
    {"factor gives F, its inverse and log det A", check_factor, SLOT(factor)},
    {"whitened_gradient agrees with gradient", check_whitened_gradient, SLOT(whitened_gradient)},
    {"velocity agrees with retract", check_velocity, SLOT(velocity)},
    {"hessian gives the Riemannian Hessian", check_hessian, SLOT(hessian)},
    {0},
};

const check_suite check_manifold = {"manifold", exercise, laws};
