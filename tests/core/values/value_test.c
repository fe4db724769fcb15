#include "support/harness.h"
#include <stdio.h>

static toise_list *list_of(toise_value item)
{
    toise_list *list = new_list();
    assert_ok(toise_list_add(context, list, item));
    return list;
}

static void a_map_keeps_its_keys_in_order_and_copies_strings(void **state)
{
    toise_map *map = new_map();
    char key[16];
    for (int i = 0; i < 1000; i++) {
        snprintf(key, sizeof key, "key %d", 999 - i);
        assert_ok(toise_map_set(context, map, key, toise_string(key)));
    }
    assert_ok(toise_map_set(context, map, "key 990", toise_number(5)));
    assert_int_equal(toise_map_count(map), 1000);
    assert_int_equal(toise_map_find(map, "key 990"), 9);
    assert_near(toise_map_at(map, 9).number, 5, 0);
    assert_string_equal(toise_map_key(map, 0), "key 999");
    assert_string_equal(toise_map_get(map, "key 500").string, "key 500");
    assert_int_equal(toise_map_get(map, "key 1000").type, TOISE_NIL);
    assert_int_equal(toise_list_get(NULL, 0).type, TOISE_NIL);
}

static void nesting_stops_at_the_limit(void **state)
{
    toise_list *list = list_of(toise_nil());
    for (int depth = 1; depth < TOISE_MAX_DEPTH; depth++) {
        list = list_of(toise_list_value(list));
    }
    assert_fails(toise_map_set(context, new_map(), "deep", toise_list_value(list)), TOISE_INVALID,
                 "nested");
}

static void checked_getters_name_the_key(void **state)
{
    toise_map *map = new_map();
    const toise_matrix a = zeros(2, 3);
    toise_matrix found;
    int64_t count = 0;
    assert_ok(toise_map_set_matrix(context, map, "good", a));
    a.data[4] = NAN;
    assert_ok(toise_map_set_matrix(context, map, "bad", a));
    assert_ok(toise_map_set(context, map, "half", toise_number(1.5)));
    assert_ok(toise_expect_matrix(context, map, "good", 2, -1, &found));
    assert_int_equal(found.columns, 3);
    assert_fails(toise_expect_matrix(context, map, "good", 3, 3, &found), TOISE_INVALID, "good");
    assert_fails(toise_expect_matrix(context, map, "bad", 2, 3, &found), TOISE_INVALID, "finite");
    assert_fails(toise_expect_matrix(context, map, "none", 2, 3, &found), TOISE_INVALID, "none");
    assert_fails(toise_expect_integer(context, map, "half", 0, 9, &count), TOISE_INVALID, "half");
}

static void a_value_is_written_as_lua(void **state)
{
    toise_map *map = new_map();
    const char *text = NULL;
    assert_ok(toise_map_set(context, map, "x", toise_number(0.1)));
    assert_ok(toise_map_set(context, map, "a b", toise_string("say \"hi\"")));
    assert_ok(toise_map_set(context, map, "on", toise_list_value(list_of(toise_boolean(true)))));
    assert_ok(toise_value_text(context, toise_map_value(map), &text));
    assert_string_equal(text, "{ x = 0.1, [\"a b\"] = \"say \\\"hi\\\"\", on = { true } }");
}

static void a_hash_follows_the_content(void **state)
{
    const uint64_t one = toise_value_hash(toise_part_value(part("knn{ k = 5 }")), 0);
    assert_true(one == toise_value_hash(toise_part_value(part("knn")), 0));
    assert_true(one != toise_value_hash(toise_part_value(part("knn{ k = 4 }")), 0));
    assert_true(one != toise_value_hash(toise_part_value(part("knn")), 1));
}

RUN_TESTS(TEST(a_map_keeps_its_keys_in_order_and_copies_strings), TEST(nesting_stops_at_the_limit),
          TEST(checked_getters_name_the_key), TEST(a_value_is_written_as_lua),
          TEST(a_hash_follows_the_content));
