/* The linear algebra against plain loops, on either side of the size at which BLAS takes over. */
#include "support/harness.h"

#include <math.h>
#include <toise/linalg.h>

static const int64_t orders[] = {1, 6, 70};
enum { ORDERS = sizeof orders / sizeof *orders };

static toise_matrix transposed(toise_matrix a)
{
    const toise_matrix result = zeros(a.columns, a.rows);
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < a.columns; j++) {
            toise_row(result, j)[i] = toise_row(a, i)[j];
        }
    }
    return result;
}

static toise_matrix times(toise_matrix a, toise_matrix b)
{
    const toise_matrix result = zeros(a.rows, b.columns);
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t k = 0; k < a.columns; k++) {
            for (int64_t j = 0; j < b.columns; j++) {
                toise_row(result, i)[j] += toise_row(a, i)[k] * toise_row(b, k)[j];
            }
        }
    }
    return result;
}

static toise_matrix diagonal(int64_t order, const double *values)
{
    const toise_matrix result = zeros(order, order);
    for (int64_t i = 0; i < order; i++) {
        toise_row(result, i)[i] = values ? values[i] : 1;
    }
    return result;
}

/* A copy with gaps between its rows. */
static toise_matrix copy_of(toise_matrix a)
{
    const toise_matrix copy = toise_columns(random_matrix(a.rows, a.columns + 2), 1, a.columns);
    toise_copy(a, copy);
    return copy;
}

/* A copy with `value` above the diagonal. */
static toise_matrix with_upper(toise_matrix a, double value)
{
    const toise_matrix copy = copy_of(a);
    for (int64_t i = 0; i < a.rows; i++) {
        toise_fill(toise_columns(toise_rows(copy, i, 1), i + 1, a.columns), value);
    }
    return copy;
}

static void products_equal_plain_loops(void **state)
{
    for (int i = 0; i < ORDERS * ORDERS; i++) {
        const toise_matrix a = copy_of(random_matrix(orders[i % ORDERS], 66));
        const toise_matrix b = copy_of(random_matrix(66, orders[i / ORDERS]));
        const toise_matrix c = copy_of(random_matrix(a.rows, b.columns));
        toise_multiply(context, TOISE_AB, a, b, c);
        assert_matrix_near(c, times(a, b), 1e-12);
        toise_multiply_add(context, TOISE_ATB, 2, transposed(a), b, c);
        toise_multiply_add(context, TOISE_ABT, -3, a, transposed(b), c);
        assert_matrix_near(c, zeros(c.rows, c.columns), 1e-12);
    }
}

static void a_product_over_nothing_is_zero(void **state)
{
    const toise_matrix c = random_matrix(3, 3);
    toise_multiply(context, TOISE_AB, zeros(3, 0), zeros(0, 3), c);
    assert_matrix_near(c, zeros(3, 3), 0);
    toise_fill(c, 1);
    toise_gram(context, TOISE_ATB, zeros(0, 3), c);
    assert_matrix_near(c, zeros(3, 3), 0);
}

static void gram_matrices_are_symmetric_and_sums_touch_one_triangle(void **state)
{
    for (int i = 0; i < ORDERS; i++) {
        const toise_matrix a = copy_of(random_matrix(9, orders[i]));
        const toise_matrix c = zeros(a.columns, a.columns);
        toise_gram(context, TOISE_ATB, a, c);
        assert_matrix_near(c, times(transposed(a), a), 1e-12);
        assert_matrix_near(c, transposed(c), 0);
        const toise_matrix sum = with_upper(c, 7);
        toise_gram_add(context, TOISE_ABT, -1, transposed(a), sum);
        assert_matrix_near(sum, with_upper(zeros(c.rows, c.rows), 7), 1e-12);
    }
}

static void cholesky_solves_and_inverts_with_the_lower_triangle_alone(void **state)
{
    for (int i = 0; i < ORDERS; i++) {
        const toise_matrix a = random_spd(orders[i]);
        const toise_matrix factor = with_upper(a, 7);
        assert_ok(toise_cholesky(context, factor));
        const toise_matrix lower = with_upper(factor, 0);
        assert_matrix_near(times(lower, transposed(lower)), a, 1e-12);

        const toise_matrix b = random_matrix(a.rows, 3);
        const toise_matrix x = copy_of(b);
        toise_solve_cholesky(context, factor, x);
        assert_matrix_near(times(a, x), b, 1e-11);

        assert_ok(toise_invert_lower(context, factor));
        assert_matrix_near(times(with_upper(factor, 0), lower), diagonal(a.rows, NULL), 1e-12);
        assert_matrix_near(factor, with_upper(factor, 7), 0);
    }
}

static void a_triangle_multiplies_and_divides_on_every_side(void **state)
{
    for (int i = 0; i < ORDERS; i++) {
        const toise_matrix lower = with_upper(random_spd(orders[i]), 0);
        const toise_matrix b = random_matrix(lower.rows, 4);
        const toise_matrix expected[] = {times(lower, b), times(transposed(lower), b),
                                         times(transposed(b), lower),
                                         times(transposed(b), transposed(lower))};
        for (toise_side side = TOISE_LB; side <= TOISE_BLT; side++) {
            const toise_matrix given = side <= TOISE_LTB ? b : transposed(b);
            const toise_matrix x = copy_of(given);
            toise_multiply_lower(context, side, with_upper(lower, NAN), x);
            assert_matrix_near(x, expected[side], 1e-12);
            toise_solve_lower(context, side, with_upper(lower, NAN), x);
            assert_matrix_near(x, given, 1e-11);
        }
    }
}

static void a_general_system_is_solved_unless_it_is_singular(void **state)
{
    const toise_matrix a = copy_of(random_matrix(7, 7));
    const toise_matrix b = random_matrix(7, 2);
    const toise_matrix x = copy_of(b);
    assert_ok(toise_solve(context, a, x));
    assert_matrix_near(times(a, x), b, 1e-11);
    toise_fill(toise_rows(a, 3, 1), 0);
    assert_fails(toise_solve(context, a, x), TOISE_DOMAIN, "singular");
}

static void eigenvalues_rise_and_the_leading_ones_fall(void **state)
{
    for (int i = 0; i < ORDERS; i++) {
        const toise_matrix a = random_spd(orders[i]);
        const toise_matrix vectors = copy_of(a);
        double *values = zeros(1, a.rows).data;
        assert_ok(toise_eigen(context, with_upper(a, NAN), values, vectors));
        assert_matrix_near(times(vectors, a), times(diagonal(a.rows, values), vectors), 1e-12);
        assert_matrix_near(times(vectors, transposed(vectors)), diagonal(a.rows, NULL), 1e-12);

        for (int64_t count = 1; count <= a.rows; count *= 5) {
            const toise_matrix some = copy_of(zeros(count, a.rows));
            double *leading = zeros(1, count).data;
            assert_ok(toise_leading_eigen(context, with_upper(a, NAN), leading, some));
            assert_matrix_near(times(some, a), times(diagonal(count, leading), some), 1e-12);
            for (int64_t j = 0; j < count; j++) {
                assert_near(leading[j], values[a.rows - 1 - j], 1e-12);
                assert_true(j == 0 || leading[j] < leading[j - 1]);
            }
        }
    }
}

static void functions_of_a_matrix_obey_their_laws(void **state)
{
    const toise_matrix turn = toise_view((const double[]){0, 1, 1, 0}, 2, 2);
    const toise_matrix result = zeros(2, 2);
    assert_ok(toise_symmetric_exp(context, turn, result));
    assert_matrix_near(result, toise_view((double[]){cosh(1), sinh(1), sinh(1), cosh(1)}, 2, 2),
                       1e-14);
    assert_fails(toise_symmetric_log(context, turn, result), TOISE_DOMAIN, "positive definite");

    for (int i = 0; i < ORDERS; i++) {
        const toise_matrix a = random_spd(orders[i]);
        const toise_matrix b = copy_of(a);
        assert_ok(toise_symmetric_log(context, b, b));
        assert_ok(toise_symmetric_exp(context, b, b));
        assert_matrix_near(b, a, 1e-12);
        assert_ok(toise_symmetric_power(context, a, -0.5, b));
        assert_matrix_near(times(times(b, a), b), diagonal(a.rows, NULL), 1e-12);
    }
}

static void singular_values_rebuild_tall_and_wide_matrices(void **state)
{
    for (int64_t rows = 2; rows <= 8; rows += 3) {
        const toise_matrix a = copy_of(random_matrix(rows, 5));
        const int64_t rank = rows < 5 ? rows : 5;
        const toise_matrix u = copy_of(zeros(rows, rank));
        const toise_matrix vt = copy_of(zeros(rank, 5));
        double values[5];
        assert_ok(toise_svd(context, a, u, values, vt));
        assert_matrix_near(times(times(u, diagonal(rank, values)), vt), a, 1e-12);
        assert_matrix_near(times(transposed(u), u), diagonal(rank, NULL), 1e-12);
        assert_matrix_near(times(vt, transposed(vt)), diagonal(rank, NULL), 1e-12);
        assert_true(values[0] > values[rank - 1]);
    }
}

static void no_factorisation_takes_a_matrix_that_is_not_finite(void **state)
{
    for (int i = 0; i < 2 * ORDERS; i++) {
        const toise_matrix a = random_spd(orders[i / 2]);
        const toise_matrix b = zeros(a.rows, a.rows);
        double *values = zeros(1, a.rows).data;
        toise_row(a, a.rows - 1)[0] = i % 2 ? NAN : INFINITY;
        assert_fails(toise_cholesky(context, a), TOISE_DOMAIN, "not finite");
        assert_fails(toise_invert_lower(context, a), TOISE_DOMAIN, "not finite");
        assert_fails(toise_solve(context, a, b), TOISE_DOMAIN, "not finite");
        assert_fails(toise_eigen(context, a, values, b), TOISE_DOMAIN, "not finite");
        assert_fails(toise_leading_eigen(context, a, values, toise_rows(b, 0, 1)), TOISE_DOMAIN,
                     "not finite");
        assert_fails(toise_svd(context, a, b, values, copy_of(b)), TOISE_DOMAIN, "not finite");
    }
}

RUN_TESTS(TEST(products_equal_plain_loops), TEST(a_product_over_nothing_is_zero),
          TEST(gram_matrices_are_symmetric_and_sums_touch_one_triangle),
          TEST(cholesky_solves_and_inverts_with_the_lower_triangle_alone),
          TEST(a_triangle_multiplies_and_divides_on_every_side),
          TEST(a_general_system_is_solved_unless_it_is_singular),
          TEST(eigenvalues_rise_and_the_leading_ones_fall),
          TEST(functions_of_a_matrix_obey_their_laws),
          TEST(singular_values_rebuild_tall_and_wide_matrices),
          TEST(no_factorisation_takes_a_matrix_that_is_not_finite));
