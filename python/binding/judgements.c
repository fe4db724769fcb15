/* Queries, documents and judgements. */
#include "binding.h"

#include <toise/ranking.h>

toise_status to_judgements(toise_context *context, PyObject *given, const toise_data *queries,
                           const toise_data *documents, const toise_model *model,
                           toise_judgements *judgements)
{
    if (PyBytes_Check(given)) {
        const char *path = PyBytes_AsString(given);
        WITHOUT_GIL(toise_load_judgements(context, path, queries, documents, model, judgements));
        return TOISE_OK;
    }
    PyObject *rows = NULL;
    PyObject *grades = NULL;
    PYTHON_TRY(PyArg_ParseTuple(given, "OO", &rows, &grades));
    judgements->count = PyObject_Length(grades);
    PYTHON_TRY(judgements->count >= 0);
    TOISE_TRY(borrow_items(context, rows, 'q', 2 * judgements->count, &judgements->rows));
    return borrow_items(context, grades, 'd', judgements->count, &judgements->grades);
}

/* retrieval(documents, queries, qrels) */
static toise_status retrieval(python_call *call, PyObject *arguments)
{
    const toise_data *documents = NULL;
    const toise_data *queries = NULL;
    PyObject *qrels = NULL;
    toise_judgements judgements;
    toise_data *joined = NULL;
    PYTHON_TRY(
        PyArg_ParseTuple(arguments, "O&O&O", as_data, &documents, as_data, &queries, &qrels));
    TOISE_TRY(to_judgements(call->context, qrels, queries, documents, NULL, &judgements));
    WITHOUT_GIL(toise_data_retrieval(call->context, documents, queries, judgements, &joined));
    TOISE_TRY(toise_hold(call->context, joined));
    return give(call, wrap(joined, DATA));
}

/* documents(model) gives the documents' map, or None if they have none of their own. */
static toise_status document_map(python_call *call, PyObject *arguments)
{
    const toise_model *model = NULL;
    toise_model *map = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&", as_model, &model));
    TOISE_HOLD(call->context, map, toise_model_documents(call->context, model, &map));
    return map == model ? TOISE_OK : give(call, wrap(map, MODEL));
}

const python_function retrieval_functions[] = {
    {"retrieval", retrieval},
    {"documents", document_map},
    {0},
};
