#include "support/harness.h"

#include <toise/manifold.h>

enum { ORDER = 5 };

static const char *const positive[] = {"spd", "spd_unit", "spd_log_euclidean", "spd_frobenius",
                                       "diagonal"};
enum { POSITIVE = 5 };

static toise_status open_space(const char *name, int64_t rows, int64_t columns, toise_space *space)
{
    toise_part *manifold = NULL;
    TOISE_HOLD(context, manifold,
               toise_part_new(context, "manifold", name, toise_nil(), &manifold));
    return toise_space_of(context, manifold, rows, columns, space);
}

static toise_space space_of(const char *name, int64_t columns)
{
    toise_space space = {0};
    assert_ok(open_space(name, ORDER, columns, &space));
    return space;
}

static double *point_near(const toise_space *space, toise_matrix matrix)
{
    double *point = zeros(1, space->point_size).data;
    assert_ok(toise_space_project(context, space, matrix, point));
    return point;
}

static toise_matrix matrix_of(const toise_space *space, const double *point)
{
    const toise_matrix matrix = zeros(space->rows, space->columns);
    assert_ok(toise_space_matrix(context, space, point, matrix.data));
    return matrix;
}

static double *gradient_of(const toise_space *space, const double *point, toise_matrix euclidean)
{
    double *tangent = zeros(1, space->tangent_size).data;
    assert_ok(toise_space_gradient(context, space, point, euclidean, tangent));
    return tangent;
}

static double *random_tangent(const toise_space *space, const double *point)
{
    return gradient_of(space, point, random_matrix(space->rows, space->columns));
}

static double *moved(const toise_space *space, const double *point, const double *tangent,
                     double step)
{
    double *result = zeros(1, space->point_size).data;
    assert_ok(toise_space_retract(context, space, point, tangent, step, result));
    return result;
}

/* Away from the start, so that a factor is no longer triangular. */
static double *random_point(const toise_space *space)
{
    const double *start = point_near(space, toise_columns(random_spd(ORDER), 0, space->columns));
    return moved(space, start, random_tangent(space, start), 0.02);
}

static double inner(const toise_space *space, const double *point, const double *a, const double *b)
{
    double value = 0;
    assert_ok(toise_space_inner(context, space, point, a, b, &value));
    return value;
}

static double distance2(const toise_space *space, const double *a, const double *b)
{
    double value = 0;
    assert_ok(toise_space_distance2(context, space, a, b, &value, random_tangent(space, a),
                                    random_tangent(space, b)));
    return value;
}

static void check_gradient(toise_space space)
{
    const double *point = random_point(&space);
    const double *tangent = random_tangent(&space, point);
    const toise_matrix g = random_matrix(space.rows, space.columns);
    const toise_matrix ahead = matrix_of(&space, moved(&space, point, tangent, 1e-5));
    const toise_matrix behind = matrix_of(&space, moved(&space, point, tangent, -1e-5));
    const int64_t area = g.rows * g.columns;
    const double rise = toise_dot(context, area, g.data, ahead.data) -
                        toise_dot(context, area, g.data, behind.data);
    assert_near(inner(&space, point, gradient_of(&space, point, g), tangent), rise / 2e-5, 1e-7);
}

static void gradients_give_the_slope_along_a_retraction(void **state)
{
    for (int i = 0; i < POSITIVE; i++) {
        check_gradient(space_of(positive[i], ORDER));
    }
    check_gradient(space_of("euclidean", 3));
    check_gradient(space_of("stiefel", 3));
}

static void distances_have_the_gradients_that_they_claim(void **state)
{
    for (int i = 0; i < POSITIVE; i++) {
        const toise_space space = space_of(positive[i], ORDER);
        const double *ends[] = {random_point(&space), random_point(&space)};
        const toise_matrix gradients = zeros(2, space.tangent_size);
        double value = 0;
        assert_ok(toise_space_distance2(context, &space, ends[0], ends[1], &value,
                                        toise_row(gradients, 0), toise_row(gradients, 1)));
        for (int end = 0; end < 2; end++) {
            const double *tangent = random_tangent(&space, ends[end]);
            const double rise =
                distance2(&space, moved(&space, ends[end], tangent, 1e-5), ends[1 - end]) -
                distance2(&space, moved(&space, ends[end], tangent, -1e-5), ends[1 - end]);
            assert_near(inner(&space, ends[end], toise_row(gradients, end), tangent), rise / 2e-5,
                        1e-6);
        }
    }
}

static void distances_between_diagonal_matrices_follow_the_formulas(void **state)
{
    const toise_matrix a = zeros(ORDER, ORDER);
    const toise_matrix b = zeros(ORDER, ORDER);
    toise_set_identity(a);
    toise_set_identity(b);
    b.data[0] = 32;
    const double logs = log(32) * log(32);
    const double expected[POSITIVE] = {logs, logs * 4 / 5, logs, 31 * 31, logs};
    for (int i = 0; i < POSITIVE; i++) {
        const toise_space space = space_of(positive[i], ORDER);
        assert_near(distance2(&space, point_near(&space, a), point_near(&space, b)), expected[i],
                    1e-13);
    }
}

static void factors_and_whitened_gradients_agree_with_the_matrix(void **state)
{
    for (int i = 0; i < POSITIVE; i++) {
        const toise_space space = space_of(positive[i], ORDER);
        const double *point = random_point(&space);
        const toise_matrix factor = zeros(ORDER, ORDER);
        const toise_matrix inverse = zeros(ORDER, ORDER);
        const toise_matrix product = zeros(ORDER, ORDER);
        const toise_matrix other = zeros(ORDER, ORDER);
        double log_determinant = 0;
        assert_ok(toise_space_factor(context, &space, point, factor.data, inverse.data,
                                     &log_determinant));
        toise_gram(context, TOISE_ABT, factor, product);
        assert_matrix_near(product, matrix_of(&space, point), 1e-13);
        assert_ok(toise_symmetric_log(context, product, other));
        assert_near(log_determinant, toise_trace(other), 1e-13);
        toise_multiply(context, TOISE_AB, inverse, factor, product);
        toise_set_identity(other);
        assert_matrix_near(product, other, 1e-13);

        const toise_matrix g = random_matrix(ORDER, ORDER);
        const toise_matrix tangent = zeros(1, space.tangent_size);
        toise_multiply(context, TOISE_AB, g, factor, other);
        toise_multiply(context, TOISE_ATB, factor, other, product);
        assert_ok(toise_space_whitened_gradient(context, &space, point, product, tangent.data));
        assert_matrix_near(tangent, toise_view(gradient_of(&space, point, g), 1, tangent.columns),
                           1e-12);
    }
}

static void an_indefinite_matrix_is_projected_just_inside_the_cone(void **state)
{
    const toise_matrix a = zeros(ORDER, ORDER);
    toise_set_identity(a);
    a.data[0] = -1;
    for (int i = 0; i < POSITIVE; i++) {
        const toise_space space = space_of(positive[i], ORDER);
        const toise_matrix nearest = matrix_of(&space, point_near(&space, a));
        assert_near(nearest.data[0] / nearest.data[ORDER + 1], 0, 1e-9);
        assert_ok(toise_cholesky(context, nearest));
    }
}

static void a_huge_step_is_outside_the_domain(void **state)
{
    for (int i = 0; i < POSITIVE; i++) {
        const toise_space space = space_of(positive[i], ORDER);
        const double *point = random_point(&space);
        const double *tangent = gradient_of(&space, point, random_spd(ORDER));
        double *result = zeros(1, space.point_size).data;
        assert_int_equal(toise_space_retract(context, &space, point, tangent, -1e6, result),
                         TOISE_DOMAIN);
    }
}

static void stiefel_keeps_its_columns_orthonormal(void **state)
{
    const toise_space space = space_of("stiefel", 3);
    const double *start = point_near(&space, zeros(ORDER, 3));
    double *tangent = random_tangent(&space, start);
    const double *end = moved(&space, start, tangent, 100);
    const toise_matrix product = zeros(3, 3);
    const toise_matrix expected = zeros(3, 3);
    toise_gram(context, TOISE_ATB, matrix_of(&space, end), product);
    toise_set_identity(expected);
    assert_matrix_near(product, expected, 1e-14);

    /* V is tangent at X if X^T V is skew. */
    assert_ok(toise_space_transport(context, &space, start, end, tangent));
    toise_multiply(context, TOISE_ATB, matrix_of(&space, end), toise_view(tangent, ORDER, 3),
                   product);
    toise_transpose(product, expected);
    toise_scale(context, 9, -1, expected.data);
    assert_matrix_near(product, expected, 1e-14);
}

static void a_shape_that_a_manifold_lacks_is_refused(void **state)
{
    toise_space space;
    assert_fails(open_space("spd", 3, 2, &space), TOISE_INVALID, "square");
    assert_fails(open_space("stiefel", 2, 3, &space), TOISE_INVALID, "2 x 3");
    space = space_of("euclidean", 2);
    assert_fails(toise_space_project(context, &space, zeros(2, 2), zeros(ORDER, 2).data),
                 TOISE_INVALID, "5 x 2");
}

RUN_TESTS(TEST(gradients_give_the_slope_along_a_retraction),
          TEST(distances_have_the_gradients_that_they_claim),
          TEST(distances_between_diagonal_matrices_follow_the_formulas),
          TEST(factors_and_whitened_gradients_agree_with_the_matrix),
          TEST(an_indefinite_matrix_is_projected_just_inside_the_cone),
          TEST(a_huge_step_is_outside_the_domain), TEST(stiefel_keeps_its_columns_orthonormal),
          TEST(a_shape_that_a_manifold_lacks_is_refused));
