/* A manifold written in Lua. Its points and tangents are matrices of one shape: the learner's,
 * unless it has a `matrix` slot and `project` returns another. A point of another shape is stored
 * with one more number, its height. */
#include "define.h"

static toise_matrix as_matrix(const slot_call *call, const double *items)
{
    const toise_manifold_call *given = call->arguments;
    return toise_view(items, given->rows, given->columns);
}

static bool has_own_shape(const toise_manifold_call *given)
{
    return given->point_size > given->tangent_size;
}

static toise_matrix with_height(const toise_manifold_call *given, const double *items, int64_t rows)
{
    return toise_view(items, rows, given->tangent_size / rows);
}

/* A point or a tangent, in the shape of the call's point. */
static toise_matrix shaped(const slot_call *call, const double *items)
{
    const toise_manifold_call *given = call->arguments;
    const double *point = given->points.data ? given->points.data : given->point;
    return has_own_shape(given) ? with_height(given, items, (int64_t)point[given->tangent_size])
                                : as_matrix(call, items);
}

static toise_matrix returned_point(lua_State *L)
{
    if (!lua_istable(L, 1) && !to_handle(L, 1, &matrix_type)) {
        fail(L, "project must return the point as a matrix, not %s", describe(L, 1));
    }
    return check_matrix(L, 1);
}

/* Projects the identity, to see the shape of a point. */
static void probe(lua_State *L, slot_call *call)
{
    toise_manifold_call *given = call->arguments;
    toise_set_identity(push_zeros(L, given->rows, given->columns));
    invoke(L, call, 1);
    if (!lua_toboolean(L, 1)) {
        return;
    }
    const toise_matrix point = returned_point(L);
    const bool column_as_row =
        given->columns == 1 && point.rows == 1 && point.columns == given->rows;
    if ((point.rows != given->rows || point.columns != given->columns) && !column_as_row &&
        item_count(point) > 0) {
        given->tangent_size = item_count(point);
        given->point_size = item_count(point) + 1;
    }
}

/* If the identity has no nearest point, points are taken to have the learner's shape. */
static toise_status sizes_slot(const void *self, toise_context *context, toise_manifold_call *call)
{
    const toise_manifold *slots = (const toise_manifold *)toise_part_plugin(toise_self_part(self));
    if (!slots->matrix) {
        return TOISE_OK;
    }
    const toise_status status = run_slot(self, context, "project", probe, call);
    return status == TOISE_DOMAIN ? TOISE_OK : status;
}

/* The shape of the point that `project` has returned. */
static toise_matrix first_shape(lua_State *L, const slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    if (!has_own_shape(given)) {
        return as_matrix(call, given->result);
    }
    const toise_matrix point = returned_point(L);
    if (item_count(point) != given->tangent_size) {
        fail(L, "project must return points of one shape for matrices of one shape");
    }
    return with_height(given, given->result, point.rows);
}

static void take_point(lua_State *L, slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    call->outside = !lua_toboolean(L, 1);
    if (!call->outside) {
        const toise_matrix point =
            given->matrix.data ? first_shape(L, call) : shaped(call, given->result);
        take_matrix(L, 1, "the point", point);
        call->outside = !toise_is_finite(point);
        if (has_own_shape(given)) {
            given->result[given->tangent_size] = (double)point.rows;
        }
    }
}

static void project(lua_State *L, slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    push_copy(L, given->matrix);
    invoke(L, call, 1);
    take_point(L, call);
}

static void retract(lua_State *L, slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    push_copy(L, shaped(call, given->point));
    const toise_matrix step = push_copy(L, shaped(call, given->tangent));
    toise_scale(call->context, item_count(step), given->step, step.data);
    invoke(L, call, 1);
    take_point(L, call);
}

static void gradient(lua_State *L, slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    push_copy(L, shaped(call, given->point));
    push_copy(L, given->matrix);
    invoke(L, call, 1);
    take_matrix(L, 1, "the tangent", shaped(call, given->result));
}

static void matrix(lua_State *L, slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    push_copy(L, shaped(call, given->point));
    invoke(L, call, 1);
    take_matrix(L, 1, "the point's matrix", as_matrix(call, given->result));
}

/* Lua gives F alone; its inverse and the determinant follow from it. */
static void factor(lua_State *L, slot_call *call)
{
    toise_manifold_call *given = call->arguments;
    toise_context *context = call->context;
    push_copy(L, shaped(call, given->point));
    invoke(L, call, 1);
    const toise_matrix root = push_zeros(L, given->rows, given->rows);
    take_matrix(L, 1, "the factor", root);
    if (given->result) {
        toise_copy(root, as_matrix(call, given->result));
    }
    const toise_matrix square = push_zeros(L, given->rows, given->rows);
    toise_gram(context, TOISE_ABT, root, square);
    given->value = log_determinant(L, square);
    if (given->other_result) {
        toise_set_identity(as_matrix(call, given->other_result));
        check(L, toise_solve(context, root, as_matrix(call, given->other_result)));
    }
}

static void inner(lua_State *L, slot_call *call)
{
    toise_manifold_call *given = call->arguments;
    push_copy(L, shaped(call, given->point));
    push_copy(L, shaped(call, given->tangent));
    push_copy(L, shaped(call, given->other_tangent));
    invoke(L, call, 1);
    given->value = take_number(L, 1, "the inner product");
}

static void transport(lua_State *L, slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    push_copy(L, shaped(call, given->point));
    push_copy(L, shaped(call, given->other_point));
    push_copy(L, shaped(call, given->tangent));
    invoke(L, call, 1);
    take_matrix(L, 1, "the tangent", shaped(call, given->result));
}

static void distance2(lua_State *L, slot_call *call)
{
    toise_manifold_call *given = call->arguments;
    push_copy(L, shaped(call, given->point));
    push_copy(L, shaped(call, given->other_point));
    invoke(L, call, 3);
    given->value = take_number(L, 1, "the squared distance");
    if (given->result) {
        take_matrix(L, 2, "the gradient at the first point", shaped(call, given->result));
    }
    if (given->other_result) {
        take_matrix(L, 3, "the gradient at the second point", shaped(call, given->other_result));
    }
}

static void logarithm(lua_State *L, slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    push_copy(L, shaped(call, given->point));
    push_copy(L, shaped(call, given->other_point));
    invoke(L, call, 1);
    take_matrix(L, 1, "the tangent", shaped(call, given->result));
}

static toise_status log_slot(const void *self, toise_context *context, toise_manifold_call *call)
{
    return run_slot(self, context, "log", logarithm, call);
}

static toise_status exp_slot(const void *self, toise_context *context, toise_manifold_call *call)
{
    return run_slot(self, context, "exp", retract, call);
}

static void push_points(lua_State *L, const slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    lua_newtable(L);
    for (int64_t i = 0; i < given->points.rows; i++) {
        push_copy(L, shaped(call, toise_row(given->points, i)));
        lua_rawseti(L, -2, i + 1);
    }
}

static void mean(lua_State *L, slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    push_points(L, call);
    push_numbers(L, given->points.rows, given->weights);
    invoke(L, call, 1);
    take_point(L, call);
}

static void distances2(lua_State *L, slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    push_copy(L, shaped(call, given->point));
    push_points(L, call);
    invoke(L, call, 1);
    take_matrix(L, 1, "the squared distances", toise_view(given->result, given->points.rows, 1));
}

LUA_SLOT(project, toise_manifold_call)
LUA_SLOT(retract, toise_manifold_call)
LUA_SLOT(gradient, toise_manifold_call)
LUA_SLOT(matrix, toise_manifold_call)
LUA_SLOT(factor, toise_manifold_call)
LUA_SLOT(inner, toise_manifold_call)
LUA_SLOT(transport, toise_manifold_call)
LUA_SLOT(distance2, toise_manifold_call)
LUA_SLOT(mean, toise_manifold_call)
LUA_SLOT(distances2, toise_manifold_call)

const toise_manifold lua_manifold = {
    TOISE_DESCRIBE(toise_manifold, "manifold", NULL),
    .project = project_slot,
    .retract = retract_slot,
    .gradient = gradient_slot,
    .sizes = sizes_slot,
    .matrix = matrix_slot,
    .factor = factor_slot,
    .inner = inner_slot,
    .transport = transport_slot,
    .distance2 = distance2_slot,
    .log = log_slot,
    .exp = exp_slot,
    .mean = mean_slot,
    .distances2 = distances2_slot,
};
