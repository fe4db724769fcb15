/* Weights, times and column types: checked, carried everywhere, and never ignored by a learner. */
#include "support/harness.h"

#include <math.h>
#include <toise/learner.h>
#include <toise/online.h>

enum { ROWS = 24, COLUMNS = 3 };

static const toise_column_type types[COLUMNS] = {TOISE_COLUMN_NUMBER, TOISE_COLUMN_DATE,
                                                 TOISE_COLUMN_TEXT};

/* Row i has the weight i + 1 and the time 60 i. */
static const toise_data *full_data(void)
{
    double weights[ROWS];
    double times[ROWS];
    for (int i = 0; i < ROWS; i++) {
        weights[i] = i + 1;
        times[i] = 60 * i;
    }
    toise_data description = *random_data(ROWS, COLUMNS, 2);
    description.weights = weights;
    description.times = times;
    description.column_types = types;
    return new_data(description);
}

/* Takes over a data set that was made from full_data. */
static void assert_weights_and_times_follow_rows(const toise_data *data)
{
    assert_ok(toise_hold(context, data));
    assert_true(data->x.rows > 0);
    for (int64_t i = 0; i < data->x.rows; i++) {
        const double source = (double)(data->source_rows ? data->source_rows[i] : i);
        assert_near(data->weights[i], source + 1, 0);
        assert_near(data->times[i], 60 * source, 0);
    }
}

static void subsets_folds_and_noisy_copies_keep_weights_times_and_types(void **state)
{
    const toise_data *data = full_data();
    for (uint64_t seed = 1; seed <= 5; seed++) {
        toise_data *made[6];
        assert_ok(toise_data_split(context, data, 0.6, seed, &made[0], &made[1]));
        assert_ok(toise_data_fold(context, made[0], 3, 1, seed, &made[2], &made[3]));
        assert_ok(toise_data_mislabel(context, data, 0.2, seed, NULL, &made[4]));
        assert_ok(toise_data_rows(context, made[0], 3, (const int64_t[]){5, 0, 5}, &made[5]));
        for (int i = 0; i < 6; i++) {
            assert_weights_and_times_follow_rows(made[i]);
            assert_memory_equal(made[i]->column_types, types, sizeof types);
        }
    }
}

static void an_embedding_keeps_weights_and_times_and_has_only_numbers(void **state)
{
    toise_data *embedded = NULL;
    assert_ok(toise_data_embed(context, full_data(), random_data(ROWS, 5, 2)->array, &embedded));
    assert_weights_and_times_follow_rows(embedded);
    assert_null(embedded->column_types);
}

static void assert_refused(toise_data description, const char *cause)
{
    toise_data *data = NULL;
    description.size = sizeof description;
    description.array = random_data(2, 1, 2)->array;
    assert_fails(toise_data_new(context, &description, &data), TOISE_INVALID, cause);
}

static void bad_weights_times_and_types_are_refused_with_their_place(void **state)
{
    assert_refused((toise_data){.weights = (double[]){1, -2}}, "row 2 has a negative weight");
    assert_refused((toise_data){.weights = (double[]){NAN, 1}}, "row 1 has no finite weight");
    assert_refused((toise_data){.weights = (double[]){1, INFINITY}}, "row 2 has no finite weight");
    assert_refused((toise_data){.times = (double[]){0, NAN}}, "row 2 has no finite time");
    assert_refused((toise_data){.column_types = (toise_column_type[]){TOISE_COLUMN_TEXT + 1}},
                   "column 1 has an unknown type");
}

static toise_status fit(const void *self, toise_context *own, toise_fitting *fitting)
{
    return toise_add_linear_stage(own, fitting, NULL, NULL, NULL);
}

static void assert_needs_flag(const toise_data *data, uint32_t flag, const char *cause)
{
    toise_model *model = NULL;
    toise_online *online = NULL;
    if (flag != TOISE_TAKES_COLUMNS) { /* Typed columns are turned into numbers instead. */
        assert_fails(toise_fit(context, part("nca"), data, 1, &model), TOISE_INVALID, cause);
    }
    assert_ok(toise_online_new(context, part("rml{ lambda = 1 }"), 1, &online));
    assert_ok(toise_hold(context, online));
    assert_fails(toise_online_update(context, online, data), TOISE_INVALID, cause);

    const toise_learner able = {TOISE_DESCRIBE(toise_learner, "learner", "able"), .flags = flag,
                                .fit = fit};
    assert_ok(toise_plugin_register(context, &able, NULL));
    fit_model("able", data);
}

static void a_learner_gets_weights_or_typed_columns_only_if_it_has_the_flag(void **state)
{
    toise_data description = *full_data();
    description.column_types = (const toise_column_type[COLUMNS]){TOISE_COLUMN_NUMBER};
    assert_needs_flag(new_data(description), TOISE_TAKES_WEIGHTS, "cannot honour");
    description.weights = NULL;
    description.column_types = types;
    assert_needs_flag(new_data(description), TOISE_TAKES_COLUMNS, "column 2 holds dates");
}

static toise_data four_rows(void)
{
    return *data_from(toise_view((double[]){1, 2, 3, 4}, 4, 1),
                      (const char *[]){"a", "b", "a", "b"});
}

/* Journals keep hashes. These are what release 1.1 computes. */
static void data_without_weights_times_or_types_keep_their_hash(void **state)
{
    toise_data description = four_rows();
    assert_int_equal(toise_data_hash(new_data(description), 1), 0x9a12e2e486466cdd);
    description.labels = NULL;
    description.targets = (const double[]){5, 6, 7, 8};
    description.triplets = (toise_triplets){1, (const int64_t[]){0, 1, 2}};
    assert_int_equal(toise_data_hash(new_data(description), 1), 0xfa13ad334e0e7ce7);
}

static void the_hash_tells_targets_weights_times_and_types_apart(void **state)
{
    const double numbers[] = {5, 6, 7, 8};
    const double others[] = {5, 6, 7, 9};
    enum { VARIANTS = 8 };
    const toise_data *const variants[VARIANTS] = {&(toise_data){0},
                                                  &(toise_data){.targets = numbers},
                                                  &(toise_data){.weights = numbers},
                                                  &(toise_data){.weights = others},
                                                  &(toise_data){.times = numbers},
                                                  &(toise_data){.times = others},
                                                  &(toise_data){.column_types = &types[1]},
                                                  &(toise_data){.column_types = &types[2]}};
    uint64_t hashes[VARIANTS];
    for (size_t i = 0; i < VARIANTS; i++) {
        toise_data description = *variants[i];
        description.array = four_rows().array;
        hashes[i] = toise_data_hash(new_data(description), 1);
        for (size_t j = 0; j < i; j++) {
            assert_int_not_equal(hashes[i], hashes[j]);
        }
    }
}

RUN_TESTS(TEST(subsets_folds_and_noisy_copies_keep_weights_times_and_types),
          TEST(an_embedding_keeps_weights_and_times_and_has_only_numbers),
          TEST(bad_weights_times_and_types_are_refused_with_their_place),
          TEST(a_learner_gets_weights_or_typed_columns_only_if_it_has_the_flag),
          TEST(data_without_weights_times_or_types_keep_their_hash),
          TEST(the_hash_tells_targets_weights_times_and_types_apart));
