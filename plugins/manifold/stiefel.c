/* The matrices with orthonormal columns: projections on a subspace (Absil, Mahony and Sepulchre,
 * 2008). Points and tangents are the matrices themselves. */
#include <inttypes.h>

#include <toise/kit/geometry.h>

static toise_matrix shaped(const toise_manifold_call *call, const double *data)
{
    return toise_view(data, call->rows, call->columns);
}

/* The nearest point to U S V^T is U V^T. `result` may be the matrix itself. */
static toise_status orthonormalize(toise_context *context, toise_matrix a, toise_matrix result)
{
    toise_matrix u;
    toise_matrix vt;
    double *values = NULL;
    TOISE_TRY(toise_scratch_matrix(context, a.rows, a.columns, &u));
    TOISE_TRY(toise_scratch_matrix(context, a.columns, a.columns, &vt));
    TOISE_SCRATCH(context, values, a.columns);
    TOISE_TRY(toise_svd(context, a, u, values, vt));
    toise_multiply(context, TOISE_AB, u, vt, result);
    return TOISE_OK;
}

/* The part of G that is tangent at X is G - X sym(X^T G). */
static toise_status keep_tangent(toise_context *context, toise_matrix x, toise_matrix g,
                                 toise_matrix result)
{
    toise_matrix normal;
    TOISE_TRY(toise_scratch_matrix(context, x.columns, x.columns, &normal));
    toise_multiply(context, TOISE_ATB, x, g, normal);
    toise_symmetrize(normal, normal);
    toise_copy(g, result);
    toise_multiply_add(context, TOISE_AB, -1, x, normal, result);
    return TOISE_OK;
}

static toise_status sizes(const void *self, toise_context *context, toise_manifold_call *call)
{
    if (call->columns > call->rows) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "manifold.stiefel needs at least as many rows as columns, not %" PRId64
                          " x %" PRId64,
                          call->rows, call->columns);
    }
    return TOISE_OK;
}

static toise_status project(const void *self, toise_context *context, toise_manifold_call *call)
{
    return orthonormalize(context, call->matrix, shaped(call, call->result));
}

static toise_status retract(const void *self, toise_context *context, toise_manifold_call *call)
{
    TOISE_TRY(toise_flat_retract(self, context, call));
    return orthonormalize(context, shaped(call, call->result), shaped(call, call->result));
}

static toise_status gradient(const void *self, toise_context *context, toise_manifold_call *call)
{
    return keep_tangent(context, shaped(call, call->point), call->matrix,
                        shaped(call, call->result));
}

static toise_status transport(const void *self, toise_context *context, toise_manifold_call *call)
{
    return keep_tangent(context, shaped(call, call->other_point), shaped(call, call->tangent),
                        shaped(call, call->result));
}

TOISE_MANIFOLD(stiefel, .help = "Matrices with orthonormal columns: projections on a subspace",
               .sizes = sizes, .project = project, .retract = retract, .gradient = gradient,
               .transport = transport);
