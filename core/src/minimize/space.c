/* Calls a manifold's slots, and stands in for those that it leaves out. */
#include "minimize/space.h"

#include <inttypes.h>

toise_status close_gaps(toise_context *context, const toise_space *space, toise_matrix *matrix)
{
    if (matrix->rows != space->rows || matrix->columns != space->columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "manifold.%s was given a %" PRId64 " x %" PRId64
                          " matrix, where its points are %" PRId64 " x %" PRId64,
                          slots_of(space)->name, matrix->rows, matrix->columns, space->rows,
                          space->columns);
    }
    return matrix->stride == matrix->columns ? TOISE_OK
                                             : toise_scratch_copy(context, *matrix, matrix);
}

toise_status invoke(toise_context *context, const toise_space *space, toise_manifold_slot slot,
                    toise_manifold_call *call)
{
    call->size = sizeof *call;
    call->rows = space->rows;
    call->columns = space->columns;
    call->point_size = space->point_size;
    call->tangent_size = space->tangent_size;
    const toise_mark mark = toise_scratch_mark(context);
    toise_status status = call->matrix.data ? close_gaps(context, space, &call->matrix) : TOISE_OK;
    if (status == TOISE_OK) {
        status = slot(toise_part_self(space->manifold), context, call);
    }
    return toise_rewind(context, mark, status);
}

toise_status toise_space_of(toise_context *context, const toise_part *manifold, int64_t rows,
                            int64_t columns, toise_space *space)
{
    TOISE_TRY(toise_part_expect(context, manifold, "manifold"));
    const toise_manifold *slots = (const toise_manifold *)toise_part_plugin(manifold);
    const bool square = slots->flags & (TOISE_POSITIVE_DEFINITE | TOISE_AXIS_ALIGNED);
    if (rows < 1 || columns < 1 || rows > INT32_MAX || columns > INT32_MAX ||
        (square && rows != columns)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "manifold.%s has no %" PRId64 " x %" PRId64 " matrices%s", slots->name,
                          rows, columns, square ? ": they are square" : "");
    }
    toise_space made = {manifold, rows, columns, rows * columns, rows * columns};
    if (slots->sizes) {
        toise_manifold_call call = {0};
        TOISE_TRY(invoke(context, &made, slots->sizes, &call));
        made.point_size = call.point_size;
        made.tangent_size = call.tangent_size;
    }
    if (made.tangent_size < 1 || made.point_size < (slots->matrix ? 1 : rows * columns)) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "manifold.%s: `sizes` leaves no room for a point or a tangent",
                          slots->name);
    }
    *space = made;
    return TOISE_OK;
}

toise_status toise_space_project(toise_context *context, const toise_space *space,
                                 toise_matrix matrix, double *point)
{
    if (!toise_is_finite(matrix)) {
        return TOISE_FAIL(context, TOISE_DOMAIN,
                          "manifold.%s has no point near a matrix that is not finite",
                          slots_of(space)->name);
    }
    toise_manifold_call call = {.matrix = matrix, .result = point};
    return invoke(context, space, slots_of(space)->project, &call);
}

toise_status toise_space_retract(toise_context *context, const toise_space *space,
                                 const double *point, const double *tangent, double step,
                                 double *result)
{
    toise_manifold_call call = {.point = point, .tangent = tangent, .step = step, .result = result};
    return invoke(context, space, slots_of(space)->retract, &call);
}

toise_status toise_space_gradient(toise_context *context, const toise_space *space,
                                  const double *point, toise_matrix euclidean, double *tangent)
{
    toise_manifold_call call = {.point = point, .matrix = euclidean, .result = tangent};
    return invoke(context, space, slots_of(space)->gradient, &call);
}

toise_status toise_space_matrix(toise_context *context, const toise_space *space,
                                const double *point, double *matrix)
{
    if (!slots_of(space)->matrix) {
        toise_copy(shaped(space, point), shaped(space, matrix));
        return TOISE_OK;
    }
    toise_manifold_call call = {.point = point, .result = matrix};
    return invoke(context, space, slots_of(space)->matrix, &call);
}

toise_status toise_space_inner(toise_context *context, const toise_space *space,
                               const double *point, const double *a, const double *b, double *inner)
{
    if (!slots_of(space)->inner) {
        *inner = toise_dot(context, space->tangent_size, a, b);
        return TOISE_OK;
    }
    toise_manifold_call call = {.point = point, .tangent = a, .other_tangent = b};
    TOISE_TRY(invoke(context, space, slots_of(space)->inner, &call));
    *inner = call.value;
    return TOISE_OK;
}

static toise_status transport_copy(toise_context *context, const toise_space *space,
                                   const double *from, const double *to, double *tangent)
{
    toise_matrix copy;
    TOISE_TRY(toise_scratch_copy(context, toise_view(tangent, 1, space->tangent_size), &copy));
    toise_manifold_call call = {
        .point = from, .other_point = to, .tangent = copy.data, .result = tangent};
    return invoke(context, space, slots_of(space)->transport, &call);
}

toise_status toise_space_transport(toise_context *context, const toise_space *space,
                                   const double *from, const double *to, double *tangent)
{
    if (!slots_of(space)->transport) {
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, transport_copy(context, space, from, to, tangent));
}

toise_status toise_space_distance2(toise_context *context, const toise_space *space,
                                   const double *a, const double *b, double *distance2,
                                   double *gradient_a, double *gradient_b)
{
    if (!slots_of(space)->distance2) {
        return TOISE_FAIL(context, TOISE_INVALID, "manifold.%s has no `distance2`",
                          slots_of(space)->name);
    }
    toise_manifold_call call = {
        .point = a, .other_point = b, .result = gradient_a, .other_result = gradient_b};
    TOISE_TRY(invoke(context, space, slots_of(space)->distance2, &call));
    *distance2 = call.value;
    return TOISE_OK;
}
