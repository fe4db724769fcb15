/* Plugins, their option schemas, and parts. */
#include "binding.h"

#include <toise/learner.h>
#include <toise/policy.h>

static toise_status give_value(python_call *call, toise_value value)
{
    return give(call, from_value(value));
}

/* plugins(kind) */
static toise_status plugins(python_call *call, PyObject *arguments)
{
    const char *kind = NULL;
    toise_list *list = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "s", &kind));
    TOISE_HOLD(call->context, list, toise_plugin_list(call->context, kind, &list));
    return give_value(call, toise_list_value(list));
}

static toise_status add_option(toise_context *context, const toise_option *option,
                               PyObject *options)
{
    const char *takes = NULL;
    TOISE_TRY(toise_option_text(context, option, &takes));
    const int whole = (option->rules & TOISE_WHOLE) || option->storage == TOISE_STORE_INT64;
    PyObject *entry = Py_BuildValue(
        "{ss ss ss sz sz sI sN sN}", "name", option->name, "help", option->help, "takes", takes,
        "kind", option->kind, "words", option->words, "types", option->types, "whole",
        PyBool_FromLong(whole), "default", from_value(option->fallback));
    const bool added = entry && PyList_Append(options, entry) == 0;
    Py_XDECREF(entry);
    return added ? TOISE_OK : TOISE_CANCELLED;
}

/* The names of the plugin's flags, and of the slots that it has. */
static toise_status list_traits(toise_context *context, const toise_plugin *plugin,
                                toise_list **traits)
{
    const toise_kind *kind = toise_kind_named(plugin->kind);
    TOISE_HOLD(context, *traits, toise_list_new(context, traits));
    for (const toise_kind_flag *flag = kind->flags; flag->name; flag++) {
        if (plugin->flags & flag->bit) {
            TOISE_TRY(toise_list_add(context, *traits, toise_string(flag->name)));
        }
    }
    for (const toise_kind_slot *slot = kind->slots; slot->name; slot++) {
        void (*function)(void) = NULL;
        memcpy(&function, (const char *)plugin + slot->offset, sizeof function);
        if (function) {
            TOISE_TRY(toise_list_add(context, *traits, toise_string(slot->name)));
        }
    }
    return TOISE_OK;
}

/* describe(kind, name) */
static toise_status describe(python_call *call, PyObject *arguments)
{
    const char *kind = NULL;
    const char *name = NULL;
    const toise_plugin *plugin = NULL;
    toise_list *traits = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "ss", &kind, &name));
    TOISE_TRY(toise_plugin_find(call->context, kind, name, &plugin));
    TOISE_TRY(list_traits(call->context, plugin, &traits));
    TOISE_TRY(give(call, Py_BuildValue("{ss ss sN s[]}", "name", plugin->name, "help", plugin->help,
                                       "traits", from_value(toise_list_value(traits)), "options")));
    for (const toise_option *option = plugin->options; option->name; option++) {
        TOISE_TRY(add_option(call->context, option, PyDict_GetItemString(call->result, "options")));
    }
    return TOISE_OK;
}

/* part(kind, name, options) */
static toise_status part(python_call *call, PyObject *arguments)
{
    const char *kind = NULL;
    const char *name = NULL;
    PyObject *given = NULL;
    toise_value options;
    toise_part *made = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "ssO", &kind, &name, &given));
    TOISE_TRY(to_value(call->context, given, &options));
    TOISE_HOLD(call->context, made, toise_part_new(call->context, kind, name, options, &made));
    return give_value(call, toise_part_value(made));
}

/* parse(expression) */
static toise_status parse(python_call *call, PyObject *arguments)
{
    const char *expression = NULL;
    toise_part *made = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "s", &expression));
    TOISE_HOLD(call->context, made, toise_part_parse(call->context, expression, &made));
    return give_value(call, toise_part_value(made));
}

/* unpack(part) gives its kind, its name and its options. */
static toise_status unpack(python_call *call, PyObject *arguments)
{
    const toise_part *given = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&", as_part, &given));
    const toise_plugin *plugin = toise_part_plugin(given);
    return give(call, Py_BuildValue("ssN", plugin->kind, plugin->name,
                                    from_value(toise_map_value(toise_part_options(given)))));
}

/* abilities(learner) gives whether it takes gaps and weights, and whether it predicts. */
static toise_status abilities(python_call *call, PyObject *arguments)
{
    const toise_part *learner = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&", as_part, &learner));
    return give(call,
                Py_BuildValue(
                    "{sN sN sN}", "takes_weights",
                    PyBool_FromLong(toise_learner_can(learner, TOISE_CAN_TAKE_WEIGHTS)),
                    "takes_gaps", PyBool_FromLong(toise_learner_can(learner, TOISE_CAN_TAKE_GAPS)),
                    "predicts", PyBool_FromLong(toise_learner_can(learner, TOISE_CAN_PREDICT))));
}

/* prepare(learner, data) */
static toise_status prepare(python_call *call, PyObject *arguments)
{
    const toise_part *learner = NULL;
    const toise_data *data = NULL;
    PYTHON_TRY(PyArg_ParseTuple(arguments, "O&O&", as_part, &learner, as_data, &data));
    TOISE_TRY(toise_prepare_learner(call->context, learner, data, &learner));
    return give_value(call, toise_part_value(learner));
}

const python_function part_functions[] = {
    {"plugins", plugins}, {"describe", describe},   {"part", part},       {"parse", parse},
    {"unpack", unpack},   {"abilities", abilities}, {"prepare", prepare}, {0},
};
