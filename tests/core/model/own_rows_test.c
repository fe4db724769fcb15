/* A model owns its rows: the host may change or free what it lent for the fit. */
#include "support/harness.h"

#include <toise/random.h>
#include <toise/rows.h>

enum { ROWS = 600, COLUMNS = 1000, FILLED = 3, QUERIES = 10 };

static double doubles[ROWS * COLUMNS];
static float floats[ROWS * COLUMNS];

static const toise_model *fit(const char *learner, toise_array *rows)
{
    int64_t labels[ROWS];
    toise_data *data = NULL;
    for (int64_t i = 0; i < ROWS; i++) {
        labels[i] = i % 2;
    }
    assert_ok(toise_data_from_integers(context, rows, labels, &data));
    const toise_model *model = fit_model(learner, data);
    toise_release(data);
    toise_release(rows);
    return model;
}

/* Fills the host's memory with new numbers. */
static void overwrite(void)
{
    for (int64_t i = 0; i < (int64_t)ROWS * COLUMNS; i++) {
        doubles[i] = toise_random_uniform(toise_stream(context));
        floats[i] = (float)doubles[i];
    }
}

/* Each of the first training rows must still be its own nearest neighbour. */
static void check_survives(const char *learner, toise_array *rows)
{
    const toise_matrix queries = zeros(QUERIES, rows->matrix.columns);
    assert_ok(toise_array_read(context, rows, 0, queries));
    const toise_model *model = fit(learner, rows);
    overwrite();
    int64_t found[QUERIES];
    double distances[QUERIES];
    assert_ok(toise_neighbors(context, model, queries, 1, found, distances));
    for (int64_t i = 0; i < QUERIES; i++) {
        assert_int_equal(found[i], i);
        assert_near(distances[i], 0, 1e-12);
    }
}

static toise_array *lend(toise_lent_rows rows)
{
    toise_array *array = NULL;
    rows.size = sizeof rows;
    assert_ok(toise_array_lend(context, &rows, NULL, &array));
    return array;
}

static void wrapped_doubles_are_copied_by_every_learner_that_keeps_them(void **state)
{
    const char *const learners[] = {"knn", "index", "pipeline{ identity, knn }",
                                    "tune{ knn{ k = 1 }, knn }", "blend{ learners = { knn } }"};
    overwrite();
    for (size_t i = 0; i < sizeof learners / sizeof *learners; i++) {
        toise_array *rows = NULL;
        assert_ok(toise_array_wrap(context, toise_view(doubles, ROWS, 20), NULL, &rows));
        check_survives(learners[i], rows);
    }
}

/* The rows are 4.8 MB of doubles. The lower limits have room for floats, and then for neither. */
static void lent_rows_are_copied_under_any_memory_limit(void **state)
{
    static int64_t starts[ROWS + 1];
    static int32_t indices[ROWS * FILLED];
    for (int32_t i = 0; i < ROWS * FILLED; i++) {
        indices[i] = i % COLUMNS;
        starts[i / FILLED + 1] = i + 1;
    }
    const toise_lent_rows kinds[] = {
        {.type = TOISE_FLOAT32, .values = floats},
        {.type = TOISE_FLOAT64, .values = doubles},
        {.type = TOISE_FLOAT32, .values = floats, .row_starts = starts, .indices = indices},
    };
    const char *const limits[] = {"1G", "30M", "9M"};
    for (size_t limit = 0; limit < sizeof limits / sizeof *limits; limit++) {
        for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
            harness_reopen();
            assert_ok(toise_configure(context, "memory", limits[limit]));
            toise_lent_rows rows = kinds[kind];
            rows.rows = ROWS;
            rows.columns = COLUMNS;
            overwrite();
            check_survives("knn", lend(rows));
        }
    }
}

RUN_TESTS(TEST(wrapped_doubles_are_copied_by_every_learner_that_keeps_them),
          TEST(lent_rows_are_copied_under_any_memory_limit));
