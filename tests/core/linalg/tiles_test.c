/* Work that is cut into tiles, at seeded shapes and on several numbers of threads. Small whole
 * numbers keep the arithmetic exact in both precisions. */
#include "support/harness.h"

#include <float.h>
#include <math.h>
#include <toise/floats.h>
#include <toise/random.h>

static const char *const thread_counts[] = {"1", "2", "3", "8"};

static int64_t between(int64_t least, int64_t most)
{
    return least +
           (int64_t)(toise_random_bits(toise_stream(context)) % (uint64_t)(most - least + 1));
}

/* Entries from -2 to 2, with gaps between the rows. */
static toise_matrix whole_numbers(int64_t rows, int64_t columns)
{
    const toise_matrix a = zeros(rows, columns + 3);
    for (int64_t i = 0; i < rows * a.columns; i++) {
        a.data[i] = (double)between(-2, 2);
    }
    return toise_columns(a, 0, columns);
}

static toise_floats narrowed(toise_matrix a)
{
    toise_floats floats;
    assert_ok(toise_scratch_floats(context, a.rows, a.columns + 1, &floats));
    floats = toise_floats_columns(floats, 1, a.columns);
    toise_to_floats(context, a, floats);
    return floats;
}

static toise_matrix widened(toise_floats a)
{
    const toise_matrix doubles = zeros(a.rows, a.columns);
    toise_from_floats(context, a, doubles);
    return doubles;
}

/* a x or a^T x by plain loops, for one column x. Comparing two matrices by their products with a
 * random column (Freivalds) finds any wrong entry, at the cost of one pass. */
static toise_matrix times(toise_matrix a, bool transposed, toise_matrix x)
{
    const toise_matrix y = zeros(transposed ? a.columns : a.rows, 1);
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < a.columns; j++) {
            y.data[transposed ? j : i] += toise_row(a, i)[j] * x.data[transposed ? i : j];
        }
    }
    return y;
}

static toise_matrix probe(int64_t rows)
{
    const toise_matrix x = zeros(rows, 1);
    for (int64_t i = 0; i < rows; i++) {
        x.data[i] = (double)between(1, 100);
    }
    return x;
}

static void check_product(toise_product product, int64_t rows, int64_t columns, int64_t inner)
{
    const toise_mark mark = toise_scratch_mark(context);
    const bool at = product == TOISE_ATB;
    const bool bt = product == TOISE_ABT;
    const toise_matrix a = whole_numbers(at ? inner : rows, at ? rows : inner);
    const toise_matrix b = whole_numbers(bt ? columns : inner, bt ? inner : columns);
    const toise_matrix c = whole_numbers(rows, columns);
    const toise_floats single = narrowed(c);
    const toise_matrix x = probe(columns);
    toise_multiply(context, product, a, b, c);
    assert_matrix_near(times(c, false, x), times(a, at, times(b, bt, x)), 0);
    toise_floats_multiply(context, product, narrowed(a), narrowed(b), single);
    assert_matrix_near(widened(single), c, 0);
    toise_multiply_add(context, product, -1, a, b, c);
    toise_floats_multiply_add(context, product, -1, narrowed(a), narrowed(b), single);
    assert_matrix_near(c, zeros(rows, columns), 0);
    assert_matrix_near(widened(single), c, 0);
    toise_rewind(context, mark, TOISE_OK);
}

static void products_are_exact_at_any_shape(void **state)
{
    for (int i = 0; i < 12; i++) {
        assert_ok(toise_configure(context, "threads", thread_counts[i % 4]));
        check_product(i % 3, between(100, 300), between(100, 300), between(100, 300));
        check_product(i % 3, between(2000, 4500), between(1, 70), between(30, 70));
        check_product(i % 3, between(1, 40), between(1000, 3000), between(60, 100));
    }
}

static void check_gram(toise_product product, int64_t order, int64_t inner)
{
    const toise_mark mark = toise_scratch_mark(context);
    const bool at = product == TOISE_ATB;
    const toise_matrix a = whole_numbers(at ? inner : order, at ? order : inner);
    const toise_matrix c = zeros(order, order);
    const toise_floats single = narrowed(c);
    const toise_matrix x = probe(order);
    toise_gram(context, product, a, c);
    assert_matrix_near(times(c, false, x), times(a, at, times(a, !at, x)), 0);
    toise_floats_gram(context, product, narrowed(a), single);
    toise_floats_gram_add(context, product, -1, narrowed(a), single);
    int64_t wrong = 0;
    for (int64_t i = 0; i < order; i++) {
        for (int64_t j = 0; j < order; j++) {
            wrong += toise_floats_row(single, i)[j] != (j > i ? toise_row(c, i)[j] : 0);
        }
    }
    assert_int_equal(wrong, 0);
    toise_rewind(context, mark, TOISE_OK);
}

static void gram_matrices_are_exact_and_sums_touch_one_triangle(void **state)
{
    for (int i = 0; i < 8; i++) {
        assert_ok(toise_configure(context, "threads", thread_counts[i / 2]));
        check_gram(i % 2 ? TOISE_ATB : TOISE_ABT, between(200, 400), between(100, 200));
        check_gram(i % 2 ? TOISE_ATB : TOISE_ABT, between(30, 50), 6000);
    }
    assert_ok(toise_configure(context, "threads", "1"));
    check_gram(TOISE_ABT, 2100, 3);
}

/* Ones on the diagonal, whole numbers under it, and zeros above. */
static toise_matrix unit_lower(int64_t order)
{
    const toise_matrix lower = whole_numbers(order, order);
    for (int64_t i = 0; i < order; i++) {
        toise_fill(toise_columns(toise_rows(lower, i, 1), i, order), 0);
        toise_row(lower, i)[i] = 1;
    }
    return lower;
}

static void check_triangle(toise_side side, int64_t order, int64_t count)
{
    const toise_mark mark = toise_scratch_mark(context);
    const bool left = side == TOISE_LB || side == TOISE_LTB;
    const bool transposed = side == TOISE_LTB || side == TOISE_BLT;
    const toise_matrix lower = unit_lower(order);
    const toise_matrix before = whole_numbers(left ? order : count, left ? count : order);
    const toise_matrix b = widened(narrowed(before));
    const toise_floats single = narrowed(b);
    const toise_matrix x = probe(b.columns);
    const toise_matrix expected = left ? times(lower, transposed, times(b, false, x))
                                       : times(b, false, times(lower, transposed, x));
    toise_mirror(lower); /* The upper triangle must not be read. */
    toise_multiply_lower(context, side, lower, b);
    toise_floats_multiply_lower(context, side, narrowed(lower), single);
    assert_matrix_near(times(b, false, x), expected, 0);
    assert_matrix_near(widened(single), b, 0);
    toise_solve_lower(context, side, lower, b);
    toise_floats_solve_lower(context, side, narrowed(lower), single);
    assert_matrix_near(b, before, 0);
    assert_matrix_near(widened(single), before, 0);
    toise_rewind(context, mark, TOISE_OK);
}

static void triangles_multiply_and_solve_exactly_on_every_side(void **state)
{
    for (int i = 0; i < 16; i++) {
        assert_ok(toise_configure(context, "threads", thread_counts[i / 4]));
        check_triangle(i % 4, between(150, 300), between(100, 300));
        check_triangle(i % 4, between(500, 600), between(15, 40));
        check_triangle(i % 4, between(10, 50), between(2100, 3000));
    }
}

/* a_ij = 1 + min(i, j) has a factor of all ones, and a tridiagonal inverse. */
static void check_inverse(int64_t order)
{
    const toise_matrix a = zeros(order, order);
    const toise_matrix inverse = zeros(order, order);
    for (int64_t i = 0; i < order; i++) {
        for (int64_t j = 0; j <= i; j++) {
            toise_row(a, i)[j] = (double)(1 + j);
            toise_row(inverse, i)[j] = j == i ? 1 + (i < order - 1) : -(j == i - 1);
        }
    }
    toise_mirror(inverse);
    const toise_floats single = narrowed(a);
    assert_ok(toise_cholesky(context, a));
    assert_ok(toise_floats_cholesky(context, single));
    assert_matrix_near(widened(single), a, 0);
    assert_ok(toise_invert_cholesky(context, a));
    assert_matrix_near(a, inverse, 0);
}

static void definite_matrices_are_factored_and_inverted(void **state)
{
    static const int64_t orders[] = {1, 65, 333, 801};
    for (int i = 0; i < 4; i++) {
        assert_ok(toise_configure(context, "threads", thread_counts[i]));
        check_inverse(orders[i]);
        const toise_matrix a = random_spd(between(70, 200));
        const toise_matrix inverse = zeros(a.rows, a.rows);
        const toise_matrix x = random_matrix(a.rows, 1);
        toise_copy(a, inverse);
        assert_ok(toise_cholesky(context, inverse));
        assert_ok(toise_invert_cholesky(context, inverse));
        assert_matrix_near(times(inverse, false, times(a, false, x)), x, 1e-9);
    }
}

static void floats_that_are_not_finite_or_definite_are_refused(void **state)
{
    const double entries[] = {2, NAN, INFINITY};
    for (int i = 0; i < 30; i++) {
        const toise_matrix a = zeros(100, 100);
        const int64_t row = between(1, 99);
        toise_set_identity(a);
        toise_row(a, row)[i % 3 && i % 2 ? row : between(0, row - 1)] = entries[i % 3];
        assert_fails(toise_floats_cholesky(context, narrowed(a)), TOISE_DOMAIN, "not positive");
        if (i % 3) {
            assert_fails(toise_floats_invert_lower(context, narrowed(a)), TOISE_DOMAIN, "finite");
        }
    }
    assert_fails(toise_floats_invert_lower(context, narrowed(zeros(3, 3))), TOISE_DOMAIN,
                 "singular");
}

static void exp_of_floats_is_right_under_every_instruction_set(void **state)
{
    enum { COUNT = 203 };
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        float x[COUNT];
        for (int i = 0; i < COUNT; i++) {
            x[i] = (float)(i - 120);
        }
        toise_floats_exp(context, COUNT, x);
        for (int i = 0; i < COUNT; i++) {
            assert_near(x[i] / exp(i - 120), i - 120 >= -87, 4 * FLT_EPSILON);
        }
        assert_matrix_near(widened(narrowed(toise_view((double[]){1e-40, 0.5}, 1, 2))),
                           toise_view((double[]){0, 0.5}, 1, 2), 0);
    }
}

/* LAPACK's own calls of BLAS go through the tiles too. */
static void check_factorisations(int64_t order)
{
    const toise_mark mark = toise_scratch_mark(context);
    const toise_matrix a = random_matrix(order, order);
    const toise_matrix x = random_matrix(order, 1);
    const toise_matrix u = zeros(order, order);
    const toise_matrix v = zeros(order, order);
    const toise_matrix values = zeros(order, 1);
    toise_matrix y = times(a, false, x);
    assert_ok(toise_solve(context, a, y));
    assert_matrix_near(y, x, 1e-9);

    assert_ok(toise_svd(context, a, u, values.data, v));
    y = times(v, false, x);
    for (int64_t i = 0; i < order; i++) {
        y.data[i] *= values.data[i];
    }
    assert_matrix_near(times(u, false, y), times(a, false, x), 1e-11);

    toise_mirror(a);
    assert_ok(toise_eigen(context, a, values.data, v));
    assert_ok(toise_compose(context, values.data, v, u));
    assert_matrix_near(u, a, 1e-11);

    double leading[40];
    assert_ok(toise_leading_eigen(context, u, leading, toise_rows(v, 0, 40)));
    assert_near(leading[39], values.data[order - 40], 1e-12);
    toise_rewind(context, mark, TOISE_OK);
}

static void factorisations_hold_on_several_threads(void **state)
{
    assert_ok(toise_configure(context, "threads", "3"));
    check_factorisations(451);
    assert_true(use_isa(TOISE_ISA_REFERENCE));
    check_factorisations(378);
}

static void every_copy_of_a_repeated_leading_eigenvalue_is_found(void **state)
{
    for (int64_t order = 20; order <= 120; order += 10) {
        const toise_matrix a = zeros(order, order);
        const toise_matrix vectors = zeros(3, order);
        double values[3];
        toise_fill(a, -1 / (double)(order * order));
        toise_add_diagonal(a, 1 / (double)order);
        assert_ok(toise_leading_eigen(context, a, values, vectors));
        assert_near(values[2] * (double)order, 1, 1e-13);
    }
}

RUN_TESTS(TEST(products_are_exact_at_any_shape),
          TEST(gram_matrices_are_exact_and_sums_touch_one_triangle),
          TEST(triangles_multiply_and_solve_exactly_on_every_side),
          TEST(definite_matrices_are_factored_and_inverted),
          TEST(floats_that_are_not_finite_or_definite_are_refused),
          TEST(exp_of_floats_is_right_under_every_instruction_set),
          TEST(factorisations_hold_on_several_threads),
          TEST(every_copy_of_a_repeated_leading_eigenvalue_is_found));
