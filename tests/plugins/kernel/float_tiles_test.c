/* The laws of the slots in single precision, on sound and on faulty kernels. */
#include "support/harness.h"

#include <toise/check.h>
#include <toise/floats.h>
#include <toise/kernel.h>

/* The kernel (a . b)^2 has the slope 2 a . b, in the direction b. */
static toise_status tile(const void *self, toise_context *own, toise_kernel_tile *tile)
{
    for (int64_t i = 0; i < tile->a.rows; i++) {
        for (int64_t j = 0; j < tile->b.rows; j++) {
            toise_row(tile->values, i)[j] = pow(
                toise_dot(own, tile->a.columns, toise_row(tile->a, i), toise_row(tile->b, j)), 2);
        }
    }
    return TOISE_OK;
}

static void fill_floats(const toise_float_tile *tile, float factor)
{
    for (int64_t i = 0; i < tile->a.rows; i++) {
        for (int64_t j = 0; j < tile->b_transposed.columns; j++) {
            float dot = 0;
            for (int64_t c = 0; c < tile->a.columns; c++) {
                dot += toise_floats_row(tile->a, i)[c] * toise_floats_row(tile->b_transposed, c)[j];
            }
            toise_floats_row(tile->values, i)[j] = factor * dot * dot;
            if (tile->slopes.data) {
                toise_floats_row(tile->slopes, i)[j] = 2 * dot;
            }
        }
    }
}

static toise_status float_tile(const void *self, toise_context *own, toise_float_tile *tile)
{
    fill_floats(tile, 1);
    return TOISE_OK;
}

static toise_status larger_float_tile(const void *self, toise_context *own, toise_float_tile *tile)
{
    fill_floats(tile, 1.01F);
    return TOISE_OK;
}

static toise_status float_gradient(const void *self, toise_context *own, toise_float_gradient *sum)
{
    toise_floats_multiply(own, TOISE_ABT, sum->weights, sum->x_transposed, sum->gradient);
    return TOISE_OK;
}

static toise_status check(toise_kernel kernel)
{
    assert_ok(toise_plugin_register(context, &kernel, NULL));
    return toise_check_part(context, part("kernel.mine"));
}

static void wrong_floats_and_wrong_slopes_are_named(void **state)
{
    toise_kernel kernel = {TOISE_DESCRIBE(toise_kernel, "kernel", "mine"), .tile = tile,
                           .float_tile = float_tile};
    assert_fails(check(kernel), TOISE_BAD_PLUGIN, "needs float_gradient");
    kernel.float_gradient = float_gradient;
    assert_ok(check(kernel));
    kernel.float_tile = larger_float_tile;
    assert_fails(check(kernel), TOISE_BAD_PLUGIN, "float_tile has other values");
}

static void the_tuned_loops_pass_on_every_instruction_set(void **state)
{
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        assert_ok(toise_check_part(context, part("kernel.matern")));
        assert_ok(toise_check_part(context, part("kernel.laplacian{ sigma = 3 }")));
        assert_ok(toise_check_part(context, part("kernel.product{ sigma = 0.5 }")));
        assert_ok(toise_check_part(context, part("kernel.rbf")));
    }
}

RUN_TESTS(TEST(wrong_floats_and_wrong_slopes_are_named),
          TEST(the_tuned_loops_pass_on_every_instruction_set));
