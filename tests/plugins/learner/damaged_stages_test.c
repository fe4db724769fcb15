/* The stages of the forest, the network and LMNN's relatives come from files, so they check what
 * they index with. */
#include "support/harness.h"

/* Sets a key of a copy of a map. */
static toise_value with(const toise_map *map, const char *key, toise_value value)
{
    toise_map *copy = NULL;
    assert_ok(toise_map_copy(context, map, &copy));
    assert_ok(toise_hold(context, copy));
    assert_ok(toise_map_set(context, copy, key, value));
    return toise_map_value(copy);
}

static const toise_map *tree_of(const char *learner)
{
    toise_model *model = NULL;
    toise_map *tree = NULL;
    assert_ok(toise_fit(context, part(learner), random_data(60, 3, 3), 1, &model));
    assert_ok(toise_hold(context, model));
    assert_ok(toise_model_to_tree(context, model, &tree));
    assert_ok(toise_hold(context, tree));
    return tree;
}

static const toise_map *last_stage(const toise_map *tree)
{
    const toise_list *stages = toise_map_get(tree, "stages").list;
    return toise_list_get(stages, toise_list_count(stages) - 1).map;
}

/* Opens the model with one entry of its last stage's state replaced. */
static toise_status open_with(const toise_map *tree, const char *key, toise_value value)
{
    const toise_list *stages = toise_map_get(tree, "stages").list;
    const toise_map *last = last_stage(tree);
    toise_list *changed = NULL;
    assert_ok(toise_list_new(context, &changed));
    assert_ok(toise_hold(context, changed));
    for (int64_t i = 0; i + 1 < toise_list_count(stages); i++) {
        assert_ok(toise_list_add(context, changed, toise_list_get(stages, i)));
    }
    const toise_value state = with(toise_map_get(last, "state").map, key, value);
    assert_ok(toise_list_add(context, changed, with(last, "state", state)));
    toise_model *model = NULL;
    const toise_status status =
        toise_model_from_tree(context, with(tree, "stages", toise_list_value(changed)).map, &model);
    toise_release(model);
    return status;
}

static toise_value array_of(toise_matrix matrix)
{
    toise_array *array = NULL;
    assert_ok(toise_array_copy(context, matrix, &array));
    assert_ok(toise_hold(context, array));
    return toise_array_value(array);
}

static toise_status open_with_number(const toise_map *tree, const char *key, double number)
{
    const toise_map *state = toise_map_get(last_stage(tree), "state").map;
    toise_matrix copy;
    assert_ok(toise_scratch_copy(context, toise_map_get(state, key).array->matrix, &copy));
    copy.data[1] = number;
    return open_with(tree, key, array_of(copy));
}

static void every_entry_is_needed_and_every_array_has_one_shape(void **state)
{
    const char *learners[] = {"gb_lmnn{ trees = 3 }", "mm_lmnn{}", "chi2_lmnn{}",
                              "forest{ trees = 3 }"};
    for (int i = 0; i < 4; i++) {
        const toise_map *tree = tree_of(learners[i]);
        const toise_map *kept = toise_map_get(last_stage(tree), "state").map;
        assert_true(toise_map_count(kept) >= 4);
        for (int64_t entry = 0; entry < toise_map_count(kept); entry++) {
            const char *key = toise_map_key(kept, entry);
            const toise_value value = toise_map_at(kept, entry);
            assert_ok(open_with(tree, key, value));
            assert_fails(open_with(tree, key, toise_string("text")), TOISE_INVALID, key);
            if (value.type == TOISE_ARRAY) {
                const toise_matrix a = value.array->matrix;
                const toise_value taller = array_of(zeros(a.rows + 1, a.columns));
                const toise_value wider = array_of(zeros(a.rows, a.columns + 1));
                assert_int_equal(open_with(tree, key, taller), TOISE_INVALID);
                assert_int_equal(open_with(tree, key, wider), TOISE_INVALID);
            } else {
                assert_fails(open_with(tree, key, toise_number(0)), TOISE_INVALID, key);
                assert_fails(open_with(tree, key, toise_number(64)), TOISE_INVALID, key);
            }
        }
    }
}

static void numbers_that_index_must_be_in_range(void **state)
{
    const toise_map *forest = tree_of("gb_lmnn{ trees = 3 }");
    const toise_map *maps = tree_of("mm_lmnn{}");
    const toise_map *mixer = tree_of("chi2_lmnn{}");
    const double wrong[] = {-1, 0.5, 3, 1e300, NAN};
    for (int i = 0; i < 5; i++) {
        assert_fails(open_with_number(forest, "columns", wrong[i]), TOISE_INVALID, "columns");
        assert_fails(open_with_number(maps, "labels", wrong[i]), TOISE_INVALID, "label");
        assert_fails(open_with_number(mixer, "labels", wrong[i]), TOISE_INVALID, "label");
    }
    assert_fails(open_with_number(mixer, "rows", -0.1), TOISE_INVALID, "no share");
    assert_fails(open_with_number(mixer, "components", 2), TOISE_INVALID, "no share");
}

static void a_forest_checks_its_leaves_and_rows(void **state)
{
    const toise_map *tree = tree_of("forest{ trees = 3 }");
    const char *keys[] = {"leaf_sizes", "classes", "labels", "rows"};
    const double wrong[] = {-1, 0.5, 1e300, NAN};
    for (int key = 0; key < 4; key++) {
        for (int i = 0; i < 4; i++) {
            assert_fails(open_with_number(tree, keys[key], wrong[i]), TOISE_INVALID, keys[key]);
        }
    }
    assert_fails(open_with_number(tree, "classes", 3), TOISE_INVALID, "classes");
    assert_fails(open_with_number(tree, "labels", 3), TOISE_INVALID, "labels");
}

static void a_network_checks_its_codes_and_sizes(void **state)
{
    const toise_map *tree = tree_of("network{ epochs = 1 }");
    const char *arrays[] = {"columns", "codes", "parameters", "readouts", "rows", "labels"};
    for (int i = 0; i < 6; i++) {
        assert_fails(open_with(tree, arrays[i], array_of(zeros(2, 7))), TOISE_INVALID, "");
    }
    const double wrong[] = {-1, 0.5, 6, 1e300, NAN};
    for (int i = 0; i < 5; i++) {
        assert_fails(open_with_number(tree, "codes", wrong[i]), TOISE_INVALID, "codes");
    }
    assert_fails(open_with(tree, "columns", array_of(zeros(2, 3))), TOISE_INVALID, "spreads");
    assert_fails(open_with(tree, "dims", toise_number(7)), TOISE_INVALID, "readouts");
    assert_fails(open_with(tree, "map", toise_part_value(part("map.full"))), TOISE_INVALID, "map");
    assert_fails(open_with(tree, "map", toise_part_value(part("map.network"))), TOISE_INVALID,
                 "parameters");
}

RUN_TESTS(TEST(every_entry_is_needed_and_every_array_has_one_shape),
          TEST(numbers_that_index_must_be_in_range), TEST(a_forest_checks_its_leaves_and_rows),
          TEST(a_network_checks_its_codes_and_sizes));
