#include "support/harness.h"
#include <toise/random.h>

enum { DRAWS = 100000 };

/* The first output of xoshiro256++ is rotl(s0 + s3, 23) + s0. */
static void the_stream_is_xoshiro256_plus_plus(void **state)
{
    toise_random random = {{1, 2, 3, 4}};
    assert_int_equal(toise_random_bits(&random), (5 << 23) + 1);
    /* The state is then 7, 0, 262146, 6 << 45. */
    assert_int_equal(toise_random_bits(&random), (7 << 23) + (6 << 4) + 7);
}

/* Each tolerance is about five standard errors. */
static void draws_have_the_moments_of_their_laws(void **state)
{
    toise_random random = toise_random_from(1);
    double uniform = 0;
    double normal = 0;
    double square = 0;
    double below = 0;
    for (int i = 0; i < DRAWS; i++) {
        const double z = toise_random_normal(&random);
        normal += z / DRAWS;
        square += z * z / DRAWS;
        uniform += toise_random_uniform(&random) / DRAWS;
        below += (double)toise_random_below(&random, 3) / DRAWS;
    }
    assert_near(uniform, 0.5, 0.005);
    assert_near(normal, 0, 0.016);
    assert_near(square, 1, 0.023);
    assert_near(below, 1, 0.013);
}

static void samples_and_shuffles_favour_no_item(void **state)
{
    toise_random random = toise_random_from(1);
    double sampled[10] = {0};
    double leading[3] = {0};
    for (int i = 0; i < DRAWS; i++) {
        int64_t drawn[3];
        toise_sample(&random, 10, 3, drawn);
        assert_true(0 <= drawn[0] && drawn[0] < drawn[1] && drawn[1] < drawn[2] && drawn[2] < 10);
        for (int j = 0; j < 3; j++) {
            sampled[drawn[j]] += 1.0 / DRAWS;
            drawn[j] = j;
        }
        toise_shuffle(&random, 3, drawn);
        leading[drawn[0]] += 1.0 / DRAWS;
    }
    for (int j = 0; j < 10; j++) {
        assert_near(sampled[j], 0.3, 0.008);
        assert_near(leading[j % 3], 1.0 / 3, 0.008);
    }
}

RUN_TESTS(TEST(the_stream_is_xoshiro256_plus_plus), TEST(draws_have_the_moments_of_their_laws),
          TEST(samples_and_shuffles_favour_no_item));
