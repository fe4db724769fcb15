/* The laws of every kind, and the list of those that apply to a part. */
#include "models.h"

#include <string.h>
#include <toise/checking.h>
#include <toise/parallel.h>
#include <toise/random.h>

enum { SEED = 2022, TASKS = 8 };

static const check_suite *const suites[] = {
    &check_loss,    &check_generator, &check_manifold, &check_optimizer, &check_objective,
    &check_mapping, &check_kernel,    &check_learner,  &check_measure,   &check_format,
};

static const check_suite *suite_of(const toise_part *part)
{
    for (size_t i = 0; i < sizeof suites / sizeof suites[0]; i++) {
        if (strcmp(suites[i]->kind, toise_part_plugin(part)->kind) == 0) {
            return suites[i];
        }
    }
    return NULL;
}

static toise_status exercise(toise_context *context, const toise_part *part, uint64_t seed,
                             uint64_t *results)
{
    const toise_mark mark = toise_scratch_mark(context);
    check_record record = {0};
    *toise_stream(context) = toise_random_from(seed);
    const toise_status status = suite_of(part)->exercise(context, part, &record);
    *results = record.results;
    return toise_rewind(context, mark, status);
}

static toise_status fills_its_results(toise_context *context, const toise_part *part)
{
    uint64_t results = 0;
    return exercise(context, part, SEED, &results);
}

static toise_status leaves_its_inputs(toise_context *context, const toise_part *part)
{
    check_record record = {.strict = true};
    TOISE_TRY(suite_of(part)->exercise(context, part, &record));
    return check_untouched(context, &record);
}

static toise_status is_repeatable(toise_context *context, const toise_part *part)
{
    uint64_t first = 0;
    uint64_t again = 0;
    TOISE_TRY(exercise(context, part, SEED, &first));
    TOISE_TRY(exercise(context, part, SEED + 1, &again));
    TOISE_TRY(exercise(context, part, SEED, &again));
    CHECK_THAT(context, first == again,
               "the same inputs gave other results the second time: keep nothing between calls, "
               "and draw random numbers only from toise's stream (in Lua, toise.randn)");
    return TOISE_OK;
}

typedef struct {
    const toise_part *part;
    const check_own *own;
    uint64_t results[TASKS];
} parallel_runs;

static toise_status exercise_task(void *state, toise_context *context, int64_t index)
{
    parallel_runs *run = state;
    void *outer = *toise_checking(context);
    check_own own = run->own ? *run->own : (check_own){0};
    *toise_checking(context) = run->own ? &own : NULL;
    const toise_status status =
        exercise(context, run->part, SEED + (uint64_t)index % 2, &run->results[index]);
    *toise_checking(context) = outer;
    return status;
}

static toise_status shares_threads(toise_context *context, const toise_part *part)
{
    parallel_runs run = {.part = part, .own = *toise_checking(context)};
    const double enough_work_for_threads = 1e12;
    /* The tasks have copies of `own`, so this run is the one that records whether it is used. */
    TOISE_TRY(exercise(context, part, SEED, &run.results[0]));
    TOISE_TRY(toise_parallel(context, TASKS, enough_work_for_threads, exercise_task, &run));
    for (int i = 2; i < TASKS; i++) {
        CHECK_THAT(context, run.results[i] == run.results[i % 2],
                   "calls on several threads at once gave different results: write to no global "
                   "or static variable, or else set TOISE_SERIAL");
    }
    return TOISE_OK;
}

static toise_status leaks_nothing(toise_context *context, const toise_part *part)
{
    uint64_t results = 0;
    /* The first run may open other plugins, and grow the context's scratch. */
    TOISE_TRY(exercise(context, part, SEED, &results));
    const int64_t before = toise_memory_used(context);
    TOISE_TRY(exercise(context, part, SEED, &results));
    const long long kept = toise_memory_used(context) - before;
    CHECK_THAT(context, kept <= 0,
               "%lld bytes stay in use after its slots return: release each object that you make, "
               "or give it to TOISE_HOLD",
               kept);
    return TOISE_OK;
}

static const check_law first_laws[] = {
    {.name = "its slots succeed, and fill their results", .run = fills_its_results},
    {.name = "it leaves its inputs untouched", .run = leaves_its_inputs},
    {.name = "the same inputs give the same bits", .run = is_repeatable},
    {0},
};

/* Parts written in Lua use one thread, and their garbage waits for Lua's collector. */
static const check_law native_laws[] = {
    {.name = "it can run on several threads at once", .run = shares_threads},
    {.name = "it releases what it makes", .run = leaks_nothing},
    {0},
};

static bool applies(const check_law *law, const toise_part *part)
{
    void (*slot)(void) = NULL;
    memcpy((void *)&slot, (const char *)toise_part_plugin(part) + law->slot, sizeof slot);
    return toise_part_is(part, law->flag) && (law->slot == 0 || slot);
}

/* The law at this position among those that apply to the part, or NULL past the last. */
static const check_law *law_at(const toise_part *part, int64_t index)
{
    const check_suite *suite = suite_of(part);
    if (!suite) {
        return NULL;
    }
    const check_law *lists[] = {first_laws, suite->laws,
                                toise_part_is(part, TOISE_SERIAL) ? NULL : native_laws, NULL};
    for (const check_law **list = lists; *list; list++) {
        for (const check_law *law = *list; law->name; law++) {
            if (applies(law, part) && index-- == 0) {
                return law;
            }
        }
    }
    return NULL;
}

const char *toise_law_name(const toise_part *part, int64_t law)
{
    const check_law *found = law_at(part, law);
    return found ? found->name : NULL;
}

static toise_status run_or_skip(toise_context *context, const check_law *law,
                                const toise_part *part, const char **skipped)
{
    bool refuses = false;
    if (law->is_of_classes) {
        TOISE_TRY(check_refuses_labels(context, part, &refuses));
    }
    if (refuses) {
        *skipped = "its fit fails on labels, so it is checked on targets alone";
        return TOISE_OK;
    }
    return law->run(context, part);
}

static toise_status run_law(toise_context *context, const check_law *law, const toise_part *part,
                            const toise_data *data, const char **skipped)
{
    check_own own = {0};
    if (data) {
        TOISE_TRY(check_sample_own(context, data, &own));
    }
    void *outer = *toise_checking(context);
    *toise_checking(context) = data ? &own : NULL;
    const toise_status status = run_or_skip(context, law, part, skipped);
    *toise_checking(context) = outer;
    if (own.was_refused && !check_interrupted(status)) {
        *skipped = "it needs rows of its own making: check without data too";
        return TOISE_OK;
    }
    if (data && !own.was_used && status == TOISE_OK) {
        *skipped = "it takes no rows, and holds without them";
    }
    return status;
}

toise_status toise_check_law_on(toise_context *context, const toise_part *part, int64_t index,
                                const toise_data *data, const char **skipped)
{
    *skipped = NULL;
    const check_law *law = law_at(part, index);
    if (!law) {
        return TOISE_FAIL(context, TOISE_INVALID, "the part has no law of that number");
    }
    const toise_mark mark = toise_scratch_mark(context);
    const toise_random stream = *toise_stream(context);
    *toise_stream(context) = toise_random_from(SEED);
    const toise_status status = run_law(context, law, part, data, skipped);
    *toise_stream(context) = stream;
    return toise_rewind(context, mark, status);
}

toise_status toise_check_law(toise_context *context, const toise_part *part, int64_t index)
{
    const char *skipped = NULL;
    return toise_check_law_on(context, part, index, NULL, &skipped);
}

toise_status toise_check_part(toise_context *context, const toise_part *part)
{
    for (int64_t law = 0; toise_law_name(part, law); law++) {
        const toise_status status = toise_check_law(context, part, law);
        if (status != TOISE_OK) {
            return TOISE_FAIL(context, status, "%s: %s", toise_law_name(part, law),
                              toise_error(context));
        }
    }
    return TOISE_OK;
}

bool check_interrupted(toise_status status)
{
    return status == TOISE_CANCELLED || status == TOISE_NO_MEMORY;
}
