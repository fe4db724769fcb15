/* The option `landmarks`: checking it, and choosing the rows. */
#include <toise/kit/kernels.h>

#include <math.h>
#include <toise/random.h>

static bool is_row_number(toise_value value)
{
    return value.type == TOISE_NUMBER && value.number >= 1 && value.number == floor(value.number);
}

toise_status toise_check_landmarks(toise_context *context, toise_value landmarks)
{
    if (landmarks.type == TOISE_NUMBER && landmarks.number >= 1 && !is_row_number(landmarks)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "landmarks is %g: give a share below 1, or a whole number of rows",
                          landmarks.number);
    }
    if (landmarks.type != TOISE_LIST) {
        return TOISE_OK;
    }
    if (toise_list_count(landmarks.list) == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "landmarks is an empty list: give some rows");
    }
    for (int64_t i = 0; i < toise_list_count(landmarks.list); i++) {
        if (!is_row_number(toise_list_get(landmarks.list, i))) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "item %lld of landmarks is not a row's number: they start at 1",
                              (long long)i + 1);
        }
    }
    return TOISE_OK;
}

int64_t toise_count_landmarks(toise_value landmarks, int64_t rows)
{
    if (landmarks.type == TOISE_LIST) {
        return toise_list_count(landmarks.list);
    }
    if (landmarks.number < 1) {
        return (int64_t)fmax(1, round(landmarks.number * (double)rows));
    }
    return (int64_t)fmin(landmarks.number, (double)rows);
}

static toise_status read_rows(toise_context *context, const toise_list *list, int64_t available,
                              int64_t *rows)
{
    for (int64_t i = 0; i < toise_list_count(list); i++) {
        const double row = toise_list_get(list, i).number;
        if (row > (double)available) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "landmarks lists row %.0f, but there are only %lld rows", row,
                              (long long)available);
        }
        rows[i] = (int64_t)row - 1;
    }
    return TOISE_OK;
}

toise_status toise_choose_landmarks(toise_context *context, toise_value landmarks, toise_matrix x,
                                    const toise_array **chosen)
{
    const int64_t count = toise_count_landmarks(landmarks, x.rows);
    int64_t *rows;
    TOISE_SCRATCH(context, rows, count);
    if (landmarks.type == TOISE_LIST) {
        TOISE_TRY(read_rows(context, landmarks.list, x.rows, rows));
    } else {
        toise_sample(toise_stream(context), x.rows, count, rows);
        if (landmarks.number > (double)x.rows) {
            TOISE_TRY(toise_warn(context, "landmarks is %.0f, but there are only %lld rows to draw",
                                 landmarks.number, (long long)x.rows));
        }
    }
    toise_array *copy = NULL;
    TOISE_HOLD(context, copy, toise_array_new(context, count, x.columns, &copy));
    toise_gather(x, rows, copy->matrix);
    *chosen = copy;
    return TOISE_OK;
}
