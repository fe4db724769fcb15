/* Making models, reading what they hold, and saving them. */
#include "binding.h"

#include <toise/answers.h>
#include <toise/rows.h>
#include <toise/search.h>

static toise_status give_model(python_call *call, const toise_model *model)
{
    TOISE_TRY(toise_hold(call->context, model));
    return give(call, wrap(model, MODEL));
}

/* Fills a bytearray with the rows' doubles. */
static toise_status copy_rows(python_call *call, const toise_data *data, PyObject *bytes)
{
    const toise_matrix x = data->x;
    PYTHON_TRY(PyByteArray_Resize(bytes, x.rows * x.columns * (Py_ssize_t)sizeof(double)) == 0);
    return toise_array_read(call->context, data->array, 0,
                            toise_view((double *)PyByteArray_AsString(bytes), x.rows, x.columns));
}

/* fit(learner, data, seed, progress, embedded): unless it is None, `embedded` is a bytearray that
 * receives the embedded training rows. */
static toise_status fit(python_call *call, PyObject *arguments)
{
    const toise_part *learner = NULL;
    const toise_data *data = NULL;
    unsigned long long seed = 0;
    PyObject *bytes = NULL;
    toise_model *model = NULL;
    toise_data *embedded = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&O&KOO", as_part, &learner, as_data, &data, &seed,
                                &call->progress, &bytes));
    if (PyByteArray_Check(bytes)) {
        WITHOUT_GIL(toise_fit_transform(call->context, learner, data, seed, &model, &embedded));
    } else {
        WITHOUT_GIL(toise_fit(call->context, learner, data, seed, &model));
    }
    TOISE_TRY(toise_hold_both(call->context, model, embedded));
    if (embedded) {
        TOISE_TRY(copy_rows(call, embedded, bytes));
    }
    if (data->similar.count > 0 && !data->grades && data->x.rows > 1 &&
        !toise_model_is_calibrated(model)) {
        WITHOUT_GIL(toise_model_calibrate(call->context, model, data, &model));
        return give_model(call, model);
    }
    return give(call, wrap(model, MODEL));
}

typedef toise_status (*model_change)(toise_context *context, const toise_model *model,
                                     const toise_data *data, toise_model **changed);

static toise_status give_changed(python_call *call, PyObject *arguments, model_change change)
{
    const toise_model *model = NULL;
    const toise_data *data = NULL;
    toise_model *changed = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&O&", as_model, &model, as_data, &data));
    WITHOUT_GIL(change(call->context, model, data, &changed));
    return give_model(call, changed);
}

/* with_rows(model, data) */
static toise_status with_rows(python_call *call, PyObject *arguments)
{
    return give_changed(call, arguments, toise_model_with_rows);
}

/* calibrate(model, data) */
static toise_status calibrate(python_call *call, PyObject *arguments)
{
    return give_changed(call, arguments, toise_model_calibrate);
}

/* without_classifier(model) */
static toise_status without_classifier(python_call *call, PyObject *arguments)
{
    const toise_model *model = NULL;
    toise_model *distance = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&", as_model, &model));
    WITHOUT_GIL(toise_model_without_classifier(call->context, model, &distance));
    return give_model(call, distance);
}

/* summary(model) */
static toise_status summary(python_call *call, PyObject *arguments)
{
    const toise_model *model = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&", as_model, &model));
    toise_value report;
    TOISE_TRY(
        toise_value_describe(call->context, toise_map_value(toise_model_report(model)), &report));
    const toise_row_shape shape = toise_model_row_shape(model);
    return give(call, Py_BuildValue(
                          "{s(ii) sL sL sL sN sN sN sN sN sN}", "row_shape", (int)shape.rows,
                          (int)shape.columns, "row_count", (long long)toise_model_row_count(model),
                          "inputs", (long long)toise_model_inputs(model), "outputs",
                          (long long)toise_model_outputs(model), "predicts",
                          PyBool_FromLong(toise_model_predicts(model)), "holds_rows",
                          PyBool_FromLong(toise_model_holds_rows(model)), "features",
                          from_value(toise_list_value(toise_model_features(model))), "classes",
                          from_value(toise_list_value(toise_model_classes(model))), "schema",
                          from_value(toise_map_value(toise_model_schema(model))), "report",
                          from_value(report)));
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

static toise_status validation(python_call *call, PyObject *arguments)
{
    const toise_model *model = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&", as_model, &model));
    return give(call, from_value(toise_map_value(toise_model_validation(model))));
}

static toise_status columns(python_call *call, PyObject *arguments)
{
    const toise_model *model = NULL;
    toise_list *names = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&", as_model, &model));
    TOISE_HOLD(call->context, names, toise_model_columns(call->context, model, &names));
    return give(call, from_value(toise_list_value(names)));
}

/* neighbor_id(model, position) */
static toise_status neighbor_id(python_call *call, PyObject *arguments)
{
    const toise_model *model = NULL;
    long long row = 0;
    const char *id = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&L", as_model, &model, &row));
    TOISE_TRY(toise_neighbor_id(call->context, model, row, &id));
    return give(call, from_text(id));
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

static toise_status export(python_call *call, PyObject *arguments)
{
    const toise_model *model = NULL;
    const char *path = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&y", as_model, &model, &path));
    WITHOUT_GIL(toise_model_export(call->context, model, path));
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
    {"with_rows", with_rows},
    {"calibrate", calibrate},
    {"without_classifier", without_classifier},
    {"summary", summary},
    {"components", components},
    {"metric", metric},
    {"importances", importances},
    {"validation", validation},
    {"columns", columns},
    {"neighbor_id", neighbor_id},
    {"save", save},
    {"export", export},
    {"load", load},
    {"to_bytes", to_bytes},
    {"from_bytes", from_bytes},
    {0},
};
