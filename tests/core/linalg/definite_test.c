/* Positive definite systems, at an order from which they are refined from single precision. */
#include "support/harness.h"

#include <math.h>
#include <toise/linalg.h>

enum { ORDER = 3811, COLUMNS = 3 };

/* unit (u u^T + least I), with NaN above the diagonal. */
static toise_matrix spiked(toise_matrix u, double least, double unit)
{
    const toise_matrix a = zeros(ORDER, ORDER);
    for (int64_t i = 0; i < ORDER; i++) {
        for (int64_t j = 0; j < ORDER; j++) {
            toise_row(a, i)[j] = j > i ? NAN : unit * (u.data[i] * u.data[j] + (i == j) * least);
        }
    }
    return a;
}

/* Solves for columns of very different sizes, one of them zero, in a matrix with gaps. Returns
 * whether the triangle survived, which it does only if the solution was refined. */
static bool check_solution(double least, double claimed, double unit, double tolerance)
{
    static const double sizes[COLUMNS] = {1e-90, 0, 1e90};
    const toise_mark mark = toise_scratch_mark(context);
    const toise_matrix u = random_matrix(ORDER, 1);
    const toise_matrix x = random_matrix(ORDER, 1);
    const toise_matrix a = spiked(u, least, unit);
    const toise_matrix b = toise_columns(zeros(ORDER, COLUMNS + 1), 0, COLUMNS);
    double along = 0;
    for (int64_t i = 0; i < ORDER; i++) {
        along += u.data[i] * x.data[i];
    }
    for (int64_t i = 0; i < ORDER; i++) {
        for (int j = 0; j < COLUMNS; j++) {
            toise_row(b, i)[j] = sizes[j] * unit * (along * u.data[i] + least * x.data[i]);
        }
    }
    const double corner = a.data[0];
    assert_ok(toise_solve_definite(context, a, claimed * unit, b));
    for (int64_t i = 0; i < ORDER; i++) {
        assert_near(toise_row(b, i)[0] / sizes[0], x.data[i], tolerance);
        assert_near(toise_row(b, i)[1], 0, 0);
        assert_near(toise_row(b, i)[2] / sizes[2], x.data[i], tolerance);
    }
    const bool survived = a.data[0] == corner;
    toise_rewind(context, mark, TOISE_OK);
    return survived;
}

static void a_refined_solution_has_the_accuracy_of_doubles_in_any_unit(void **state)
{
    assert_true(check_solution(1, 1, 1e-170, 1e-11));
    assert_true(check_solution(1, 1, 1e170, 1e-11));
}

static void without_a_bound_the_triangle_is_factored(void **state)
{
    assert_false(check_solution(1, 0, 1, 1e-11));
}

/* The condition number is 4e11, far past what floats can hold. */
static void a_wrong_bound_still_gives_the_solution(void **state)
{
    assert_false(check_solution(1e-8, 1, 1, 1e-3));
}

static void a_bad_matrix_is_refused_whatever_the_bound(void **state)
{
    const toise_matrix b = random_matrix(ORDER, 1);
    const toise_matrix a = spiked(random_matrix(ORDER, 1), 1, 1);
    toise_row(a, 3000)[7] = NAN;
    assert_fails(toise_solve_definite(context, a, 1, b), TOISE_DOMAIN, "not finite");
    toise_row(a, 3000)[7] = 0;
    toise_row(a, 300)[300] = -1;
    assert_fails(toise_solve_definite(context, a, 1, b), TOISE_DOMAIN, "not positive definite");
}

/* (K + lambda I) C = V for the linear kernel gives the rows X (X^T X + lambda I)^-1 X^T V. */
static void a_large_exact_kernel_fit_equals_its_formula(void **state)
{
    const toise_data *data = random_data(ORDER, 4, 2);
    const toise_matrix points = zeros(ORDER, 2);
    const toise_matrix gram = zeros(4, 4);
    const toise_matrix map = zeros(4, 2);
    const toise_matrix expected = zeros(ORDER, 2);
    const toise_matrix found = zeros(ORDER, 2);
    for (int64_t i = 0; i < ORDER; i++) {
        toise_row(points, i)[i % 2] = 1;
    }
    toise_set_identity(gram);
    toise_multiply_add(context, TOISE_ATB, 1, data->x, data->x, gram);
    toise_multiply(context, TOISE_ATB, data->x, points, map);
    assert_ok(toise_solve(context, gram, map));
    toise_multiply(context, TOISE_AB, data->x, map, expected);

    const toise_model *model = fit_model("rml{ lambda = 1, kernel = 'linear' }", data);
    assert_ok(toise_transform(context, model, data->x, found));
    assert_matrix_near(found, expected, 1e-9);
}

RUN_TESTS(TEST(a_refined_solution_has_the_accuracy_of_doubles_in_any_unit),
          TEST(without_a_bound_the_triangle_is_factored),
          TEST(a_wrong_bound_still_gives_the_solution),
          TEST(a_bad_matrix_is_refused_whatever_the_bound),
          TEST(a_large_exact_kernel_fit_equals_its_formula));
