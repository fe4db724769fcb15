/* Converts between a manifold's tangents and plain matrices.
 *
 * The slot `velocity`, V, goes one way. The slot `gradient`, G, is its adjoint, so V G is symmetric
 * and positive semidefinite, and conjugate residuals find the way back. */
#include "tangents.h"

#include <toise/vector.h>

enum { MOST_ITERATIONS = 1000 };

static toise_matrix new_matrix(lua_State *L, const manifold_point *at)
{
    toise_matrix matrix;
    check(L, toise_scratch_matrix(current_context(L), at->space.rows, at->space.columns, &matrix));
    return matrix;
}

double *new_tangent(lua_State *L, const manifold_point *at)
{
    return new_scratch(L, at->space.tangent_size, sizeof(double));
}

manifold_point nearest_point(lua_State *L, const toise_part *manifold, toise_matrix matrix)
{
    toise_context *context = current_context(L);
    manifold_point at = {0};
    check(L, toise_space_of(context, manifold, matrix.rows, matrix.columns, &at.space));
    at.point = new_scratch(L, at.space.point_size, sizeof(double));
    at.matrix = new_matrix(L, &at);
    check(L, toise_space_project(context, &at.space, matrix, at.point));
    check(L, toise_space_matrix(context, &at.space, at.point, at.matrix.data));
    return at;
}

bool is_within(toise_matrix a, const double *b, double tolerance)
{
    const double largest = toise_largest_size(item_count(a), a.data);
    for (int64_t i = 0; i < item_count(a); i++) {
        if (!(fabs(a.data[i] - b[i]) <= tolerance * largest)) {
            return false;
        }
    }
    return true;
}

static double dot(const toise_context *context, toise_matrix a, toise_matrix b)
{
    return toise_dot(context, item_count(a), a.data, b.data);
}

/* The relative error of a velocity that comes from differences. */
static const double velocity_error = 2e-9;

static void velocity(lua_State *L, const manifold_point *at, const double *tangent,
                     toise_matrix result)
{
    check(L, toise_space_velocity(current_context(L), &at->space, at->point, tangent, result.data));
}

void push_tangent(lua_State *L, const manifold_point *at, const double *tangent)
{
    const toise_matrix result = push_zeros(L, at->space.rows, at->space.columns);
    velocity(L, at, tangent, result);
    /* Most manifolds store a tangent as its velocity. If this one does, the stored tangent is used,
     * since it is exact and a finite difference is not. */
    if (at->space.tangent_size == item_count(result) &&
        is_within(result, tangent, velocity_error)) {
        toise_copy(toise_view(tangent, result.rows, result.columns), result);
    }
}

/* ---- The way back ---- */

/* At a positive definite point F F^T the system is whitened by F, which makes it the identity for
 * the affine-invariant metric. Elsewhere `inverse_factor` has no data. */
typedef struct {
    const manifold_point *at;
    toise_matrix inverse_factor;
    toise_matrix half;
    double *tangent;
} gradient_system;

/* In place: a becomes F^-1 a F^-T, or F^-T a F^-1. */
static void whiten(toise_context *context, const gradient_system *system, bool transposed,
                   toise_matrix a)
{
    if (system->inverse_factor.data) {
        toise_multiply(context, transposed ? TOISE_ATB : TOISE_AB, system->inverse_factor, a,
                       system->half);
        toise_multiply(context, transposed ? TOISE_AB : TOISE_ABT, system->half,
                       system->inverse_factor, a);
    }
}

static void take_gradient(lua_State *L, const gradient_system *system, toise_matrix a)
{
    const manifold_point *at = system->at;
    toise_context *context = current_context(L);
    if (system->inverse_factor.data) {
        check(L, toise_space_whitened_gradient(context, &at->space, at->point, a, system->tangent));
    } else {
        check(L, toise_space_gradient(context, &at->space, at->point, a, system->tangent));
    }
}

static void apply_system(lua_State *L, const gradient_system *system, toise_matrix a,
                         toise_matrix result)
{
    take_gradient(L, system, a);
    velocity(L, system->at, system->tangent, result);
    whiten(current_context(L), system, false, result);
}

/* a = b + factor a */
static void extend(const toise_context *context, toise_matrix a, double factor, toise_matrix b)
{
    toise_scale(context, item_count(a), factor, a.data);
    toise_add_scaled(context, item_count(a), 1, b.data, a.data);
}

/* The method of conjugate residuals, which minimises the residual even if the system has no exact
 * solution. */
static toise_matrix solve_system(lua_State *L, const gradient_system *system, toise_matrix residual)
{
    toise_context *context = current_context(L);
    const toise_matrix solution = new_matrix(L, system->at);
    const toise_matrix direction = new_matrix(L, system->at);
    const toise_matrix residual_image = new_matrix(L, system->at);
    const toise_matrix direction_image = new_matrix(L, system->at);
    const double tolerance = 1e-11; /* Of the first residual: what rounding lets it reach. */
    double first = 0;
    double last_energy = INFINITY;
    for (int i = 0; i < MOST_ITERATIONS; i++) {
        apply_system(L, system, residual, residual_image);
        const double energy = dot(context, residual, residual_image);
        const double remaining = dot(context, residual_image, residual_image);
        first = i == 0 ? remaining : first;
        if (!(energy > 0 && remaining > tolerance * tolerance * first)) {
            return solution;
        }
        extend(context, direction, energy / last_energy, residual);
        extend(context, direction_image, energy / last_energy, residual_image);
        const double length = energy / dot(context, direction_image, direction_image);
        toise_add_scaled(context, item_count(solution), length, direction.data, solution.data);
        toise_add_scaled(context, item_count(solution), -length, direction_image.data,
                         residual.data);
        last_energy = energy;
        check(L, toise_poll(context));
    }
    fail(L, "%s cannot write a tangent as a matrix at so ill-conditioned a point",
         function_name(L));
}

/* Solves the system if it only scales each entry, as that of Poincaré's ball does. Its factors may
 * differ so widely that an iteration would overlook the small ones. */
static bool solve_by_entry(lua_State *L, const gradient_system *system, toise_matrix wanted,
                           toise_matrix solution)
{
    toise_fill(solution, 1);
    apply_system(L, system, solution, system->half);
    for (int64_t i = 0; i < item_count(wanted); i++) {
        if (!(system->half.data[i] > 0)) {
            return false;
        }
        solution.data[i] = wanted.data[i] / system->half.data[i];
    }
    apply_system(L, system, solution, system->half);
    for (int64_t i = 0; i < item_count(wanted); i++) {
        if (!(fabs(system->half.data[i] - wanted.data[i]) <=
              velocity_error * fabs(wanted.data[i]))) {
            return false;
        }
    }
    return true;
}

/* Finds the Euclidean gradient whose Riemannian one, left in `tangent`, has this velocity. */
static toise_matrix invert_velocity(lua_State *L, const manifold_point *at, toise_matrix wanted,
                                    double *tangent)
{
    toise_context *context = current_context(L);
    gradient_system system = {.at = at, .half = new_matrix(L, at), .tangent = tangent};
    /* Under the Euclidean metric, a tangent is its own gradient. */
    apply_system(L, &system, wanted, system.half);
    if (is_within(wanted, system.half.data, velocity_error)) {
        return wanted;
    }
    if (toise_part_is(at->space.manifold, TOISE_POSITIVE_DEFINITE)) {
        system.inverse_factor = new_matrix(L, at);
        check(L, toise_space_factor(context, &at->space, at->point, NULL,
                                    system.inverse_factor.data, NULL));
    } else {
        const toise_matrix scaled = new_matrix(L, at);
        if (solve_by_entry(L, &system, wanted, scaled)) {
            return scaled;
        }
    }
    const toise_matrix residual = new_matrix(L, at);
    toise_copy(wanted, residual);
    whiten(context, &system, false, residual);
    const toise_matrix solution = solve_system(L, &system, residual);
    take_gradient(L, &system, solution);
    whiten(context, &system, true, solution);
    return solution;
}

toise_matrix check_like_point(lua_State *L, int index, const manifold_point *at)
{
    const toise_matrix given = check_matrix(L, index);
    if (given.rows != at->matrix.rows || given.columns != at->matrix.columns) {
        refuse_shapes(L, "a matrix in the shape of its point", given, at->matrix);
    }
    if (!toise_is_finite(given)) {
        fail(L, "%s needs finite matrices", function_name(L));
    }
    return given;
}

double *check_tangent(lua_State *L, int index, const manifold_point *at)
{
    double *tangent = new_tangent(L, at);
    invert_velocity(L, at, check_like_point(L, index, at), tangent);
    return tangent;
}

void push_euclidean_gradient(lua_State *L, const manifold_point *at, const double *tangent)
{
    const toise_matrix wanted = new_matrix(L, at);
    velocity(L, at, tangent, wanted);
    push_copy(L, invert_velocity(L, at, wanted, new_tangent(L, at)));
}
