/* Data sets from columns in memory, and the columns behind their features. */
#include "support/harness.h"

#include <string.h>
#include <toise/texts.h>

enum { ROWS = 6 };

static const double ids[ROWS] = {31, 12, 40, 7, 25, 18};
static const double ages[ROWS] = {30, NAN, 50, 20, 60, 40};
static const double prices[ROWS] = {1.5, 2.5, 3.5, 4.5, 5.5, 6.5};
static const char *const plans[ROWS] = {"NA", "pro", NULL, "pro", "NA", "pro"};
static const char *const answers[ROWS] = {"1.0", "1", "1", "1.0", "1", "1"};

static const toise_column columns[] = {{.name = "id", .numbers = ids},
                                       {.name = "age", .numbers = ages},
                                       {.name = "plan", .texts = plans},
                                       {.name = "price", .numbers = prices},
                                       {.name = "answer", .texts = answers}};

static toise_map *inferring(void)
{
    toise_map *options = new_map();
    assert_ok(toise_map_set(context, options, "infer", toise_boolean(true)));
    return options;
}

static const toise_data *build(int64_t rows, int64_t count, const toise_column *given,
                               const toise_map *options)
{
    toise_data *data;
    assert_ok(toise_data_from_columns(context, rows, count, given, options, &data));
    assert_ok(toise_hold(context, data));
    return data;
}

static void roles_are_inferred_as_in_a_file(void **state)
{
    const toise_data *data = build(ROWS, 5, columns, inferring());
    assert_string_equal(toise_map_get(data->schema, "roles").string, "dncnl");
    assert_string_equal(toise_list_get(data->features, 1).string, "plan=NA");
    assert_int_equal(data->class_count, 2);
    double first_row[] = {30, 1, 0, 1.5};
    assert_matrix_near(toise_rows(data->x, 0, 1), toise_view(first_row, 1, 4), 0);
    assert_true(isnan(toise_row(data->x, 1)[0]) && isnan(toise_row(data->x, 2)[2]));

    int64_t first[4];
    const int64_t expected[] = {-1, 1, 1, -1};
    toise_data_categories(data, first);
    assert_memory_equal(first, expected, sizeof first);
    toise_data_categories(random_data(4, 2, 2), first);
    assert_true(first[0] == -1 && first[1] == -1);
}

static void a_query_is_matched_by_name(void **state)
{
    const toise_data *data = build(ROWS, 4, columns, inferring());
    assert_memory_equal(data->targets, prices, sizeof prices);
    toise_map *like;
    toise_map *options = inferring();
    assert_ok(toise_data_like(context, data, &like));
    assert_ok(toise_hold(context, like));
    assert_ok(toise_map_set(context, options, "like", toise_map_value(like)));
    const toise_column reordered[] = {columns[2], columns[1]};
    double row[] = {30, 1, 0};
    assert_matrix_near(build(1, 2, reordered, options)->x, toise_view(row, 1, 3), 0);
}

static void dates_text_and_weights_have_their_types(void **state)
{
    const double seconds[] = {20240105, 1704412800.5};
    const char *const notes[] = {"the card was lost", NULL};
    const toise_column typed[] = {{.name = "when", .numbers = seconds},
                                  {.name = "note", .texts = notes},
                                  {.name = "count", .numbers = prices},
                                  {.name = "answer", .texts = plans}};
    toise_map *options = inferring();
    assert_ok(toise_map_set(context, options, "dates", toise_string("when")));
    assert_ok(toise_map_set(context, options, "text", toise_string("note")));
    assert_ok(toise_map_set(context, options, "weight", toise_string("count")));
    const toise_data *data = build(2, 4, typed, options);
    const toise_column_type types[] = {TOISE_COLUMN_DATE, TOISE_COLUMN_TEXT};
    assert_memory_equal(data->column_types, types, sizeof types);
    assert_memory_equal(data->times, seconds, sizeof seconds);
    assert_memory_equal(data->weights, prices, 2 * sizeof *prices);
    toise_text found[2];
    assert_ok(toise_texts_find(context, toise_columns(data->x, 1, 1), found));
    assert_true(found[0].length == (int64_t)strlen(notes[0]) && found[1].length == 0);
    assert_memory_equal(found[0].bytes, notes[0], strlen(notes[0]));
}

/* A model of release 1.1 may have up to 250 indicators for one column. */
static void a_schema_of_many_indicators_reads_its_queries(void **state)
{
    enum { LEVELS = 250 };
    toise_list *levels = new_list();
    toise_list *levels_by_column = new_list();
    const char *name = NULL;
    for (int k = 0; k < LEVELS; k++) {
        assert_ok(toise_sprintf(context, &name, "K%03d", k));
        assert_ok(toise_list_add(context, levels, toise_string(name)));
    }
    assert_ok(toise_list_add(context, levels_by_column, toise_list_value(levels)));
    toise_map *schema = new_map();
    toise_map *like = new_map();
    toise_map *options = inferring();
    assert_ok(toise_map_set(context, schema, "roles", toise_string("cl")));
    assert_ok(toise_map_set(context, schema, "levels", toise_list_value(levels_by_column)));
    assert_ok(toise_map_set(context, like, "inputs", toise_number(LEVELS)));
    assert_ok(toise_map_set(context, like, "schema", toise_map_value(schema)));
    assert_ok(toise_map_set(context, options, "like", toise_map_value(like)));
    double row[LEVELS] = {[LEVELS - 1] = 1};
    const toise_data *query = build(1, 1, &(toise_column){.texts = &name}, options);
    assert_matrix_near(query->x, toise_view(row, 1, LEVELS), 0);
    assert_null(query->column_types);
}

static void faulty_columns_are_named(void **state)
{
    toise_data *data;
    toise_map *strict = new_map();
    assert_ok(toise_map_set(context, strict, "infer", toise_boolean(false)));
    assert_fails(toise_data_from_columns(context, ROWS, 5, columns, strict, &data), TOISE_INVALID,
                 "row 2, column 3 (\"plan\")");
    const toise_column empty[] = {columns[0], {.name = "nothing"}};
    assert_fails(toise_data_from_columns(context, ROWS, 2, empty, NULL, &data), TOISE_INVALID,
                 "column 2");
    assert_fails(toise_data_from_columns(context, 0, 5, columns, NULL, &data), TOISE_INVALID,
                 "one row");
}

RUN_TESTS(TEST(roles_are_inferred_as_in_a_file), TEST(a_query_is_matched_by_name),
          TEST(dates_text_and_weights_have_their_types),
          TEST(a_schema_of_many_indicators_reads_its_queries), TEST(faulty_columns_are_named));
