/* The matrices whose squared entries sum to 1: for one column, the unit vectors. Points and
 * tangents are the matrices themselves (Absil, Mahony and Sepulchre, 2008). */
#include <toise/kit/geometry.h>

/* result = a less its part along the point */
static void keep_tangent(const toise_context *context, const toise_manifold_call *call,
                         const double *point, const double *a, double *result)
{
    const double along = toise_dot(context, call->point_size, point, a);
    toise_copy(toise_shaped(call, a), toise_shaped(call, result));
    toise_add_scaled(context, call->point_size, -along, point, result);
}

static toise_status normalize(toise_context *context, const toise_manifold_call *call)
{
    const double norm2 = toise_dot(context, call->point_size, call->result, call->result);
    if (!isnormal(norm2)) {
        return TOISE_FAIL(
            context, TOISE_DOMAIN,
            "manifold.sphere cannot normalise a matrix that is zero, or whose entries "
            "are too large or too small to square");
    }
    toise_scale(context, call->point_size, 1 / sqrt(norm2), call->result);
    return TOISE_OK;
}

static toise_status project(const void *self, toise_context *context, toise_manifold_call *call)
{
    toise_copy(call->matrix, toise_shaped(call, call->result));
    return normalize(context, call);
}

static toise_status retract(const void *self, toise_context *context, toise_manifold_call *call)
{
    TOISE_TRY(toise_flat_retract(self, context, call));
    return normalize(context, call);
}

static toise_status gradient(const void *self, toise_context *context, toise_manifold_call *call)
{
    keep_tangent(context, call, call->point, call->matrix.data, call->result);
    return TOISE_OK;
}

static toise_status transport(const void *self, toise_context *context, toise_manifold_call *call)
{
    keep_tangent(context, call, call->other_point, call->tangent, call->result);
    return TOISE_OK;
}

/* The tangent part of H v - <x, g> v. */
static toise_status hessian(const void *self, toise_context *context, toise_manifold_call *call)
{
    toise_matrix sum;
    TOISE_TRY(toise_scratch_copy(context, call->other_matrix, &sum));
    const double normal = toise_dot(context, call->point_size, call->point, call->matrix.data);
    toise_add_scaled(context, call->point_size, -normal, call->tangent, sum.data);
    keep_tangent(context, call, call->point, sum.data, call->result);
    return TOISE_OK;
}

/* The squared angle. Its gradient at each point leads away from the other, and is twice as long. */
static toise_status distance2(const void *self, toise_context *context, toise_manifold_call *call)
{
    const int64_t size = call->point_size;
    keep_tangent(context, call, call->point, call->other_point, call->result);
    keep_tangent(context, call, call->other_point, call->point, call->other_result);
    const double sine = sqrt(toise_dot(context, size, call->result, call->result));
    const double angle = atan2(sine, toise_dot(context, size, call->point, call->other_point));
    const double factor = sine > 0 ? -2 * angle / sine : 0;
    toise_scale(context, size, factor, call->result);
    toise_scale(context, size, factor, call->other_result);
    call->value = angle * angle;
    return TOISE_OK;
}

/* Every direction leads to the opposite point. This takes the axis that is most nearly a tangent.
 */
static void head_anywhere(toise_manifold_call *call)
{
    int64_t axis = 0;
    for (int64_t i = 0; i < call->point_size; i++) {
        axis = fabs(call->point[i]) < fabs(call->point[axis]) ? i : axis;
    }
    for (int64_t i = 0; i < call->point_size; i++) {
        call->result[i] = (i == axis) - call->point[axis] * call->point[i];
    }
}

static toise_status logarithm(const void *self, toise_context *context, toise_manifold_call *call)
{
    const double least_sine = 1e-12; /* A direction from a smaller one is mostly rounding. */
    const int64_t size = call->point_size;
    keep_tangent(context, call, call->point, call->other_point, call->result);
    const double cosine = toise_dot(context, size, call->point, call->other_point);
    const double sine = sqrt(toise_dot(context, size, call->result, call->result));
    if (cosine < 0 && sine < least_sine) {
        head_anywhere(call);
    }
    const double norm = sqrt(toise_dot(context, size, call->result, call->result));
    toise_scale(context, size, norm > 0 ? atan2(sine, cosine) / norm : 0, call->result);
    return TOISE_OK;
}

static toise_status exponential(const void *self, toise_context *context, toise_manifold_call *call)
{
    const double norm = sqrt(toise_dot(context, call->point_size, call->tangent, call->tangent));
    const double cosine = cos(call->step * norm);
    const double along = norm > 0 ? sin(call->step * norm) / norm : 0;
    for (int64_t i = 0; i < call->point_size; i++) {
        call->result[i] = cosine * call->point[i] + along * call->tangent[i];
    }
    return normalize(context, call);
}

TOISE_MANIFOLD(sphere, .help = "Unit vectors, and matrices whose Frobenius norm is 1",
               .project = project, .retract = retract, .gradient = gradient, .transport = transport,
               .distance2 = distance2, .velocity = toise_flat_velocity, .hessian = hessian,
               .log = logarithm, .exp = exponential);
