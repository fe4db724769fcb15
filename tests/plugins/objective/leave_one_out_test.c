/* The objective against values from a statement of it in NumPy, whose value is a mean over rows. */
#include "support/harness.h"

#include <toise/objective.h>

enum { ROWS = 12 };

/* Seven digits, less those that the kernel matrix's condition takes. */
static const double single_precision = 1e-4;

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

static void check_golden(const char *options)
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
        assert_ok(toise_sprintf(context, &text, "objective.leave_one_out{ kernel = \"%s\"%s }",
                                next->kernel, options));
        assert_ok(toise_objective_bind(context, part(text), make_data(next->targets), z, &binding));
        assert_ok(toise_objective_evaluate(context, binding, z, &value, gradient));
        toise_scale(context, gradient.rows * gradient.columns, 1.0 / ROWS, gradient.data);
        assert_near(value / ROWS, next->value, single_precision);
        assert_near(gradient.data[0], next->by_z[0], single_precision);
        assert_near(toise_row(gradient, 7)[1], next->by_z[1], single_precision);
        assert_near(
            toise_dot(context, gradient.rows * gradient.columns, gradient.data, gradient.data),
            next->by_z_length2, single_precision);
        assert_int_equal(binding->parameter_count, next->targets ? 1 : 2);
        for (int64_t i = 0; i < binding->parameter_count; i++) {
            assert_near(binding->parameter_gradient[i] / ROWS, next->by_parameters[i],
                        single_precision);
        }
    }
}

static void value_and_gradients_are_the_golden_ones(void **state)
{
    check_golden("");
}

static void decoding_unit_vectors_changes_nothing(void **state)
{
    check_golden(", generator = \"classes\"");
}

/* Neither is a multiple of any loop's block. */
enum { MANY_ROWS = 75, COLUMNS = 5 };

/* Stretching a column changes no sign of a difference, so every kernel is smooth along it. */
static void check_stretching(const char *text)
{
    const double step = 0.02;
    const toise_data *data = random_data(MANY_ROWS, COLUMNS, 3);
    const toise_matrix z = zeros(MANY_ROWS, COLUMNS);
    const toise_matrix gradient = zeros(MANY_ROWS, COLUMNS);
    for (int64_t i = 0; i < z.rows * z.columns; i++) {
        z.data[i] = round(2 * data->x.data[i]) / 8; /* Many values are tied. */
    }
    toise_copy(toise_rows(z, 0, 1), toise_rows(z, 1, 1)); /* On the Laplacian kernel's kink. */
    toise_binding *binding = NULL;
    double value = 0;
    assert_ok(toise_objective_bind(context, part(text), data, z, &binding));
    assert_ok(toise_objective_evaluate(context, binding, z, &value, gradient));
    for (int64_t c = 0; c < COLUMNS; c++) {
        double slope = 0;
        double change = 0;
        for (int sign = -1; sign <= 1; sign += 2) {
            toise_matrix moved;
            assert_ok(toise_scratch_copy(context, z, &moved));
            for (int64_t i = 0; i < MANY_ROWS; i++) {
                toise_row(moved, i)[c] *= 1 + sign * step;
                slope += toise_row(gradient, i)[c] * toise_row(z, i)[c] / 2;
            }
            assert_ok(toise_objective_evaluate(context, binding, moved, &value,
                                               zeros(MANY_ROWS, COLUMNS)));
            change += sign * value;
        }
        assert_near(slope / MANY_ROWS, change / (2 * step) / MANY_ROWS, 2e-4);
    }
}

static void the_gradient_is_the_slope_of_the_value_for_any_parts(void **state)
{
    static const char *const choices[] = {
        "kernel = \"matern\"",     "kernel = \"laplacian\"",
        "kernel = \"product\"",    "kernel = kernel.rbf{ sigma = 0.7 }",
        "kernel = \"polynomial\"", "kernel = \"linear\"",
        "loss = \"student\"",      "generator = \"transport\""};
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
            const char *text = NULL;
            /* Under a small ridge, rounding would swamp the difference of two values. */
            assert_ok(toise_sprintf(context, &text, "objective.leave_one_out{ ridge = 0.3, %s }",
                                    choices[i]));
            check_stretching(text);
        }
    }
}

RUN_TESTS(TEST(value_and_gradients_are_the_golden_ones),
          TEST(decoding_unit_vectors_changes_nothing),
          TEST(the_gradient_is_the_slope_of_the_value_for_any_parts));
