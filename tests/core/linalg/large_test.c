/* The routines that take over for large matrices, on matrices whose answer is known. */
#include "support/harness.h"

#include <math.h>
#include <toise/linalg.h>
#include <toise/vector.h>

/* The Cholesky factor of a_ij = 1 + min(i, j) is all ones. Each index also has a scale here. */
static double scale_of(int64_t index)
{
    return 1 + (double)(index % 7) / 4;
}

static void check_factor(int64_t order)
{
    const toise_matrix a = zeros(order, order);
    const toise_matrix b = zeros(order, 2);
    for (int64_t i = 0; i < order; i++) {
        for (int64_t j = 0; j < order; j++) {
            toise_row(a, i)[j] = j <= i ? scale_of(i) * scale_of(j) * (double)(1 + j) : -7;
        }
        /* The first and the last column of the matrix. */
        toise_row(b, i)[0] = scale_of(i) * scale_of(0);
        toise_row(b, i)[1] = scale_of(i) * scale_of(order - 1) * (double)(1 + i);
    }
    assert_ok(toise_cholesky(context, a));
    toise_solve_cholesky(context, a, b);
    double total_error = 0;
    for (int64_t i = 0; i < order; i++) {
        for (int64_t j = 0; j < order; j++) {
            total_error += fabs(toise_row(a, i)[j] - (j <= i ? scale_of(i) : -7));
        }
        assert_near(toise_row(b, i)[0], i == 0, 1e-8);
        assert_near(toise_row(b, i)[1], i == order - 1, 1e-8);
    }
    assert_near(total_error / (double)(order * order), 0, 1e-11);
}

static void panels_of_each_width_give_the_factor_and_leave_the_upper_triangle(void **state)
{
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        check_factor(193);
        check_factor(803);
    }
    check_factor(3101);
}

static void a_late_negative_pivot_is_found(void **state)
{
    const toise_matrix a = zeros(500, 500);
    toise_set_identity(a);
    toise_row(a, 430)[10] = 2;
    assert_fails(toise_cholesky(context, a), TOISE_DOMAIN, "not positive definite");
}

/* H diag(values) H, for the reflection H = I - 2 u u^T. */
static toise_matrix with_spectrum(int64_t order, double (*value_at)(int64_t))
{
    const toise_matrix u = random_matrix(order, 1);
    const toise_matrix h = zeros(order, order);
    const toise_matrix a = zeros(order, order);
    toise_set_identity(h);
    toise_multiply_add(context, TOISE_ABT, -2 / toise_dot(context, order, u.data, u.data), u, u, h);
    for (int64_t i = 0; i < order; i++) {
        toise_scale(context, order, sqrt(value_at(i)), toise_row(h, i));
    }
    toise_gram(context, TOISE_ATB, h, a);
    return a;
}

static double falling_in_pairs(int64_t index)
{
    return pow(0.5, floor((double)index / 2));
}

static double nearly_flat(int64_t index)
{
    return 1 - 1e-4 * (double)index;
}

static double of_rank_two(int64_t index)
{
    return index < 2;
}

static void leading_vectors_are_found_whatever_the_spectrum(void **state)
{
    enum { ORDER = 450, COUNT = 4 };
    double (*const spectra[])(int64_t) = {falling_in_pairs, nearly_flat, of_rank_two};
    for (int i = 0; i < 3; i++) {
        const toise_matrix a = with_spectrum(ORDER, spectra[i]);
        const toise_matrix vectors = zeros(COUNT, ORDER);
        const toise_matrix images = zeros(COUNT, ORDER);
        toise_matrix copy;
        double values[COUNT];
        assert_ok(toise_scratch_copy(context, a, &copy));
        assert_ok(toise_leading_eigen(context, copy, values, vectors));
        toise_multiply(context, TOISE_AB, vectors, a, images);
        for (int j = 0; j < COUNT; j++) {
            assert_near(values[j], spectra[i](j), 1e-12);
            toise_add_scaled(context, ORDER, -values[j], toise_row(vectors, j),
                             toise_row(images, j));
            for (int k = 0; k <= j; k++) {
                assert_near(toise_dot(context, ORDER, toise_row(vectors, j), toise_row(vectors, k)),
                            j == k, 1e-12);
            }
        }
        assert_matrix_near(images, zeros(COUNT, ORDER), 1e-12);
    }
}

RUN_TESTS(TEST(panels_of_each_width_give_the_factor_and_leave_the_upper_triangle),
          TEST(a_late_negative_pivot_is_found),
          TEST(leading_vectors_are_found_whatever_the_spectrum));
