/* A learner fits a data set into stages.
 *
 * A linear learner needs only `fit`, which ends with toise_add_linear_stage. Any other puts what it
 * has learned in a map and calls toise_add_stage; its `open` slot reads that map, after the fit and
 * after every load. So no learner has code for saving.
 *
 * Fits of one learner may run side by side, as folds and trials do. `open` has its stage to itself.
 * After that the stage is constant: any number of threads may call its slots at once, and those
 * write only to the caller's memory in the query. */
#ifndef TOISE_LEARNER_H
#define TOISE_LEARNER_H

#include <toise/linalg.h>
#include <toise/model.h>
#include <toise/parallel.h>
#include <toise/random.h>
#include <toise/vector.h>

enum {
    TOISE_NEEDS_LABELS = 1,    /* The core refuses data with fewer than two classes... */
    TOISE_TAKES_PAIRS = 2,     /* ...unless this is set, and the data have similar pairs. */
    TOISE_TAKES_MISSING = 4,   /* Its fit and its stages accept NaN. */
    TOISE_TAKES_TARGETS = 8,   /* Targets will do in place of labels. */
    TOISE_TAKES_TRIPLETS = 16, /* So will triplets. */
    TOISE_FINDS_CENTERS = 32,  /* Its `neighbors` are points of its own, not training rows. */
    TOISE_READS_BLOCKS = 64,   /* Its data->x may have no `data`: see <toise/row_source.h>. */
    TOISE_NORMALIZES = 128,    /* Its stage only scales each row to length 1. */
    TOISE_TAKES_WEIGHTS = 256, /* It honours the rows' weights. The core refuses them otherwise. */
    TOISE_TAKES_COLUMNS = 512, /* It reads column_types. Any other learner gets only numbers. */
    TOISE_LEAVES_OUT = 1024,   /* Its fit fills `left_out` when asked, and so needs no folds. */
    TOISE_UNSUPERVISED = 2048, /* Its fit reads only the rows: no label, target, pair or triplet. */
    TOISE_KEEPS_GAPS = 4096,   /* Its stage passes NaN on, so the next one must accept it too. */
    TOISE_TAKES_EFFORT = 8192, /* Its default amount of work follows toise_effort. */
};

/* What a learner can do with the options that it has, the learners inside it included. */
enum {
    TOISE_CAN_TAKE_GAPS = 1,         /* Its fit and its model accept NaN. */
    TOISE_CAN_PREDICT = 2,           /* Its model predicts, and needs no classifier after it. */
    TOISE_CAN_KEEP_ROWS = 4,         /* Its model keeps training rows, and finds neighbours. */
    TOISE_CAN_LEAVE_OUT = 8,         /* As TOISE_LEAVES_OUT. */
    TOISE_CAN_FIT_UNSUPERVISED = 16, /* As TOISE_UNSUPERVISED. */
    TOISE_CAN_TAKE_COLUMNS = 32,     /* As TOISE_TAKES_COLUMNS. */
    /* It has TOISE_TAKES_WEIGHTS, and so has every learner and measure among its options. */
    TOISE_CAN_TAKE_WEIGHTS = 64,
    /* It has TOISE_TAKES_EFFORT, or one of the learners among its options has. */
    TOISE_CAN_TAKE_EFFORT = 128,
};

/* One fit. The context's stream starts from `seed`. */
typedef struct {
    size_t size;
    const toise_data *data; /* At least a row and a column, and no row of weight 0. */
    uint64_t seed;
    toise_map *report; /* Add to it what a user would want to know. */
    /* Only with TOISE_LEAVES_OUT, and only if its `data` is not NULL: write to it what is predicted
     * for each training row without that row's own label or target. A row of it has the calibrated
     * probability of each class, or one number. */
    toise_matrix left_out;
    /* Out, optional: the distance was not learned, so a blend takes its neighbours elsewhere. */
    bool fixed_distance;
} toise_fitting;

/* The arguments of `arrange`. To change the rows, set both fields, in scratch. */
typedef struct {
    size_t size;
    const toise_data *data;   /* In and out. The classes must stay as they are. */
    const int64_t *positions; /* Out: for each given row, the new row that stands for it. */
} toise_arrangement;

/* The arguments of a stage's slots: each one's comment names the fields that it uses. */
typedef struct {
    size_t size;
    toise_matrix x; /* Rows as they enter this stage. */
    toise_matrix other;
    toise_matrix result;
    int64_t k;
    int32_t *labels;
    int64_t *rows;
    double *distances;
} toise_query;

typedef toise_status (*toise_stage_slot)(const void *stage, toise_context *context,
                                         toise_query *query);

/* For a message about row i of a query's `x` or `other`, or of a view of some of their rows: the
 * number, from 1, by which the user knows that row. */
TOISE_API int64_t toise_row_number(const toise_context *context, toise_matrix x, int64_t i);

/* In the state of a stage whose rows are points of a manifold: see <toise/kit/spaces.h>. */
#define TOISE_SPACE "space"

/* The state may come from a file: read it with toise_expect and its kin. It outlives the stage. */
typedef struct {
    size_t size;
    const toise_map *state;
    int64_t inputs;
    int64_t class_count;
    int64_t outputs;   /* Out: the width after `transform`; `inputs` unless set. */
    const void *cache; /* Out, optional: a reference that is released with the stage, even after a
                          failure. */
    /* In and out: whether the state holds training rows, embedded or not. It starts true if the
     * stage's `neighbors` finds such rows. */
    bool holds_rows;
    /* In and out: whether the stage runs a TOISE_SERIAL part. It starts true if the state holds
     * one; a stage that opens other models adds theirs. */
    bool serial;
    /* Out, optional: a model in the cache whose distance is this stage's. */
    const toise_model *distance_model;
    /* Out, optional: the fields of these names in the data that the stage transforms. They must
     * last as long as the stage. */
    const int64_t *code_columns;
    const int64_t *code_axes;
    bool keeps_columns; /* Out: each output is its input's code still, as after a scaling. */
    /* NULL, or the stage whose `add_rows` made the state. The two may share parts of a cache. */
    const void *earlier;
    /* Out, optional: the slot `distance`, for a stage whose state has a TOISE_SPACE. */
    toise_stage_slot distance;
    /* Set if the stage before does nothing but measure: that stage and its slot `distance`. Set
     * `takes_given_distance` if this stage searches by it. Otherwise the core refuses the two. */
    const void *given_stage;
    toise_stage_slot given_distance;
    bool takes_given_distance;
    const toise_list *classes; /* The names of the `class_count` classes. Retain it to keep it. */
} toise_opening;

/* The arguments of `add_rows`. */
typedef struct {
    size_t size;
    toise_matrix x;        /* The new rows, as they enter this stage. */
    int64_t class_count;   /* The model's classes, and then the new ones. */
    const int32_t *labels; /* Each row's among those, if the stage predicts classes... */
    const double *targets; /* ...or else its target, if the rows have any. */
    toise_map *state;      /* A copy of the stage's, to be changed. A new stage opens it. */
    int64_t earlier_rows;  /* Out: how many rows the stage had. The new ones follow them. */
} toise_addition;

/* The arguments of the online slots. The state holds only numbers, strings, arrays and parts, so
 * that it can be sent to another process. */
typedef struct {
    size_t size;
    toise_map *state;
    uint64_t seed;
    int64_t class_count;       /* The classes seen so far, the newcomers included. */
    const toise_data *batch;   /* For `update`. */
    const toise_map *other;    /* For `merge`: another state, not yet checked. For the `start` of a
                                  fork: its parent's, from which to take what a batch decided. */
    int64_t other_classes;     /* How many classes the batch or the other state has... */
    const int32_t *class_map;  /* ...and the position of each among all of them. */
    toise_fitting *fitting;    /* For `finish`: it takes the stages, and has no data. */
    int64_t inputs;            /* The width of a row; 0 before the first batch. */
    const toise_list *classes; /* The names of the classes so far. */
} toise_online_call;

typedef toise_status (*toise_online_slot)(const void *self, toise_context *context,
                                          toise_online_call *call);

typedef enum {
    TOISE_MENU_PREDICTORS, /* Learners whose predictions are worth blending. */
    TOISE_MENU_OVERVIEW,   /* What a user would want to see side by side. */
} toise_menu_use;

/* The arguments of `menu`. */
typedef struct {
    size_t size;
    const toise_data *data; /* Dense. */
    toise_menu_use use;
    toise_list *learners; /* Add parts to it. */
} toise_menu;

typedef struct {
    TOISE_PLUGIN_FIELDS;
    toise_status (*fit)(const void *self, toise_context *context, toise_fitting *fitting);

    /* The other slots are optional. */

    /* Checks the state, and fills `stage`: stage_size zeroed bytes, which the next slots get. */
    size_t stage_size;
    toise_status (*open)(void *stage, toise_context *context, toise_opening *opening);
    /* Embeds `x` into `result`. */
    toise_stage_slot transform;
    /* For a transform that is x L + b: writes L to `result` and b to the one row of `other`. */
    toise_stage_slot affine;
    /* Writes the class of each row of `x` to `labels`, and to the zeroed `result`, unless its data
     * is NULL, each class's share of the vote. */
    toise_stage_slot predict;
    /* Writes for each row of `x` its `k` nearest training `rows` and their `distances`, and their
     * `labels` too unless that is NULL. If there are fewer than k it fails, and sets `k` to how
     * many there are. */
    toise_stage_slot neighbors;
    /* Writes the `distances` between the rows of `x` and of `other`, if they are not Euclidean
     * after `transform`. */
    toise_stage_slot distance;

    /* Online learning: all four or none. `start` refuses options that cannot learn online. A slot
     * gets a copy of the state, which is dropped if it fails. Earlier states and forks share the
     * arrays in it, so replace an array, and never change one. */
    toise_online_slot start;
    toise_online_slot update;
    toise_online_slot merge;
    toise_online_slot finish;

    /* For a model without classes: writes each row's predicted target to the one column of
     * `result`. */
    toise_stage_slot predict_numbers;
    /* Writes each class's probability to `result`. By default they are the smoothed votes. */
    toise_stage_slot probabilities;
    /* Makes the state of a stage whose `neighbors` finds some more rows too. The model keeps its
     * intervals and its validation, so if the fit kept those, the rows must change no prediction.
     */
    toise_status (*add_rows)(const void *stage, toise_context *context, toise_addition *addition);

    /* For a learner that is made of others: its TOISE_CAN_ bits. By default they follow from the
     * flags and slots, and it takes gaps only if every learner among its options does. */
    uint32_t (*abilities)(const void *self);
    /* For a learner that chooses among others: lists those that suit the data. */
    toise_status (*menu)(const void *self, toise_context *context, toise_menu *menu);
    /* Before a fit, if the learner has TOISE_CAN_TAKE_WEIGHTS: may merge or reorder the rows, as
     * toise_merge_copies does. Neighbours and left-out predictions are still of the given rows.
     * Its scratch lasts until the fit ends. */
    toise_status (*arrange)(const void *self, toise_context *context, toise_arrangement *rows);
} toise_learner;

#define TOISE_LEARNER(name, ...) TOISE_EXPORT(toise_learner, "learner", #name, __VA_ARGS__)

/* ---- Asking a learner ---- */

/* The TOISE_CAN_ bits that are sure before a fit. */
TOISE_API uint32_t toise_learner_abilities(const toise_part *learner);

static inline bool toise_learner_can(const toise_part *learner, uint32_t abilities)
{
    return (toise_learner_abilities(learner) & abilities) == abilities;
}

/* The abilities of a learner, or those that a list of learners have in common. Nil has all. */
TOISE_API uint32_t toise_shared_abilities(toise_value learners);

/* Calls the slot `menu`. The list is held in scratch, and may be empty. */
TOISE_API toise_status toise_learner_menu(toise_context *context, const toise_part *learner,
                                          const toise_data *data, toise_menu_use use,
                                          toise_list **learners);

/* toise_fit, for a learner with TOISE_CAN_LEAVE_OUT, which also fills `left_out`. If that has no
 * `data`, any learner will do. <toise/kit/cross_validation.h> leaves rows out for all learners. */
TOISE_API toise_status toise_fit_leaving_out(toise_context *context, const toise_part *learner,
                                             const toise_data *data, uint64_t seed,
                                             toise_matrix left_out, toise_model **model);

/* Fits a classifier on rows that `embedding` has transformed. If that ends in a stage that only
 * measures, the new model searches by its distance. */
TOISE_INTERNAL toise_status toise_fit_after(toise_context *context, const toise_model *embedding,
                                            const toise_part *classifier,
                                            const toise_data *embedded, uint64_t seed,
                                            toise_model **model);

/* Whether the model has a stage that only measures, so that its embedding is not Euclidean. */
TOISE_API bool toise_model_has_measurer(const toise_model *model);

/* The `fixed_distance` of the fit that made this model. A file does not keep it. */
TOISE_API bool toise_model_has_fixed_distance(const toise_model *model);

/* A factor on the work that a fit does by default: its steps, trees or epochs, unless an option
 * fixes those. It is 1, but inside a learner that has set it, as a blend does for its members. */
TOISE_API double toise_effort(const toise_context *context);

/* Sets that factor until the running fit, or the running task of a loop, ends. */
TOISE_API void toise_set_effort(toise_context *context, double effort);

/* ---- For `fit`. Each stage takes the output of the one before; one that predicts is last. ---- */

/* Adds the stage ((x - center) * scales) components, with * element-wise. It copies the three, and
 * each may be NULL. */
TOISE_API toise_status toise_add_linear_stage(toise_context *context, toise_fitting *fitting,
                                              const double *center, const double *scales,
                                              const toise_matrix *components);

/* Adds a stage that this learner's slots will run, and opens it. The state may hold the data's own
 * array: it is copied if the host has only lent it. */
TOISE_API toise_status toise_add_stage(toise_context *context, toise_fitting *fitting,
                                       const toise_map *state);

/* For the stage just added, if its transform of a training row would give away that row's label or
 * target: `codes` are the training rows as the next stage should get them, and `names` (or NULL)
 * has the table's column for each code. While the outermost fit, trial or audit runs,
 * toise_transform_data of the training data goes on from these codes. */
TOISE_API void toise_set_training_codes(toise_fitting *fitting, const toise_array *codes,
                                        const toise_list *names);

/* Adds the stages and warnings of another model; if it predicts, its classes too. */
TOISE_API toise_status toise_add_model(toise_context *context, toise_fitting *fitting,
                                       const toise_model *model);

/* Replaces `*model`, which was fitted on these `count` rows of a larger set, by one whose
 * neighbours are positions in that set. It is held in scratch. */
TOISE_API toise_status toise_restore_origins(toise_context *context, int64_t count,
                                             const int64_t *rows, toise_model **model);

/* Asks any model what the slot `neighbors` answers, labels included. Rows are the model's inputs.
 */
TOISE_API toise_status toise_query_neighbors(toise_context *context, const toise_model *model,
                                             toise_query *query);

/* Names the classes of a predicting stage that is still to be added, if they are not the data's. */
TOISE_API void toise_set_classes(toise_fitting *fitting, const toise_list *classes);

/* ---- The memo: work that the candidates of a search share, such as a Gram matrix. ----
 *
 * A key is a hash (toise_data_hash, toise_value_hash) of everything that the value depends on. A
 * fit must give the same model whether or not it finds a value. */

/* Opens a memo on this context, until scratch is rewound. Tasks of a parallel loop do not see it.
 */
TOISE_INTERNAL toise_status toise_memo_open(toise_context *context);

TOISE_API bool toise_memo_is_open(const toise_context *context);

/* The value kept under a key, or nil. It is valid while the memo is open. */
TOISE_API toise_value toise_memo_get(const toise_context *context, uint64_t key);

/* Keeps a value, if a memo is open and a quarter of the memory limit is not yet used. */
TOISE_API toise_status toise_memo_put(toise_context *context, uint64_t key, toise_value value);

#endif
