/* What all kinds of plugin share: the descriptor, the option schema and the registry.
 *
 * A plugin is the file <kind>/<name>.so in a folder of TOISE_PLUGIN_PATH, or among the bundled
 * ones. It exports one constant descriptor, through its kind's macro (TOISE_LOSS and so on). A host
 * that runs Lua also finds <kind>/<name>.lua there.
 *
 * Every slot is f(self, context, arguments). `self` is the plugin's own struct of options, filled
 * from the schema. These rules hold for every slot whose comment says nothing else:
 * - It runs on the host's thread or on one of the library's, and on many at once, each with its own
 *   context and arguments. So it writes only its results and the context. See TOISE_SERIAL.
 * - It borrows its arguments until it returns, and retains any object that it keeps. A result goes
 *   to memory that the caller owns.
 * - Its scratch is rewound when it returns.
 * - It fails by returning a status, with a message in the context. It never prints, exits or jumps.
 */
#ifndef TOISE_PLUGIN_H
#define TOISE_PLUGIN_H

#include <math.h>
#include <toise/value.h>

/* ---- Options ---- */

/* The C type of the field that receives an option. One that is left nil is zero. */
typedef enum {
    TOISE_STORE_NOTHING, /* Read it with toise_part_options. */
    TOISE_STORE_BOOL,
    TOISE_STORE_DOUBLE,
    TOISE_STORE_INT64,
    TOISE_STORE_STRING,
    TOISE_STORE_PART,
    TOISE_STORE_VALUE,
} toise_storage;

enum {
    TOISE_REQUIRED = 1,      /* It must be given. */
    TOISE_WHOLE = 2,         /* Numbers are integers. Implied by an int64_t field. */
    TOISE_ABOVE_MINIMUM = 4, /* The minimum itself is refused. */
    TOISE_BELOW_MAXIMUM = 8,
};

/* One option. A schema is an array of them that ends with {0}. */
typedef struct {
    const char *name;
    const char *help;
    unsigned types;       /* The toise_type values allowed, joined by |. */
    unsigned rules;       /* TOISE_REQUIRED and the rest, joined by |. */
    toise_value fallback; /* The default; a string names a part. */
    double minimum;       /* Numbers are finite and in this range, unless both ends are 0. */
    double maximum;
    const char *words; /* The strings allowed, separated by blanks; NULL allows any. */
    const char *kind;  /* The kind of a part. With TOISE_LIST, each item is such a part. */
    toise_storage storage;
    size_t offset;
} toise_option;

/* Names an option after the field of `type` that receives it. */
/* clang-format off */
#define TOISE_FIELD(type, field)                                                                   \
    .name = #field, .offset = offsetof(type, field),                                               \
    .storage = _Generic(((type *)0)->field,                                                        \
                        bool: TOISE_STORE_BOOL,                                                    \
                        double: TOISE_STORE_DOUBLE,                                                \
                        int64_t: TOISE_STORE_INT64,                                                \
                        const char *: TOISE_STORE_STRING,                                          \
                        const toise_part *: TOISE_STORE_PART,                                      \
                        toise_value: TOISE_STORE_VALUE)

#define TOISE_DEFAULT_NUMBER(value) .fallback = {.type = TOISE_NUMBER, .number = (value)}
#define TOISE_DEFAULT_WORD(value) .fallback = {.type = TOISE_STRING, .string = (value)}

/* The common options. Write any other as {TOISE_FIELD(type, field), .types = ..., .help = ...}. */
#define TOISE_RANGE(type, field, value, low, high, text)                                           \
    {TOISE_FIELD(type, field), .types = TOISE_NUMBER, TOISE_DEFAULT_NUMBER(value),                 \
     .minimum = (low), .maximum = (high), .help = (text)}

#define TOISE_POSITIVE(type, field, value, text)                                                   \
    {TOISE_FIELD(type, field), .types = TOISE_NUMBER, TOISE_DEFAULT_NUMBER(value),                 \
     .rules = TOISE_ABOVE_MINIMUM, .maximum = INFINITY, .help = (text)}

#define TOISE_COUNT(type, field, value, low, text)                                                 \
    TOISE_RANGE(type, field, value, low, INT32_MAX, text)

#define TOISE_OPTIONAL_COUNT(type, field, text)                                                    \
    {TOISE_FIELD(type, field), .types = TOISE_NUMBER, .minimum = 1, .maximum = INT32_MAX,          \
     .help = (text)}

#define TOISE_SWITCH(self, field, value, text)                                                     \
    {TOISE_FIELD(self, field), .types = TOISE_BOOLEAN,                                             \
     .fallback = {.type = TOISE_BOOLEAN, .boolean = (value)}, .help = (text)}

#define TOISE_CHOICE(type, field, value, choices, text)                                            \
    {TOISE_FIELD(type, field), .types = TOISE_STRING, TOISE_DEFAULT_WORD(value),                   \
     .words = (choices), .help = (text)}

/* `value` names the default part, or is NULL for none. */
#define TOISE_SUBPART(type, field, of_kind, value, text)                                           \
    {TOISE_FIELD(type, field), .types = TOISE_PART, TOISE_DEFAULT_WORD(value), .kind = (of_kind),  \
     .help = (text)}
/* clang-format on */

/* Checks `given` (NULL for none) against a schema, adds the defaults, and makes parts of their
 * names. `owner` starts the messages. Unless NULL, `fields` receives the values, which `resolved`
 * keeps alive. For options that belong to no plugin. */
TOISE_API toise_status toise_resolve_options(toise_context *context, const char *owner,
                                             const toise_option *schema, const toise_map *given,
                                             void *fields, toise_map **resolved);

/* What an option takes, in words and in scratch: `a number above 0 or "auto"`. */
TOISE_API toise_status toise_option_text(toise_context *context, const toise_option *option,
                                         const char **text);

/* ---- Descriptors ---- */

/* A flag of any kind: the slots must run on the thread that called the library, as those written
 * in Lua must. It spreads to every part and model that holds such a part. */
#define TOISE_SERIAL (1U << 30)

/* Every kind's descriptor starts with these fields, and its slots follow. `validate` is optional:
 * it refuses options that are each valid but do not fit together. `data` is the author's. */
#define TOISE_PLUGIN_FIELDS                                                                        \
    size_t size;                                                                                   \
    int32_t abi_major;                                                                             \
    int32_t abi_minor;                                                                             \
    const char *kind;                                                                              \
    const char *name;                                                                              \
    const char *help;                                                                              \
    uint32_t flags;                                                                                \
    uint32_t option_size;                                                                          \
    const toise_option *options;                                                                   \
    toise_status (*validate)(const void *self, toise_context *context);                            \
    void *data;                                                                                    \
    const void *reserved[2]

typedef struct {
    TOISE_PLUGIN_FIELDS;
} toise_plugin;

/* Starts the initialiser of a descriptor of this type, for a host that registers one. */
#define TOISE_DESCRIBE(type, of_kind, called)                                                      \
    .size = sizeof(type), .abi_major = TOISE_ABI_MAJOR, .abi_minor = TOISE_ABI_MINOR,              \
    .kind = (of_kind), .name = (called), .option_size = sizeof(toise_option)

/* Defines the one symbol that a plugin exports. */
#define TOISE_EXPORT(type, of_kind, called, ...)                                                   \
    TOISE_API const type toise_plugin_descriptor;                                                  \
    const type toise_plugin_descriptor = {TOISE_DESCRIBE(type, of_kind, called), __VA_ARGS__}

/* ---- Kinds ---- */

typedef struct {
    const char *name;
    uint32_t bit;
} toise_kind_flag;

typedef struct {
    const char *name;
    size_t offset;    /* In the kind's descriptor. */
    bool makes_state; /* It sets up the `state` that the other slots get. */
    int required;     /* 0 if optional. Of slots that share another number, one must be there. */
} toise_kind_slot;

/* A kind, for bindings. It may gain fields. Each array ends with an entry that has no name. */
typedef struct {
    const char *name;
    const toise_kind_flag *flags;
    const toise_kind_slot *slots;
} toise_kind;

/* The kinds that the library calls, from index 0; NULL past the last. */
TOISE_API const toise_kind *toise_kind_at(int64_t index);

/* For a kind of a host's own, an entry with no name, flags or slots. */
TOISE_API const toise_kind *toise_kind_named(const char *name);

/* ---- The registry. Any thread may use it. ----
 *
 * It keeps its own copy of each descriptor, at today's size and with today's toise_option, for as
 * long as the runtime lives. Cast a `const toise_plugin *` to its kind's type to reach the slots.
 */

/* Finds a plugin, and opens its file if need be. An unknown name's error suggests the nearest. */
TOISE_API toise_status toise_plugin_find(toise_context *context, const char *kind, const char *name,
                                         const toise_plugin **plugin);

/* Opens a shared object and registers its descriptor. `plugin` may be NULL. */
TOISE_API toise_status toise_plugin_load(toise_context *context, const char *path,
                                         const toise_plugin **plugin);

/* Registers a descriptor of any kind; its name then finds it before any older plugin. What it
 * points to must outlive the runtime. `plugin` may be NULL. */
TOISE_API toise_status toise_plugin_register(toise_context *context, const void *descriptor,
                                             const toise_plugin **plugin);

/* The same, for a descriptor made at run time. `destroy` gets its `data` when the runtime ends, or
 * at once on failure. Unless `named`, it is neither found nor listed. */
TOISE_API toise_status toise_plugin_adopt(toise_context *context, const void *descriptor,
                                          bool named, void (*destroy)(void *data),
                                          const toise_plugin **plugin);

/* The file that a plugin came from, or NULL. */
TOISE_API const char *toise_plugin_path(const toise_plugin *plugin);

/* The plugins of a kind, or of all kinds for NULL, without opening any: maps { kind =, name =,
 * path = }, sorted by kind and name. */
TOISE_API toise_status toise_plugin_list(toise_context *context, const char *kind,
                                         toise_list **plugins);

#endif
