#include "support/harness.h"

#include <toise/loss.h>

/* In 4 dimensions. */
static double loss_at(const char *loss, double t, double *slope)
{
    double value = 0;
    toise_loss_block block = {sizeof block, 1, 4, &t, &value, slope};
    assert_ok(toise_loss_evaluate(context, part(loss), &block));
    return value;
}

static void values_follow_the_formulas(void **state)
{
    double slope = 0;
    assert_near(loss_at("loss.gaussian{}", 9, &slope), 9, 0);
    assert_near(loss_at("loss.tyler{}", 9, &slope), 4 * log(9), 1e-15);
    assert_near(loss_at("loss.student{}", 9, &slope), 7 * log(4), 1e-15);
    assert_near(loss_at("loss.student{ dof = 1 }", 9, &slope), 5 * log(10), 1e-15);
    assert_near(loss_at("loss.huber{}", 9, &slope), 8, 1e-15);
    assert_near(loss_at("loss.huber{ threshold = 3 }", 9, &slope), 9, 0);
    assert_near(loss_at("loss.huber{}", 0, &slope), 0, 0);
    assert_near(slope, 1, 0);
}

static void slopes_are_the_derivatives_of_the_values(void **state)
{
    const char *const losses[] = {"loss.gaussian{}", "loss.tyler{}", "loss.student{}",
                                  "loss.huber{}"};
    for (int i = 0; i < 4; i++) {
        for (int power = -2; power <= 4; power++) {
            const double t = 4 * pow(10, power);
            double slope = 0;
            const double rise = loss_at(losses[i], t * (1 + 1e-6), &slope) -
                                loss_at(losses[i], t * (1 - 1e-6), &slope);
            loss_at(losses[i], t, &slope);
            assert_near(rise / (2e-6 * t) / slope, 1, 1e-6);
        }
    }
}

RUN_TESTS(TEST(values_follow_the_formulas), TEST(slopes_are_the_derivatives_of_the_values));
