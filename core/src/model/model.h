/* The inside of models and their stages. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include <toise/learner.h>

/* An object that several models may share. */
typedef struct stage {
    const toise_plugin *plugin;
    const toise_learner *slots; /* The plugin's, or the core's own, as for a linear stage. */
    const toise_map *options;
    const toise_map *state;
    const void *cache;
    toise_stage_slot distance; /* NULL if it is Euclidean. */
    const toise_model *distance_model;
    const struct stage *measurer; /* NULL, or the stage before, by whose distance it searches. */
    int64_t inputs;
    int64_t outputs;
    bool serial;
    bool predicts;
    bool holds_rows;
    bool keeps_columns;
    const int64_t *code_columns;
    const int64_t *code_axes;
    max_align_t self[];
} stage;

/* What a model remembers of its training data. */
typedef struct {
    int64_t inputs;
    const toise_list *features;
    const toise_list *classes;
    const toise_map *schema;
    unsigned withheld; /* The permissions that the model's file does not get. */
    toise_row_shape row_shape;
} model_origin;

/* What the first stages make of the training rows: see toise_set_training_codes. */
typedef struct {
    const toise_array *rows; /* The training rows. NULL if there are no such codes. */
    const toise_array *codes;
    const toise_list *names;
    int64_t stage_count; /* The stages that the codes have been through. */
} training_codes;

/* The rows of a model's `columns`. */
enum { COLUMN_MEAN, COLUMN_DEVIATION, COLUMN_LEAST, COLUMN_GREATEST, COLUMN_SUMMARIES };

/* What novelty is judged by: see novelty/keep.c. */
typedef struct kept_profile kept_profile;

/* What intervals are made from: see interval.c. */
typedef struct error_model error_model;

/* See added_names.h. */
typedef struct added_ids added_ids;

struct toise_model {
    model_origin origin;
    toise_map *report;
    /* Of the training data, and optional: their ids and targets, and summaries of their columns. */
    int64_t row_count;
    const int64_t *source_rows;
    const toise_list *ids;
    int64_t first_id_row;       /* As in toise_data. */
    const added_ids *added_ids; /* If set, `source_rows` and `ids` stop where these start. */
    const double *targets;
    const toise_array *columns;
    const toise_array *background;   /* Made-up rows, which background.c describes. */
    const toise_array *fingerprints; /* Hashes of the rows, which fingerprints.c describes. */
    /* For a last stage that kept only some of those rows: the position of each. If a row of the
     * stage stands for several of them or for none, a second row has the stage's row for each,
     * rising. */
    const toise_array *kept_rows;
    kept_profile *profile;
    const toise_map *validation; /* Optional: see validation.c. */
    const error_model *errors;   /* Optional. It reads the rows... */
    int64_t errors_start;        /* ...as so many stages give them. */
    bool fixed_distance;
    training_codes coded;
    int64_t stage_count;
    const stage **stages;
};

static inline const stage *last_stage(const toise_model *model)
{
    return model->stages[model->stage_count - 1];
}

/* The model's last stage, if that has a distance and leaves the searching to the next; or NULL. */
const stage *waiting_measurer(const toise_model *model);

/* A model without stages or report, held in scratch. */
toise_status model_start(toise_context *context, const model_origin *origin, toise_model **model);

/* Opens a stage on the model's output, and adds it. */
toise_status model_open_stage(toise_context *context, toise_model *model,
                              const toise_plugin *learner, const toise_learner *slots,
                              const toise_map *options, const toise_map *state);

/* The same for the state that the `add_rows` of an earlier stage has made. */
toise_status model_reopen_stage(toise_context *context, toise_model *model, const stage *earlier,
                                const toise_map *state);

/* Adds all the stages of another model; if it predicts, its classes too. */
toise_status model_append(toise_context *context, toise_model *model, const toise_model *other);

/* Gives `to`, which ends in the stages of `from`, the validation and the errors of that. */
void model_share_validation(toise_model *to, const toise_model *from);

/* Retains the new codes, and releases the old. */
void model_set_training_codes(toise_model *model, training_codes coded);

/* Keeps the numbers, ids and targets of the rows that the model searches. */
void model_remember_rows(toise_model *model, const toise_data *data);

/* The same, and what importances and novelty need of the columns. */
toise_status model_remember_data(toise_context *context, toise_model *model,
                                 const toise_data *data);

/* Whether its importances need a background: all do, but those of a linear map of numbers. */
bool model_needs_background(const toise_model *model);

/* Makes a background from these rows of its inputs, if the model needs one and has none. `types`
 * are those of the inputs, or NULL. */
toise_status model_keep_background(toise_context *context, toise_model *model,
                                   const toise_array *rows, const toise_column_type *types);

/* Keeps what novelty needs. `dense` is NULL, or a sample that was read from deferred rows. */
toise_status model_keep_profile(toise_context *context, toise_model *model, const toise_data *data,
                                const toise_array *dense);

/* Notes the data's rows in the profile, so that they are novel no longer. */
toise_status model_add_to_profile(toise_context *context, toise_model *model,
                                  const toise_data *data);

toise_status model_write_profile(toise_context *context, const toise_model *model, toise_map *tree);
toise_status model_read_profile(toise_context *context, const toise_map *tree, toise_model *model);

/* Hashes the training rows, if the model finds them under codes that a query would not get. */
toise_status model_keep_fingerprints(toise_context *context, toise_model *model,
                                     const toise_data *data);

toise_status model_read_fingerprints(toise_context *context, const toise_map *tree,
                                     toise_model *model);

/* For a model with fingerprints: moves the training rows that equal a row of x to the front of the
 * neighbours that were found for it, at distance 0. */
void list_equal_rows_first(const toise_context *context, const toise_model *model, toise_matrix x,
                           toise_query *query);

/* Whether a fit looks for leaks even if its model only embeds. The columns of a bare matrix for a
 * distance are mostly computed ones, which nobody filled in afterwards. */
static inline bool embedding_seeks_leaks(const toise_part *learner, const toise_data *data)
{
    return toise_part_is(learner, TOISE_NEEDS_LABELS) && data->features;
}

/* Makes `to` remember the same training data as `from`. */
void model_share_data(toise_model *to, const toise_model *from);

/* The id of a training row, or NULL if it has only a number. */
const char *kept_id(const toise_model *model, int64_t row);

/* Whether its neighbours are training rows. */
bool model_finds_rows(const toise_model *model);

void model_set_classes(toise_model *model, const toise_list *classes);

/* The share of a row's probability that goes evenly to all classes: enough to keep a logarithm
 * finite, and more for mere votes. */
#define LEAST_SPREAD 1e-12
#define VOTE_SPREAD 0.01
void spread_evenly(double share, toise_matrix probabilities);

/* Checks a query. If it has gaps, and the model has means to fill them with, it is replaced by a
 * filled copy in scratch. */
toise_status accept_rows(toise_context *context, const toise_model *model, toise_matrix *x);

/* Refuses a caller's matrix for results unless it has this shape. */
toise_status check_result(toise_context *context, toise_matrix result, int64_t rows,
                          int64_t columns);

/* Calls one of a stage's slots. */
toise_status stage_call(toise_context *context, const stage *which, toise_stage_slot slot,
                        toise_query *query);

/* Refuses data from which a supervised learner cannot learn, and warns of what it will not use. */
toise_status check_supervision(toise_context *context, const toise_part *learner,
                               const toise_data *data, bool outermost);

/* Refuses weights, and columns that are not numbers, unless the learner's flags take them. */
toise_status check_weights_and_types(toise_context *context, const toise_part *learner,
                                     const toise_data *data);

/* Runs `body` as a fit of `learner`, with the stream, warnings and report of one, and makes a model
 * of the stages that it adds. `data` may be NULL. */
typedef toise_status (*fit_body)(void *state, toise_context *context, toise_fitting *fitting);
toise_status model_fit(toise_context *context, const toise_part *learner,
                       const model_origin *origin, const toise_data *data, uint64_t seed,
                       fit_body body, void *state, toise_model **model);

/* toise_fit_leaving_out, but even the model of an outermost fit keeps its training codes. */
toise_status fit_keeping_codes(toise_context *context, const toise_part *learner,
                               const toise_data *data, uint64_t seed, toise_matrix left_out,
                               toise_model **model);

/* Drops the training codes if the model goes to the host, so that it answers as its file will. */
void model_hand_over(const toise_context *context, toise_model *model);

/* toise_fit, as one fit calls another: the model remembers nothing of the data, and only its report
 * has the warnings. */
toise_status fit_inside(toise_context *context, const toise_part *learner, const toise_data *data,
                        uint64_t seed, toise_model **model);

/* toise_add_stage, for a stage that other slots than the learner's will run. */
toise_status fitting_add_stage(toise_context *context, toise_fitting *fitting,
                               const toise_learner *slots, const toise_map *state);

/* The width of the rows that the fit's next stage takes. */
int64_t fitting_width(const toise_fitting *fitting);

toise_status origin_check_width(toise_context *context, const model_origin *origin,
                                int64_t columns);

/* Whether the data's columns must be matched to the origin's by name. */
bool origin_reorders(const model_origin *origin, const toise_data *data);

/* toise_model_align, for anything that has an origin. */
toise_status origin_align(toise_context *context, const model_origin *origin,
                          const toise_data *data, toise_array **x);

#endif
