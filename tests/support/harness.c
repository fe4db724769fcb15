#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <toise/linalg.h>
#include <toise/random.h>

toise_context *context;

int harness_open(void **state)
{
    toise_runtime *runtime = NULL;
    const bool made =
        toise_runtime_new(&runtime) == TOISE_OK && toise_context_new(runtime, &context) == TOISE_OK;
    toise_release(runtime);
    return made ? 0 : -1;
}

int harness_close(void **state)
{
    toise_context_free(context);
    context = NULL;
    return 0;
}

void harness_reopen(void)
{
    harness_close(NULL);
    assert_int_equal(harness_open(NULL), 0);
}

void harness_fail(const char *file, int line, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "# %s:%d: %s\n", file, line, message);
    _fail(file, line);
    abort();
}

void check_fails(toise_status got, toise_status status, const char *fragment, const char *file,
                 int line)
{
    if (got != status || !strstr(toise_error(context), fragment)) {
        harness_fail(file, line, "expected status %d with \"%s\", got %d with \"%s\"", status,
                     fragment, got, toise_error(context));
    }
}

void check_near(double actual, double expected, double tolerance, const char *file, int line)
{
    if (!(actual == expected || fabs(actual - expected) <= tolerance * fmax(1, fabs(expected)))) {
        harness_fail(file, line, "got %.17g, expected %.17g", actual, expected);
    }
}

void check_matrix_near(toise_matrix actual, toise_matrix expected, double tolerance,
                       const char *file, int line)
{
    if (actual.rows != expected.rows || actual.columns != expected.columns) {
        harness_fail(file, line, "the shapes differ");
    }
    for (int64_t i = 0; i < actual.rows; i++) {
        for (int64_t j = 0; j < actual.columns; j++) {
            check_near(toise_row(actual, i)[j], toise_row(expected, i)[j], tolerance, file, line);
        }
    }
}

toise_matrix zeros(int64_t rows, int64_t columns)
{
    toise_matrix matrix;
    assert_ok(toise_scratch_matrix(context, rows, columns, &matrix));
    return matrix;
}

toise_matrix random_matrix(int64_t rows, int64_t columns)
{
    const toise_matrix matrix = zeros(rows, columns);
    for (int64_t i = 0; i < rows * columns; i++) {
        matrix.data[i] = toise_random_normal(toise_stream(context));
    }
    return matrix;
}

toise_matrix random_spd(int64_t size)
{
    const toise_matrix matrix = zeros(size, size);
    toise_gram_add(context, TOISE_ATB, 0.5 / (double)size, random_matrix(2 * size, size), matrix);
    toise_add_diagonal(matrix, 0.1);
    toise_mirror(matrix);
    return matrix;
}

const toise_part *part(const char *text)
{
    toise_part *made = NULL;
    assert_ok(toise_part_parse(context, text, &made));
    assert_ok(toise_hold(context, made));
    return made;
}

toise_map *new_map(void)
{
    toise_map *map = NULL;
    assert_ok(toise_map_new(context, &map));
    assert_ok(toise_hold(context, map));
    return map;
}

toise_list *new_list(void)
{
    toise_list *list = NULL;
    assert_ok(toise_list_new(context, &list));
    assert_ok(toise_hold(context, list));
    return list;
}

const toise_data *new_data(toise_data description)
{
    toise_data *data = NULL;
    description.size = sizeof description;
    assert_ok(toise_data_new(context, &description, &data));
    assert_ok(toise_hold(context, data));
    return data;
}

const toise_data *data_from(toise_matrix x, const char *const *labels)
{
    toise_data *data = NULL;
    assert_ok(toise_data_from(context, x, labels, NULL, &data));
    assert_ok(toise_hold(context, data));
    return data;
}

const toise_model *fit_model(const char *learner, const toise_data *data)
{
    toise_model *model = NULL;
    assert_ok(toise_fit(context, part(learner), data, 1, &model));
    assert_ok(toise_hold(context, model));
    return model;
}

const char *temporary_path(const char *name)
{
    const char *folder = getenv("TMPDIR");
    const char *path = NULL;
    assert_non_null(folder);
    assert_ok(toise_sprintf(context, &path, "%s/%s", folder, name));
    return path;
}

const toise_data *random_data(int64_t rows, int64_t columns, int64_t classes)
{
    const toise_matrix centers = random_matrix(classes, columns);
    const toise_matrix x = random_matrix(rows, columns);
    const char **labels = toise_scratch(context, rows, sizeof(const char *));
    for (int64_t i = 0; i < rows; i++) {
        toise_subtract_row(toise_rows(x, i, 1), toise_row(centers, i % classes),
                           toise_rows(x, i, 1));
        assert_ok(toise_sprintf(context, &labels[i], "class%d", (int)(i % classes)));
    }
    return data_from(x, labels);
}

bool use_isa(toise_isa isa)
{
    const toise_status status = toise_configure(context, "isa", toise_isa_name(isa));
    if (isa <= TOISE_ISA_BASELINE) {
        assert_ok(status);
    }
    return status == TOISE_OK;
}
