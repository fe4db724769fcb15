/* The tuned single-precision objective of kernel_ridge, on every instruction set. */
#include "support/harness.h"

#include "batch.h"

#include <toise/objective.h>

/* Neither is a multiple of any loop's block. */
enum { ROWS = 75, COLUMNS = 5, CLASSES = 3 };

static toise_floats floats_of(toise_matrix from)
{
    toise_floats to;
    assert_ok(toise_scratch_floats(context, from.rows, from.columns, &to));
    toise_to_floats(context, from, to);
    return to;
}

static batch evaluate(kernel_shape shape, const toise_data *data, toise_matrix z,
                      toise_matrix gradient)
{
    const toise_matrix points = zeros(ROWS, CLASSES);
    toise_fill(points, -1.0 / CLASSES);
    for (int64_t i = 0; i < ROWS; i++) {
        toise_row(points, i)[data->labels[i]] += 1;
    }
    batch self = {.shape = shape,
                  .z = floats_of(z),
                  .points = floats_of(points),
                  .labels = data->labels,
                  .ridge = 0.03,
                  .sharpness = 5,
                  .by_z = floats_of(gradient)};
    assert_ok(evaluate_batch(context, &self));
    toise_from_floats(context, self.by_z, gradient);
    return self;
}

static void check_against_objective(kernel_shape shape, const char *text, int64_t columns)
{
    const toise_data *data = random_data(ROWS, columns, CLASSES);
    const toise_matrix z = random_matrix(ROWS, columns);
    const toise_matrix expected = zeros(ROWS, columns);
    toise_binding *binding = NULL;
    double value = 0;
    /* Duplicate rows lie on the Laplacian kernel's kink. */
    toise_copy(toise_rows(z, 0, 1), toise_rows(z, 1, 1));
    assert_ok(toise_objective_bind(context, part(text), data, z, &binding));
    assert_ok(toise_objective_evaluate(context, binding, z, &value, expected));
    toise_scale(context, ROWS * columns, 1.0 / ROWS, expected.data);
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        const toise_matrix gradient = zeros(ROWS, columns);
        const batch found = evaluate(shape, data, z, gradient);
        assert_near(found.value, value / ROWS, 1e-4);
        assert_near(found.by_log_ridge, binding->parameter_gradient[0] / ROWS, 1e-3);
        assert_near(found.by_log_sharpness, binding->parameter_gradient[1] / ROWS, 1e-3);
        assert_matrix_near(gradient, expected, 1e-3);
    }
}

static void it_agrees_with_the_objective_in_double_precision(void **state)
{
    check_against_objective(MATERN, "objective.leave_one_out", COLUMNS);
    check_against_objective(LAPLACIAN, "objective.leave_one_out{ kernel = \"laplacian\" }",
                            COLUMNS);
}

/* Stretching a column changes no sign of a difference, so the value is smooth along it. */
static void the_product_kernel_has_the_slope_of_its_value(void **state)
{
    const toise_data *data = random_data(ROWS, COLUMNS, CLASSES);
    const toise_matrix z = zeros(ROWS, COLUMNS);
    const double step = 0.02;
    for (int64_t i = 0; i < z.rows * z.columns; i++) {
        z.data[i] = round(2 * data->x.data[i]) / 8; /* Many values are tied. */
    }
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        const toise_matrix gradient = zeros(ROWS, COLUMNS);
        evaluate(PRODUCT, data, z, gradient);
        for (int64_t c = 0; c < COLUMNS; c++) {
            double slope = 0;
            double change = 0;
            for (int sign = -1; sign <= 1; sign += 2) {
                toise_matrix moved;
                assert_ok(toise_scratch_copy(context, z, &moved));
                for (int64_t i = 0; i < ROWS; i++) {
                    toise_row(moved, i)[c] *= 1 + sign * step;
                    slope += toise_row(gradient, i)[c] * toise_row(z, i)[c] / 2;
                }
                change += sign * evaluate(PRODUCT, data, moved, zeros(ROWS, COLUMNS)).value;
            }
            assert_near(slope, change / (2 * step), 2e-4);
        }
    }
}

RUN_TESTS(TEST(it_agrees_with_the_objective_in_double_precision),
          TEST(the_product_kernel_has_the_slope_of_its_value));
