/* Descriptors and stages from older and newer releases, and from authors who know neither. */
#include "support/harness.h"

#include <string.h>
#include <toise/loss.h>
#include <toise/measure.h>

static toise_status evaluate(const void *self, toise_context *own, toise_loss_block *block)
{
    return TOISE_OK;
}

static void a_plugin_for_a_newer_toise_is_refused_with_both_versions(void **state)
{
    toise_loss loss = {TOISE_DESCRIBE(toise_loss, "loss", "future"), .evaluate = evaluate};
    const char *ours = NULL;
    assert_ok(toise_sprintf(context, &ours, "has ABI 2.%d", TOISE_ABI_MINOR));
    loss.abi_minor = 99;
    assert_fails(toise_plugin_register(context, &loss, NULL), TOISE_BAD_PLUGIN, "ABI 2.99");
    assert_fails(toise_plugin_register(context, &loss, NULL), TOISE_BAD_PLUGIN, ours);
    loss.abi_minor = 0;
    loss.flags = 1U << 20;
    assert_fails(toise_plugin_register(context, &loss, NULL), TOISE_BAD_PLUGIN, "flags");
    assert_fails(toise_plugin_register(context, &loss, NULL), TOISE_BAD_PLUGIN, ours);
    loss.flags = TOISE_LINEAR | TOISE_SERIAL;
    assert_ok(toise_plugin_register(context, &loss, NULL));
}

/* A learner that doubles its rows, and happens to keep the keys that linear stages use. */
static toise_status fit(const void *self, toise_context *own, toise_fitting *fitting)
{
    toise_map *kept = NULL;
    TOISE_HOLD(own, kept, toise_map_new(own, &kept));
    TOISE_TRY(toise_map_set(own, kept, "linear", toise_boolean(true)));
    return toise_add_stage(own, fitting, kept);
}

static toise_status open_stage(void *stage, toise_context *own, toise_opening *opening)
{
    return TOISE_OK;
}

static toise_status transform(const void *stage, toise_context *own, toise_query *query)
{
    for (int64_t i = 0; i < query->x.rows; i++) {
        toise_row(query->result, i)[0] = 2 * toise_row(query->x, i)[0];
    }
    return TOISE_OK;
}

static const toise_learner doubler = {TOISE_DESCRIBE(toise_learner, "learner", "doubler"),
                                      .fit = fit, .open = open_stage, .transform = transform};

static void the_slots_that_an_older_descriptor_lacks_are_null(void **state)
{
    toise_learner older = doubler;
    older.size = offsetof(toise_learner, predict_numbers);
    older.predict_numbers = transform; /* Past its size, so it must not be read. */
    const toise_plugin *plugin = NULL;
    assert_ok(toise_plugin_register(context, &older, &plugin));
    assert_true(((const toise_learner *)plugin)->predict_numbers == NULL);
    older.size = offsetof(toise_learner, fit);
    assert_fails(toise_plugin_register(context, &older, NULL), TOISE_BAD_PLUGIN, "slot \"fit\"");
    older.size -= sizeof(void *);
    assert_fails(toise_plugin_register(context, &older, NULL), TOISE_BAD_PLUGIN, "too short");
}

static void no_key_of_a_state_means_anything_to_the_library(void **state)
{
    toise_model *loaded = NULL;
    toise_map *tree = NULL;
    assert_ok(toise_plugin_register(context, &doubler, NULL));
    const toise_model *fitted = fit_model("doubler", random_data(4, 1, 2));
    assert_ok(toise_model_to_tree(context, fitted, &tree));
    assert_ok(toise_hold(context, tree));
    assert_ok(toise_model_from_tree(context, tree, &loaded));
    assert_ok(toise_hold(context, loaded));
    const toise_model *const models[] = {fitted, loaded};
    for (int i = 0; i < 2; i++) {
        const toise_matrix z = zeros(1, 1);
        assert_ok(toise_transform(context, models[i], toise_view((double[]){3}, 1, 1), z));
        assert_near(z.data[0], 6, 0);
    }
}

static void a_description_is_read_no_further_than_its_size(void **state)
{
    const double targets[] = {1, 2, 3, 4};
    const toise_data older = {.size = offsetof(toise_data, weights),
                              .array = random_data(4, 1, 2)->array,
                              .targets = targets,
                              .weights = targets};
    toise_data *data = NULL;
    assert_ok(toise_data_new(context, &older, &data));
    assert_ok(toise_hold(context, data));
    assert_near(data->targets[3], 4, 0);
    assert_null(data->weights);
}

RUN_TESTS(TEST(a_plugin_for_a_newer_toise_is_refused_with_both_versions),
          TEST(the_slots_that_an_older_descriptor_lacks_are_null),
          TEST(no_key_of_a_state_means_anything_to_the_library),
          TEST(a_description_is_read_no_further_than_its_size));
