#include "model/walks.h"

#include <float.h>
#include <inttypes.h>
#include <toise/definiteness.h>

enum {
    BATCH_ROWS = 1024,     /* The model is asked about so many steps at once... */
    BATCH_CELLS = 1 << 20, /* ...unless they are too wide. */
};

toise_status make_batch(toise_context *context, const toise_model *model, toise_matrix *rows,
                        toise_matrix *answers)
{
    const int64_t inputs = model->origin.inputs;
    const int64_t classes = toise_list_count(toise_model_classes(model));
    const int64_t width = toise_model_predicts(model) && classes > 0 ? classes : 1;
    const int64_t count = 2 + (int64_t)fmin(BATCH_ROWS, BATCH_CELLS / (double)(inputs + width));
    TOISE_TRY(toise_scratch_matrix(context, count, inputs, rows));
    return toise_scratch_matrix(context, count, width, answers);
}

toise_status model_answer(toise_context *context, const toise_model *model, toise_matrix rows,
                          toise_matrix answers)
{
    if (toise_list_count(toise_model_classes(model)) > 0) {
        return toise_probabilities(context, model, rows, answers);
    }
    return toise_predict_numbers(context, model, rows, answers.data);
}

toise_status blame_mixing(toise_context *context, toise_status status)
{
    if (status != TOISE_DOMAIN) {
        return status;
    }
    return TOISE_FAIL(
        context, status,
        "importances and contributions need rows that mix the columns of several rows, and this "
        "model refuses those, as when its rows must lie on a manifold. Of the made-up rows, %s",
        toise_error(context));
}

toise_status column_name(toise_context *context, table_column column, const char **name)
{
    *name = column.name;
    if (*name) {
        return TOISE_OK;
    }
    return toise_sprintf(context, name, "x%" PRId64, column.position + 1);
}

/* The eigenvalues of a singular matrix are raised to this share of the largest. */
static const double least_share = 1e-6;

static toise_status take_logarithm(toise_context *context, bool is_singular, toise_matrix a)
{
    double *values = NULL;
    toise_matrix vectors;
    TOISE_SCRATCH(context, values, a.rows);
    TOISE_TRY(toise_scratch_matrix(context, a.rows, a.rows, &vectors));
    TOISE_TRY(toise_eigen(context, a, values, vectors));
    const double least =
        fmax(values[a.rows - 1] * (is_singular ? least_share : DBL_EPSILON), sqrt(DBL_MIN));
    for (int64_t i = 0; i < a.rows; i++) {
        values[i] = log(fmax(values[i], least));
    }
    return toise_compose(context, values, vectors, a);
}

toise_status take_logarithms(toise_context *context, const toise_model *model, toise_matrix *rows,
                             bool *taken)
{
    const int64_t order = model->origin.row_shape.rows;
    toise_matrix logarithms;
    *taken = false;
    if (order < 2 || order * order != rows->columns) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_scratch_copy(context, *rows, &logarithms));
    for (int64_t i = 0; i < logarithms.rows; i++) {
        const toise_matrix a = toise_view(toise_row(logarithms, i), order, order);
        toise_definiteness found;
        TOISE_TRY(toise_find_definiteness(context, a, &found));
        if (found < TOISE_SEMIDEFINITE) {
            return TOISE_OK;
        }
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, take_logarithm(context, found != TOISE_DEFINITE, a)));
    }
    *rows = logarithms;
    *taken = true;
    return TOISE_OK;
}

toise_status undo_logarithms(toise_context *context, const toise_model *model, toise_matrix rows)
{
    const int64_t order = model->origin.row_shape.rows;
    for (int64_t row = 0; row < rows.rows; row++) {
        const toise_matrix a = toise_view(toise_row(rows, row), order, order);
        for (int64_t i = 0; i < order; i++) {
            for (int64_t j = 0; j < i; j++) {
                toise_row(a, i)[j] = (toise_row(a, i)[j] + toise_row(a, j)[i]) / 2;
            }
        }
        TOISE_TRY(toise_symmetric_exp(context, a, a));
    }
    return TOISE_OK;
}
