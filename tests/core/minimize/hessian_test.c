/* Hessian products: a problem's own, a manifold's, and the differences that stand in for them. */
#include "support/harness.h"

#include <toise/check.h>
#include <toise/kit/geometry.h>
#include <toise/minimize.h>
#include <toise/random.h>

enum { ROWS = 6, COLUMNS = 2, ENTRIES = ROWS * COLUMNS };

/* The cost -tr(X^T A X) / 2. */
typedef struct {
    toise_space space;
    toise_matrix a;
    int evaluations;
} rayleigh;

static void pull(const rayleigh *self, const double *x, double *result)
{
    const toise_matrix to = toise_view(result, ROWS, COLUMNS);
    toise_fill(to, 0);
    toise_multiply_add(context, TOISE_AB, -1, self->a, toise_view(x, ROWS, COLUMNS), to);
}

static toise_status evaluate(void *state, toise_context *own, const double *point, double *cost,
                             double *gradient)
{
    rayleigh *self = state;
    double euclidean[ENTRIES];
    self->evaluations++;
    pull(self, point, euclidean);
    *cost = toise_dot(own, ENTRIES, point, euclidean) / 2;
    return toise_space_gradient(own, &self->space, point, toise_view(euclidean, ROWS, COLUMNS),
                                gradient);
}

static toise_status hessian(void *state, toise_context *own, const double *point,
                            const double *tangent, double *result)
{
    const rayleigh *self = state;
    double velocity[ENTRIES];
    double euclidean[ENTRIES];
    double product[ENTRIES];
    TOISE_TRY(toise_space_velocity(own, &self->space, point, tangent, velocity));
    pull(self, point, euclidean);
    pull(self, velocity, product);
    return toise_space_hessian(own, &self->space, point, tangent, euclidean, product, result);
}

/* Returns how many evaluations it took. */
static int solve(const char *manifold, bool exact, double minimum)
{
    rayleigh state = {.a = zeros(ROWS, ROWS)};
    toise_map *report = new_map();
    double point[ENTRIES];
    for (int i = 0; i < ROWS; i++) {
        toise_row(state.a, i)[i] = i + 1;
    }
    *toise_stream(context) = toise_random_from(1);
    assert_ok(toise_space_of(context, part(manifold), ROWS, COLUMNS, &state.space));
    assert_ok(toise_space_project(context, &state.space, random_matrix(ROWS, COLUMNS), point));
    const toise_problem problem = {.size = sizeof problem,
                                   .block_count = 1,
                                   .blocks = &state.space,
                                   .weights = (const double[]){4},
                                   .state = &state,
                                   .evaluate = evaluate,
                                   .hessian = exact ? hessian : NULL};
    assert_ok(toise_minimize(context, part("optimizer.trust_regions{ tolerance = 1e-8 }"), &problem,
                             point, report));
    assert_string_equal(toise_map_get(report, "stop").string, "converged");
    assert_true(toise_map_get(report, "iterations").number <= 15);
    double cost = 0;
    double gradient[ENTRIES];
    assert_ok(evaluate(&state, context, point, &cost, gradient));
    assert_near(cost, minimum, 1e-12);
    return state.evaluations;
}

static void a_problems_own_hessian_gives_the_same_minimum_in_fewer_evaluations(void **state)
{
    assert_true(2 * solve("manifold.sphere{}", true, -3) < solve("manifold.sphere{}", false, -3));
    assert_true(2 * solve("manifold.grassmann{}", true, -5.5) <
                solve("manifold.grassmann{}", false, -5.5));
}

static void a_manifold_without_the_slot_has_a_hessian_too(void **state)
{
    assert_true(2 * solve("manifold.stiefel{}", true, -5.5) <
                solve("manifold.stiefel{}", false, -5.5));
}

static toise_status copy_product(const void *self, toise_context *own, toise_manifold_call *call)
{
    toise_copy(call->other_matrix, toise_shaped(call, call->result));
    return TOISE_OK;
}

static void expect_broken(toise_manifold wrong, const char *slot)
{
    wrong.name = "wrong";
    assert_ok(toise_plugin_register(context, &wrong, NULL));
    assert_fails(toise_check_part(context, part("manifold.wrong{}")), TOISE_BAD_PLUGIN, slot);
}

static void the_checks_catch_a_curved_manifold_with_the_slots_of_a_flat_one(void **state)
{
    toise_manifold sphere = *(const toise_manifold *)toise_part_plugin(part("manifold.sphere{}"));
    sphere.hessian = copy_product;
    expect_broken(sphere, "`hessian`");
    toise_manifold spd = *(const toise_manifold *)toise_part_plugin(part("manifold.spd{}"));
    spd.velocity = spd.matrix;
    expect_broken(spd, "`velocity`");
}

RUN_TESTS(TEST(the_checks_catch_a_curved_manifold_with_the_slots_of_a_flat_one),
          TEST(a_problems_own_hessian_gives_the_same_minimum_in_fewer_evaluations),
          TEST(a_manifold_without_the_slot_has_a_hessian_too));
