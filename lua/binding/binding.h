/* What the files of the binding share.
 *
 * Every function that Lua calls runs under a guard (session.c), which rewinds scratch however the
 * function ends. So a function keeps all its references in scratch, and raises errors freely. */
#ifndef BINDING_H
#define BINDING_H

#include <toise/lua.h>
#include <toise/rows.h>

/* An array of these ends with {0}. */
typedef struct {
    const char *name;
    int (*body)(lua_State *L, toise_context *context);
    /* A function that runs out of memory is run again once the garbage is collected, unless this
     * is set: it consumes its input. */
    bool once;
} lua_function;

/* ---- Errors ---- */

/* Raises a message, after the position of the user's call. */
_Noreturn void fail(lua_State *L, const char *format, ...) TOISE_PRINTF(2, 3);

/* Raises the context's message. */
_Noreturn void fail_with(lua_State *L, toise_status status);

/* Raises "<function> needs <wanted>, not <the value at index>". */
_Noreturn void refuse(lua_State *L, int index, const char *wanted);

/* The running function's name, for messages. */
const char *function_name(lua_State *L);

/* "a number", "a data set", "a closed model": what the value is, for messages. */
const char *describe(lua_State *L, int index);

static inline void check(lua_State *L, toise_status status)
{
    if (status != TOISE_OK) {
        fail_with(L, status);
    }
}

/* Makes `call`, which writes a new reference to `object`, and holds that in scratch. */
#define HOLD(L, context, object, call) (check(L, call), check(L, toise_hold(context, object)))

/* Zeroed scratch. */
void *new_scratch(lua_State *L, int64_t count, size_t item_size);

/* The context of the running function. */
toise_context *current_context(lua_State *L);

/* The running function, and all that it calls, will not repeat a warning. Unless `afresh`, nor will
 * it repeat one of an earlier such call. */
void warn_once(lua_State *L, bool afresh);

/* ---- Handles: the userdata that own objects ---- */

enum { METHOD_LISTS = 8 };

typedef struct {
    const char *name;  /* As core.type gives it. */
    const char *key;   /* Of its metatable, in the registry. */
    const char *words; /* For messages. */
    const lua_function *properties;
    /* Several files may each give some of these. */
    const lua_function *methods[METHOD_LISTS];
    const lua_function *metamethods[METHOD_LISTS];
} handle_type;

typedef struct {
    const void *object; /* NULL once closed. */
    bool shared;        /* For a matrix: others may hold the array, so `set` must copy it. */
} handle;

extern const handle_type matrix_type, data_type, batches_type, part_type, model_type, online_type;

void register_handles(lua_State *L);

/* The type with this name, or of the value at an index; NULL if there is none. */
const handle_type *type_named(const char *name);
const handle_type *type_at(lua_State *L, int index);

/* Pushes a handle that retains the object, or nil for NULL. */
void push_handle(lua_State *L, const handle_type *type, const void *object);

/* The handle at an index, or NULL if that is something else. */
handle *to_handle(lua_State *L, int index, const handle_type *type);

/* The object of an open handle. It is held in scratch, since Lua code may close the handle. */
void *check_handle(lua_State *L, int index, const handle_type *type);

/* ---- Matrices. Those in Lua have no gaps. ---- */

static inline int64_t item_count(toise_matrix a)
{
    return a.rows * a.columns;
}

/* Pushes a new matrix for the caller to fill: of zeros, with nothing written yet, or a copy. */
toise_matrix push_zeros(lua_State *L, int64_t rows, int64_t columns);
toise_matrix push_unfilled(lua_State *L, int64_t rows, int64_t columns);
toise_matrix push_copy(lua_State *L, toise_matrix from);

/* Pushes a matrix that shares the array. */
void push_array(lua_State *L, const toise_array *array);

/* From a matrix, a table of rows, or a list of numbers as one row. The array may be kept; the view
 * lasts as long as the call. */
const toise_array *check_array(lua_State *L, int index);
toise_matrix check_matrix(lua_State *L, int index);

/* The array of a matrix whose rows are still mapped or sparse, or else NULL. Every other way to
 * read a matrix makes it dense. */
const toise_array *to_sourced_array(lua_State *L, int index);

void push_rows(lua_State *L, toise_matrix a);

/* Of a positive definite matrix. */
double log_determinant(lua_State *L, toise_matrix a);

/* Raises "<function> needs <wanted>, not 2 x 3 and 3 x 3". */
_Noreturn void refuse_shapes(lua_State *L, const char *wanted, toise_matrix a, toise_matrix b);

/* Whether a value is a table that toise.autodiff is tracking. */
bool is_tracked(lua_State *L, int index);

/* ---- Values, data and parts ---- */

/* The value lives in scratch, but a string is Lua's own. */
toise_value to_value(lua_State *L, int index);

/* The string keys of a table, sorted, with their values; in scratch. */
toise_map *to_map(lua_State *L, int index);

/* The items of a table from 1 on; in scratch. */
toise_list *to_list(lua_State *L, int index);

void push_value(lua_State *L, toise_value value);

/* Pushes a list; NULL is an empty one. */
void push_list(lua_State *L, const toise_list *list);

/* Pushes the list of the names at these positions, or nil for NULL. */
void push_names(lua_State *L, int64_t count, const int32_t *positions, const toise_list *names);

/* Pushes a list of numbers, or nil for NULL. */
void push_numbers(lua_State *L, int64_t count, const double *numbers);

/* Pushes a list of positions from 1, given them from 0. */
void push_positions(lua_State *L, int64_t count, const int64_t *positions);

/* Pushes what `require` gives for one of the modules that are written in Lua. */
void push_module(lua_State *L, const char *name);

/* A tree without parts as a string, and back into scratch. */
void push_packed(lua_State *L, const toise_map *tree);
const toise_map *check_packed(lua_State *L, int index);

/* Sets a field of the table on top of the stack. */
void set_field(lua_State *L, const char *key, toise_value value);

/* From a data set, or without labels from what check_array takes. */
const toise_data *check_rows(lua_State *L, int index);

/* The data, with the pairs and triplets among the options in the third argument. */
const toise_data *with_tuples(lua_State *L, toise_context *context, const toise_data *data);

/* Takes over two data sets, and pushes them; `test` may be NULL. Returns how many it pushed. */
int push_sides(lua_State *L, toise_data *training, toise_data *test);

/* From a part of this kind or its name; with NULL, from any part. */
const toise_part *check_part(lua_State *L, int index, const char *kind);

/* Pushes a part with the options at an index. */
void push_new_part(lua_State *L, const toise_plugin *plugin, int index);

/* These push tables that describe a plugin's flags, and a schema. */
void push_flags(lua_State *L, const toise_plugin *plugin);
void push_schema(lua_State *L, const toise_option *schema);

/* ---- Plain arguments. `what` names one in messages. ---- */

/* A string without a zero byte. */
const char *check_text(lua_State *L, int index, const char *what);

double check_number(lua_State *L, int index, const char *what);

int64_t check_integer(lua_State *L, int index, const char *what, int64_t minimum, int64_t maximum);

/* A list of positions from 1 to `bound`, as positions from 0 in scratch. */
int64_t *check_positions(lua_State *L, int index, const char *what, int64_t bound, int64_t *count);

/* Refuses anything but nil, or a table whose keys are among the blank-separated names. */
void check_options(lua_State *L, int index, const char *names);

/* Pushes an option and returns true, or pushes nothing if it is not given. */
bool push_option(lua_State *L, int index, const char *name);

/* As push_option, for one that must be given. */
void push_required(lua_State *L, int index, const char *name);

double number_option(lua_State *L, int index, const char *name, double fallback);

/* Whether an option that says where wrong labels go is "similar"; by default it is "random". */
bool similar_option(lua_State *L, int index, const char *name);

/* The default of the option `train`. */
#define DEFAULT_TRAINING_SHARE 0.7

/* The option `seed`: any integer, by default 1. */
uint64_t seed_option(lua_State *L, int index);

/* ---- The functions of toise.core, and the methods that stand apart from their types ---- */

/* Pushes a guarded function, or sets several in the table on top of the stack. */
void push_function(lua_State *L, const lua_function *function, bool method);
void set_functions(lua_State *L, const lua_function *functions, bool methods);

extern const lua_function matrix_functions[], data_functions[], file_functions[], part_functions[],
    plugin_functions[], trial_functions[], runtime_functions[], system_functions[],
    define_functions[], minimize_functions[], check_functions[], disk_functions[],
    arithmetic_functions[], selection_functions[], audit_functions[], support_functions[],
    text_functions[], json_functions[];

extern const lua_function arithmetic_methods[], arithmetic_operators[], elementwise_methods[],
    elementwise_operators[], reduction_methods[], algebra_methods[], layout_methods[],
    selection_methods[], ordering_methods[], resampling_methods[], online_part_methods[];

#endif
