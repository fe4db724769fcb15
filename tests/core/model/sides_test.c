/* Data sets of documents and queries, and models with a map for each. */
#include "support/harness.h"

#include <math.h>

enum { DOCUMENTS = 6, QUERIES = 4, COLUMNS = 3 };

/* Query 1 has no relevant document, and query 3 has a repeated judgement. */
static const toise_data *join(const toise_data *documents, const toise_data *queries)
{
    const toise_judgements judgements = {6, (int64_t[]){3, 5, 0, 2, 1, 1, 3, 5, 2, 4, 0, 1},
                                         (double[]){1, 2, 0, 3, 1, 4}};
    toise_data *data = NULL;
    assert_ok(toise_data_retrieval(context, documents, queries, judgements, &data));
    assert_ok(toise_hold(context, data));
    return data;
}

static const toise_data *pick(const toise_data *data, int64_t count, const int64_t *rows)
{
    toise_data *subset = NULL;
    assert_ok(toise_data_rows(context, data, count, rows, &subset));
    assert_ok(toise_hold(context, subset));
    return subset;
}

static void relevant_judgements_become_sorted_pairs_that_subsets_keep(void **state)
{
    const toise_matrix queries = random_matrix(QUERIES, COLUMNS);
    const toise_data *data =
        join(data_from(random_matrix(DOCUMENTS, COLUMNS), NULL), data_from(queries, NULL));
    assert_int_equal(data->document_count, DOCUMENTS);
    assert_int_equal(data->similar.count, 4);
    assert_memory_equal(data->similar.rows, ((int64_t[]){6, 1, 6, 2, 7, 4, 8, 5}),
                        8 * sizeof(int64_t));
    assert_memory_equal(data->grades, ((double[]){4, 2, 1, 3}), 4 * sizeof(double));
    assert_matrix_near(toise_rows(data->x, 7, 2), toise_rows(queries, 2, 2), 0);
    assert_near(toise_map_get(data->report, "unjudged_queries").number, 1, 0);

    const toise_data *subset = pick(data, 4, (int64_t[]){2, 5, 6, 8});
    assert_int_equal(subset->document_count, 2);
    assert_memory_equal(subset->grades, ((double[]){2, 3}), 2 * sizeof(double));
    assert_int_equal(pick(data, 2, (int64_t[]){2, 5})->document_count, 0);
    assert_int_equal(pick(data, 2, (int64_t[]){6, 2})->document_count, 0);

    toise_data regraded = *data;
    regraded.grades = (double[]){4, 2, 1, 1};
    assert_true(toise_data_hash(new_data(regraded), 0) != toise_data_hash(data, 0));
}

static void floats_are_not_copied_and_read_back_in_any_order(void **state)
{
    static float values[DOCUMENTS * COLUMNS];
    for (int i = 0; i < DOCUMENTS * COLUMNS; i++) {
        values[i] = (float)i;
    }
    const toise_lent_rows lent = {.size = sizeof lent,
                                  .type = TOISE_FLOAT32,
                                  .values = values,
                                  .rows = DOCUMENTS,
                                  .columns = COLUMNS};
    toise_array *array = NULL;
    toise_data *documents = NULL;
    assert_ok(toise_array_lend(context, &lent, NULL, &array));
    assert_ok(toise_hold(context, array));
    assert_ok(toise_data_from_integers(context, array, NULL, &documents));
    assert_ok(toise_hold(context, documents));
    const toise_matrix queries = random_matrix(QUERIES, COLUMNS);
    const toise_data *data = join(documents, data_from(queries, NULL));
    assert_ptr_equal(toise_array_source(pick(data, 2, (int64_t[]){4, 1})->array, NULL)->state,
                     toise_array_source(array, NULL)->state);
    const toise_matrix read = zeros(4, COLUMNS);
    assert_ok(toise_array_read(context, pick(data, 4, (int64_t[]){4, 5, 6, 1})->array, 0, read));
    assert_matrix_near(toise_rows(read, 0, 2), toise_view((double[]){12, 13, 14, 15, 16, 17}, 2, 3),
                       0);
    assert_matrix_near(toise_rows(read, 2, 1), toise_rows(queries, 0, 1), 0);
    assert_matrix_near(toise_rows(read, 3, 1), toise_view((double[]){3, 4, 5}, 1, 3), 0);
}

static void bad_judgements_and_widths_are_refused(void **state)
{
    const toise_data *rows = data_from(random_matrix(QUERIES, COLUMNS), NULL);
    toise_data *data = NULL;
    toise_judgements one = {1, (int64_t[]){0, QUERIES}, NULL};
    assert_fails(toise_data_retrieval(context, rows, rows, one, &data), TOISE_INVALID,
                 "judgement 1 names document 5");
    one = (toise_judgements){1, (int64_t[]){0, 0}, (double[]){NAN}};
    assert_fails(toise_data_retrieval(context, rows, rows, one, &data), TOISE_INVALID, "grade");
    one.grades = (double[]){-1};
    assert_fails(toise_data_retrieval(context, rows, rows, one, &data), TOISE_INVALID,
                 "no document is relevant");
    assert_fails(
        toise_data_retrieval(context, rows, data_from(random_matrix(2, 2), NULL), one, &data),
        TOISE_INVALID, "the queries have 2 columns and the documents 3");
}

/* Multiplies each column by the seed. */
static toise_status fit_times(const void *self, toise_context *own, toise_fitting *fitting)
{
    const double factor = (double)fitting->seed;
    return toise_add_linear_stage(own, fitting, NULL, (double[]){factor, factor, factor}, NULL);
}

/* Doubles the queries, and triples the documents. */
static toise_status fit_sides(const void *self, toise_context *own, toise_fitting *fitting)
{
    toise_model *queries = NULL;
    toise_model *documents = NULL;
    TOISE_HOLD(own, queries, toise_fit(own, part("times"), fitting->data, 2, &queries));
    TOISE_HOLD(own, documents, toise_fit(own, part("times"), fitting->data, 3, &documents));
    return toise_add_sides(own, fitting, queries, documents);
}

static void each_side_takes_its_own_map_between_the_shared_stages(void **state)
{
    static const toise_learner times = {TOISE_DESCRIBE(toise_learner, "learner", "times"),
                                        .fit = fit_times};
    static const toise_learner sided = {TOISE_DESCRIBE(toise_learner, "learner", "sided"),
                                        .fit = fit_sides};
    assert_ok(toise_plugin_register(context, &times, NULL));
    assert_ok(toise_plugin_register(context, &sided, NULL));
    const toise_data *data = join(data_from(random_matrix(DOCUMENTS, COLUMNS), NULL),
                                  data_from(random_matrix(QUERIES, COLUMNS), NULL));
    toise_model *model = NULL;
    toise_map *tree = NULL;
    assert_ok(
        toise_fit(context, part("pipeline{ times, sided, times, sided, index }"), data, 5, &model));
    assert_ok(toise_hold(context, model));
    assert_ok(toise_model_to_tree(context, model, &tree));
    assert_ok(toise_hold(context, tree));
    assert_ok(toise_model_from_tree(context, tree, &model));
    assert_ok(toise_hold(context, model));

    toise_data *embedded = NULL;
    assert_ok(toise_transform_data(context, model, data, &embedded));
    assert_ok(toise_hold(context, embedded));
    for (int64_t i = 0; i < data->x.rows; i++) {
        const double factor = i < DOCUMENTS ? 5 * 3 * 5 * 3 : 5 * 2 * 5 * 2;
        assert_near(toise_row(embedded->x, i)[1], factor * toise_row(data->x, i)[1], 1e-12);
    }
    const toise_matrix query = toise_rows(data->x, DOCUMENTS, 1);
    int64_t rows[DOCUMENTS + 1];
    double distances[DOCUMENTS + 1];
    assert_ok(toise_neighbors(context, model, query, DOCUMENTS, rows, distances));
    for (int rank = 0; rank < DOCUMENTS; rank++) {
        double squares = 0;
        double distance = 0;
        for (int j = 0; j < COLUMNS; j++) {
            squares += pow(100 * query.data[j] - 225 * toise_row(data->x, rows[rank])[j], 2);
        }
        assert_ok(
            toise_distance(context, model, query, toise_rows(data->x, rows[rank], 1), &distance));
        assert_near(distances[rank], sqrt(squares), 1e-9);
        assert_near(distance, sqrt(squares), 1e-9);
    }
    assert_fails(toise_neighbors(context, model, query, DOCUMENTS + 1, rows, distances),
                 TOISE_INVALID, "only 6 rows");
}

RUN_TESTS(TEST(relevant_judgements_become_sorted_pairs_that_subsets_keep),
          TEST(floats_are_not_copied_and_read_back_in_any_order),
          TEST(bad_judgements_and_widths_are_refused),
          TEST(each_side_takes_its_own_map_between_the_shared_stages));
