/* The objective against values from a statement of it in NumPy, whose value is a mean over rows. */
#include "support/harness.h"

#include <toise/objective.h>

enum { ROWS = 12 };

typedef struct {
    const char *kernel;
    bool targets;
    double value;
    double by_parameters[2];
    double by_z[2]; /* At row 0 and column 0, and at row 7 and column 1. */
    double by_z_length2;
} golden;

static const golden cases[] = {
    {"matern",
     false,
     2.33154189707931,
     {-0.309150416912779, 1.91642035100235},
     {0.537960137932352, -0.0319505255451326},
     17.3413761049572},
    {"matern",
     true,
     3.51833212403049,
     {-0.0589616647988088, 0},
     {0.24802923799397, 0.0997164515096236},
     1.08966561946348},
    {"laplacian",
     false,
     1.94440968823423,
     {-0.0493710558879427, 1.34150600756501},
     {0.713016632762079, -0.062435446001093},
     8.36690433094618},
    {"laplacian",
     true,
     3.23805865288735,
     {-0.0227056721182151, 0},
     {0.236327826640217, 0.198189154957262},
     0.640908412906964},
};

static const toise_data *make_data(bool with_targets)
{
    const toise_data *labelled = random_data(ROWS, 2, 3);
    double targets[ROWS];
    for (int i = 0; i < ROWS; i++) {
        targets[i] = cos(i);
    }
    const toise_data plain = {.size = sizeof plain, .array = labelled->array, .targets = targets};
    toise_data *numbered = NULL;
    assert_ok(toise_data_new(context, &plain, &numbered));
    assert_ok(toise_hold(context, numbered));
    return with_targets ? numbered : labelled;
}

static void value_and_gradients_are_the_golden_ones(void **state)
{
    const toise_matrix z = zeros(ROWS, 2);
    for (int i = 0; i < 2 * ROWS; i++) {
        z.data[i] = sin(i * i);
    }
    for (const golden *next = cases; next < cases + sizeof cases / sizeof *cases; next++) {
        const toise_matrix gradient = zeros(ROWS, 2);
        const char *text = NULL;
        toise_binding *binding = NULL;
        double value = 0;
        assert_ok(toise_sprintf(context, &text, "objective.leave_one_out{ kernel = \"%s\" }",
                                next->kernel));
        assert_ok(toise_objective_bind(context, part(text), make_data(next->targets), z, &binding));
        assert_ok(toise_objective_evaluate(context, binding, z, &value, gradient));
        toise_scale(context, gradient.rows * gradient.columns, 1.0 / ROWS, gradient.data);
        assert_near(value / ROWS, next->value, 1e-10);
        assert_near(gradient.data[0], next->by_z[0], 1e-9);
        assert_near(toise_row(gradient, 7)[1], next->by_z[1], 1e-9);
        assert_near(
            toise_dot(context, gradient.rows * gradient.columns, gradient.data, gradient.data),
            next->by_z_length2, 1e-9);
        assert_int_equal(binding->parameter_count, next->targets ? 1 : 2);
        for (int64_t i = 0; i < binding->parameter_count; i++) {
            assert_near(binding->parameter_gradient[i] / ROWS, next->by_parameters[i], 1e-9);
        }
    }
}

RUN_TESTS(TEST(value_and_gradients_are_the_golden_ones));
