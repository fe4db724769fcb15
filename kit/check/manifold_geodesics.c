/* The laws that tie a manifold's logarithm, exponential and mean to its distance. */
#include "places.h"

enum { CLOUD = 4 };

static const toise_manifold *slots_at(const place *at)
{
    return (const toise_manifold *)toise_part_plugin(at->space.manifold);
}

static toise_status take_log(toise_context *context, const place *at, const double *from,
                             const double *to, double **tangent)
{
    TOISE_TRY(check_room(context, at->space.tangent_size, tangent));
    TOISE_TRY(toise_space_log(context, &at->space, from, to, *tangent));
    return check_filled(context, "log's result", *tangent, at->space.tangent_size);
}

static toise_status square(toise_context *context, const place *at, const double *point,
                           const double *tangent, double *length2)
{
    return toise_space_inner(context, &at->space, point, tangent, tangent, length2);
}

/* The squared length of the logarithm. */
static toise_status measure(toise_context *context, const place *at, const double *from,
                            const double *to, double *distance2)
{
    double *tangent = NULL;
    TOISE_TRY(take_log(context, at, from, to, &tangent));
    return square(context, at, from, tangent, distance2);
}

/* A few points around the place, one a row. */
static toise_status scatter(toise_context *context, const place *at, toise_matrix *points)
{
    TOISE_TRY(toise_scratch_matrix(context, CLOUD, at->space.point_size, points));
    for (int i = 0; i < CLOUD; i++) {
        double *point = NULL;
        TOISE_TRY(place_walk(context, at, i % 2 ? at->other : at->point, &point));
        toise_copy(toise_view(point, 1, points->columns), toise_rows(*points, i, 1));
    }
    return TOISE_OK;
}

static toise_status distance_is_a_length(toise_context *context, const place *at)
{
    double *gradients = NULL;
    double distance2 = 0;
    double length2 = 0;
    TOISE_SCRATCH(context, gradients, 2 * at->space.tangent_size);
    TOISE_TRY(toise_space_distance2(context, &at->space, at->point, at->other, &distance2,
                                    gradients, gradients + at->space.tangent_size));
    TOISE_TRY(square(context, at, at->point, gradients, &length2));
    length2 /= 4;
    return check_same(context,
                      "distance2 must be the squared length of the shortest path within the "
                      "manifold, not of a chord, or no logarithm follows from it",
                      &length2, &distance2, 1);
}

/* The squared length of the logarithm to `other`, as the point moves along its tangent. */
static toise_status length_along(void *state, toise_context *context, double step, double *value)
{
    const place *at = state;
    double *moved = NULL;
    TOISE_TRY(place_retract(context, at, at->point, at->tangent, step, &moved));
    return measure(context, at, moved, at->other, value);
}

static toise_status log_is_right(toise_context *context, const place *at)
{
    const int64_t size = at->space.tangent_size;
    double *tangent = NULL;
    TOISE_TRY(take_log(context, at, at->point, at->other, &tangent));
    if (!slots_at(at)->distance2) {
        check_curve curve = {.value = length_along, .state = (void *)at, .typical = 0.1};
        TOISE_TRY(toise_space_inner(context, &at->space, at->point, tangent, at->tangent,
                                    &curve.derivative));
        curve.derivative *= -2;
        return check_taylor(context, "log must be -1/2 times the gradient of its squared length",
                            &curve);
    }
    double *gradients = NULL;
    double distance2 = 0;
    TOISE_SCRATCH(context, gradients, 2 * size);
    TOISE_TRY(toise_space_distance2(context, &at->space, at->point, at->other, &distance2,
                                    gradients, gradients + size));
    toise_scale(context, size, -0.5, gradients);
    return check_same(context, "log must be -1/2 times the gradient of distance2", tangent,
                      gradients, size);
}

static toise_status take_exp(toise_context *context, const place *at, const double *tangent,
                             double step, double **point)
{
    TOISE_TRY(check_room(context, at->space.point_size, point));
    TOISE_TRY(toise_space_exp(context, &at->space, at->point, tangent, step, *point));
    TOISE_TRY(check_fence(context, "exp's result", *point, at->space.point_size));
    return place_contains(context, at, "exp leaves the manifold: project moves its result", *point);
}

static toise_status exp_is_right(toise_context *context, const place *at)
{
    const double short_step = 1e-4; /* Its square is below what place_same can see. */
    double *ends[2] = {NULL, NULL};
    TOISE_TRY(take_exp(context, at, at->tangent, short_step, &ends[0]));
    TOISE_TRY(place_retract(context, at, at->point, at->tangent, short_step, &ends[1]));
    TOISE_TRY(place_same(context, at,
                         "exp must start as retract does, along `step` times the tangent", ends[0],
                         ends[1]));
    if (!slots_at(at)->distance2 && !slots_at(at)->log) {
        return TOISE_OK;
    }
    double *tangent = NULL;
    double *back = NULL;
    TOISE_TRY(take_log(context, at, at->point, at->other, &tangent));
    TOISE_TRY(take_exp(context, at, tangent, 1, &ends[0]));
    TOISE_TRY(take_log(context, at, at->point, ends[0], &back));
    return check_same(context, "log must undo exp, which a mere retraction does not allow", back,
                      tangent, at->space.tangent_size);
}

static toise_status mean_is_right(toise_context *context, const place *at)
{
    const double weights[CLOUD] = {0.1, 0.6, 0, 0.3};
    toise_matrix points;
    double *mean = NULL;
    double *pull = NULL;
    double pull2 = 0;
    double spread2 = 0;
    TOISE_TRY(scatter(context, at, &points));
    TOISE_TRY(check_room(context, at->space.point_size, &mean));
    TOISE_SCRATCH(context, pull, at->space.tangent_size);
    TOISE_TRY(toise_space_mean(context, &at->space, points, weights, NULL, mean));
    TOISE_TRY(check_fence(context, "mean's result", mean, at->space.point_size));
    TOISE_TRY(place_contains(context, at, "mean leaves the manifold: project moves it", mean));
    for (int i = 0; i < CLOUD; i++) {
        double *tangent = NULL;
        double length2 = 0;
        TOISE_TRY(take_log(context, at, mean, toise_row(points, i), &tangent));
        TOISE_TRY(square(context, at, mean, tangent, &length2));
        toise_add_scaled(context, at->space.tangent_size, weights[i], tangent, pull);
        spread2 += weights[i] * length2;
    }
    TOISE_TRY(square(context, at, mean, pull, &pull2));
    CHECK_THAT(context, pull2 <= 1e-12 * spread2,
               "at the mean, the weighted logarithms of the points must sum to zero, but their "
               "sum has the length %.3g",
               sqrt(pull2));
    return TOISE_OK;
}

static toise_status distances_are_right(toise_context *context, const place *at)
{
    toise_matrix points;
    double *distances2 = NULL;
    double expected[CLOUD];
    TOISE_TRY(scatter(context, at, &points));
    TOISE_TRY(check_room(context, CLOUD, &distances2));
    TOISE_TRY(toise_space_distances2(context, &at->space, at->point, points, distances2));
    TOISE_TRY(check_filled(context, "distances2's result", distances2, CLOUD));
    for (int i = 0; i < CLOUD; i++) {
        TOISE_TRY(measure(context, at, at->point, toise_row(points, i), &expected[i]));
    }
    return check_same(context, "distances2 must give the squared lengths of the logarithms",
                      distances2, expected, CLOUD);
}

static toise_status logs_are_nearer(toise_context *context, const place *at)
{
    toise_matrix points;
    TOISE_TRY(scatter(context, at, &points));
    for (int i = 0; i < CLOUD; i++) {
        double *logs[2] = {NULL, NULL};
        double flat2 = 0;
        double distance2 = 0;
        TOISE_TRY(take_log(context, at, at->point, at->other, &logs[0]));
        TOISE_TRY(take_log(context, at, at->point, toise_row(points, i), &logs[1]));
        toise_add_scaled(context, at->space.tangent_size, -1, logs[1], logs[0]);
        TOISE_TRY(square(context, at, at->point, logs[0], &flat2));
        TOISE_TRY(measure(context, at, at->other, toise_row(points, i), &distance2));
        CHECK_THAT(context, flat2 <= (1 + 1e-6) * distance2,
                   "two points are %.6g apart, and their logarithms at a third %.6g: drop the flag "
                   "nonpositive_curvature",
                   sqrt(distance2), sqrt(flat2));
    }
    return TOISE_OK;
}

static toise_status everywhere(toise_context *context, const toise_part *manifold,
                               toise_status (*law)(toise_context *, const place *))
{
    const place *at = NULL;
    TOISE_TRY(places_on(context, manifold, &at));
    for (; at; at = at->next) {
        TOISE_TRY(law(context, at));
    }
    return TOISE_OK;
}

toise_status check_path_length(toise_context *context, const toise_part *manifold)
{
    return everywhere(context, manifold, distance_is_a_length);
}

toise_status check_log(toise_context *context, const toise_part *manifold)
{
    return everywhere(context, manifold, log_is_right);
}

toise_status check_exp(toise_context *context, const toise_part *manifold)
{
    return everywhere(context, manifold, exp_is_right);
}

toise_status check_mean(toise_context *context, const toise_part *manifold)
{
    return everywhere(context, manifold, mean_is_right);
}

toise_status check_distances2(toise_context *context, const toise_part *manifold)
{
    return everywhere(context, manifold, distances_are_right);
}

toise_status check_nonpositive_curvature(toise_context *context, const toise_part *manifold)
{
    return everywhere(context, manifold, logs_are_nearer);
}
