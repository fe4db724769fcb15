/* Passing objects, values and arrays between Python and toise. */
#include "binding.h"

/* ---- Objects ---- */

static void release_capsule(PyObject *capsule)
{
    toise_release(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
}

PyObject *wrap(const void *object, const char *type)
{
    PyObject *capsule = PyCapsule_New((void *)object, type, release_capsule);
    toise_retain(capsule ? object : NULL);
    return capsule;
}

static int unwrap(PyObject *capsule, const char *type, void *object)
{
    const void *pointer = PyCapsule_GetPointer(capsule, type);
    memcpy(object, &pointer, sizeof pointer);
    return pointer != NULL;
}

int as_data(PyObject *capsule, void *data)
{
    return unwrap(capsule, DATA, data);
}

int as_part(PyObject *capsule, void *part)
{
    return unwrap(capsule, PART, part);
}

int as_model(PyObject *capsule, void *model)
{
    return unwrap(capsule, MODEL, model);
}

/* ---- Values ---- */

toise_status to_text(toise_context *context, PyObject *object, const char **text)
{
    PyObject *encoded = PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape");
    char *bytes = NULL;
    /* Given no pointer for the length, Python raises ValueError for a text that holds a NUL. */
    toise_status status = TOISE_CANCELLED;
    if (encoded && PyBytes_AsStringAndSize(encoded, &bytes, NULL) == 0) {
        const size_t size = strlen(bytes) + 1;
        char *copy = toise_scratch_raw(context, (int64_t)size, 1);
        *text = copy ? memcpy(copy, bytes, size) : NULL;
        status = copy ? TOISE_OK : TOISE_NO_MEMORY;
    }
    Py_XDECREF(encoded);
    return status;
}

PyObject *from_text(const char *text)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape");
}

static toise_status convert(toise_context *context, PyObject *object, int depth,
                            toise_value *value);

static toise_status to_list(toise_context *context, PyObject *object, int depth, toise_value *value)
{
    toise_list *list = NULL;
    TOISE_HOLD(context, list, toise_list_new(context, &list));
    for (Py_ssize_t i = 0; i < PyList_Size(object); i++) {
        TOISE_TRY(convert(context, PyList_GetItem(object, i), depth + 1, value));
        TOISE_TRY(toise_list_add(context, list, *value));
    }
    *value = toise_list_value(list);
    return TOISE_OK;
}

static toise_status to_map(toise_context *context, PyObject *object, int depth, toise_value *value)
{
    toise_map *map = NULL;
    PyObject *name = NULL;
    PyObject *item = NULL;
    TOISE_HOLD(context, map, toise_map_new(context, &map));
    for (Py_ssize_t position = 0; PyDict_Next(object, &position, &name, &item);) {
        const char *key = NULL;
        TOISE_TRY(to_text(context, name, &key));
        TOISE_TRY(convert(context, item, depth + 1, value));
        if (value->type != TOISE_NIL) {
            TOISE_TRY(toise_map_set(context, map, key, *value));
        }
    }
    *value = toise_map_value(map);
    return TOISE_OK;
}

static toise_status convert(toise_context *context, PyObject *object, int depth, toise_value *value)
{
    if (depth > TOISE_MAX_DEPTH) {
        return TOISE_FAIL(context, TOISE_INVALID, "values are nested more than %d deep",
                          TOISE_MAX_DEPTH);
    }
    if (PyList_Check(object)) {
        return to_list(context, object, depth, value);
    }
    if (PyDict_Check(object)) {
        return to_map(context, object, depth, value);
    }
    if (PyUnicode_Check(object)) {
        value->type = TOISE_STRING;
        return to_text(context, object, &value->string);
    }
    if (PyCapsule_IsValid(object, PART)) {
        *value = toise_part_value(PyCapsule_GetPointer(object, PART));
    } else if (PyBool_Check(object)) {
        *value = toise_boolean(object == Py_True);
    } else if (PyLong_Check(object) || PyFloat_Check(object)) {
        *value =
            toise_number(PyLong_Check(object) ? PyLong_AsDouble(object) : PyFloat_AsDouble(object));
    } else if (object == Py_None) {
        *value = toise_nil();
    } else {
        PyErr_Format(PyExc_ValueError,
                     "an option is a number, a string, a list or an estimator, not %R",
                     (PyObject *)Py_TYPE(object));
    }
    return PyErr_Occurred() ? TOISE_CANCELLED : TOISE_OK;
}

toise_status to_value(toise_context *context, PyObject *object, toise_value *value)
{
    return convert(context, object, 0, value);
}

static PyObject *from_matrix(toise_matrix matrix)
{
    PyObject *numpy = PyImport_ImportModule("numpy");
    PyObject *array = numpy ? PyObject_CallMethod(numpy, "empty", "((LL))", (long long)matrix.rows,
                                                  (long long)matrix.columns)
                            : NULL;
    Py_buffer view;
    if (array && PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) == 0) {
        toise_copy(matrix, toise_view(view.buf, matrix.rows, matrix.columns));
        PyBuffer_Release(&view);
    } else {
        Py_CLEAR(array);
    }
    Py_XDECREF(numpy);
    return array;
}

static PyObject *from_list(const toise_list *list)
{
    PyObject *result = PyList_New(toise_list_count(list));
    for (int64_t i = 0; result && i < toise_list_count(list); i++) {
        PyObject *item = from_value(toise_list_get(list, i));
        if (!item || PyList_SetItem(result, i, item) < 0) {
            Py_CLEAR(result);
        }
    }
    return result;
}

static PyObject *from_map(const toise_map *map)
{
    PyObject *result = PyDict_New();
    for (int64_t i = 0; result && i < toise_map_count(map); i++) {
        PyObject *key = from_text(toise_map_key(map, i));
        PyObject *item = key ? from_value(toise_map_at(map, i)) : NULL;
        if (!item || PyDict_SetItem(result, key, item) < 0) {
            Py_CLEAR(result);
        }
        Py_XDECREF(key);
        Py_XDECREF(item);
    }
    return result;
}

PyObject *from_value(toise_value value)
{
    switch (value.type) {
    case TOISE_BOOLEAN:
        return PyBool_FromLong(value.boolean);
    case TOISE_NUMBER:
        return value.number == floor(value.number) && fabs(value.number) <= 0x1p53
                   ? PyLong_FromDouble(value.number)
                   : PyFloat_FromDouble(value.number);
    case TOISE_STRING:
        return from_text(value.string);
    case TOISE_LIST:
        return from_list(value.list);
    case TOISE_MAP:
        return from_map(value.map);
    case TOISE_ARRAY:
        return from_matrix(value.array->matrix);
    case TOISE_PART:
        return wrap(value.part, PART);
    default:
        return Py_NewRef(Py_None);
    }
}

/* ---- Arrays ---- */

/* A model may keep borrowed rows, so the last reference may be released on any thread, with or
 * without the GIL. */
static void release_view(void *view)
{
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyBuffer_Release(view);
    PyGILState_Release(gil);
}

char item_letter(const Py_buffer *view)
{
    const char *native = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "@=<" : "@=>!";
    const char *format = view->format + strspn(view->format, native);
    if (strlen(format) != 1) {
        return 0;
    }
    if (*format == 'l') {
        return view->itemsize == sizeof(int64_t) ? 'q' : 'i';
    }
    return *format;
}

toise_status borrow(toise_context *context, PyObject *array, char letter, const Py_buffer **view)
{
    *view = NULL;
    if (array == Py_None) {
        return TOISE_OK;
    }
    Py_buffer *made = toise_object_new(context, 1, sizeof *made, release_view);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, made));
    PYTHON_TRY(PyObject_GetBuffer(array, made, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) == 0);
    if (!item_letter(made) || (letter && item_letter(made) != letter)) {
        return TOISE_FAIL(context, TOISE_INVALID, "an array has items of the type \"%s\"",
                          made->format);
    }
    *view = made;
    return TOISE_OK;
}

toise_status borrow_items(toise_context *context, PyObject *array, char letter, int64_t count,
                          void *items)
{
    const Py_buffer *view = NULL;
    TOISE_TRY(borrow(context, array, letter, &view));
    if (view && view->len != count * view->itemsize) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "an array has %lld items, where %lld are expected",
                          (long long)(view->len / view->itemsize), (long long)count);
    }
    const void *start = view ? view->buf : NULL;
    memcpy(items, &start, sizeof start);
    return TOISE_OK;
}

toise_status borrow_matrix(toise_context *context, PyObject *array, toise_matrix *matrix)
{
    const Py_buffer *view = NULL;
    TOISE_TRY(borrow(context, array, 'd', &view));
    if (!view || view->ndim != 2) {
        return TOISE_FAIL(context, TOISE_INVALID, "rows must be an array of two dimensions");
    }
    *matrix = toise_view(view->buf, view->shape[0], view->shape[1]);
    return TOISE_OK;
}
