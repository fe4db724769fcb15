#include "support/harness.h"
#include <string.h>
#include <toise/learner.h>

static toise_status parse(const char *text)
{
    toise_part *made = NULL;
    const toise_status status = toise_part_parse(context, text, &made);
    toise_release(made);
    return status;
}

static void text_makes_nested_parts_with_their_defaults(void **state)
{
    const toise_part *made = part("pipeline{ rgml({ loss = loss.student{ dof = 5 }, }), 'knn' }");
    const toise_list *stages = toise_map_get(toise_part_options(made), "stages").list;
    const toise_map *rgml = toise_part_options(toise_list_get(stages, 0).part);
    assert_near(toise_map_get(toise_part_options(toise_map_get(rgml, "loss").part), "dof").number,
                5, 0);
    assert_near(toise_map_get(rgml, "lambda").number, 0.05, 0);
    assert_string_equal(toise_part_plugin(toise_list_get(stages, 1).part)->name, "knn");

    const char *text = NULL;
    assert_ok(toise_value_text(context, toise_part_value(made), &text));
    assert_true(toise_value_hash(toise_part_value(part(text)), 0) ==
                toise_value_hash(toise_part_value(made), 0));
}

static void bad_options_name_their_cause(void **state)
{
    static const char *const cases[][2] = {
        {"knn{ kk = 3 }", "did you mean \"k\""},
        {"identity{ k = 1 }", "takes no options"},
        {"knn{ k = 0 }", "k must be a whole number of at least 1, not 0"},
        {"knn{ k = 2.5 }", "whole number"},
        {"knn{ k = 1e12 }", "too large"},
        {"scale{ spread = 0 }", "above 0"},
        {"scale{ spread = 1e999 }", "not finite"},
        {"knn{ weights = 'equal' }", "\"uniform\" or \"distance\""},
        {"rgml{ loss = kernel.rbf }", "a loss, not the kernel rbf"},
        {"pipeline{ scale, loss.tyler }", "item 2"},
        {"pipeline", "required"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_fails(parse(cases[i][0]), TOISE_INVALID, cases[i][1]);
    }
}

static void bad_text_says_where(void **state)
{
    assert_fails(parse(""), TOISE_INVALID, "the name of a part");
    assert_fails(parse("knn{ k = 3"), TOISE_INVALID, "at the end");
    assert_fails(parse("knn{ k = ? }"), TOISE_INVALID, "a value at \"? }\"");
    assert_fails(parse("knn{ weights = 'uniform }"), TOISE_INVALID, "closing quote");
    assert_fails(parse("knn{ weights = 'a\\q' }"), TOISE_INVALID, "a quote, a backslash or");
    assert_fails(parse("knn{ weights = 'a\\"), TOISE_INVALID, "a byte's number at the end");
    assert_fails(parse("knn{ weights = 'a\\'\\\\\\0651' }"), TOISE_INVALID, "a'\\\\A1");
    assert_fails(parse("knn knn"), TOISE_INVALID, "the end");

    char deep[10004] = "knn";
    memset(deep + 3, '{', 10000);
    assert_fails(parse(deep), TOISE_INVALID, "nested more than 100 deep");
}

static toise_status fit_nothing(const void *self, toise_context *own, toise_fitting *fitting)
{
    return TOISE_OK;
}

static void a_host_registers_a_plugin_and_a_broken_one_is_refused(void **state)
{
    static toise_learner idle = {TOISE_DESCRIBE(toise_learner, "learner", "idle")};
    assert_fails(toise_plugin_register(context, &idle, NULL), TOISE_BAD_PLUGIN, "\"fit\"");
    idle.fit = fit_nothing;
    idle.abi_major = 7;
    assert_fails(toise_plugin_register(context, &idle, NULL), TOISE_BAD_PLUGIN, "major 7");
    idle.abi_major = TOISE_ABI_MAJOR;
    assert_ok(toise_plugin_register(context, &idle, NULL));

    toise_model *model = NULL;
    assert_fails(toise_fit(context, part("idle"), random_data(9, 2, 3), 1, &model),
                 TOISE_BAD_PLUGIN, "added no stage");
}

static void a_name_is_never_a_path(void **state)
{
    const toise_plugin *plugin = NULL;
    assert_int_not_equal(toise_plugin_find(context, "loss", "../loss/tyler", &plugin), TOISE_OK);
    assert_int_not_equal(toise_plugin_find(context, "loss/../loss", "tyler", &plugin), TOISE_OK);
    assert_null(plugin);
}

RUN_TESTS(TEST(text_makes_nested_parts_with_their_defaults), TEST(bad_options_name_their_cause),
          TEST(bad_text_says_where), TEST(a_host_registers_a_plugin_and_a_broken_one_is_refused),
          TEST(a_name_is_never_a_path));
