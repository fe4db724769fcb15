/* The inputs that laws give to a part, and the record that shows whether it changed them. */
#include "check.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <toise/linalg.h>
#include <toise/random.h>
#include <unistd.h>

struct check_input {
    check_input *next;
    const char *name;
    const void *bytes;
    const void *copy;
    size_t size;
};

toise_status check_watch(toise_context *context, check_record *record, const char *name,
                         const void *bytes, size_t size)
{
    check_input *input = NULL;
    char *copy = NULL;
    TOISE_SCRATCH(context, input, 1);
    TOISE_SCRATCH(context, copy, (int64_t)size);
    memcpy(copy, bytes, size);
    *input = (check_input){record->inputs, name, bytes, copy, size};
    record->inputs = input;
    return TOISE_OK;
}

toise_status check_watch_matrix(toise_context *context, check_record *record, const char *name,
                                toise_matrix matrix)
{
    const int64_t span = (matrix.rows - 1) * matrix.stride + matrix.columns;
    return check_watch(context, record, name, matrix.data, (size_t)span * sizeof(double));
}

toise_status check_watch_data(toise_context *context, check_record *record, const toise_data *data)
{
    TOISE_TRY(check_watch_matrix(context, record, "the data's rows", data->x));
    if (!data->labels) {
        return TOISE_OK;
    }
    return check_watch(context, record, "the data's labels", data->labels,
                       (size_t)data->x.rows * sizeof *data->labels);
}

toise_status check_untouched(toise_context *context, const check_record *record)
{
    for (const check_input *input = record->inputs; input; input = input->next) {
        CHECK_THAT(context, memcmp(input->bytes, input->copy, input->size) == 0,
                   "it wrote to %s, which it only borrows: work on a copy in scratch", input->name);
    }
    return TOISE_OK;
}

void check_note(check_record *record, const double *results, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        record->results = toise_value_hash(toise_number(results[i]), record->results);
    }
}

toise_status check_random(toise_context *context, int64_t rows, int64_t columns,
                          toise_matrix *matrix)
{
    TOISE_TRY(toise_scratch_matrix(context, rows, columns, matrix));
    for (int64_t i = 0; i < rows * columns; i++) {
        matrix->data[i] = toise_random_normal(toise_stream(context));
    }
    return TOISE_OK;
}

toise_status check_random_spd(toise_context *context, int64_t size, toise_matrix *matrix)
{
    toise_matrix rows;
    TOISE_TRY(check_random(context, 2 * size, size, &rows));
    TOISE_TRY(toise_scratch_matrix(context, size, size, matrix));
    toise_gram_add(context, TOISE_ATB, 0.5 / (double)size, rows, *matrix);
    toise_add_diagonal(*matrix, 0.5);
    toise_mirror(*matrix);
    return TOISE_OK;
}

toise_status check_data(toise_context *context, int64_t rows, int64_t columns, int64_t classes,
                        const toise_data **data)
{
    toise_matrix x;
    const char **labels = NULL;
    TOISE_TRY(check_needs_built_in(context));
    TOISE_TRY(check_random(context, rows, columns, &x));
    TOISE_SCRATCH(context, labels, rows);
    for (int64_t i = 0; i < rows; i++) {
        double *row = toise_row(x, i);
        row[i % classes % columns] += 2;
        for (int64_t j = 0; j < columns; j++) {
            row[j] = exp(0.4 * row[j]);
        }
        TOISE_TRY(toise_sprintf(context, &labels[i], "class%d", (int)(i % classes) + 1));
    }
    toise_data *made = NULL;
    TOISE_HOLD(context, made, toise_data_from(context, x, labels, NULL, &made));
    *data = made;
    return TOISE_OK;
}

toise_status check_new_file(toise_context *context, const char *extension, const char **path)
{
    const char *folder = getenv("TMPDIR");
    TOISE_TRY(
        toise_sprintf(context, path, "%s/toise-XXXXXX.%s", folder ? folder : "/tmp", extension));
    const int descriptor = mkstemps((char *)*path, (int)strlen(extension) + 1);
    if (descriptor < 0) {
        return TOISE_FAIL(context, TOISE_FILE, "cannot make %s: %s", *path, strerror(errno));
    }
    close(descriptor);
    return TOISE_OK;
}
