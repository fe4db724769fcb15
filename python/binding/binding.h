/* What the files of toise._core share. It is a thin host of the C API: Python prepares arrays of
 * the right type and room for the results, and toise's objects travel as capsules.
 *
 * A function returns a status, as in C. TOISE_CANCELLED with a Python exception set raises that. */
#ifndef PYTHON_BINDING_H
#define PYTHON_BINDING_H

/* Use no format with a "#": it needs PY_SSIZE_T_CLEAN before Python 3.13, whose headers ignore that
 * macro, so a module built there would fail on older versions. */
#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <string.h>
#include <toise/toise.h>

/* One call from Python. Its scratch is rewound when it ends. */
typedef struct {
    toise_context *context;
    PyObject *result; /* Out: a new reference; NULL stands for None. */
    /* Optional and borrowed: called with the task, the steps done and the total. */
    PyObject *progress;
    PyObject *warnings;
    double next_poll;
} python_call;

/* An array of these ends with {0}. */
typedef struct {
    const char *name;
    toise_status (*body)(python_call *call, PyObject *arguments);
} python_function;

extern const python_function part_functions[], data_functions[], model_functions[],
    query_functions[], audit_functions[], retrieval_functions[];

/* Returns from the calling function if a call to Python has failed. */
#define PYTHON_TRY(succeeded) TOISE_TRY((succeeded) ? TOISE_OK : TOISE_CANCELLED)

/* Makes a call to toise while other Python threads run, and returns if it fails. */
#define WITHOUT_GIL(work)                                                                          \
    do {                                                                                           \
        PyThreadState *const waiting = PyEval_SaveThread();                                        \
        const toise_status work_status = (work);                                                   \
        PyEval_RestoreThread(waiting);                                                             \
        TOISE_TRY(work_status);                                                                    \
    } while (0)

/* Sets the result to a new reference, or passes on the failure that NULL stands for. */
toise_status give(python_call *call, PyObject *result);

/* ---- Objects ---- */

#define DATA "toise.data"
#define PART "toise.part"
#define MODEL "toise.model"

/* A capsule that retains the object. */
PyObject *wrap(const void *object, const char *type);

/* Converters for the format "O&". */
int as_data(PyObject *capsule, void *data);
int as_part(PyObject *capsule, void *part);
int as_model(PyObject *capsule, void *model);

/* ---- Values ---- */

/* In scratch. Bytes that are not UTF-8 travel as lone surrogates, as in Python's file names. */
toise_status to_text(toise_context *context, PyObject *object, const char **text);
PyObject *from_text(const char *text);

/* None, booleans, numbers, strings, parts, lists and dicts. The value lives in scratch. */
toise_status to_value(toise_context *context, PyObject *object, toise_value *value);

/* A matrix becomes a NumPy array, and a part a capsule. */
PyObject *from_value(toise_value value);

/* ---- Arrays ---- */

/* The struct module's letter for an array's items, with 'q' for any integer of 8 bytes; or 0 if
 * they are not plain numbers in this machine's byte order. */
char item_letter(const Py_buffer *view);

/* Borrows a C-contiguous array whose items have this letter, or 0 for any. The
 * view is an object, held in scratch. None gives NULL. */
toise_status borrow(toise_context *context, PyObject *array, char letter, const Py_buffer **view);

/* The items of such an array, which has `count` of them. None gives NULL. */
toise_status borrow_items(toise_context *context, PyObject *array, char letter, int64_t count,
                          void *items);

/* A two-dimensional array of doubles. */
toise_status borrow_matrix(toise_context *context, PyObject *array, toise_matrix *matrix);

/* ---- Judgements ---- */

/* From a file's path, or from a pair of arrays: the positions, and the grades. The other arguments
 * are those of toise_load_judgements. */
toise_status to_judgements(toise_context *context, PyObject *given, const toise_data *queries,
                           const toise_data *documents, const toise_model *model,
                           toise_judgements *judgements);

#endif
