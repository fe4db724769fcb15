/* The module toise._core: one runtime, a context for each running call, and its callbacks. */
#include "binding.h"

#include <pthread.h>

/* How often long work takes the GIL to look for Ctrl-C, in seconds. */
static const double poll_interval = 0.1;

enum { MOST_IDLE_CONTEXTS = 16 };

/* The GIL guards all of these. */
static toise_runtime *runtime;
static toise_context *idle_contexts[MOST_IDLE_CONTEXTS];
static int idle_count;
static int running_calls;

static void on_warning(void *host, const char *message)
{
    const python_call *call = host;
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *text = PyErr_Occurred() ? NULL : from_text(message);
    if (text) {
        PyList_Append(call->warnings, text);
    }
    Py_XDECREF(text);
    PyGILState_Release(gil);
}

static void on_progress(void *host, const char *task, int64_t done, int64_t total)
{
    const python_call *call = host;
    if (call->progress && call->progress != Py_None) {
        const PyGILState_STATE gil = PyGILState_Ensure();
        if (!PyErr_Occurred()) {
            Py_XDECREF(PyObject_CallFunction(call->progress, "sLL", task, (long long)done,
                                             (long long)total));
        }
        PyGILState_Release(gil);
    }
}

/* A signal's handler, or one of the callbacks above, cancels the work by raising an exception. */
static bool is_cancelled(void *host)
{
    python_call *call = host;
    const double now = toise_clock();
    if (now < call->next_poll) {
        return false;
    }
    const PyGILState_STATE gil = PyGILState_Ensure();
    const bool raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    PyGILState_Release(gil);
    call->next_poll = raised ? 0 : now + poll_interval;
    return raised;
}

static void raise_status(const toise_context *context, toise_status status)
{
    PyObject *type = status == TOISE_NO_MEMORY ? PyExc_MemoryError
                     : status == TOISE_FILE    ? PyExc_OSError
                                               : PyExc_ValueError;
    PyObject *message = from_text(toise_error(context));
    if (message) {
        PyErr_SetObject(type, message);
    }
    Py_XDECREF(message);
}

static void issue_warnings(PyObject *messages)
{
    PyObject *module = PyList_Size(messages) > 0 ? PyImport_ImportModule("toise._warnings") : NULL;
    for (Py_ssize_t i = 0; module && i < PyList_Size(messages) && !PyErr_Occurred(); i++) {
        Py_XDECREF(PyObject_CallMethod(module, "warn", "O", PyList_GetItem(messages, i)));
    }
    Py_XDECREF(module);
}

static void run(const python_function *function, python_call *call, PyObject *arguments)
{
    const toise_callbacks callbacks = {sizeof callbacks, call, on_warning, on_progress,
                                       is_cancelled};
    toise_set_callbacks(call->context, &callbacks);
    const toise_mark mark = toise_scratch_mark(call->context);
    running_calls++;
    const toise_status status = toise_rewind(call->context, mark, function->body(call, arguments));
    running_calls--;
    toise_set_callbacks(call->context, NULL);
    if (!PyErr_Occurred()) {
        issue_warnings(call->warnings);
    }
    if (!PyErr_Occurred() && status != TOISE_OK) {
        raise_status(call->context, status);
    }
}

/* Every function of the module: `self` holds the address of its python_function. */
static PyObject *enter(PyObject *self, PyObject *arguments)
{
    python_call call = {.next_poll = toise_clock() + poll_interval};
    if (idle_count > 0) {
        call.context = idle_contexts[--idle_count];
    } else if (toise_context_new(runtime, &call.context) != TOISE_OK) {
        return PyErr_NoMemory();
    }
    call.warnings = PyList_New(0);
    if (call.warnings) {
        run(PyLong_AsVoidPtr(self), &call, arguments);
    }
    Py_XDECREF(call.warnings);
    if (idle_count < MOST_IDLE_CONTEXTS) {
        idle_contexts[idle_count++] = call.context;
    } else {
        toise_context_free(call.context);
    }
    if (PyErr_Occurred()) {
        Py_XDECREF(call.result);
        return NULL;
    }
    return call.result ? call.result : Py_NewRef(Py_None);
}

toise_status give(python_call *call, PyObject *result)
{
    call->result = result;
    return result ? TOISE_OK : TOISE_CANCELLED;
}

static toise_status configure(python_call *call, PyObject *arguments)
{
    const char *name = NULL;
    const char *text = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "ss", &name, &text));
    if (running_calls > 1) {
        return TOISE_FAIL(call->context, TOISE_INVALID,
                          "the limits cannot change while another thread uses toise");
    }
    return toise_configure(call->context, name, text);
}

/* The threads that were inside toise do not exist in a forked child. */
static void forget_running_calls(void)
{
    running_calls = 0;
}

static const python_function runtime_functions[] = {{"configure", configure}, {0}};

static bool add_functions(PyObject *module, const python_function *function)
{
    static PyMethodDef method = {"toise._core", enter, METH_VARARGS, NULL};
    bool added = true;
    for (; added && function->name; function++) {
        PyObject *address = PyLong_FromVoidPtr((void *)function);
        PyObject *callable = address ? PyCFunction_New(&method, address) : NULL;
        added = PyModule_AddObjectRef(module, function->name, callable) == 0;
        Py_XDECREF(address);
        Py_XDECREF(callable);
    }
    return added;
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "toise._core", .m_size = -1};
    if (!runtime && (pthread_atfork(NULL, NULL, forget_running_calls) != 0 ||
                     toise_runtime_new(&runtime) != TOISE_OK)) {
        return PyErr_NoMemory();
    }
    PyObject *warning_type = PyErr_NewExceptionWithDoc(
        "toise.ToiseWarning", "Something that did not stop the work.", PyExc_UserWarning, NULL);
    PyObject *module = warning_type ? PyModule_Create(&definition) : NULL;
    const bool added = module && PyModule_AddObjectRef(module, "ToiseWarning", warning_type) == 0;
    Py_XDECREF(warning_type);
    if (added && PyModule_AddStringConstant(module, "version", toise_version()) == 0 &&
        add_functions(module, runtime_functions) && add_functions(module, part_functions) &&
        add_functions(module, data_functions) && add_functions(module, model_functions) &&
        add_functions(module, query_functions) && add_functions(module, audit_functions) &&
        add_functions(module, retrieval_functions)) {
        return module;
    }
    Py_XDECREF(module);
    return NULL;
}
