/* toise as a guest in another program's process. */
#include "support/harness.h"

#include <fcntl.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <toise/loss.h>
#include <unistd.h>

static void write_file(const char *name, const char *text)
{
    FILE *file = fopen(temporary_path(name), "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static size_t heap_in_use(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void a_thousand_runtimes_leave_the_heap_as_it_was(void **state)
{
    size_t settled = 0;
    for (int round = 0; round < 1000; round++) {
        harness_close(state);
        settled = round == 20 ? heap_in_use() : settled;
        assert_int_equal(harness_open(state), 0);
        fit_model("pipeline{ scale{}, knn{ k = 1 } }", random_data(6, 2, 2));
    }
    harness_close(state);
    assert_in_range(heap_in_use(), 0, settled + 4096);
}

static toise_status evaluate(const void *self, toise_context *unused, toise_loss_block *block)
{
    for (int64_t i = 0; i < block->count; i++) {
        block->value[i] = block->distance2[i];
        block->slope[i] = 1;
    }
    return TOISE_OK;
}

static void runtimes_share_neither_plugins_nor_limits(void **state)
{
    static const toise_loss own = {TOISE_DESCRIBE(toise_loss, "loss", "own"),
                                   .help = "The host's own", .evaluate = evaluate};
    toise_context *first = context;
    assert_ok(toise_plugin_register(context, &own, NULL));
    assert_ok(toise_configure(context, "memory", "64M"));
    const toise_data *data = random_data(30, 3, 2);
    const toise_model *model = fit_model("pipeline{ rgml{ loss = 'own' }, knn{ k = 1 } }", data);

    assert_int_equal(harness_open(state), 0);
    toise_part *loss = NULL;
    assert_int_not_equal(toise_part_new(context, "loss", "own", toise_nil(), &loss), TOISE_OK);
    assert_true(toise_memory_limit(context) > toise_memory_limit(first));

    /* What a runtime made keeps it alive, and serves in another. */
    assert_ok(toise_hold(context, toise_retain(model)));
    assert_ok(toise_hold(context, toise_retain(data)));
    toise_context_free(first);
    double score = 0;
    assert_ok(toise_score(context, model, data, NULL, &score));
    assert_near(score, 1, 0);
}

typedef struct {
    pthread_t thread;
    bool strayed;
    int warnings;
    int reports;
    int polls_left;
} observer;

static observer *observe(void *host)
{
    observer *self = host;
    self->strayed |= !pthread_equal(self->thread, pthread_self());
    return self;
}

static void on_warning(void *host, const char *message)
{
    observe(host)->warnings += strstr(message, "class2") != NULL;
}

static void on_progress(void *host, const char *task, int64_t done, int64_t total)
{
    observe(host)->reports += done <= total;
}

static bool on_poll(void *host)
{
    return observe(host)->polls_left-- <= 0;
}

static void listen_to(observer *host, int polls)
{
    *host = (observer){.thread = pthread_self(), .polls_left = polls};
    const toise_callbacks callbacks = {sizeof callbacks, host, on_warning, on_progress, on_poll};
    toise_set_callbacks(context, &callbacks);
    assert_ok(toise_configure(context, "threads", "4"));
}

/* Its third class has one row, of which rgml warns. */
static const toise_data *with_a_lone_row(void)
{
    static const int64_t rows[] = {0, 1, 2, 3, 4, 6, 7, 9, 10, 12, 13};
    toise_data *data = NULL;
    assert_ok(toise_data_rows(context, random_data(15, 2, 3), 11, rows, &data));
    assert_ok(toise_hold(context, data));
    return data;
}

static toise_status count_outcome(void *state, toise_context *unused, int64_t index,
                                  const toise_outcome *outcome)
{
    *(int *)state += outcome->status == TOISE_OK;
    return TOISE_OK;
}

static void callbacks_run_on_the_calling_thread(void **state)
{
    enum { TRIALS = 16 };
    observer host;
    toise_trial trials[TRIALS];
    int finished = 0;
    listen_to(&host, INT32_MAX);
    fit_model("rgml", with_a_lone_row());
    assert_int_equal(host.warnings, 1);
    for (int i = 0; i < TRIALS; i++) {
        trials[i] = (toise_trial){.size = sizeof(toise_trial),
                                  .learner = part("pipeline{ rgml{}, knn{} }"),
                                  .data = random_data(200, 5, 3),
                                  .train = 0.5};
    }
    assert_ok(toise_run_trials(context, TRIALS, trials, count_outcome, &finished));
    assert_int_equal(finished, TRIALS);
    assert_true(host.reports > 0);
    assert_false(host.strayed);
}

static void a_cancelled_fit_frees_all_and_the_context_goes_on(void **state)
{
    const char *learners[] = {"rgml", "nca", "lmnn", "itml", "auto", "clean"};
    const toise_data *data = random_data(120, 5, 3);
    for (size_t i = 0; i < sizeof learners / sizeof learners[0]; i++) {
        observer host;
        toise_model *model = NULL;
        const toise_part *learner = part(learners[i]);
        listen_to(&host, INT32_MAX);
        fit_model(learners[i], data);
        const int64_t used = toise_memory_used(context);
        listen_to(&host, 0);
        assert_int_equal(toise_fit(context, learner, data, 1, &model), TOISE_CANCELLED);
        assert_null(model);
        assert_int_equal(toise_memory_used(context), used);
    }
    toise_set_callbacks(context, NULL);
    assert_int_equal(toise_model_inputs(fit_model("rgml", data)), 5);
}

/* Runs `body` in a child, and gives its exit status. A child that hangs is ended by its alarm. */
static int in_a_child(int (*body)(void))
{
    int status = 0;
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        alarm(120);
        _exit(body());
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

/* Large enough for both the parallel loop and the products to use their threads. */
static int fit_on_threads(void)
{
    const toise_data *data = random_data(1500, 100, 2);
    toise_model *model = NULL;
    double score = 0;
    const bool done =
        !toise_fit(context, part("pipeline{ pca{}, knn{ k = 1 } }"), data, 1, &model) &&
        !toise_score(context, model, data, NULL, &score);
    toise_release(model);
    return done && score == 1 ? 0 : 1;
}

static void a_child_forked_after_a_fit_can_fit(void **state)
{
    assert_ok(toise_configure(context, "threads", "2"));
    assert_int_equal(fit_on_threads(), 0);
    assert_int_equal(in_a_child(fit_on_threads), 0);
    assert_int_equal(fit_on_threads(), 0);
}

static int warn_and_fail(void)
{
    const int file = open(temporary_path("output"), O_WRONLY | O_CREAT, 0600);
    toise_model *model = NULL;
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
    const bool as_due = !toise_fit(context, part("rgml"), with_a_lone_row(), 1, &model) &&
                        toise_fit(context, part("knn{ k = 50 }"), with_a_lone_row(), 1, &model) &&
                        toise_model_load(context, temporary_path("output"), &model);
    fflush(NULL);
    return as_due && lseek(file, 0, SEEK_END) == 0 ? 0 : 1;
}

static void warnings_and_errors_print_nothing(void **state)
{
    assert_int_equal(in_a_child(warn_and_fail), 0);
}

/* Compiles a locale of its own, since a machine may have none with a decimal comma. */
static void use_a_decimal_comma(void)
{
    write_file("charmap", "<code_set_name> ANSI_X3.4-1968\n<escape_char> /\n"
                          "CHARMAP\n<U0000>..<U007F> /x00\nEND CHARMAP\n");
    write_file("numbers", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3;3\n"
                          "END LC_NUMERIC\n");
    assert_int_not_equal(
        system("cd \"$TMPDIR\" && localedef -c -f ./charmap -i ./numbers ./comma 2>/dev/null"), -1);
    setenv("LOCPATH", temporary_path(""), 1);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    unsetenv("LOCPATH");
    assert_string_equal(localeconv()->decimal_point, ",");
}

static void numbers_keep_their_point_in_a_decimal_comma_locale(void **state)
{
    toise_data *data = NULL;
    toise_data *copy = NULL;
    toise_model *model = NULL;
    const char *text = NULL;
    use_a_decimal_comma();
    write_file("data.csv", "x,y,label\n0.5,1.25,a\n1.5,2.75,a\n4.5,0.25,b\n5.5,1.5,b\n");
    assert_ok(toise_load(context, temporary_path("data.csv"), NULL, &data));
    assert_ok(toise_hold(context, data));
    assert_near(data->x.data[1], 1.25, 0);
    assert_ok(toise_data_save(context, data, temporary_path("copy.csv")));
    assert_ok(toise_load(context, temporary_path("copy.csv"), NULL, &copy));
    assert_ok(toise_hold(context, copy));
    assert_matrix_near(copy->x, data->x, 0);

    assert_ok(toise_value_text(context, toise_part_value(part("scale{ spread = 2.5 }")), &text));
    assert_non_null(strstr(text, "spread = 2.5"));
    assert_ok(toise_configure(context, "memory", "1.5G"));
    assert_near((double)toise_memory_limit(context), 1.5 * (1 << 30), 0);

    const toise_model *fitted = fit_model("rml{ kernel = kernel.rbf{ sigma = 1.5 } }", data);
    assert_ok(toise_model_save(context, fitted, temporary_path("model.npz")));
    assert_ok(toise_model_load(context, temporary_path("model.npz"), &model));
    assert_ok(toise_hold(context, model));
    const toise_matrix z[] = {zeros(4, toise_model_outputs(fitted)),
                              zeros(4, toise_model_outputs(fitted))};
    assert_ok(toise_transform(context, fitted, data->x, z[0]));
    assert_ok(toise_transform(context, model, data->x, z[1]));
    assert_matrix_near(z[1], z[0], 0);

    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_NUMERIC, "C");
}

static void *ask_for_the_locale(void *stop)
{
    while (!*(_Atomic bool *)stop) {
        localeconv();
    }
    return NULL;
}

/* Lua's tostring calls localeconv, which writes to a buffer that all threads share. */
static void models_are_saved_and_loaded_while_another_thread_reads_its_locale(void **state)
{
    _Atomic bool stop = false;
    pthread_t thread;
    use_a_decimal_comma();
    const toise_model *fitted = fit_model("rgml{ shrinkage = 0.125 }", random_data(30, 3, 2));
    const char *path = temporary_path("model.npz");
    int same = 0;
    assert_int_equal(pthread_create(&thread, NULL, ask_for_the_locale, &stop), 0);
    for (int i = 0; i < 300; i++) {
        toise_model *model = NULL;
        same += (i % 30 != 0 || !toise_model_save(context, fitted, path)) &&
                !toise_model_load(context, path, &model) &&
                toise_value_hash(toise_map_value(toise_model_report(model)), 0) ==
                    toise_value_hash(toise_map_value(toise_model_report(fitted)), 0);
        toise_release(model);
    }
    stop = true;
    pthread_join(thread, NULL);
    setlocale(LC_NUMERIC, "C");
    assert_int_equal(same, 300);
}

RUN_TESTS(TEST(models_are_saved_and_loaded_while_another_thread_reads_its_locale),
          TEST(a_thousand_runtimes_leave_the_heap_as_it_was),
          TEST(runtimes_share_neither_plugins_nor_limits),
          TEST(callbacks_run_on_the_calling_thread),
          TEST(a_cancelled_fit_frees_all_and_the_context_goes_on),
          TEST(a_child_forked_after_a_fit_can_fit), TEST(warnings_and_errors_print_nothing),
          TEST(numbers_keep_their_point_in_a_decimal_comma_locale));
