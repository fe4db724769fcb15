/* Each objective against its formula, written out pair by pair. */
#include "support/harness.h"

#include <toise/linalg.h>
#include <toise/objective.h>

enum { TARGETS = 4 };
static const double PUSH = 0.3;

/* `start` is where the objective was bound. */
typedef double (*formula)(const toise_data *data, toise_matrix start, toise_matrix z);

static double distance2(toise_matrix z, int64_t i, int64_t j)
{
    double sum = 0;
    for (int64_t c = 0; c < z.columns; c++) {
        sum +=
            (toise_row(z, i)[c] - toise_row(z, j)[c]) * (toise_row(z, i)[c] - toise_row(z, j)[c]);
    }
    return sum;
}

/* The nearest classmate of i that is farther than `beyond`, or -1. */
static int64_t next_classmate(const toise_data *data, toise_matrix z, int64_t i, double beyond)
{
    int64_t nearest = -1;
    for (int64_t j = 0; j < z.rows; j++) {
        if (j != i && data->labels[j] == data->labels[i] && distance2(z, i, j) > beyond &&
            (nearest < 0 || distance2(z, i, j) < distance2(z, i, nearest))) {
            nearest = j;
        }
    }
    return nearest;
}

static double lmnn_formula(const toise_data *data, toise_matrix start, toise_matrix z)
{
    double sum = 0;
    for (int64_t i = 0; i < z.rows; i++) {
        int64_t j = next_classmate(data, start, i, -1);
        for (int t = 0; t < TARGETS && j >= 0; t++) {
            const double target2 = distance2(z, i, j);
            sum += (1 - PUSH) * target2;
            for (int64_t l = 0; l < z.rows; l++) {
                if (data->labels[l] != data->labels[i]) {
                    sum += PUSH * fmax(0, 1 + target2 - distance2(z, i, l));
                }
            }
            j = next_classmate(data, start, i, distance2(start, i, j));
        }
    }
    return sum;
}

/* log sum_j exp(-d_ij^2) */
static double log_total(toise_matrix z, int64_t i)
{
    double least = INFINITY;
    double total = 0;
    for (int64_t j = 0; j < z.rows; j++) {
        least = j == i ? least : fmin(least, distance2(z, i, j));
    }
    for (int64_t j = 0; j < z.rows; j++) {
        total += j == i ? 0 : exp(least - distance2(z, i, j));
    }
    return log(total) - least;
}

static double nca_formula(const toise_data *data, toise_matrix start, toise_matrix z)
{
    double sum = 0;
    for (int64_t i = 0; i < z.rows; i++) {
        const double shift = log_total(z, i);
        for (int64_t j = 0; j < z.rows; j++) {
            if (j != i && data->labels[j] == data->labels[i]) {
                sum -= exp(-distance2(z, i, j) - shift);
            }
        }
    }
    return sum;
}

static double mcml_formula(const toise_data *data, toise_matrix start, toise_matrix z)
{
    double sum = 0;
    for (int64_t i = 0; i < z.rows; i++) {
        const double shift = log_total(z, i);
        for (int64_t j = 0; j < z.rows; j++) {
            if (j != i && data->labels[j] == data->labels[i]) {
                const double uniform = 1 / (double)(data->class_sizes[data->labels[i]] - 1);
                sum += uniform * (log(uniform) + distance2(z, i, j) + shift);
            }
        }
    }
    return sum;
}

static const struct {
    const char *text;
    formula value;
} objectives[] = {
    {"objective.lmnn{ k = 4, push = 0.3, passes = 1 }", lmnn_formula},
    {"objective.nca{}", nca_formula},
    {"objective.mcml{}", mcml_formula},
};

enum { OBJECTIVES = sizeof objectives / sizeof *objectives };

static toise_binding *bind(int which, const toise_data *data)
{
    toise_binding *binding = NULL;
    assert_ok(toise_objective_bind(context, part(objectives[which].text), data, data->x, &binding));
    return binding;
}

static double evaluate(toise_binding *binding, toise_matrix z, toise_matrix gradient)
{
    double value = NAN;
    assert_ok(toise_objective_evaluate(context, binding, z, &value, gradient));
    return value;
}

/* scale a + step b */
static toise_matrix combine(double scale, toise_matrix a, double step, toise_matrix b)
{
    const toise_matrix sum = zeros(a.rows, a.columns);
    for (int64_t i = 0; i < a.rows * a.columns; i++) {
        sum.data[i] = scale * a.data[i] + step * b.data[i];
    }
    return sum;
}

/* Rows, columns, classes: ragged groups and vectors, and classes of one row to many. */
static const int64_t shapes[][3] = {{3, 2, 2},  {17, 1, 2},   {30, 5, 20},
                                    {64, 8, 3}, {101, 19, 4}, {230, 3, 2}};

static void values_follow_the_formulas_under_every_instruction_set(void **state)
{
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        const toise_data *data = random_data(shapes[s][0], shapes[s][1], shapes[s][2]);
        const toise_matrix noise = random_matrix(data->x.rows, data->x.columns);
        const toise_matrix gradient = zeros(noise.rows, noise.columns);
        const toise_matrix reference = zeros(noise.rows, noise.columns);
        /* From every pair in reach, to a soft-max that would underflow without its shift. */
        const double scales[] = {0, 0.1, 1, 30};
        for (int which = shapes[s][0] < TARGETS; which < OBJECTIVES; which++) {
            for (int i = 0; i < 4; i++) {
                const toise_matrix z = combine(scales[i], data->x, 0.3 * scales[i], noise);
                const double expected = objectives[which].value(data, data->x, z);
                for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa);
                     isa++) {
                    const bool first = isa == TOISE_ISA_REFERENCE;
                    assert_near(evaluate(bind(which, data), z, first ? reference : gradient),
                                expected, 1e-10);
                    assert_matrix_near(first ? reference : gradient, reference, 1e-8);
                }
            }
        }
    }
}

static void gradients_are_the_slopes_of_the_formulas(void **state)
{
    const double step = 1e-6;
    for (size_t s = 1; s < sizeof shapes / sizeof *shapes; s++) {
        const toise_data *data = random_data(shapes[s][0], shapes[s][1], shapes[s][2]);
        const toise_matrix z = random_matrix(data->x.rows, data->x.columns);
        const toise_matrix gradient = zeros(z.rows, z.columns);
        for (int which = 0; which < OBJECTIVES; which++) {
            const toise_matrix direction = random_matrix(z.rows, z.columns);
            const formula value = objectives[which].value;
            evaluate(bind(which, data), z, gradient);
            const double rise = value(data, data->x, combine(1, z, step, direction)) -
                                value(data, data->x, combine(1, z, -step, direction));
            assert_near(toise_dot(context, z.rows * z.columns, gradient.data, direction.data),
                        rise / (2 * step), 1e-4);
        }
    }
}

static void rows_far_from_the_origin_give_the_same_value(void **state)
{
    const toise_data *data = random_data(50, 4, 3);
    const toise_matrix ones = zeros(50, 4);
    toise_fill(ones, 1);
    for (int which = 0; which < OBJECTIVES; which++) {
        assert_near(evaluate(bind(which, data), combine(1, data->x, 1e7, ones), zeros(50, 4)),
                    objectives[which].value(data, data->x, data->x), 1e-7);
    }
}

/* No centring brings these near the origin, where norms and products are accurate. */
static void a_distant_class_does_not_blur_the_others(void **state)
{
    const toise_data *data = random_data(90, 4, 3);
    const toise_matrix z = combine(1, data->x, 0, data->x);
    for (int64_t i = 0; i < z.rows; i += 3) {
        toise_row(z, i)[0] += 1e8;
    }
    for (int which = 0; which < OBJECTIVES; which++) {
        assert_near(evaluate(bind(which, data), z, zeros(90, 4)),
                    objectives[which].value(data, data->x, z), 1e-7);
    }
}

/* A new binding has no active set, so its first evaluation is a full search. */
static void the_active_set_never_misses_a_pair_as_the_rows_move(void **state)
{
    const toise_data *data = random_data(400, 3, 5);
    const toise_matrix gradient = zeros(400, 3);
    const toise_matrix expected = zeros(400, 3);
    for (int which = 0; which < 2; which++) {
        toise_binding *binding = bind(which, data);
        toise_matrix z = combine(8, data->x, 0, data->x);
        for (int step = 0; step < 45; step++) {
            const toise_matrix map =
                combine(step % 9 == 8 ? 0.3 : 0.03, random_matrix(3, 3), 0, zeros(3, 3));
            const toise_matrix moved = combine(1, z, 0.01, random_matrix(400, 3));
            toise_multiply_add(context, TOISE_AB, 1, z, map, moved);
            z = moved;
            if (step % 7 == 6) {
                toise_row(z, step)[0] = toise_row(z, step + 1)[0];
            }
            const double value = evaluate(binding, z, gradient);
            assert_near(value, evaluate(bind(which, data), z, expected), 0);
            assert_matrix_near(gradient, expected, 0);
        }
        bool changed = true;
        assert_ok(toise_objective_refresh(context, binding, z, true, &changed));
        assert_false(changed);
    }
}

static void two_threads_agree_with_one(void **state)
{
    const toise_data *data = random_data(900, 6, 4);
    const toise_matrix gradient = zeros(900, 6);
    const toise_matrix expected = zeros(900, 6);
    for (int which = 0; which < OBJECTIVES; which++) {
        assert_ok(toise_configure(context, "threads", "1"));
        const double value = evaluate(bind(which, data), data->x, expected);
        assert_ok(toise_configure(context, "threads", "2"));
        assert_near(evaluate(bind(which, data), data->x, gradient), value, 1e-12);
        assert_matrix_near(gradient, expected, 1e-10);
    }
}

static void rows_that_overflow_are_outside_the_domain(void **state)
{
    const toise_data *data = random_data(20, 2, 2);
    const toise_matrix huge = combine(1e200, data->x, 0, data->x);
    for (int which = 0; which < OBJECTIVES; which++) {
        double value;
        assert_fails(
            toise_objective_evaluate(context, bind(which, data), huge, &value, zeros(20, 2)),
            TOISE_DOMAIN, "too far apart");
    }
}

RUN_TESTS(TEST(values_follow_the_formulas_under_every_instruction_set),
          TEST(gradients_are_the_slopes_of_the_formulas),
          TEST(rows_far_from_the_origin_give_the_same_value),
          TEST(a_distant_class_does_not_blur_the_others),
          TEST(the_active_set_never_misses_a_pair_as_the_rows_move),
          TEST(two_threads_agree_with_one), TEST(rows_that_overflow_are_outside_the_domain));
