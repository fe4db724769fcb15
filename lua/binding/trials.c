/* Trials, and the seeds and hashes that experiments name them by. */
#include "session.h"

#include <toise/answers.h>
#include <toise/random.h>
#include <toise/retrieval.h>

static toise_trial check_trial(lua_State *L, int index)
{
    const int top = lua_gettop(L);
    check_options(
        L, index,
        "learner classifier data test folds fold train noise measure seed unseen noise_to");
    toise_trial trial = {.size = sizeof trial, .seed = seed_option(L, index)};
    push_required(L, index, "learner");
    trial.learner = check_part(L, -1, "learner");
    push_required(L, index, "data");
    trial.data = check_handle(L, -1, &data_type);
    if (push_option(L, index, "classifier")) {
        trial.classifier = check_part(L, -1, "learner");
    }
    if (push_option(L, index, "test")) {
        trial.test = check_handle(L, -1, &data_type);
    }
    if (push_option(L, index, "folds")) {
        trial.folds = check_integer(L, -1, "folds", 2, INT32_MAX);
        push_required(L, index, "fold");
        trial.fold = check_integer(L, -1, "fold", 1, trial.folds) - 1;
    }
    if (push_option(L, index, "measure")) {
        trial.measure_part = check_part(L, -1, "measure");
    }
    trial.unseen = push_option(L, index, "unseen") && lua_toboolean(L, -1);
    trial.similar_noise = similar_option(L, index, "noise_to");
    trial.train = number_option(L, index, "train", DEFAULT_TRAINING_SHARE);
    trial.noise = number_option(L, index, "noise", 0);
    lua_settop(L, top);
    return trial;
}

static void push_outcome(lua_State *L, const toise_outcome *outcome)
{
    lua_createtable(L, 0, 4);
    set_field(L, "ok", toise_boolean(outcome->status == TOISE_OK));
    set_field(L, "message", toise_string(outcome->message));
    lua_pushnumber(L, outcome->seconds);
    lua_setfield(L, -2, "seconds");
    if (outcome->status == TOISE_OK) {
        lua_pushnumber(L, outcome->score);
        lua_setfield(L, -2, "score");
    }
}

typedef struct {
    session *own;
    const reference *callback;
    bool failed;
    int64_t index;
    const toise_outcome *outcome;
} listener;

static void call_listener(lua_State *L, void *argument)
{
    const listener *waiting = argument;
    push_reference(L, waiting->callback);
    lua_pushinteger(L, waiting->index + 1);
    push_outcome(L, waiting->outcome);
    lua_call(L, 2, 0);
}

static toise_status finished(void *state, toise_context *context, int64_t index,
                             const toise_outcome *outcome)
{
    listener *waiting = state;
    waiting->index = index;
    waiting->outcome = outcome;
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status =
        call_lua(waiting->own, context, "run_trials", call_listener, waiting, CALLBACK_ERROR);
    waiting->failed = waiting->failed || status != TOISE_OK;
    return toise_rewind(context, mark, status);
}

static int run_trials(lua_State *L, toise_context *context)
{
    if (!lua_istable(L, 1)) {
        refuse(L, 1, "a list of trials");
    }
    if (!lua_isfunction(L, 2)) {
        refuse(L, 2, "a function to take the outcomes");
    }
    lua_settop(L, 2);
    listener waiting = {.own = session_of(L), .callback = hold_reference(L)};
    const int64_t count = (int64_t)lua_rawlen(L, 1);
    toise_trial *trials = new_scratch(L, count, sizeof(toise_trial));
    for (int64_t i = 0; i < count; i++) {
        lua_rawgeti(L, 1, i + 1);
        trials[i] = check_trial(L, 2);
        lua_pop(L, 1);
    }
    toise_status status = TOISE_OK;
    if (count > 0) {
        status = toise_run_trials(context, count, trials, finished, &waiting);
    }
    if (waiting.failed) {
        push_kept(L, CALLBACK_ERROR);
        lua_error(L);
    }
    check(L, status);
    return 0;
}

static int mix(lua_State *L, toise_context *context)
{
    uint64_t seed = check_integer(L, 1, "the seed", INT64_MIN, INT64_MAX);
    for (int i = 2; i <= lua_gettop(L); i++) {
        int whole = 0;
        const uint64_t integer = lua_tointegerx(L, i, &whole);
        whole = whole && lua_type(L, i) == LUA_TNUMBER;
        seed = toise_mix(seed, whole ? integer : toise_value_hash(to_value(L, i), 0));
    }
    lua_pushinteger(L, (lua_Integer)seed);
    return 1;
}

static int hash(lua_State *L, toise_context *context)
{
    const uint64_t bits = to_handle(L, 1, &data_type)
                              ? toise_data_hash(check_handle(L, 1, &data_type), 0)
                              : toise_value_hash(to_value(L, 1), 0);
    lua_pushinteger(L, (lua_Integer)bits);
    return 1;
}

static int warn_of_leaks(lua_State *L, toise_context *context)
{
    check(L, toise_warn_of_leaks(context, check_handle(L, 1, &data_type)));
    return 0;
}

static int judged_by_pairs(lua_State *L, toise_context *context)
{
    toise_data description = *(const toise_data *)check_handle(L, 1, &data_type);
    description.labels = NULL;
    description.classes = NULL;
    description.targets = NULL;
    toise_data *unlabelled = NULL;
    HOLD(L, context, unlabelled, toise_data_new(context, &description, &unlabelled));
    check_options(L, 2, "similar dissimilar triplets");
    lua_settop(L, 2);
    lua_pushvalue(L, 2); /* with_tuples reads the third argument. */
    const toise_data *data = with_tuples(L, context, unlabelled);
    check(L, toise_find_sides(context, &data));
    push_handle(L, &data_type, data);
    return 1;
}

const lua_function trial_functions[] = {
    {"judged_by_pairs", judged_by_pairs},
    {"warn_of_leaks", warn_of_leaks},
    {"run_trials", run_trials, .once = true},
    {"mix", mix},
    {"hash", hash},
    {0},
};
