/* The objectives contrastive and triplet, against their formulas. */
#include "support/harness.h"

#include <toise/objective.h>

enum { ROWS = 150, COLUMNS = 7 };

static double evaluate(const char *text, const toise_data *data, toise_matrix z,
                       toise_matrix gradient)
{
    toise_binding *binding = NULL;
    double value = 0;
    assert_ok(toise_objective_bind(context, part(text), data, z, &binding));
    assert_ok(toise_objective_evaluate(context, binding, z, &value, gradient));
    return value;
}

static const toise_data *with_pairs(toise_matrix x, toise_pairs similar, toise_pairs dissimilar)
{
    toise_array *array = NULL;
    toise_data *data = NULL;
    assert_ok(toise_array_wrap(context, x, NULL, &array));
    assert_ok(toise_hold(context, array));
    const toise_data description = {
        .size = sizeof description, .array = array, .similar = similar, .dissimilar = dissimilar};
    assert_ok(toise_data_new(context, &description, &data));
    assert_ok(toise_hold(context, data));
    return data;
}

static double cosine(toise_matrix z, int64_t i, int64_t j)
{
    const double *a = toise_row(z, i);
    const double *b = toise_row(z, j);
    return toise_dot(context, z.columns, a, b) /
           sqrt(toise_dot(context, z.columns, a, a) * toise_dot(context, z.columns, b, b));
}

static void contrastive_blends_two_log_losses(void **state)
{
    const toise_data *data = random_data(ROWS, COLUMNS, 6);
    double nearest = 0;
    double uniform = 0;
    for (int64_t i = 0; i < ROWS; i++) {
        const double classmates = ROWS / 6.0 - 1;
        double total = 0;
        double share = 0;
        for (int64_t j = 0; j < ROWS; j++) {
            total += j == i ? 0 : exp(cosine(data->x, i, j) / 0.2);
        }
        for (int64_t j = i % 6; j < ROWS; j += 6) {
            const double p = exp(cosine(data->x, i, j) / 0.2) / total;
            share += j == i ? 0 : p;
            uniform -= j == i ? 0 : log(p * classmates) / classmates;
        }
        nearest -= log(share);
    }
    assert_near(evaluate("objective.contrastive{ temperature = 0.2, uniform = 0.25 }", data,
                         data->x, zeros(ROWS, COLUMNS)),
                0.75 * nearest + 0.25 * uniform, 1e-12);
}

/* Rows 0 and 2 share the partner 1, and row 3 has none. */
static void rows_that_share_a_partner_do_not_compete_unless_told_to(void **state)
{
    const toise_matrix z = random_matrix(4, 3);
    const toise_pairs chain = {2, (const int64_t[]){0, 1, 1, 2}};
    const toise_pairs ends = {1, (const int64_t[]){2, 0}};
    double e[4][4];
    for (int i = 0; i < 16; i++) {
        e[i / 4][i % 4] = exp(cosine(z, i / 4, i % 4));
    }
    const double middle = log1p(e[1][3] / (e[1][0] + e[1][2]));
    const char *text = "objective.contrastive{ temperature = 1 }";
    assert_near(evaluate(text, with_pairs(z, chain, (toise_pairs){0}), z, zeros(4, 3)),
                log1p(e[0][3] / e[0][1]) + middle + log1p(e[2][3] / e[2][1]), 1e-12);
    assert_near(evaluate(text, with_pairs(z, chain, ends), z, zeros(4, 3)),
                log1p((e[0][2] + e[0][3]) / e[0][1]) + middle +
                    log1p((e[2][0] + e[2][3]) / e[2][1]),
                1e-12);
}

static const toise_data *with_documents(const toise_data *paired, int64_t count)
{
    toise_data description = *paired;
    toise_data *data = NULL;
    description.document_count = count;
    assert_ok(toise_data_new(context, &description, &data));
    assert_ok(toise_hold(context, data));
    return data;
}

/* Of three documents, query 3 wants the first two, and query 4 the last. */
static void a_query_picks_among_documents_alone(void **state)
{
    const char *text = "objective.contrastive{ temperature = 1 }";
    const toise_matrix z = random_matrix(5, 3);
    const toise_pairs judged = {3, (const int64_t[]){3, 0, 3, 1, 4, 2}};
    const toise_data *data = with_documents(with_pairs(z, judged, (toise_pairs){0}), 3);
    const toise_matrix gradient = zeros(5, 3);
    double e[5][3];
    for (int i = 0; i < 15; i++) {
        e[i / 3][i % 3] = exp(cosine(z, i / 3, i % 3));
    }
    const double value = evaluate(text, data, z, gradient);
    assert_near(value, log1p(e[3][2] / (e[3][0] + e[3][1])) + log1p((e[4][0] + e[4][1]) / e[4][2]),
                1e-12);
    for (int i = 0; i < 15; i++) {
        const toise_matrix moved = zeros(5, 3);
        toise_copy(z, moved);
        moved.data[i] += 1e-7;
        assert_near(gradient.data[i], (evaluate(text, data, moved, zeros(5, 3)) - value) / 1e-7,
                    1e-5);
    }
}

static void single_precision_agrees_on_every_instruction_set(void **state)
{
    const toise_data *labelled = random_data(ROWS, COLUMNS, 100);
    const toise_pairs pairs = {3, (const int64_t[]){0, 149, 149, 3, 130, 20}};
    const toise_pairs judged = {3, (const int64_t[]){90, 0, 90, 89, 149, 0}};
    const toise_data *sets[] = {
        labelled, with_pairs(labelled->x, pairs, (toise_pairs){0}),
        with_documents(with_pairs(labelled->x, judged, (toise_pairs){0}), 90)};
    const toise_matrix z = random_matrix(ROWS, COLUMNS);
    const toise_matrix exact = zeros(ROWS, COLUMNS);
    const toise_matrix rounded = zeros(ROWS, COLUMNS);
    for (int i = 0; i < 3; i++) {
        const double value = evaluate("objective.contrastive{ temperature = 0.02, uniform = 0.5 }",
                                      sets[i], z, exact);
        for (toise_isa isa = 0; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
            assert_near(
                evaluate(
                    "objective.contrastive{ temperature = 0.02, uniform = 0.5, single = true }",
                    sets[i], z, rounded),
                value, 1e-6);
            assert_matrix_near(rounded, exact, 1e-3);
        }
    }
}

/* On a line, with the classes 0, 1, 0, 1. */
static void triplet_takes_each_rows_nearest_match_and_nearest_other(void **state)
{
    const toise_matrix z = toise_view((const double[]){0, 1, 3, 1.5}, 4, 1);
    assert_near(evaluate("objective.triplet{ margin = 1, normalize = false }", random_data(4, 1, 2),
                         z, zeros(4, 1)),
                (1 + 9 - 1) + (1 + 0.25 - 1) + (1 + 9 - 2.25) + 0, 1e-12);
}

RUN_TESTS(TEST(contrastive_blends_two_log_losses),
          TEST(rows_that_share_a_partner_do_not_compete_unless_told_to),
          TEST(a_query_picks_among_documents_alone),
          TEST(single_precision_agrees_on_every_instruction_set),
          TEST(triplet_takes_each_rows_nearest_match_and_nearest_other));
