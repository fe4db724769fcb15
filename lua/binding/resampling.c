/* Data sets: subsets, splits, folds and wrong labels; and the learners that suit them. */
#include "binding.h"

#include <string.h>
#include <toise/audit.h>
#include <toise/learner.h>
#include <toise/search.h>
#include <toise/splits.h>

int push_sides(lua_State *L, toise_data *training, toise_data *test)
{
    check(L, toise_hold_both(current_context(L), training, test));
    push_handle(L, &data_type, training);
    if (!test) {
        return 1;
    }
    push_handle(L, &data_type, test);
    return 2;
}

static int rows(lua_State *L, toise_context *context)
{
    const toise_data *data = check_handle(L, 1, &data_type);
    int64_t count = 0;
    const int64_t *chosen = check_positions(L, 2, "each row", data->x.rows, &count);
    toise_data *subset = NULL;
    HOLD(L, context, subset, toise_data_rows(context, data, count, chosen, &subset));
    push_handle(L, &data_type, subset);
    return 1;
}

/* Whether the option `by` asks for whole classes on each side. */
static bool is_by_class(lua_State *L)
{
    const char *by = push_option(L, 2, "by") ? check_text(L, -1, "by") : "row";
    if (strcmp(by, "row") != 0 && strcmp(by, "class") != 0) {
        fail(L, "%s: by must be \"row\" or \"class\", not \"%s\"", function_name(L), by);
    }
    return strcmp(by, "class") == 0;
}

static int split(lua_State *L, toise_context *context)
{
    const toise_data *data = check_handle(L, 1, &data_type);
    check_options(L, 2, "train seed by");
    const double share = number_option(L, 2, "train", DEFAULT_TRAINING_SHARE);
    toise_data *training = NULL;
    toise_data *test = NULL;
    const uint64_t seed = seed_option(L, 2);
    if (is_by_class(L)) {
        check(L, toise_data_split_classes(context, data, share, seed, &training, &test));
    } else {
        check(L, toise_data_split(context, data, share, seed, &training, &test));
    }
    return push_sides(L, training, test);
}

static int fold(lua_State *L, toise_context *context)
{
    const toise_data *data = check_handle(L, 1, &data_type);
    check_options(L, 2, "folds fold seed by");
    push_required(L, 2, "folds");
    const int64_t folds = check_integer(L, -1, "folds", 2, INT32_MAX);
    push_required(L, 2, "fold");
    const int64_t which = check_integer(L, -1, "fold", 1, folds) - 1;
    toise_data *training = NULL;
    toise_data *test = NULL;
    const uint64_t seed = seed_option(L, 2);
    if (is_by_class(L)) {
        check(L, toise_data_fold_classes(context, data, folds, which, seed, &training, &test));
    } else {
        check(L, toise_data_fold(context, data, folds, which, seed, &training, &test));
    }
    return push_sides(L, training, test);
}

bool similar_option(lua_State *L, int index, const char *name)
{
    const char *word = push_option(L, index, name) ? check_text(L, -1, name) : "random";
    if (strcmp(word, "random") != 0 && strcmp(word, "similar") != 0) {
        fail(L, "%s must be \"random\" or \"similar\", not \"%.40s\"", name, word);
    }
    return strcmp(word, "similar") == 0;
}

static int mislabel(lua_State *L, toise_context *context)
{
    const toise_data *data = check_handle(L, 1, &data_type);
    check_options(L, 2, "rate seed to");
    push_required(L, 2, "rate");
    const double rate = check_number(L, -1, "rate");
    bool *moved = new_scratch(L, data->x.rows, sizeof(bool));
    toise_data *noisy = NULL;
    HOLD(L, context, noisy,
         (similar_option(L, 2, "to") ? toise_data_confuse : toise_data_mislabel)(
             context, data, rate, seed_option(L, 2), moved, &noisy));
    push_handle(L, &data_type, noisy);
    lua_newtable(L);
    for (int64_t i = 0, count = 0; i < data->x.rows; i++) {
        if (moved[i]) {
            lua_pushinteger(L, i + 1);
            lua_rawseti(L, -2, ++count);
        }
    }
    return 2;
}

static int menu(lua_State *L, toise_context *context)
{
    toise_data *data = NULL;
    toise_part *automatic = NULL;
    toise_list *learners = NULL;
    HOLD(L, context, data, toise_data_dense(context, check_handle(L, 1, &data_type), &data));
    const toise_value options = lua_isnoneornil(L, 2) ? toise_nil() : to_value(L, 2);
    HOLD(L, context, automatic, toise_part_new(context, "learner", "auto", options, &automatic));
    check(L, toise_learner_menu(context, automatic, data, TOISE_MENU_OVERVIEW, &learners));
    lua_newtable(L);
    for (int64_t i = 0; i < toise_list_count(learners); i++) {
        const char *text = NULL;
        check(L, toise_part_expression(context, toise_list_get(learners, i).part, &text));
        lua_pushstring(L, text);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

const lua_function resampling_methods[] = {
    {"rows", rows}, {"split", split}, {"fold", fold}, {"mislabel", mislabel}, {"menu", menu}, {0},
};
