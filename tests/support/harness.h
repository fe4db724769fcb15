/* What the C tests share. A file has one group of cmocka tests, and ends with RUN_TESTS. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <toise/toise.h>

/* A new context and runtime for each test. Its scratch is freed when the test ends. */
extern toise_context *context;

int harness_open(void **state);
int harness_close(void **state);
/* Starts again with a new context and runtime, within a test. */
void harness_reopen(void);

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED true
#else
#define SANITIZED false
#endif

#define TEST(function) cmocka_unit_test_setup_teardown(function, harness_open, harness_close)

#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }                                                                                              \
    int main(void)

/* Fails the test. Unlike cmocka's fail(), analysers know that it does not return. */
_Noreturn void harness_fail(const char *file, int line, const char *format, ...) TOISE_PRINTF(3, 4);

#define assert_ok(call)                                                                            \
    ((call) == TOISE_OK ? (void)0 : harness_fail(__FILE__, __LINE__, "%s", toise_error(context)))

/* The call fails with this status, and its message holds the fragment. */
#define assert_fails(call, status, fragment) check_fails(call, status, fragment, __FILE__, __LINE__)
void check_fails(toise_status got, toise_status status, const char *fragment, const char *file,
                 int line);

/* Within tolerance * max(1, |expected|). NaN fails. */
#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, __FILE__, __LINE__)
void check_near(double actual, double expected, double tolerance, const char *file, int line);

#define assert_matrix_near(actual, expected, tolerance)                                            \
    check_matrix_near(actual, expected, tolerance, __FILE__, __LINE__)
void check_matrix_near(toise_matrix actual, toise_matrix expected, double tolerance,
                       const char *file, int line);

/* These live until the test ends. Random numbers come from the context's stream. */
toise_matrix zeros(int64_t rows, int64_t columns);
toise_matrix random_matrix(int64_t rows, int64_t columns);
toise_matrix random_spd(int64_t size);
const toise_part *part(const char *text);
toise_map *new_map(void);
toise_list *new_list(void);
/* The description's `size` is filled in. */
const toise_data *new_data(toise_data description);
/* `labels` has one for each row, or is NULL. */
const toise_data *data_from(toise_matrix x, const char *const *labels);
/* Fits the learner that the text describes, with the seed 1. */
const toise_model *fit_model(const char *learner, const toise_data *data);
/* The path of a file in the test's own folder. */
const char *temporary_path(const char *name);
/* Row i is in class i % classes, and each class is a normal cloud about its own centre. */
const toise_data *random_data(int64_t rows, int64_t columns, int64_t classes);

/* Forces an instruction set; false if the processor lacks it. Every processor has the reference and
 * the baseline, so a refusal of those fails the test. */
bool use_isa(toise_isa isa);

#endif
