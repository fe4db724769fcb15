/* The vector functions under each instruction set, against the C library and closed forms. */
#include "support/harness.h"

#include <math.h>
#include <toise/vector.h>

enum { LONGEST = 75 };

static const struct {
    void (*tuned)(const toise_context *context, int64_t count, double *x);
    double (*plain)(double x);
} functions[] = {{toise_exp, exp}, {toise_log, log}, {toise_log1p, log1p}, {toise_sqrt, sqrt}};

enum { FUNCTIONS = sizeof functions / sizeof *functions };

static void functions_equal_the_c_librarys_wherever_an_item_stands(void **state)
{
    const toise_matrix x = random_matrix(1, LONGEST);
    const toise_matrix y = zeros(1, LONGEST);
    for (int i = 0; i < LONGEST; i++) {
        x.data[i] = fabs(x.data[i]) * pow(10, 2 - i % 20);
    }
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        for (int f = 0; f < FUNCTIONS; f++) {
            toise_copy(x, y);
            functions[f].tuned(context, LONGEST - 1, y.data);
            assert_near(y.data[LONGEST - 1], x.data[LONGEST - 1], 0);
            for (int i = 0; i < LONGEST - 1; i++) {
                double alone = x.data[i];
                functions[f].tuned(context, 1, &alone);
                assert_near(y.data[i], alone, 0);
                assert_near(alone / functions[f].plain(x.data[i]), 1, 1e-15);
            }
        }
    }
}

static void the_ends_of_each_domain_give_their_limits(void **state)
{
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        double x[] = {-INFINITY, -709, 0, 710, NAN};
        toise_exp(context, 5, x);
        assert_true(x[0] == 0 && x[1] == 0 && x[2] == 1 && x[3] == INFINITY && isnan(x[4]));
        x[1] = -1;
        toise_log(context, 5, x);
        assert_true(x[0] == -INFINITY && isnan(x[1]) && x[2] == 0 && x[3] == INFINITY &&
                    isnan(x[4]));
    }
}

/* With x_i = i, every result is a whole number, and so exact in any order. */
static void sums_and_updates_are_exact_at_every_length(void **state)
{
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        for (int count = 0; count < LONGEST; count++) {
            double x[LONGEST];
            double y[LONGEST];
            for (int i = 0; i < LONGEST; i++) {
                x[i] = y[i] = i + 1;
            }
            toise_scale(context, count, 5, y);
            toise_add_scaled(context, count, -2, x, y);
            const double sum = count * (count + 1.0) / 2;
            const double squares = sum * (2 * count + 1) / 3;
            assert_near(y[count], x[count], 0);
            assert_near(toise_sum(context, count, y), 3 * sum, 0);
            assert_near(toise_dot(context, count, x, y), 3 * squares, 0);
            assert_near(toise_distance2(context, count, x, y), 4 * squares, 0);
        }
    }
}

RUN_TESTS(TEST(functions_equal_the_c_librarys_wherever_an_item_stands),
          TEST(the_ends_of_each_domain_give_their_limits),
          TEST(sums_and_updates_are_exact_at_every_length));
