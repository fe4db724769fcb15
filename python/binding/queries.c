/* Asking a model about rows. Each function takes the model, the rows as an array of doubles or a
 * data set, and the arrays that Python has made for the results. */
#include "binding.h"

#include <toise/answers.h>
#include <toise/measure.h>
#include <toise/ranking.h>
#include <toise/rows.h>
#include <toise/search.h>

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
    return toise_query_rows(context, model, PyCapsule_GetPointer(rows, DATA), x);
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

static toise_status votes(python_call *call, PyObject *arguments)
{
    return fill_matrix(call, arguments, toise_votes);
}

static toise_status contributions(python_call *call, PyObject *arguments)
{
    return fill_matrix(call, arguments, toise_contributions);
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

/* After the result comes None, or a list to which it appends each row's column and cause. */
static toise_status novelty(python_call *call, PyObject *arguments)
{
    query asked;
    double *shares = NULL;
    TOISE_TRY(read_query(call->context, arguments, &asked));
    TOISE_TRY(borrow_items(call->context, asked.result, 'd', asked.x.rows, &shares));
    toise_oddity *oddities = NULL;
    if (asked.other != Py_None) {
        TOISE_SCRATCH(call->context, oddities, asked.x.rows);
    }
    WITHOUT_GIL(toise_novelty(call->context, asked.model, asked.x, shares, oddities));
    for (int64_t i = 0; oddities && i < asked.x.rows; i++) {
        PyObject *reason = Py_BuildValue("Ns", from_text(oddities[i].column), oddities[i].cause);
        const bool added = reason && PyList_Append(asked.other, reason) == 0;
        Py_XDECREF(reason);
        PYTHON_TRY(added);
    }
    return TOISE_OK;
}

/* The level comes after the result. */
static toise_status interval(python_call *call, PyObject *arguments)
{
    query asked;
    toise_matrix bounds;
    TOISE_TRY(read_query(call->context, arguments, &asked));
    TOISE_TRY(borrow_matrix(call->context, asked.result, &bounds));
    const double level = PyFloat_AsDouble(asked.other);
    PYTHON_TRY(!PyErr_Occurred());
    WITHOUT_GIL(toise_interval(call->context, asked.model, asked.x, level, bounds));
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
                           &distances.data)); /* It checks the count of rows. */
    TOISE_TRY(
        borrow_items(call->context, asked.other, 'q', asked.x.rows * distances.columns, &rows));
    WITHOUT_GIL(toise_neighbors(call->context, asked.model, asked.x, distances.columns, rows,
                                distances.data));
    return TOISE_OK;
}

typedef toise_status (*pair_query)(toise_context *context, const toise_model *model, toise_matrix a,
                                   toise_matrix b, double *answers);

/* The second row of each pair comes after the result. */
static toise_status answer_pairs(python_call *call, PyObject *arguments, pair_query answer)
{
    query asked;
    toise_matrix other;
    double *answers = NULL;
    TOISE_TRY(read_query(call->context, arguments, &asked));
    TOISE_TRY(borrow_items(call->context, asked.result, 'd', asked.x.rows, &answers));
    toise_model *documents = NULL;
    TOISE_HOLD(call->context, documents,
               toise_model_documents(call->context, asked.model, &documents));
    TOISE_TRY(read_rows(call->context, documents, asked.other, &other));
    WITHOUT_GIL(answer(call->context, asked.model, asked.x, other, answers));
    return TOISE_OK;
}

static toise_status distance(python_call *call, PyObject *arguments)
{
    return answer_pairs(call, arguments, toise_distance);
}

static toise_status same(python_call *call, PyObject *arguments)
{
    return answer_pairs(call, arguments, toise_same);
}

/* score(model, data, qrels, measure) scores judgements unless they are None, or else the data's
 * outcomes, or else their pairs or triplets. The measure is a part, a name or None. */
static toise_status score(python_call *call, PyObject *arguments)
{
    toise_context *context = call->context;
    const toise_model *model = NULL;
    const toise_data *data = NULL;
    PyObject *qrels = NULL;
    PyObject *named = NULL;
    toise_value given;
    const toise_part *measure = NULL;
    double value = 0;
    PYTHON_TRY(
        PyArg_ParseTuple(arguments, "O&O&OO", as_model, &model, as_data, &data, &qrels, &named));
    TOISE_TRY(to_value(context, named, &given));
    if (named != Py_None || qrels == Py_None) {
        TOISE_TRY(toise_measure_for(context, given, data, &measure));
    }
    if (qrels != Py_None) {
        toise_judgements judgements;
        TOISE_TRY(to_judgements(context, qrels, data, NULL, model, &judgements));
        WITHOUT_GIL(toise_score_queries(context, measure, model, data, judgements, &value, NULL));
    } else if (data->labels || data->targets) {
        WITHOUT_GIL(toise_measure_score(context, measure, model, data, &value));
    } else {
        WITHOUT_GIL(toise_score_pairs(context, measure, model, data, &value));
    }
    return give(call, PyFloat_FromDouble(value));
}

const python_function query_functions[] = {
    {"transform", transform},
    {"transform_data", transform_data},
    {"probabilities", probabilities},
    {"votes", votes},
    {"contributions", contributions},
    {"predict", predict},
    {"predict_numbers", predict_numbers},
    {"interval", interval},
    {"neighbors", neighbors},
    {"novelty", novelty},
    {"distance", distance},
    {"same", same},
    {"score", score},
    {0},
};
