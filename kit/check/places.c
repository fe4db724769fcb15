#include "places.h"

#include <string.h>
#include <toise/kit/spaces.h>

toise_status place_project(toise_context *context, const place *at, toise_matrix matrix,
                           double **point)
{
    TOISE_TRY(check_room(context, at->space.point_size, point));
    TOISE_TRY(toise_space_project(context, &at->space, matrix, *point));
    return check_fence(context, "project's result", *point, at->space.point_size);
}

toise_status place_retract(toise_context *context, const place *at, const double *point,
                           const double *tangent, double step, double **result)
{
    TOISE_TRY(check_room(context, at->space.point_size, result));
    TOISE_TRY(toise_space_retract(context, &at->space, point, tangent, step, *result));
    return check_fence(context, "retract's result", *result, at->space.point_size);
}

toise_status place_gradient(toise_context *context, const place *at, const double *point,
                            toise_matrix euclidean, double **tangent)
{
    TOISE_TRY(check_room(context, at->space.tangent_size, tangent));
    TOISE_TRY(toise_space_gradient(context, &at->space, point, euclidean, *tangent));
    return check_filled(context, "gradient's result", *tangent, at->space.tangent_size);
}

toise_status place_matrix(toise_context *context, const place *at, const double *point,
                          toise_matrix *matrix)
{
    *matrix = toise_view(NULL, at->space.rows, at->space.columns);
    TOISE_TRY(check_room(context, at->entries, &matrix->data));
    TOISE_TRY(toise_space_matrix(context, &at->space, point, matrix->data));
    return check_filled(context, "the matrix of a point from project or retract", matrix->data,
                        at->entries);
}

toise_status place_tangent(toise_context *context, const place *at, const double *point,
                           double **tangent)
{
    toise_matrix euclidean;
    double length2 = 0;
    TOISE_TRY(check_random(context, at->space.rows, at->space.columns, &euclidean));
    TOISE_TRY(place_gradient(context, at, point, euclidean, tangent));
    TOISE_TRY(toise_space_inner(context, &at->space, point, *tangent, *tangent, &length2));
    /* The built-in points are of size 1, so a shorter gradient is rounding. The author's may be
     * tiny. */
    const double zero2 = check_own_rows(context) ? 0 : 1e-20;
    if (length2 >= 0 && length2 <= zero2) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a gradient has the squared length %g: `gradient` must not give zero, "
                          "unless the manifold is a single point at that shape",
                          length2);
    }
    CHECK_THAT(context, length2 > 0 && isfinite(length2),
               "a gradient has the squared length %g: `inner` must be positive", length2);
    toise_scale(context, at->space.tangent_size, 1 / sqrt(length2), *tangent);
    return TOISE_OK;
}

toise_status place_same(toise_context *context, const place *at, const char *what,
                        const double *actual, const double *expected)
{
    toise_matrix a;
    toise_matrix b;
    TOISE_TRY(place_matrix(context, at, actual, &a));
    TOISE_TRY(place_matrix(context, at, expected, &b));
    return check_same(context, what, a.data, b.data, at->entries);
}

toise_status place_contains(toise_context *context, const place *at, const char *what,
                            const double *point)
{
    toise_matrix matrix;
    double *projected = NULL;
    TOISE_TRY(place_matrix(context, at, point, &matrix));
    TOISE_TRY(place_project(context, at, matrix, &projected));
    return place_same(context, at, what, projected, point);
}

/* Backs off from the manifold's edge, as a line search would. */
toise_status place_walk(toise_context *context, const place *at, const double *from, double **to)
{
    double *way = NULL;
    toise_status status = TOISE_DOMAIN;
    TOISE_TRY(place_tangent(context, at, from, &way));
    for (int halvings = 0; status == TOISE_DOMAIN && halvings < 10; halvings++) {
        status = place_retract(context, at, from, way, ldexp(0.3, -halvings), to);
    }
    return status;
}

static toise_status settle(toise_context *context, const toise_part *manifold, int64_t rows,
                           int64_t columns, place *at)
{
    toise_matrix square;
    at->entries = rows * columns;
    TOISE_TRY(toise_space_of(context, manifold, rows, columns, &at->space));
    /* Learners start near a positive definite matrix, or near some of its columns. */
    TOISE_TRY(check_random_spd(context, rows > columns ? rows : columns, &square));
    TOISE_TRY(toise_scratch_copy(context, toise_columns(toise_rows(square, 0, rows), 0, columns),
                                 &at->start));
    TOISE_TRY(place_project(context, at, at->start, &at->point));
    TOISE_TRY(place_tangent(context, at, at->point, &at->tangent));
    return place_walk(context, at, at->point, &at->other);
}

/* A manifold in Lua refuses a shape by raising an error, perhaps from an operation that needs a
 * square. The errors with these words are mistakes in its code, whatever the shape. */
static bool is_script_mistake(const char *message)
{
    static const char *const signs[] = {"attempt to ", "bad argument", "not nil", "must return",
                                        "in the wrong shape"};
    for (size_t i = 0; i < sizeof signs / sizeof signs[0]; i++) {
        if (strstr(message, signs[i])) {
            return true;
        }
    }
    return false;
}

static toise_status settle_at_row(toise_context *context, const toise_space *space, double *row,
                                  place *at)
{
    at->space = *space;
    at->entries = space->rows * space->columns;
    TOISE_TRY(
        toise_scratch_copy(context, toise_view(row, space->rows, space->columns), &at->start));
    TOISE_TRY(place_project(context, at, at->start, &at->point));
    TOISE_TRY(place_tangent(context, at, at->point, &at->tangent));
    return place_walk(context, at, at->point, &at->other);
}

/* The rows must be points as they are, in the shape that learners would give them. */
static toise_status places_at_rows(toise_context *context, const toise_part *manifold,
                                   const toise_data *data, const place **first)
{
    toise_points read;
    TOISE_TRY(toise_read_points(context, manifold, data, &read));
    for (int64_t i = 0; i < data->x.rows; i++) {
        place *at = NULL;
        TOISE_SCRATCH(context, at, 1);
        const toise_status status = settle_at_row(context, &read.space, toise_row(data->x, i), at);
        if (status != TOISE_OK) {
            return TOISE_FAIL(context, status, "at row %lld: %s",
                              (long long)data->source_rows[i] + 1, toise_error(context));
        }
        at->next = *first;
        *first = at;
    }
    return TOISE_OK;
}

toise_status places_on(toise_context *context, const toise_part *manifold, const place **first)
{
    static const int64_t shapes[][2] = {{1, 5}, {5, 1}, {5, 3}, {4, 4}};
    const bool square = toise_part_is(manifold, TOISE_POSITIVE_DEFINITE) ||
                        toise_part_is(manifold, TOISE_AXIS_ALIGNED);
    toise_status status = TOISE_OK;
    const check_own *own = check_own_rows(context);
    *first = NULL;
    if (own) {
        return places_at_rows(context, manifold, own->data, first);
    }
    for (size_t i = 0; i < sizeof shapes / sizeof shapes[0]; i++) {
        if (square && shapes[i][0] != shapes[i][1]) {
            continue;
        }
        place *at = NULL;
        TOISE_SCRATCH(context, at, 1);
        status = settle(context, manifold, shapes[i][0], shapes[i][1], at);
        if (status == TOISE_OK) {
            at->next = *first;
            *first = at;
        }
        /* A manifold may refuse a shape, or be a single point there, as the subspaces of full
         * dimension are. */
        const bool broken = toise_part_is(manifold, TOISE_SERIAL)
                                ? status != TOISE_OK && is_script_mistake(toise_error(context))
                                : status == TOISE_BAD_PLUGIN;
        if (check_interrupted(status)) {
            return status;
        }
        if (broken) {
            return TOISE_FAIL(context, status, "on a %d x %d matrix: %s", (int)shapes[i][0],
                              (int)shapes[i][1], toise_error(context));
        }
    }
    return *first ? TOISE_OK : status;
}
