/* Which texts the codes take to be equal or alike, in any script. */
#include "texts.h"

/* The inner product of two texts' features, which is 2 for equal ones. Two axes span them both. */
static double likeness(const char *first, const char *second)
{
    const toise_matrix cells = cells_of(2, (const char *[]){first, second});
    const toise_matrix codes = fit((toise_text_problem){.cells = cells, .axes = 2}).codes;
    return toise_dot(context, 2, toise_row(codes, 0), toise_row(codes, 1));
}

static void case_and_form_do_not_matter(void **state)
{
    static const char *const pairs[][2] = {
        {"Lost CARD", "lost card"},
        {" lost \t card\r\n", "lost card"},
        {"LOST\u00a0card\u3000", "lost card"},
        {"Straße", "STRASSE"},
        {"ΟΔΟΣ Москва", "οδος москва"},
        {"Caf\u00c9", "cafe\u0301"},
        {"vie\u0302\u0323t", "vi\u1ec7t"},
        {"\ufb01ne \uff21\uff11", "fine a1"},
        {"hy\u00adphen", "hyphen"},
        {"\u1112\u1161\u11ab", "\ud55c"},
        {"CAF\xc9 \xff", "café ÿ"},
        {"cut \xe4\xba", "cut äº"},
        {"\ufdfa", "\u0635\u0644\u0649 \u0627\u0644\u0644\u0647 \u0639\u0644\u064a\u0647 "
                   "\u0648\u0633\u0644\u0645"},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof pairs[0]; i++) {
        assert_near(likeness(pairs[i][0], pairs[i][1]), 2, 1e-5);
    }
    assert_true(likeness("má", "ma") < 0.5);
}

static void a_shared_word_counts_without_spaces_around_it(void **state)
{
    /* A text, one that shares a word with it, and one that shares no character. */
    static const char *const triples[][3] = {
        {"我的银行卡丢了", "附近有银行吗", "今天天气很好"},
        {"猫が好き", "黒い猫です", "雨の日"},
        {"ฉันชอบแมวมาก", "แมวสีดำ", "ไปที่ใด"},
        {"great👍", "👍ok", "👎no"},
        {"我用iphone拍照", "iphone", "android"},
    };
    for (size_t i = 0; i < sizeof triples / sizeof triples[0]; i++) {
        assert_true(likeness(triples[i][0], triples[i][1]) > 0.05);
        assert_near(likeness(triples[i][0], triples[i][2]), 0, 1e-5);
    }
}

static void empty_and_unseen_texts_have_codes_of_zero(void **state)
{
    const toise_matrix cells = cells_of(5, (const char *[]){"one", "", " \n", "\u200b", "xyz"});
    const fitted some = fit((toise_text_problem){.cells = toise_rows(cells, 0, 4), .axes = 2});
    assert_matrix_near(toise_rows(transform(some, cells), 1, 4), zeros(4, 2), 0);
    assert_matrix_near(transform(some, toise_view(&(double){NAN}, 1, 1)), zeros(1, 2), 0);
    assert_int_equal(transform(some, zeros(0, 1)).rows, 0);
    const fitted none = fit((toise_text_problem){.cells = toise_rows(cells, 1, 3),
                                                 .points = random_matrix(3, 1),
                                                 .folds = (int32_t[]){0, 1, 1},
                                                 .fold_count = 2,
                                                 .axes = 2});
    assert_matrix_near(none.codes, zeros(3, 3), 0);
    assert_matrix_near(transform(none, cells), zeros(5, 3), 0);
}

static const char *megabyte_of(const char *piece)
{
    enum { MEGABYTE = 1 << 20 };
    const size_t length = strlen(piece);
    char *text = scratch(MEGABYTE + 1, 1);
    for (size_t i = 0; i < MEGABYTE / length * length; i++) {
        text[i] = piece[i % length];
    }
    return text;
}

static void a_cell_of_a_megabyte_is_read_to_its_end(void **state)
{
    assert_near(likeness(megabyte_of("Word "), megabyte_of("word  ")), 2, 1e-5);
    /* One word of accents that are out of order, which is slow to sort in full. */
    const char *accents = megabyte_of("\u0301\u0323");
    const char *longer = NULL;
    assert_ok(toise_sprintf(context, &longer, "%s end", accents));
    assert_true(likeness(longer, "end") > 0.1);
}

static void any_bytes_have_features_of_bounded_length(void **state)
{
    enum { COUNT = 300, LENGTH = 24, AXES = 12 };
    const char *texts[COUNT];
    for (int i = 0; i < COUNT; i++) {
        char *text = scratch(LENGTH + 1, 1);
        for (int k = 0; k < LENGTH; k++) {
            text[k] = (char)toise_random_below(toise_stream(context), 256);
        }
        texts[i] = text;
    }
    const fitted model = fit((toise_text_problem){.cells = cells_of(COUNT, texts), .axes = AXES});
    for (int i = 0; i < COUNT; i++) {
        const double *codes = toise_row(model.codes, i);
        assert_true(toise_dot(context, AXES, codes, codes) < 2 + 1e-5);
    }
}

static void the_buckets_are_those_that_saved_models_have(void **state)
{
    const toise_matrix cells = cells_of(1, (const char *[]){"Ab 中文"});
    const fitted model = fit((toise_text_problem){.cells = cells, .axes = 1});
    const double expected[] = {49211,   99047,   289413,  666816,  839600, 1223925,
                               1352986, 1631906, 1828455, 2038121, 2095484};
    assert_matrix_near(toise_map_get(model.state, "buckets").array->matrix,
                       toise_view(expected, 1, sizeof expected / sizeof expected[0]), 0);
}

RUN_TESTS(TEST(case_and_form_do_not_matter), TEST(a_shared_word_counts_without_spaces_around_it),
          TEST(empty_and_unseen_texts_have_codes_of_zero),
          TEST(a_cell_of_a_megabyte_is_read_to_its_end),
          TEST(any_bytes_have_features_of_bounded_length),
          TEST(the_buckets_are_those_that_saved_models_have));
