/* Fitting, using and saving models. Results go to arrays that Python has made. */
#include "binding.h"

#include <toise/rows.h>
#include <toise/search.h>

static toise_status give_model(python_call *call, const toise_model *model)
{
    TOISE_TRY(toise_hold(call->context, model));
    return give(call, wrap(model, MODEL));
}

/* fit(learner, data, seed, progress) */
static toise_status fit(python_call *call, PyObject *arguments)
{
    const toise_part *learner = NULL;
    const toise_data *data = NULL;
    unsigned long long seed = 0;
    toise_model *model = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&O&KO", as_part, &learner, as_data, &data, &seed,
                                &call->progress));
    WITHOUT_GIL(toise_fit(call->context, learner, data, seed, &model));
    return give_model(call, model);
}

/* summary(model) */
static toise_status summary(python_call *call, PyObject *arguments)
{
    const toise_model *model = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&", as_model, &model));
    toise_value report;
    TOISE_TRY(
        toise_value_describe(call->context, toise_map_value(toise_model_report(model)), &report));
    return give(call,
                Py_BuildValue("{sL sL sN sN sN sN sN sN}", "inputs",
                              (long long)toise_model_inputs(model), "outputs",
                              (long long)toise_model_outputs(model), "predicts",
                              PyBool_FromLong(toise_model_predicts(model)), "holds_rows",
                              PyBool_FromLong(toise_model_holds_rows(model)), "features",
                              from_value(toise_list_value(toise_model_features(model))), "classes",
                              from_value(toise_list_value(toise_model_classes(model))), "schema",
                              from_value(toise_map_value(toise_model_schema(model))), "report",
                              from_value(report)));
}

/* ---- Queries: each takes a model, rows as an array of doubles or a data set, and its results ----
 */

typedef struct {
    const toise_model *model;
    toise_matrix x;
    PyObject *result;
    PyObject *other;
} query;

static toise_status read_rows(toise_context *context, const toise_model *model, PyObject *rows,
                              toise_matrix *x)
{
    if (!PyCapsule_IsValid(rows, DATA)) {
        return borrow_matrix(context, rows, x);
    }
    toise_array *aligned = NULL;
    TOISE_HOLD(context, aligned,
               toise_model_align(context, model, PyCapsule_GetPointer(rows, DATA), &aligned));
    *x = aligned->matrix;
    return TOISE_OK;
}

static toise_status read_query(toise_context *context, PyObject *arguments, query *asked)
{
    PyObject *rows = NULL;
    asked->other = Py_None;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&OO|O", as_model, &asked->model, &rows, &asked->result,
                                &asked->other));
    return read_rows(context, asked->model, rows, &asked->x);
}

typedef toise_status (*matrix_query)(toise_context *context, const toise_model *model,
                                     toise_matrix x, toise_matrix result);

static toise_status fill_matrix(python_call *call, PyObject *arguments, matrix_query answer)
{
    query asked;
    toise_matrix result;
    TOISE_TRY(read_query(call->context, arguments, &asked));
    TOISE_TRY(borrow_matrix(call->context, asked.result, &result));
    WITHOUT_GIL(answer(call->context, asked.model, asked.x, result));
    return TOISE_OK;
}

static toise_status transform(python_call *call, PyObject *arguments)
{
    return fill_matrix(call, arguments, toise_transform);
}

static toise_status probabilities(python_call *call, PyObject *arguments)
{
    return fill_matrix(call, arguments, toise_probabilities);
}

/* Rows that are sparse, or not doubles, are read by blocks and never made dense. */
static toise_status transform_data(python_call *call, PyObject *arguments)
{
    const toise_model *model = NULL;
    const toise_data *data = NULL;
    PyObject *array = NULL;
    double *result = NULL;
    toise_data *embedded = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&O&O", as_model, &model, as_data, &data, &array));
    const int64_t width = toise_model_outputs(model);
    TOISE_TRY(borrow_items(call->context, array, 'd', data->x.rows * width, &result));
    WITHOUT_GIL(toise_transform_data(call->context, model, data, &embedded));
    TOISE_TRY(toise_hold(call->context, embedded));
    WITHOUT_GIL(toise_array_read(call->context, embedded->array, 0,
                                 toise_view(result, data->x.rows, width)));
    return TOISE_OK;
}

static toise_status predict(python_call *call, PyObject *arguments)
{
    query asked;
    int32_t *labels = NULL;
    TOISE_TRY(read_query(call->context, arguments, &asked));
    TOISE_TRY(borrow_items(call->context, asked.result, 'i', asked.x.rows, &labels));
    WITHOUT_GIL(toise_predict(call->context, asked.model, asked.x, labels));
    return TOISE_OK;
}

static toise_status predict_numbers(python_call *call, PyObject *arguments)
{
    query asked;
    double *numbers = NULL;
    TOISE_TRY(read_query(call->context, arguments, &asked));
    TOISE_TRY(borrow_items(call->context, asked.result, 'd', asked.x.rows, &numbers));
    WITHOUT_GIL(toise_predict_numbers(call->context, asked.model, asked.x, numbers));
    return TOISE_OK;
}

/* Its results are the distances, k to a row, and the rows. */
static toise_status neighbors(python_call *call, PyObject *arguments)
{
    query asked;
    toise_matrix distances;
    int64_t *rows = NULL;
    TOISE_TRY(read_query(call->context, arguments, &asked));
    TOISE_TRY(borrow_matrix(call->context, asked.result, &distances));
    TOISE_TRY(borrow_items(call->context, asked.result, 'd', asked.x.rows * distances.columns,
                           &distances.data));
    TOISE_TRY(
        borrow_items(call->context, asked.other, 'q', asked.x.rows * distances.columns, &rows));
    WITHOUT_GIL(toise_neighbors(call->context, asked.model, asked.x, distances.columns, rows,
                                distances.data));
    return TOISE_OK;
}

/* After the result come the rows to measure from. */
static toise_status distance(python_call *call, PyObject *arguments)
{
    query asked;
    toise_matrix other;
    double *distances = NULL;
    TOISE_TRY(read_query(call->context, arguments, &asked));
    TOISE_TRY(borrow_items(call->context, asked.result, 'd', asked.x.rows, &distances));
    TOISE_TRY(read_rows(call->context, asked.model, asked.other, &other));
    WITHOUT_GIL(toise_distance(call->context, asked.model, asked.x, other, distances));
    return TOISE_OK;
}

/* ---- What a model holds ---- */

/* components(model) gives L, b, and whether the model then scales each row to length 1. */
static toise_status components(python_call *call, PyObject *arguments)
{
    const toise_model *model = NULL;
    toise_array *linear = NULL;
    toise_array *offset = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&", as_model, &model));
    bool normalize = false;
    TOISE_TRY(toise_model_affine(call->context, model, &linear, &offset, &normalize));
    PyObject *all =
        Py_BuildValue("NNN", from_value(toise_array_value(linear)),
                      from_value(toise_array_value(offset)), PyBool_FromLong(normalize));
    toise_release(linear);
    toise_release(offset);
    return give(call, all);
}

static toise_status metric(python_call *call, PyObject *arguments)
{
    const toise_model *model = NULL;
    toise_array *matrix = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&", as_model, &model));
    TOISE_HOLD(call->context, matrix, toise_model_metric(call->context, model, &matrix));
    return give(call, from_value(toise_array_value(matrix)));
}

static toise_status importances(python_call *call, PyObject *arguments)
{
    const toise_model *model = NULL;
    toise_map *shares = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&", as_model, &model));
    WITHOUT_GIL(toise_model_importances(call->context, model, &shares));
    TOISE_TRY(toise_hold(call->context, shares));
    return give(call, from_value(toise_map_value(shares)));
}

/* ---- Files. A path is bytes. ---- */

static toise_status save(python_call *call, PyObject *arguments)
{
    const toise_model *model = NULL;
    const char *path = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&y", as_model, &model, &path));
    WITHOUT_GIL(toise_model_save(call->context, model, path));
    return TOISE_OK;
}

static toise_status load(python_call *call, PyObject *arguments)
{
    const char *path = NULL;
    toise_model *model = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "y", &path));
    WITHOUT_GIL(toise_model_load(call->context, path, &model));
    return give_model(call, model);
}

static toise_status to_bytes(python_call *call, PyObject *arguments)
{
    const toise_model *model = NULL;
    char *bytes = NULL;
    size_t size = 0;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&", as_model, &model));
    WITHOUT_GIL(toise_model_to_bytes(call->context, model, &bytes, &size));
    TOISE_TRY(toise_hold(call->context, bytes));
    return give(call, PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size));
}

static toise_status from_bytes(python_call *call, PyObject *arguments)
{
    PyObject *content = NULL;
    char *bytes = NULL;
    Py_ssize_t size = 0;
    toise_model *model = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "S", &content));
    PYTHON_TRY(PyBytes_AsStringAndSize(content, &bytes, &size) == 0);
    WITHOUT_GIL(toise_model_from_bytes(call->context, bytes, (size_t)size, &model));
    return give_model(call, model);
}

const python_function model_functions[] = {
    {"fit", fit},
    {"summary", summary},
    {"transform", transform},
    {"transform_data", transform_data},
    {"probabilities", probabilities},
    {"predict", predict},
    {"predict_numbers", predict_numbers},
    {"neighbors", neighbors},
    {"distance", distance},
    {"components", components},
    {"metric", metric},
    {"importances", importances},
    {"save", save},
    {"load", load},
    {"to_bytes", to_bytes},
    {"from_bytes", from_bytes},
    {0},
};
