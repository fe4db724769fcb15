/* The kernels for small matrices, against BLAS and LAPACK under each instruction set. */
#include "support/harness.h"

#include <math.h>
#include <toise/linalg.h>
#include <toise/vector.h>

static const int64_t orders[] = {1, 2, 3, 4, 5, 7, 8, 13, 16, 18, 33, 50, 63, 64, 65};
enum { ORDERS = sizeof orders / sizeof *orders };

/* A random matrix with gaps between its rows, which hold NaN. */
static toise_matrix with_gaps(int64_t rows, int64_t columns)
{
    const toise_matrix wide = random_matrix(rows, columns + 3);
    toise_fill(toise_columns(wide, columns, 3), NAN);
    return toise_columns(wide, 0, columns);
}

static toise_matrix copy_of(toise_matrix a)
{
    const toise_matrix copy = with_gaps(a.rows, a.columns);
    toise_copy(a, copy);
    return copy;
}

static void check_product(toise_product product, int64_t rows, int64_t inner, int64_t columns)
{
    const toise_matrix a = product == TOISE_ATB ? with_gaps(inner, rows) : with_gaps(rows, inner);
    const toise_matrix b =
        product == TOISE_ABT ? with_gaps(columns, inner) : with_gaps(inner, columns);
    const toise_matrix expected = zeros(rows, columns);
    assert_true(use_isa(TOISE_ISA_REFERENCE));
    toise_multiply_add(context, product, 0.5, a, b, expected);
    for (toise_isa isa = TOISE_ISA_BASELINE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        const toise_matrix c = with_gaps(rows, columns);
        toise_fill(c, NAN);
        toise_multiply(context, product, a, b, c);
        toise_multiply_add(context, product, -0.5, a, b, c);
        assert_matrix_near(c, expected, 1e-12);
        assert_true(isnan(c.data[columns]));
    }
}

static void products_equal_those_of_blas(void **state)
{
    for (int i = 0; i < ORDERS; i++) {
        for (toise_product product = TOISE_AB; product <= TOISE_ABT; product++) {
            check_product(product, orders[i], orders[(i + 4) % ORDERS], orders[(i + 9) % ORDERS]);
            check_product(product, 150, orders[i], orders[i]);
            check_product(product, orders[i], 150, orders[i]);
        }
    }
}

static void cholesky_factors_and_solutions_equal_those_of_lapack(void **state)
{
    for (int i = 0; i < ORDERS; i++) {
        const toise_matrix a = random_spd(orders[i]);
        const toise_matrix b = random_matrix(orders[i], orders[(i + 2) % ORDERS]);
        const toise_matrix expected_factor = copy_of(a);
        const toise_matrix expected_solution = copy_of(b);
        assert_true(use_isa(TOISE_ISA_REFERENCE));
        assert_ok(toise_cholesky(context, expected_factor));
        toise_solve_cholesky(context, expected_factor, expected_solution);
        for (toise_isa isa = TOISE_ISA_BASELINE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
            const toise_matrix factor = copy_of(a);
            const toise_matrix solution = copy_of(b);
            assert_ok(toise_cholesky(context, factor));
            toise_solve_cholesky(context, factor, solution);
            assert_matrix_near(factor, expected_factor, 1e-12);
            assert_matrix_near(solution, expected_solution, 1e-11);

            toise_copy(a, factor);
            toise_row(factor, a.rows - 1)[a.rows - 1] = 0;
            assert_fails(toise_cholesky(context, factor), TOISE_DOMAIN, "positive definite");
        }
    }
}

static void check_eigen(toise_matrix a, double unit)
{
    const toise_matrix expected = zeros(1, a.rows);
    const toise_matrix identity = zeros(a.rows, a.rows);
    toise_set_identity(identity);
    assert_true(use_isa(TOISE_ISA_REFERENCE));
    assert_ok(toise_eigen(context, a, expected.data, zeros(a.rows, a.rows)));
    for (toise_isa isa = TOISE_ISA_BASELINE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        const toise_matrix values = zeros(1, a.rows);
        const toise_matrix vectors = copy_of(a);
        const toise_matrix product = zeros(a.rows, a.rows);
        for (int64_t i = 0; i < a.rows; i++) {
            toise_scale(context, i + 1, unit, toise_row(vectors, i));
        }
        assert_ok(toise_eigen(context, vectors, values.data, vectors));
        toise_scale(context, a.rows, 1 / unit, values.data);
        assert_matrix_near(values, expected, 1e-12);
        toise_gram(context, TOISE_ABT, vectors, product);
        assert_matrix_near(product, identity, 1e-13);
        assert_ok(toise_compose(context, values.data, vectors, product));
        assert_matrix_near(product, a, 1e-13);
    }
}

static void eigenvalues_equal_those_of_lapack_at_any_scale(void **state)
{
    for (int i = 0; i < ORDERS; i++) {
        const toise_matrix a = random_spd(orders[i]);
        toise_add_diagonal(a, -1);
        check_eigen(a, (const double[]){1, 1e-250, 1e250}[i % 3]);
    }
}

static void repeated_zero_and_graded_eigenvalues_are_found(void **state)
{
    for (int i = 0; i < ORDERS; i += 2) {
        const toise_matrix a = zeros(orders[i], orders[i]);
        check_eigen(a, 1);
        toise_fill(a, 1 / (double)a.rows);
        check_eigen(a, 1);
        toise_add_diagonal(a, 1);
        check_eigen(a, 1);
        toise_copy(random_spd(a.rows), a);
        for (int64_t j = 0; j < a.rows * a.rows; j++) {
            const int64_t grade = j / a.rows + j % a.rows;
            a.data[j] *= pow(1e-2, (double)grade);
        }
        check_eigen(a, 1);
        for (int64_t j = 0; j < a.rows * a.rows / 2; j++) {
            const double entry = a.data[j];
            a.data[j] = a.data[a.rows * a.rows - 1 - j];
            a.data[a.rows * a.rows - 1 - j] = entry;
        }
        check_eigen(a, 1);
    }
}

RUN_TESTS(TEST(products_equal_those_of_blas),
          TEST(cholesky_factors_and_solutions_equal_those_of_lapack),
          TEST(eigenvalues_equal_those_of_lapack_at_any_scale),
          TEST(repeated_zero_and_graded_eigenvalues_are_found));
