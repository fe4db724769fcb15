/* The slots of a manifold, called from Lua on plain matrices. */
#include "part_slots.h"
#include "session.h"
#include "tangents.h"

#include <inttypes.h>
#include <toise/kit/points.h>
#include <toise/kit/spaces.h>

/* Refuses a singular matrix where a positive definite one is needed. It may be within rounding of
 * the manifold, but results computed from it would be noise. `what` names it in the message, as "a
 * point" does. */
static void check_definite(lua_State *L, const toise_space *space, toise_matrix matrix,
                           const char *what)
{
    toise_context *context = current_context(L);
    if (!toise_part_is(space->manifold, TOISE_POSITIVE_DEFINITE)) {
        return;
    }
    const toise_status status = toise_require_definite(context, matrix);
    if (status != TOISE_OK) {
        fail_with(L, TOISE_FAIL(context, status, "%s needs %s of manifold.%s, but %s",
                                function_name(L), what, toise_part_plugin(space->manifold)->name,
                                toise_error(context)));
    }
}

/* The tolerance allows for a point that was saved with only seven digits. */
static const double point_error = 2e-6;

/* A matrix that is not on the manifold is refused: the slots would move it there in silence. */
static manifold_point check_point(lua_State *L, int index)
{
    toise_context *context = current_context(L);
    const toise_part *manifold = check_part(L, 1, "manifold");
    const toise_matrix given = check_matrix(L, index);
    const manifold_point at = nearest_point(L, manifold, given);
    check_definite(L, &at.space, given, "a point");
    if (!is_within(given, at.matrix.data, point_error)) {
        fail_with(L, TOISE_FAIL(context, TOISE_DOMAIN,
                                "%s needs a point of manifold.%s: :project finds the nearest one",
                                function_name(L), toise_part_plugin(manifold)->name));
    }
    return at;
}

static manifold_point check_other_point(lua_State *L, int index, const manifold_point *first)
{
    const toise_matrix given = check_matrix(L, index);
    if (given.rows != first->matrix.rows || given.columns != first->matrix.columns) {
        refuse_shapes(L, "points of one shape", first->matrix, given);
    }
    return check_point(L, index);
}

static int project(lua_State *L, toise_context *context)
{
    const toise_part *manifold = check_part(L, 1, "manifold");
    push_copy(L, nearest_point(L, manifold, check_matrix(L, 2)).matrix);
    return 1;
}

static int matrix(lua_State *L, toise_context *context)
{
    push_copy(L, check_point(L, 2).matrix);
    return 1;
}

static int sizes(lua_State *L, toise_context *context)
{
    const toise_part *manifold = check_part(L, 1, "manifold");
    const int64_t rows = check_integer(L, 2, "the number of rows", 1, INT32_MAX);
    const int64_t columns = check_integer(L, 3, "the number of columns", 1, INT32_MAX);
    toise_space space;
    check(L, toise_space_of(context, manifold, rows, columns, &space));
    lua_pushinteger(L, space.point_size);
    lua_pushinteger(L, space.tangent_size);
    return 2;
}

static int push_step(lua_State *L, toise_context *context, bool geodesic)
{
    const manifold_point at = check_point(L, 2);
    const double step = lua_isnoneornil(L, 4) ? 1 : check_number(L, 4, "the step");
    const double *tangent = check_tangent(L, 3, &at);
    double *reached = new_scratch(L, at.space.point_size, sizeof(double));
    if (geodesic) {
        check(L, toise_space_exp(context, &at.space, at.point, tangent, step, reached));
    } else {
        check(L, toise_space_retract(context, &at.space, at.point, tangent, step, reached));
    }
    const toise_matrix result = push_zeros(L, at.space.rows, at.space.columns);
    check(L, toise_space_matrix(context, &at.space, reached, result.data));
    check_definite(L, &at.space, result, "a step that ends at a point");
    return 1;
}

static int retract(lua_State *L, toise_context *context)
{
    return push_step(L, context, false);
}

static int exponential(lua_State *L, toise_context *context)
{
    return push_step(L, context, true);
}

static int logarithm(lua_State *L, toise_context *context)
{
    const manifold_point from = check_point(L, 2);
    const manifold_point to = check_other_point(L, 3, &from);
    double *tangent = new_tangent(L, &from);
    check(L, toise_space_log(context, &from.space, from.point, to.point, tangent));
    push_tangent(L, &from, tangent);
    return 1;
}

static toise_matrix item_of(lua_State *L, int index, int64_t i)
{
    lua_rawgeti(L, index, i + 1);
    const toise_matrix item = check_matrix(L, lua_gettop(L));
    lua_pop(L, 1);
    return item;
}

/* The points of a list of matrices, in scratch. */
static toise_points check_list(lua_State *L, int index, const toise_part *manifold)
{
    toise_context *context = current_context(L);
    const int64_t count = (int64_t)lua_rawlen(L, index);
    if (count == 0) {
        fail(L, "%s needs at least one point", function_name(L));
    }
    const toise_matrix first = item_of(L, index, 0);
    toise_points list;
    check(L, toise_space_of(context, manifold, first.rows, first.columns, &list.space));
    check(L, toise_scratch_matrix(context, count, list.space.point_size, &list.points));
    for (int64_t i = 0; i < count; i++) {
        const toise_matrix item = item_of(L, index, i);
        if (item.rows != first.rows || item.columns != first.columns) {
            refuse_shapes(L, "points of one shape", first, item);
        }
        const toise_status status =
            toise_space_point(context, &list.space, item.data, toise_row(list.points, i));
        if (status == TOISE_DOMAIN) {
            fail_with(L, TOISE_FAIL(context, status,
                                    "item %" PRId64 " is not a point of manifold.%s: %s", i + 1,
                                    toise_part_plugin(manifold)->name, toise_error(context)));
        }
        check(L, status);
    }
    return list;
}

static int mean(lua_State *L, toise_context *context)
{
    lua_settop(L, 3);
    check_options(L, 3, "loss weights");
    const toise_part *manifold = check_part(L, 1, "manifold");
    toise_points given;
    toise_matrix weights = {0};
    if (lua_istable(L, 2)) {
        given = check_list(L, 2, manifold);
    } else {
        toise_data *data = NULL;
        HOLD(L, context, data, toise_data_dense(context, check_rows(L, 2), &data));
        check(L, toise_data_points(context, manifold, data, &given));
        weights = toise_view(data->weights, 1, data->x.rows);
    }
    const toise_space space = given.space;
    const toise_matrix points = given.points;
    const toise_part *loss =
        push_option(L, 3, "loss") ? check_part(L, lua_gettop(L), "loss") : NULL;
    if (push_option(L, 3, "weights")) {
        weights = check_matrix(L, lua_gettop(L));
        if (item_count(weights) != points.rows) {
            fail(L, "mean needs a weight for each of its %" PRId64 " points, not %" PRId64,
                 points.rows, item_count(weights));
        }
    }
    double *found = new_scratch(L, space.point_size, sizeof(double));
    check(L, toise_space_mean(context, &space, points, weights.data, loss, found));
    check(L, toise_space_matrix(context, &space, found,
                                push_zeros(L, space.rows, space.columns).data));
    return 1;
}

static int push_gradient(lua_State *L, toise_context *context, bool whitened)
{
    const manifold_point at = check_point(L, 2);
    double *tangent = new_tangent(L, &at);
    const toise_matrix given = check_like_point(L, 3, &at);
    if (whitened) {
        check(L, toise_space_whitened_gradient(context, &at.space, at.point, given, tangent));
    } else {
        check(L, toise_space_gradient(context, &at.space, at.point, given, tangent));
    }
    push_tangent(L, &at, tangent);
    return 1;
}

static int gradient(lua_State *L, toise_context *context)
{
    return push_gradient(L, context, false);
}

static int whitened_gradient(lua_State *L, toise_context *context)
{
    return push_gradient(L, context, true);
}

static int velocity(lua_State *L, toise_context *context)
{
    const manifold_point at = check_point(L, 2);
    push_tangent(L, &at, check_tangent(L, 3, &at));
    return 1;
}

static int hessian(lua_State *L, toise_context *context)
{
    const manifold_point at = check_point(L, 2);
    const double *tangent = check_tangent(L, 3, &at);
    double *product = new_tangent(L, &at);
    check(L, toise_space_hessian(context, &at.space, at.point, tangent,
                                 check_like_point(L, 4, &at).data, check_like_point(L, 5, &at).data,
                                 product));
    push_tangent(L, &at, product);
    return 1;
}

static int factor(lua_State *L, toise_context *context)
{
    const manifold_point at = check_point(L, 2);
    const toise_matrix root = push_zeros(L, at.space.rows, at.space.columns);
    const toise_matrix inverse = push_zeros(L, at.space.rows, at.space.columns);
    double logarithm = 0;
    check(L, toise_space_factor(context, &at.space, at.point, root.data, inverse.data, &logarithm));
    lua_pushnumber(L, logarithm);
    return 3;
}

static int inner(lua_State *L, toise_context *context)
{
    const manifold_point at = check_point(L, 2);
    const double *a = check_tangent(L, 3, &at);
    const double *b = check_tangent(L, 4, &at);
    double product = 0;
    check(L, toise_space_inner(context, &at.space, at.point, a, b, &product));
    lua_pushnumber(L, product);
    return 1;
}

static int transport(lua_State *L, toise_context *context)
{
    const manifold_point from = check_point(L, 2);
    const manifold_point to = check_other_point(L, 3, &from);
    double *tangent = check_tangent(L, 4, &from);
    check(L, toise_space_transport(context, &from.space, from.point, to.point, tangent));
    push_tangent(L, &to, tangent);
    return 1;
}

/* Pushes the squared distance, and then its two Riemannian gradients or the first Euclidean one. */
static int push_distance2(lua_State *L, toise_context *context, bool euclidean)
{
    const manifold_point a = check_point(L, 2);
    const manifold_point b = check_other_point(L, 3, &a);
    double *at_a = new_tangent(L, &a);
    double *at_b = new_tangent(L, &b);
    double value = 0;
    check(L, toise_space_distance2(context, &a.space, a.point, b.point, &value, at_a, at_b));
    lua_pushnumber(L, value);
    if (euclidean) {
        push_euclidean_gradient(L, &a, at_a);
        return 2;
    }
    push_tangent(L, &a, at_a);
    push_tangent(L, &b, at_b);
    return 3;
}

static int distance2(lua_State *L, toise_context *context)
{
    return push_distance2(L, context, false);
}

int distance2_slope(lua_State *L, toise_context *context)
{
    session_of(L)->frame->name = "distance2"; /* Errors name what the user called. */
    return push_distance2(L, context, true);
}

const lua_function manifold_methods[] = {
    {"project", project},     {"matrix", matrix},
    {"sizes", sizes},         {"retract", retract},
    {"gradient", gradient},   {"whitened_gradient", whitened_gradient},
    {"factor", factor},       {"inner", inner},
    {"transport", transport}, {"distance2", distance2},
    {"log", logarithm},       {"exp", exponential},
    {"mean", mean},           {"velocity", velocity},
    {"hessian", hessian},     {0},
};
