/* The laws of a manifold's `velocity` and `hessian`. */
#include "places.h"

#include <toise/kit/geometry.h>

static const double step = 1e-4;

static toise_status find_velocity(toise_context *context, const place *at, double **velocity)
{
    TOISE_TRY(check_room(context, at->entries, velocity));
    TOISE_TRY(toise_space_velocity(context, &at->space, at->point, at->tangent, *velocity));
    return check_filled(context, "velocity's result", *velocity, at->entries);
}

/* The point a step of this length along the tangent, and how its matrix differs from the place's.
 */
static toise_status move(toise_context *context, const place *at, double length, double **point,
                         toise_matrix *change)
{
    toise_matrix here;
    TOISE_TRY(place_matrix(context, at, at->point, &here));
    TOISE_TRY(place_retract(context, at, at->point, at->tangent, length, point));
    TOISE_TRY(place_matrix(context, at, *point, change));
    toise_add_scaled(context, at->entries, -1, here.data, change->data);
    return TOISE_OK;
}

toise_status check_velocity(toise_context *context, const toise_part *manifold)
{
    const place *at = NULL;
    TOISE_TRY(places_on(context, manifold, &at));
    for (; at; at = at->next) {
        double *velocity = NULL;
        double *point = NULL;
        toise_matrix ahead;
        toise_matrix behind;
        TOISE_TRY(find_velocity(context, at, &velocity));
        TOISE_TRY(move(context, at, step, &point, &ahead));
        TOISE_TRY(move(context, at, -step, &point, &behind));
        toise_add_scaled(context, at->entries, -1, behind.data, ahead.data);
        toise_scale(context, at->entries, 1 / (2 * step), ahead.data);
        TOISE_TRY(check_same(context,
                             "`velocity` is not the rate at which `retract` moves the matrix",
                             velocity, ahead.data, at->entries));
    }
    return TOISE_OK;
}

/* Two estimates of the curvature of <G, D> + |D|^2 / 2 along the tangent, where D is the change in
 * the matrix. The first, from values, holds if `retract` is of the second order. The second, from
 * gradients, holds if `transport` is parallel to the first order. */
static toise_status estimate_curvature(toise_context *context, const place *at, toise_matrix g,
                                       double estimates[2])
{
    estimates[0] = estimates[1] = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        double *point = NULL;
        double *gradient = NULL;
        double slope = 0;
        toise_matrix change;
        TOISE_TRY(move(context, at, sign * step, &point, &change));
        estimates[0] += (toise_dot(context, at->entries, g.data, change.data) +
                         toise_dot(context, at->entries, change.data, change.data) / 2) /
                        (step * step);
        toise_add_scaled(context, at->entries, 1, g.data, change.data);
        TOISE_TRY(place_gradient(context, at, point, change, &gradient));
        TOISE_TRY(toise_space_transport(context, &at->space, point, at->point, gradient));
        TOISE_TRY(toise_space_inner(context, &at->space, at->point, gradient, at->tangent, &slope));
        estimates[1] += slope / (2 * sign * step);
    }
    return TOISE_OK;
}

toise_status check_hessian(toise_context *context, const toise_part *manifold)
{
    const place *at = NULL;
    TOISE_TRY(places_on(context, manifold, &at));
    for (; at; at = at->next) {
        toise_matrix g;
        double *velocity = NULL;
        double *product = NULL;
        double claimed = 0;
        double estimates[2];
        TOISE_TRY(check_random(context, at->space.rows, at->space.columns, &g));
        TOISE_TRY(find_velocity(context, at, &velocity));
        TOISE_TRY(check_room(context, at->space.tangent_size, &product));
        TOISE_TRY(toise_space_hessian(context, &at->space, at->point, at->tangent, g.data, velocity,
                                      product));
        TOISE_TRY(check_filled(context, "hessian's result", product, at->space.tangent_size));
        TOISE_TRY(
            toise_space_inner(context, &at->space, at->point, product, at->tangent, &claimed));
        TOISE_TRY(estimate_curvature(context, at, g, estimates));
        const double miss = fmin(fabs(claimed - estimates[0]), fabs(claimed - estimates[1]));
        CHECK_THAT(
            context, miss <= 1e-4 * fmax(1, fabs(claimed)),
            "`hessian` gives the curvature %.6g, where the values show %.6g and the gradients "
            "%.6g: it needs a term in the Euclidean gradient, unless the manifold is flat",
            claimed, estimates[0], estimates[1]);
    }
    return TOISE_OK;
}
