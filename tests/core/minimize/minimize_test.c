#include "support/harness.h"

#include <string.h>
#include <toise/minimize.h>

static const char *const optimizers[] = {
    "optimizer.lbfgs{ tolerance = 1e-7, max_iterations = 5000 }",
    "optimizer.conjugate_gradient{ tolerance = 1e-7, max_iterations = 5000 }",
    "optimizer.gradient_descent{ tolerance = 1e-7, max_iterations = 50000 }",
};
enum { OPTIMIZERS = 3 };

/* A problem in the plane. */
typedef struct {
    double (*cost)(const double *x, double *gradient);
    double x[2];
    double offset;
    double shift; /* Of the minimum, along x[0]. */
    int evaluations;
    int shifts_left;
    const toise_map *report;
} plane;

static toise_status evaluate(void *state, toise_context *unused, const double *point, double *cost,
                             double *gradient)
{
    plane *problem = state;
    problem->evaluations++;
    *cost = problem->offset +
            problem->cost((const double[]){point[0] - problem->shift, point[1]}, gradient);
    return TOISE_OK;
}

static toise_status refresh(void *state, toise_context *unused, const double *point, bool last,
                            bool *changed)
{
    plane *problem = state;
    *changed = last && problem->shifts_left-- > 0;
    problem->shift += *changed;
    return TOISE_OK;
}

/* Each coordinate is a block, with its own weight. */
static toise_status solve(const char *optimizer, plane *problem)
{
    toise_space blocks[2];
    toise_map *report = new_map();
    assert_ok(toise_space_of(context, part("manifold.euclidean{}"), 1, 1, &blocks[0]));
    blocks[1] = blocks[0];
    problem->report = report;
    const toise_problem product = {.size = sizeof product,
                                   .block_count = 2,
                                   .blocks = blocks,
                                   .weights = (const double[]){4, 0.5},
                                   .state = problem,
                                   .evaluate = evaluate,
                                   .refresh = refresh};
    return toise_minimize(context, part(optimizer), &product, problem->x, report);
}

static double history(const plane *problem, int64_t step, const char *key)
{
    const toise_list *steps = toise_map_get(problem->report, "history").list;
    return toise_map_get(toise_list_get(steps, step).map, key).number;
}

static void assert_stop(const plane *problem, const char *stop)
{
    const int64_t iterations = (int64_t)toise_map_get(problem->report, "iterations").number;
    assert_string_equal(toise_map_get(problem->report, "stop").string, stop);
    assert_int_equal(toise_list_count(toise_map_get(problem->report, "history").list),
                     iterations + 1);
    for (int64_t i = 0; i < iterations && problem->shift == 0; i++) {
        assert_true(history(problem, i + 1, "cost") <= history(problem, i, "cost"));
    }
}

static void assert_reason(const plane *problem, const char *fragment)
{
    assert_stop(problem, "stalled");
    assert_non_null(strstr(toise_map_get(problem->report, "reason").string, fragment));
}

static double rosenbrock(const double *x, double *gradient)
{
    const double valley = x[1] - x[0] * x[0];
    gradient[0] = -400 * x[0] * valley - 2 * (1 - x[0]);
    gradient[1] = 200 * valley;
    return 100 * valley * valley + (1 - x[0]) * (1 - x[0]);
}

static double bowl(const double *x, double *gradient)
{
    gradient[0] = x[0];
    gradient[1] = 30 * x[1];
    return (x[0] * x[0] + 30 * x[1] * x[1]) / 2;
}

static double reversed_bowl(const double *x, double *gradient)
{
    const double cost = bowl(x, gradient);
    toise_scale(context, 2, -1, gradient);
    return cost;
}

/* Not a number unless both are positive; least at (0.001, 1000). */
static double barrier(const double *x, double *gradient)
{
    gradient[0] = 1000 - 1 / x[0];
    gradient[1] = 0.001 - 1 / x[1];
    return 1000 * x[0] + 0.001 * x[1] - log(x[0]) - log(x[1]);
}

static double only_at_origin(const double *x, double *gradient)
{
    gradient[0] = gradient[1] = 1;
    return x[0] == 0 && x[1] == 0 ? 1 : NAN;
}

static double kinked(const double *x, double *gradient)
{
    gradient[0] = copysign(3, x[0] - x[1]);
    gradient[1] = 2 * (x[1] - 2) - gradient[0];
    return 3 * fabs(x[0] - x[1]) + (x[1] - 2) * (x[1] - 2);
}

static void every_optimizer_finds_the_floor_of_rosenbrocks_valley(void **state)
{
    for (int i = 0; i < OPTIMIZERS; i++) {
        plane problem = {.cost = rosenbrock, .x = {-1.2, 1}};
        assert_ok(solve(optimizers[i], &problem));
        assert_stop(&problem, "converged");
        assert_near(problem.x[0], 1, 1e-6);
        assert_near(problem.x[1], 1, 1e-6);
    }
}

static void the_history_starts_at_the_start_and_ignores_the_weights(void **state)
{
    plane problem = {.cost = bowl, .x = {40, 1}};
    assert_ok(solve("optimizer.gradient_descent{ max_iterations = 2 }", &problem));
    assert_stop(&problem, "max_iterations");
    assert_near(toise_map_get(problem.report, "iterations").number, 2, 0);
    assert_near(history(&problem, 0, "cost"), 815, 1e-15);
    assert_near(history(&problem, 0, "gradient"), 50, 1e-15);
}

static void the_search_converges_where_rounding_hides_changes_of_the_cost(void **state)
{
    for (int i = 0; i < OPTIMIZERS; i++) {
        plane problem = {.cost = bowl, .x = {3, 1}, .offset = 1e9};
        assert_ok(solve(optimizers[i], &problem));
        assert_stop(&problem, "converged");
        assert_near(problem.x[0], 0, 1e-7);
    }
}

static void the_search_backs_off_outside_the_domain(void **state)
{
    plane problem = {.cost = barrier, .x = {0.5, 700}};
    assert_ok(solve(optimizers[0], &problem));
    assert_stop(&problem, "converged");
    assert_near(1000 * problem.x[0], 1, 1e-6);
    assert_near(problem.x[1], 1000, 1e-3);
}

static void a_gradient_of_the_wrong_sign_stalls_promptly_where_it_started(void **state)
{
    for (int i = 0; i < OPTIMIZERS; i++) {
        plane problem = {.cost = reversed_bowl, .x = {3, 1}};
        assert_ok(solve(optimizers[i], &problem));
        assert_reason(&problem, "sign");
        assert_true(problem.evaluations < 50);
        assert_near(problem.x[0], 3, 0);
    }
}

static void a_cost_that_is_not_a_number_ends_the_run_with_that_reason(void **state)
{
    plane problem = {.cost = only_at_origin, .x = {1, 1}};
    assert_fails(solve(optimizers[0], &problem), TOISE_DOMAIN, "NaN");
    problem = (plane){.cost = only_at_origin};
    assert_ok(solve(optimizers[0], &problem));
    assert_reason(&problem, "NaN");
    assert_true(problem.evaluations < 50);
}

static void lbfgs_follows_a_kink_to_its_minimum(void **state)
{
    plane problem = {.cost = kinked, .x = {-5, -7}, .offset = 1};
    assert_ok(solve(optimizers[0], &problem));
    assert_reason(&problem, "rounding");
    assert_near(problem.x[0], 2, 1e-4);
    assert_near(problem.x[1], 2, 1e-4);
}

static void a_change_at_the_last_refresh_resumes_the_search(void **state)
{
    plane problem = {.cost = bowl, .x = {3, 1}, .shifts_left = 2};
    assert_ok(solve(optimizers[0], &problem));
    assert_stop(&problem, "converged");
    assert_near(problem.x[0], 2, 1e-6);

    problem = (plane){.cost = bowl, .x = {3, 1}, .shifts_left = 1000000};
    assert_ok(solve("optimizer.lbfgs{ max_iterations = 50 }", &problem));
    assert_stop(&problem, "max_iterations");
}

RUN_TESTS(TEST(every_optimizer_finds_the_floor_of_rosenbrocks_valley),
          TEST(the_history_starts_at_the_start_and_ignores_the_weights),
          TEST(the_search_converges_where_rounding_hides_changes_of_the_cost),
          TEST(the_search_backs_off_outside_the_domain),
          TEST(a_gradient_of_the_wrong_sign_stalls_promptly_where_it_started),
          TEST(a_cost_that_is_not_a_number_ends_the_run_with_that_reason),
          TEST(lbfgs_follows_a_kink_to_its_minimum),
          TEST(a_change_at_the_last_refresh_resumes_the_search));
