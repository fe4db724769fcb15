/* The trainer's steps in floats, on a linear map, where the answers are known. */
#include "support/harness.h"

#include <toise/kit/descent.h>

enum { ROWS = 4, INPUTS = 2 };

static const float cells[ROWS * INPUTS] = {1, 0, 0, 1, -1, 0, 0, -1};
static const double targets[ROWS] = {2, -1, -2, 1};
static const int64_t rows[ROWS] = {0, 1, 2, 3};

static toise_status start(const char *map, const char *objective, toise_descent **descent)
{
    toise_array *array = NULL;
    toise_data *data = NULL;
    TOISE_HOLD(context, array, toise_array_new(context, ROWS, 1, &array));
    const toise_data description = {.size = sizeof description, .array = array, .targets = targets};
    TOISE_HOLD(context, data, toise_data_new(context, &description, &data));
    const toise_training training = {.size = sizeof training,
                                     .map = part(map),
                                     .objective = part(objective),
                                     .data = data,
                                     .dims = 1};
    return toise_descent_start(context, &training, toise_floats_view(cells, ROWS, INPUTS), rows,
                               descent);
}

static toise_descent_step step_of(double rate, double decay, double mean_share)
{
    return (toise_descent_step){sizeof(toise_descent_step),
                                toise_floats_view(cells, ROWS, INPUTS),
                                rows,
                                rate,
                                decay,
                                mean_share};
}

/* Adam's first step is the sign of the gradient. The first weight starts below its optimum. */
static void the_first_step_follows_the_formula(void **state)
{
    toise_descent *descent = NULL;
    assert_ok(start("map.network{ hidden = {} }", "objective.virtual_points", &descent));
    const double before = toise_descent_mean(descent)[0];
    const toise_descent_step step = step_of(0.1, 2, 0.25);
    assert_ok(toise_descend(context, descent, &step));
    const double after = before * exp(-0.1 * 2) + 0.1 / sqrt(INPUTS);
    assert_true(fabs(toise_descent_mean(descent)[0] - (0.75 * before + 0.25 * after)) < 1e-6);
}

static void the_mean_reaches_the_least_squares_fit(void **state)
{
    const char *linear = "map.network{ hidden = {} }";
    toise_descent *descent = NULL;
    toise_flat_map *flat = NULL;
    assert_ok(start(linear, "objective.virtual_points", &descent));
    const toise_descent_step step = step_of(0.02, 0, 0.05);
    for (int i = 0; i < 500; i++) {
        assert_ok(toise_descend(context, descent, &step));
    }
    assert_ok(toise_flat_map_new(context, part(linear), INPUTS, 1, &flat));
    assert_ok(toise_hold(context, flat));
    const toise_matrix z = zeros(ROWS, 1);
    assert_ok(toise_flat_map_embed(context, flat, toise_descent_mean(descent), step.x, z));
    const double intercept = sqrt(2.5) * toise_descent_mean(descent)[toise_flat_map_size(flat)];
    for (int i = 0; i < ROWS; i++) {
        assert_true(fabs(z.data[i] + intercept - targets[i]) < 0.01);
    }
}

static void parts_that_cannot_serve_are_refused(void **state)
{
    toise_descent *descent = NULL;
    assert_fails(start("map.network", "objective.mlkr", &descent), TOISE_INVALID, "binds_once");
    assert_fails(start("map.linear{ manifold = 'stiefel' }", "objective.virtual_points", &descent),
                 TOISE_INVALID, "manifold");
}

RUN_TESTS(TEST(the_first_step_follows_the_formula), TEST(the_mean_reaches_the_least_squares_fit),
          TEST(parts_that_cannot_serve_are_refused));
