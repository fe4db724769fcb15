/* Data sets from arrays and from a table's columns. */
#include "binding.h"

#include <toise/columns.h>
#include <toise/format.h>
#include <toise/rows.h>
#include <toise/texts.h>

static toise_status to_names(toise_context *context, PyObject *object, const toise_list **names)
{
    toise_value value;
    TOISE_TRY(to_value(context, object, &value));
    *names = value.type == TOISE_LIST ? value.list : NULL;
    return TOISE_OK;
}

static toise_status give_data(python_call *call, const toise_data *description)
{
    toise_data *made = NULL;
    WITHOUT_GIL(toise_data_new(call->context, description, &made));
    TOISE_TRY(toise_hold(call->context, made));
    return give(call, wrap(made, DATA));
}

/* The views that keep lent rows alive. */
typedef struct {
    const Py_buffer *values;
    const Py_buffer *row_starts;
    const Py_buffer *indices;
} lent_views;

static void release_views(void *object)
{
    const lent_views *views = object;
    toise_release(views->values);
    toise_release(views->row_starts);
    toise_release(views->indices);
}

static toise_status lend(toise_context *context, lent_views views, int64_t columns,
                         toise_array **array)
{
    const Py_buffer *values = views.values;
    if (!values || !strchr("efd", item_letter(values)) || !views.row_starts != !views.indices ||
        (views.indices ? values->ndim != 1 : values->ndim != 2 && values->ndim != 3)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "rows must be a matrix of floating-point numbers");
    }
    toise_lent_rows rows = {
        .size = sizeof rows, .type = (toise_number_type)values->itemsize, .values = values->buf};
    rows.rows = views.indices ? views.row_starts->len / 8 - 1 : values->shape[0];
    rows.columns = views.indices ? columns : values->shape[1];
    if (values->ndim == 3) {
        rows.columns *= values->shape[2];
    }
    if (views.indices) {
        rows.row_starts = views.row_starts->buf;
        rows.indices = views.indices->buf;
        if (rows.rows < 0 || rows.row_starts[rows.rows] > values->shape[0] ||
            views.indices->len / 4 != values->shape[0]) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "the arrays of the sparse matrix do not fit together");
        }
    }
    lent_views *owner = toise_object_new(context, 1, sizeof *owner, release_views);
    if (!owner) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, owner));
    *owner = (lent_views){toise_retain(values), toise_retain(views.row_starts),
                          toise_retain(views.indices)};
    if (rows.type == TOISE_FLOAT64 && !views.indices) {
        return toise_array_wrap(context, toise_view(rows.values, rows.rows, rows.columns), owner,
                                array);
    }
    WITHOUT_GIL(toise_array_lend(context, &rows, owner, array));
    return TOISE_OK;
}

/* rows(values, names, row_starts=None, indices=None, columns=0) borrows a dense or a CSR matrix, or
 * a stack of dense ones. */
static toise_status lend_rows(python_call *call, PyObject *arguments)
{
    toise_context *context = call->context;
    PyObject *values = NULL;
    PyObject *names = NULL;
    PyObject *row_starts = Py_None;
    PyObject *indices = Py_None;
    long long columns = 0;
    PYTHON_TRY(
        PyArg_ParseTuple(arguments, "OO|OOL", &values, &names, &row_starts, &indices, &columns));
    lent_views views;
    toise_array *array = NULL;
    TOISE_TRY(borrow(context, values, 0, &views.values));
    TOISE_TRY(borrow(context, row_starts, 'q', &views.row_starts));
    TOISE_TRY(borrow(context, indices, 'i', &views.indices));
    TOISE_HOLD(context, array, lend(context, views, columns, &array));
    toise_data description = {.size = sizeof description, .array = array};
    if (views.values->ndim == 3) {
        const Py_ssize_t *shape = views.values->shape;
        description.row_shape = (toise_row_shape){(int32_t)shape[1], (int32_t)shape[2]};
    }
    TOISE_TRY(to_names(context, names, &description.features));
    return give_data(call, &description);
}

/* A column of one row, from its float or its text. */
static toise_status to_single_cell(toise_context *context, PyObject *cell, toise_column *column)
{
    if (PyFloat_Check(cell)) {
        double *number = NULL;
        TOISE_SCRATCH(context, number, 1);
        *number = PyFloat_AsDouble(cell);
        column->numbers = number;
        return TOISE_OK;
    }
    const char **text = NULL;
    TOISE_SCRATCH(context, text, 1);
    column->texts = text;
    return to_text(context, cell, text);
}

/* A column is an array of doubles, or a pair: distinct texts, and each row's position among them.
 * If there is one row, it may be that row's cell. */
static toise_status to_column(toise_context *context, PyObject *cells, int64_t rows,
                              toise_column *column)
{
    if (rows == 1 && (PyFloat_Check(cells) || PyUnicode_Check(cells))) {
        return to_single_cell(context, cells, column);
    }
    if (!PyTuple_Check(cells)) {
        return borrow_items(context, cells, 'd', rows, &column->numbers);
    }
    PyObject *given_names = NULL;
    PyObject *given_codes = NULL;
    PYTHON_TRY(PyArg_ParseTuple(cells, "OO", &given_names, &given_codes));
    const toise_list *names = NULL;
    const int32_t *codes = NULL;
    const char **texts = NULL;
    TOISE_TRY(to_names(context, given_names, &names));
    TOISE_TRY(borrow_items(context, given_codes, 'i', rows, &codes));
    TOISE_SCRATCH(context, texts, rows);
    for (int64_t i = 0; i < rows && codes; i++) {
        const toise_value name = toise_list_get(names, codes[i]);
        texts[i] = name.type == TOISE_STRING ? name.string : NULL;
    }
    column->texts = texts;
    return TOISE_OK;
}

/* Sets the option `like`, from a model or a data set. */
static toise_status set_like(toise_context *context, PyObject *given, toise_map *options)
{
    const toise_model *model = NULL;
    toise_map *like = NULL;
    if (PyCapsule_IsValid(given, DATA)) {
        TOISE_HOLD(context, like,
                   toise_data_like(context, PyCapsule_GetPointer(given, DATA), &like));
    } else {
        PYTHON_TRY(as_model(given, &model));
        TOISE_HOLD(context, like, toise_model_like(context, model, &like));
    }
    return toise_map_set(context, options, "like", toise_map_value(like));
}

/* table(rows, columns, names, options, outcome, like=None) uses the builder that reads files. */
static toise_status table(python_call *call, PyObject *arguments)
{
    toise_context *context = call->context;
    long long rows = 0;
    PyObject *cells = NULL;
    PyObject *given_names = NULL;
    PyObject *given_options = NULL;
    PyObject *given_outcome = NULL;
    PyObject *like = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "LO!OO!O|O", &rows, &PyList_Type, &cells, &given_names,
                                &PyDict_Type, &given_options, &given_outcome, &like));
    const int64_t count = PyList_Size(cells);
    const toise_list *names = NULL;
    toise_column *columns = NULL;
    TOISE_TRY(to_names(context, given_names, &names));
    TOISE_SCRATCH(context, columns, count);
    for (int64_t j = 0; j < count; j++) {
        const toise_value name = toise_list_get(names, j);
        columns[j].name = name.type == TOISE_STRING ? name.string : NULL;
        TOISE_TRY(to_column(context, PyList_GetItem(cells, j), rows, &columns[j]));
    }
    toise_value given;
    toise_map *options = NULL;
    TOISE_TRY(to_value(context, given_options, &given));
    TOISE_HOLD(context, options, toise_map_copy(context, given.map, &options));
    if (like) {
        TOISE_TRY(set_like(context, like, options));
    }
    const double *outcome = NULL;
    toise_data *made = NULL;
    TOISE_TRY(borrow_items(context, given_outcome, 'd', rows, &outcome));
    WITHOUT_GIL(
        toise_data_from_columns_for(context, rows, count, columns, outcome, options, &made));
    TOISE_TRY(toise_hold(context, made));
    return give(call, wrap(made, DATA));
}

/* cell_hash(text) gives the feature that stands for a level of a large category, or None for a text
 * that may stand for a gap. */
static toise_status cell_hash(python_call *call, PyObject *arguments)
{
    PyObject *given = NULL;
    const char *text = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "U", &given));
    TOISE_TRY(to_text(call->context, given, &text));
    const size_t length = strlen(text);
    if (toise_is_missing((toise_cell){.text = text, .length = (int64_t)length})) {
        return TOISE_OK;
    }
    return give(call, PyFloat_FromDouble(toise_cell_hash(text, length)));
}

/* An array of pairs or triplets of rows, or None. */
static toise_status borrow_tuples(toise_context *context, PyObject *array, int64_t width,
                                  int64_t *count, const int64_t **rows)
{
    const Py_buffer *view = NULL;
    TOISE_TRY(borrow(context, array, 'q', &view));
    *count = view ? view->len / view->itemsize / width : 0;
    *rows = view ? view->buf : NULL;
    return TOISE_OK;
}

/* Gives the data a schema that names the type of their labels, which a model's file then keeps. */
static toise_status note_label_type(toise_context *context, const char *type, toise_data *data)
{
    toise_map *schema = NULL;
    TOISE_HOLD(context, schema, toise_map_copy(context, data->schema, &schema));
    if (!data->schema) {
        char *roles = NULL;
        toise_list *levels = NULL;
        TOISE_SCRATCH(context, roles, data->x.columns + 1);
        memset(roles, 'n', (size_t)data->x.columns);
        TOISE_HOLD(context, levels, toise_list_new(context, &levels));
        TOISE_TRY(toise_map_set(context, schema, "roles", toise_string(roles)));
        TOISE_TRY(toise_map_set(context, schema, "names", toise_list_value(data->features)));
        TOISE_TRY(toise_map_set(context, schema, "levels", toise_list_value(levels)));
    }
    data->schema = schema;
    return toise_map_set(context, schema, "label_type", toise_string(type));
}

/* supervise(data, labels, classes, label_type, groups, group_names, targets, similar, dissimilar,
 * triplets, weights) */
static toise_status supervise(python_call *call, PyObject *arguments)
{
    enum {
        LABELS,
        CLASSES,
        GROUPS,
        GROUP_NAMES,
        TARGETS,
        SIMILAR,
        DISSIMILAR,
        TRIPLETS,
        WEIGHTS,
        COUNT
    };
    toise_context *context = call->context;
    const toise_data *data = NULL;
    const char *label_type = NULL;
    PyObject *given[COUNT];
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&OOzOOOOOOO", as_data, &data, &given[LABELS],
                                &given[CLASSES], &label_type, &given[GROUPS], &given[GROUP_NAMES],
                                &given[TARGETS], &given[SIMILAR], &given[DISSIMILAR],
                                &given[TRIPLETS], &given[WEIGHTS]));
    toise_data made = *data;
    if (label_type) {
        TOISE_TRY(note_label_type(context, label_type, &made));
    }
    TOISE_TRY(borrow_items(context, given[LABELS], 'i', data->x.rows, &made.labels));
    TOISE_TRY(to_names(context, given[CLASSES], &made.classes));
    TOISE_TRY(borrow_items(context, given[GROUPS], 'i', data->x.rows, &made.groups));
    TOISE_TRY(to_names(context, given[GROUP_NAMES], &made.group_names));
    TOISE_TRY(borrow_items(context, given[TARGETS], 'd', data->x.rows, &made.targets));
    TOISE_TRY(borrow_items(context, given[WEIGHTS], 'd', data->x.rows, &made.weights));
    TOISE_TRY(borrow_tuples(context, given[SIMILAR], 2, &made.similar.count, &made.similar.rows));
    TOISE_TRY(borrow_tuples(context, given[DISSIMILAR], 2, &made.dissimilar.count,
                            &made.dissimilar.rows));
    TOISE_TRY(
        borrow_tuples(context, given[TRIPLETS], 3, &made.triplets.count, &made.triplets.rows));
    return give_data(call, &made);
}

/* inspect(data) gives its count of rows, whether it has gaps, and its schema. */
static toise_status inspect(python_call *call, PyObject *arguments)
{
    const toise_data *data = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&", as_data, &data));
    return give(call,
                Py_BuildValue("LNN", (long long)data->x.rows, PyBool_FromLong(data->has_missing),
                              from_value(toise_map_value(data->schema))));
}

/* targets(data) gives the bytes of its targets. */
static toise_status copy_targets(python_call *call, PyObject *arguments)
{
    const toise_data *data = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&", as_data, &data));
    const Py_ssize_t size = data->targets ? data->x.rows * (Py_ssize_t)sizeof(double) : 0;
    return give(call, PyByteArray_FromStringAndSize((const char *)data->targets, size));
}

/* are_targets(data, values) tells whether whole numbers are amounts, or gives None for a doubt. */
static toise_status are_targets(python_call *call, PyObject *arguments)
{
    const toise_data *data = NULL;
    PyObject *array = NULL;
    const double *values = NULL;
    toise_number_meaning meaning = TOISE_NUMBERS_IN_DOUBT;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&O", as_data, &data, &array));
    TOISE_TRY(borrow_items(call->context, array, 'd', data->x.rows, &values));
    WITHOUT_GIL(toise_judge_whole_numbers(call->context, data->array, values, &meaning));
    if (meaning == TOISE_NUMBERS_IN_DOUBT) {
        return TOISE_OK;
    }
    return give(call, PyBool_FromLong(meaning == TOISE_NUMBERS_ARE_TARGET));
}

const python_function data_functions[] = {
    {"rows", lend_rows},       {"table", table},
    {"cell_hash", cell_hash},  {"supervise", supervise},
    {"inspect", inspect},      {"are_targets", are_targets},
    {"targets", copy_targets}, {0},
};
