/* The audit of a data set. */
#include "binding.h"

#include <toise/audit.h>

static PyObject *to_bytes(const void *items, int64_t count, size_t size)
{
    return PyBytes_FromStringAndSize(items, count * (Py_ssize_t)size);
}

/* audit(data, seed, learner, quick, progress) gives the bytes of each array of findings. */
static toise_status audit(python_call *call, PyObject *arguments)
{
    const toise_data *data = NULL;
    unsigned long long seed = 0;
    PyObject *learner = NULL;
    int quick = 0;
    toise_audit_options options = {.size = sizeof options};
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&KOpO", as_data, &data, &seed, &learner, &quick,
                                &call->progress));
    PYTHON_TRY(learner == Py_None || as_part(learner, &options.learner));
    options.seed = seed;
    options.quick = quick;
    toise_findings *found = NULL;
    WITHOUT_GIL(toise_audit(call->context, data, &options, &found));
    TOISE_TRY(toise_hold(call->context, found));
#define FINDING(field) #field, to_bytes(found->field, found->rows, sizeof *found->field)
    return give(call, Py_BuildValue("{sN sN sN sN sN sN sN}", FINDING(suggested), FINDING(score),
                                    FINDING(suspect), FINDING(duplicate_of), FINDING(outlier),
                                    FINDING(judged), FINDING(conflict)));
}

const python_function audit_functions[] = {{"audit", audit}, {0}};
