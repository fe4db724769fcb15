/* The inverse of a ridged matrix in floats, on every instruction set and on several threads. */
#include "support/harness.h"

#include <float.h>
#include <toise/kit/float_kernels.h>

/* No multiple of the padding, and large enough for every loop to be shared. */
enum { ORDER = 530 };

static const double ridge = 0.5;

/* I + u u^T, where u has length 1. */
static toise_floats rank_one_update(const double *u)
{
    toise_floats a;
    assert_ok(toise_padded_square(context, ORDER, &a));
    for (int64_t i = 0; i < ORDER; i++) {
        for (int64_t j = i; j < ORDER; j++) {
            toise_floats_row(a, i)[j] = (float)((i == j) + u[i] * u[j]);
        }
    }
    return a;
}

static toise_matrix invert(const double *u, const char *threads)
{
    const toise_floats a = rank_one_update(u);
    const toise_matrix inverse = zeros(ORDER, ORDER);
    toise_floats factor;
    assert_ok(toise_configure(context, "threads", threads));
    assert_ok(toise_padded_square(context, ORDER, &factor));
    assert_ok(toise_invert_factor(context, a, ridge, factor));
    assert_ok(toise_upper_product(context, factor, factor, true, a));
    toise_mirror_upper(context, a);
    toise_from_floats(context, a, inverse);
    return inverse;
}

static void the_inverse_is_sherman_morrisons_with_the_same_bits_on_any_threads(void **state)
{
    double *u = random_matrix(1, ORDER).data;
    toise_scale(context, ORDER, 1 / sqrt(toise_dot(context, ORDER, u, u)), u);
    const toise_matrix expected = zeros(ORDER, ORDER);
    for (int64_t i = 0; i < ORDER; i++) {
        for (int64_t j = 0; j < ORDER; j++) {
            toise_row(expected, i)[j] = ((i == j) - u[i] * u[j] / (2 + ridge)) / (1 + ridge);
        }
    }
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        const toise_matrix alone = invert(u, "1");
        /* Each term of a sum near 1 may be rounded by half a unit in the last place. */
        assert_matrix_near(alone, expected, ORDER * FLT_EPSILON / 2);
        assert_matrix_near(invert(u, "3"), alone, 0);
    }
}

static void a_matrix_that_is_not_definite_is_refused(void **state)
{
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        const toise_floats a = rank_one_update(zeros(1, ORDER).data);
        toise_floats factor;
        toise_floats_row(a, 3)[70] = 2;
        assert_ok(toise_padded_square(context, ORDER, &factor));
        assert_fails(toise_invert_factor(context, a, ridge, factor), TOISE_DOMAIN, "definite");
    }
}

RUN_TESTS(TEST(the_inverse_is_sherman_morrisons_with_the_same_bits_on_any_threads),
          TEST(a_matrix_that_is_not_definite_is_refused));
