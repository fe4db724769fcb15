/* The matrices of Frobenius norm 1. A point is its matrix, and a tangent is a matrix orthogonal to
 * it. */
#include <string.h>
#include <toise/manifold.h>

static int64_t size_of(const toise_manifold_call *call)
{
    return call->rows * call->columns;
}

static toise_status normalize_result(toise_context *context, toise_manifold_call *call)
{
    const double norm = sqrt(toise_dot(context, size_of(call), call->result, call->result));
    if (!isnormal(norm)) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "sphere: the matrix has no direction");
    }
    toise_scale(context, size_of(call), 1 / norm, call->result);
    return TOISE_OK;
}

/* The result is `matrix`, less its part along `point`. */
static toise_status flatten(toise_context *context, toise_manifold_call *call, const double *point,
                            const double *matrix)
{
    const double along = toise_dot(context, size_of(call), point, matrix);
    memcpy(call->result, matrix, (size_t)size_of(call) * sizeof(double));
    toise_add_scaled(context, size_of(call), -along, point, call->result);
    return TOISE_OK;
}

static toise_status project(const void *self, toise_context *context, toise_manifold_call *call)
{
    toise_copy(call->matrix, toise_view(call->result, call->rows, call->columns));
    return normalize_result(context, call);
}

static toise_status retract(const void *self, toise_context *context, toise_manifold_call *call)
{
    for (int64_t i = 0; i < size_of(call); i++) {
        call->result[i] = call->point[i] + call->step * call->tangent[i];
    }
    return normalize_result(context, call);
}

static toise_status gradient(const void *self, toise_context *context, toise_manifold_call *call)
{
    return flatten(context, call, call->point, call->matrix.data);
}

static toise_status transport(const void *self, toise_context *context, toise_manifold_call *call)
{
    return flatten(context, call, call->other_point, call->tangent);
}

TOISE_MANIFOLD(sphere, .help = "Matrices of norm 1", .project = project, .retract = retract,
               .gradient = gradient, .transport = transport);
