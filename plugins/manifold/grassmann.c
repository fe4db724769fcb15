/* The subspaces of one dimension (Edelman, Arias and Smith, 1998). A point is an orthonormal basis
 * X, and a tangent is a matrix whose columns are orthogonal to it. The cost must be the same for
 * every basis of a subspace. */
#include <toise/kit/geometry.h>

static toise_status keep_tangent(toise_context *context, const toise_manifold_call *call,
                                 const double *point, const double *a, double *result)
{
    toise_copy(toise_shaped(call, a), toise_shaped(call, result));
    return toise_remove_span(context, toise_shaped(call, point), toise_shaped(call, result));
}

static toise_status gradient(const void *self, toise_context *context, toise_manifold_call *call)
{
    return keep_tangent(context, call, call->point, call->matrix.data, call->result);
}

static toise_status transport(const void *self, toise_context *context, toise_manifold_call *call)
{
    return keep_tangent(context, call, call->other_point, call->tangent, call->result);
}

/* The tangent part of H V - V X^T G. */
static toise_status hessian(const void *self, toise_context *context, toise_manifold_call *call)
{
    const toise_matrix result = toise_shaped(call, call->result);
    toise_matrix normal;
    TOISE_TRY(toise_scratch_matrix(context, call->columns, call->columns, &normal));
    toise_multiply(context, TOISE_ATB, toise_shaped(call, call->point), call->matrix, normal);
    toise_copy(call->other_matrix, result);
    toise_multiply_add(context, TOISE_AB, -1, toise_shaped(call, call->tangent), normal, result);
    return toise_remove_span(context, toise_shaped(call, call->point), result);
}

/* The gradient of the squared distance at X. With X^T Y = U cos(A) V^T for the principal angles A,
 * it is -2 (I - X X^T) Y V (A / sin A) U^T. */
static toise_status distance_gradient(toise_context *context, const toise_manifold_call *call,
                                      const double *x, const double *y, double *result)
{
    const int64_t width = call->columns;
    toise_matrix overlap;
    toise_matrix u;
    toise_matrix vt;
    double *cosines = NULL;
    TOISE_TRY(toise_scratch_matrix(context, width, width, &overlap));
    TOISE_TRY(toise_scratch_matrix(context, width, width, &u));
    TOISE_TRY(toise_scratch_matrix(context, width, width, &vt));
    TOISE_SCRATCH(context, cosines, width);
    toise_multiply(context, TOISE_ATB, toise_shaped(call, x), toise_shaped(call, y), overlap);
    TOISE_TRY(toise_svd(context, overlap, u, cosines, vt));
    for (int64_t i = 0; i < width; i++) {
        const double angle = acos(fmin(cosines[i], 1));
        toise_scale(context, width, angle > 0 ? -2 * angle / sin(angle) : -2, toise_row(vt, i));
    }
    toise_multiply(context, TOISE_AB, u, vt, overlap);
    toise_multiply(context, TOISE_ABT, toise_shaped(call, y), overlap, toise_shaped(call, result));
    return toise_remove_span(context, toise_shaped(call, x), toise_shaped(call, result));
}

/* The sum of the squared principal angles. */
static toise_status distance2(const void *self, toise_context *context, toise_manifold_call *call)
{
    TOISE_TRY(distance_gradient(context, call, call->point, call->other_point, call->result));
    TOISE_TRY(distance_gradient(context, call, call->other_point, call->point, call->other_result));
    call->value = toise_dot(context, call->tangent_size, call->result, call->result) / 4;
    return TOISE_OK;
}

/* For the tangent T, with T^T T = V^T S^2 V, this is X V^T cos(t S) V + T V^T (sin(t S) / S) V. */
static toise_status exponential(const void *self, toise_context *context, toise_manifold_call *call)
{
    const int64_t width = call->columns;
    const toise_matrix tangent = toise_shaped(call, call->tangent);
    const toise_matrix result = toise_shaped(call, call->result);
    toise_matrix vectors;
    toise_matrix mix;
    double *cosines = NULL;
    double *sines = NULL;
    TOISE_TRY(toise_scratch_matrix(context, width, width, &vectors));
    TOISE_TRY(toise_scratch_matrix(context, width, width, &mix));
    TOISE_SCRATCH(context, cosines, width);
    TOISE_SCRATCH(context, sines, width);
    toise_gram(context, TOISE_ATB, tangent, vectors);
    TOISE_TRY(toise_eigen(context, vectors, sines, vectors));
    for (int64_t i = 0; i < width; i++) {
        const double speed = sqrt(fmax(sines[i], 0));
        cosines[i] = cos(call->step * speed);
        sines[i] = speed > 0 ? sin(call->step * speed) / speed : call->step;
    }
    TOISE_TRY(toise_compose(context, cosines, vectors, mix));
    toise_multiply(context, TOISE_AB, toise_shaped(call, call->point), mix, result);
    TOISE_TRY(toise_compose(context, sines, vectors, mix));
    toise_multiply_add(context, TOISE_AB, 1, tangent, mix, result);
    return toise_orthonormalize(context, result);
}

TOISE_MANIFOLD(grassmann, .help = "Subspaces, each as any orthonormal basis of it",
               .sizes = toise_orthonormal_sizes, .project = toise_orthonormal_project,
               .retract = toise_orthonormal_retract, .gradient = gradient, .transport = transport,
               .distance2 = distance2, .velocity = toise_flat_velocity, .hessian = hessian,
               .exp = exponential);
