/* Rows that a host lends, or computes on demand. */
#include "support/harness.h"

#include <toise/kit/blocks.h>
#include <toise/neighbors.h>

static const toise_array *lend(toise_lent_rows rows)
{
    toise_array *array = NULL;
    rows.size = sizeof rows;
    assert_ok(toise_array_lend(context, &rows, NULL, &array));
    assert_ok(toise_hold(context, array));
    return array;
}

static const toise_model *fit(const char *learner, const toise_array *rows, const int64_t *labels)
{
    toise_data *data = NULL;
    assert_ok(toise_data_from_integers(context, rows, labels, &data));
    assert_ok(toise_hold(context, data));
    return fit_model(learner, data);
}

static void floats_with_a_stride_and_integer_labels_make_a_classifier(void **state)
{
    static const float values[] = {0, 0, NAN, 9, 9, NAN, 0, 1, NAN};
    const toise_array *rows = lend((toise_lent_rows){
        .type = TOISE_FLOAT32, .values = values, .rows = 3, .columns = 2, .stride = 3});
    const toise_model *model = fit("knn{ k = 1 }", rows, (const int64_t[]){10, -3, 10});
    int32_t label = 0;
    assert_ok(toise_predict(context, model, toise_view((const double[]){1, 1}, 1, 2), &label));
    assert_int_equal(label, 1);
    assert_string_equal(toise_list_get(toise_model_classes(model), 0).string, "-3");
    assert_string_equal(toise_list_get(toise_model_classes(model), 1).string, "10");
}

static void sparse_products_and_moments_are_those_of_the_dense_rows(void **state)
{
    const toise_array *rows = lend((toise_lent_rows){.type = TOISE_FLOAT32,
                                                     .values = (const float[]){2, 1, 4, -3},
                                                     .rows = 3,
                                                     .columns = 3,
                                                     .row_starts = (const int64_t[]){0, 2, 2, 4},
                                                     .indices = (const int32_t[]){2, 0, 0, 2}});
    const double center[] = {1, 2, 3};
    const toise_matrix centred =
        toise_view((const double[]){0, -2, -1, -1, -2, -3, 3, -2, -6}, 3, 3);
    const toise_matrix b = random_matrix(3, 5);
    const toise_matrix got = random_matrix(3, 5);
    const toise_matrix expected = zeros(3, 5);
    for (toise_product product = TOISE_AB; product <= TOISE_ATB; product++) {
        toise_multiply(context, product, centred, b, expected);
        assert_ok(toise_array_multiply(context, product, rows, center, b, got));
        assert_matrix_near(got, expected, 1e-14);
    }
    toise_column_moments moments;
    assert_ok(toise_measure_array(context, rows, &moments));
    assert_near(moments.mean[0], 5.0 / 3, 1e-15);
    assert_near(moments.variance[0], 17.0 / 3 - 25.0 / 9, 1e-15);
    assert_int_equal(moments.varying_count, 2);
}

static void bad_rows_are_refused_by_their_place(void **state)
{
    toise_array *array = NULL;
    toise_lent_rows rows = {.size = sizeof rows,
                            .type = TOISE_FLOAT32,
                            .values = (const float[]){1, 2, INFINITY, 4},
                            .rows = 2,
                            .columns = 2};
    assert_fails(toise_array_lend(context, &rows, NULL, &array), TOISE_DOMAIN, "row 2, column 1");
    rows.row_starts = (const int64_t[]){0, 2, 1};
    assert_fails(toise_array_lend(context, &rows, NULL, &array), TOISE_INVALID, "`indices`");
    rows.indices = (const int32_t[]){1, 1};
    assert_fails(toise_array_lend(context, &rows, NULL, &array), TOISE_INVALID, "ends before");
    rows.row_starts = (const int64_t[]){0, 2, 2};
    assert_fails(toise_array_lend(context, &rows, NULL, &array), TOISE_INVALID, "two entries");
    rows.indices = (const int32_t[]){1, 2};
    assert_fails(toise_array_lend(context, &rows, NULL, &array), TOISE_INVALID, "column 3");
}

/* Row i is (i, 1, 0, 0, ...). */
static toise_status count_up(const void *state, toise_context *own, const int64_t *rows,
                             toise_matrix to)
{
    toise_fill(to, 0);
    for (int64_t i = 0; i < to.rows; i++) {
        toise_row(to, i)[0] = (double)rows[i];
        toise_row(to, i)[1] = 1;
    }
    return TOISE_OK;
}

static const toise_array *counting_rows(int64_t rows, int64_t columns)
{
    const toise_row_source source = {
        .size = sizeof source, .rows = rows, .columns = columns, .read = count_up};
    toise_array *array = NULL;
    assert_ok(toise_array_from_source(context, &source, &array));
    assert_ok(toise_hold(context, array));
    return array;
}

static void a_large_embedding_is_computed_as_it_is_read(void **state)
{
    const toise_model *model = fit("normalize", counting_rows(5, 2), NULL);
    toise_array *embedded = NULL;
    assert_ok(toise_transform_array(context, model, counting_rows(1 << 30, 2), &embedded));
    assert_ok(toise_hold(context, embedded));
    const toise_matrix row = zeros(1, 2);
    assert_ok(toise_array_read(context, embedded, 3, row));
    assert_matrix_near(row, toise_view((const double[]){3 / sqrt(10), 1 / sqrt(10)}, 1, 2), 1e-15);
    assert_fails(toise_array_read(context, embedded, 1 << 30, row), TOISE_INVALID, "no block");
}

/* The rows are 77 MB of doubles, which makes three blocks. */
static void knn_searches_across_the_blocks_of_rows_that_it_does_not_copy(void **state)
{
    enum { ROWS = 1200, COLUMNS = 8000 };
    static int64_t labels[ROWS] = {1};
    assert_ok(toise_configure(context, "memory", "500M"));
    const toise_model *model = fit("knn", counting_rows(ROWS, COLUMNS), labels);
    assert_true(toise_memory_used(context) < 40000000);
    const toise_matrix query = zeros(1, COLUMNS);
    query.data[0] = 489.6;
    int64_t found[4];
    double distances[4];
    assert_ok(toise_neighbors(context, model, query, 4, found, distances));
    assert_memory_equal(found, ((const int64_t[]){490, 489, 491, 488}), sizeof found);
    assert_near(distances[0], sqrt(1.16), 1e-12);
}

static const toise_array *three_floats(void)
{
    static const float values[] = {0, 5, 2};
    return lend(
        (toise_lent_rows){.type = TOISE_FLOAT32, .values = values, .rows = 3, .columns = 1});
}

static void an_index_takes_lent_rows(void **state)
{
    toise_index *index = NULL;
    int64_t row = -1;
    double distance2 = 0;
    assert_ok(toise_index_new(context, three_floats(), &index));
    assert_ok(toise_hold(context, index));
    const toise_lookup lookup = {.size = sizeof lookup,
                                 .queries = toise_view((const double[]){3}, 1, 1),
                                 .k = 1,
                                 .rows = &row,
                                 .distances2 = &distance2};
    assert_ok(toise_index_search(context, index, &lookup));
    assert_int_equal(row, 2);
    assert_near(distance2, 1, 0);
}

static void a_value_that_holds_lent_rows_says_that_they_are_not_dense(void **state)
{
    toise_map *map = new_map();
    toise_matrix matrix;
    const char *text = NULL;
    assert_ok(toise_map_set(context, map, "x", toise_array_value(three_floats())));
    assert_fails(toise_expect_matrix(context, map, "x", 3, 1, &matrix), TOISE_INVALID, "not dense");
    assert_ok(toise_value_text(context, toise_map_value(map), &text));
    assert_string_equal(text, "{ x = toise.matrix --[[ not dense ]] {} }");
}

static void fields_past_the_size_of_a_description_are_not_read(void **state)
{
    const toise_lent_rows dense = {.size = offsetof(toise_lent_rows, row_starts),
                                   .type = TOISE_FLOAT32,
                                   .values = (const float[]){7},
                                   .rows = 1,
                                   .columns = 1,
                                   .indices = (const int32_t[]){9}};
    toise_array *array = NULL;
    assert_ok(toise_array_lend(context, &dense, NULL, &array));
    assert_ok(toise_hold(context, array));
    assert_false(toise_array_is_sparse(array));
}

RUN_TESTS(TEST(an_index_takes_lent_rows),
          TEST(a_value_that_holds_lent_rows_says_that_they_are_not_dense),
          TEST(fields_past_the_size_of_a_description_are_not_read),
          TEST(floats_with_a_stride_and_integer_labels_make_a_classifier),
          TEST(sparse_products_and_moments_are_those_of_the_dense_rows),
          TEST(bad_rows_are_refused_by_their_place),
          TEST(a_large_embedding_is_computed_as_it_is_read),
          TEST(knn_searches_across_the_blocks_of_rows_that_it_does_not_copy));
