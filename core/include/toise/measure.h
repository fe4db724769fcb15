/* A measure scores a model on test data. Trials and folds call it side by side, through
 * toise_measure_score or toise_measure_predictions. */
#ifndef TOISE_MEASURE_H
#define TOISE_MEASURE_H

#include <toise/learner.h>

enum {
    TOISE_LOWER_IS_BETTER = 1, /* It is a loss. Any other measure is 1 at best. */
    TOISE_OF_TARGETS = 2,      /* It needs data with targets, and not with labels. */
    TOISE_WANTS_MEAN = 4, /* The best prediction under it is the mean, as for squared errors. */
    /* With either of the next two, it reads the predictions in its arguments, and has no model. */
    TOISE_OF_PREDICTIONS = 8,    /* `predicted`, or `numbers` for targets. */
    TOISE_OF_PROBABILITIES = 16, /* `probabilities`. */
    TOISE_OF_NEIGHBORS = 32,     /* It judges a search for each row's neighbours. */
    TOISE_EQUAL_CLASSES = 64, /* Classes count alike, so they should vote as if equally common. */
    /* A measure that honours the rows' weights also has TOISE_TAKES_WEIGHTS. */
};

typedef struct {
    size_t size;
    const toise_model *model;
    const toise_data *data;     /* At least a row, with labels or targets as the flags say. */
    toise_matrix x;             /* Its rows, with their columns in the model's order. */
    const int32_t *labels;      /* Each row's class among the model's, or -1 if that lacks it. */
    double value;               /* Out. */
    const toise_list *classes;  /* The model's. */
    const int32_t *predicted;   /* Each row's predicted class among those. */
    const double *numbers;      /* Each row's predicted target. */
    toise_matrix probabilities; /* A column for each of those classes. None is exactly 0. */
} toise_scoring;

/* What a search found for one query that has a relevant row. */
typedef struct {
    size_t size;
    int64_t count;        /* The rule's k, or fewer if there are no more rows. */
    const double *grades; /* Of each result, nearest first: 0 if it is not relevant. */
    int64_t relevant;     /* How many rows are relevant, found or not. */
    const double *ideal;  /* The grades of those, highest first. NULL is 1 for all. */
} toise_hits;

/* How a measure scores a search. Its value is the mean over the queries. */
typedef struct {
    int64_t k; /* How many results count. */
    /* Only the first relevant result matters. The search may then end there, before `k`, and leave
     * `relevant` at 0. */
    bool first_only;
    double (*score)(const toise_hits *hits);
} toise_search_rule;

typedef struct {
    TOISE_PLUGIN_FIELDS;
    toise_status (*score)(const void *self, toise_context *context, toise_scoring *scoring);
    /* Optional: scores the model's distance by the data's pairs or triplets. */
    toise_status (*score_pairs)(const void *self, toise_context *context, toise_scoring *scoring);
    /* Optional: lets it score queries by judgements, and by pairs in place of `score_pairs`. */
    toise_search_rule (*search_rule)(const void *self);
} toise_measure;

#define TOISE_MEASURE(name, ...) TOISE_EXPORT(toise_measure, "measure", #name, __VA_ARGS__)

/* An option that takes a measure or its name, for a toise_value field. It is nil by default. */
/* clang-format off */
#define TOISE_MEASURE_OPTION(type, field, text)                                                    \
    {TOISE_FIELD(type, field), .types = TOISE_STRING | TOISE_PART, .kind = "measure",              \
     .help = (text)}
/* clang-format on */

/* The measure that a part or a name stands for, held in scratch. Nil is the default for the data.
 */
TOISE_API toise_status toise_measure_for(toise_context *context, toise_value measure,
                                         const toise_data *data, const toise_part **part);

/* Calls the slot, and checks that the value is finite. */
TOISE_API toise_status toise_measure_score(toise_context *context, const toise_part *measure,
                                           const toise_model *model, const toise_data *data,
                                           double *value);

/* What was predicted for each row of a data set, among that set's own classes. */
typedef struct {
    toise_matrix values;   /* The probability of each class, or one column of numbers. */
    const int32_t *labels; /* The predicted classes; NULL for numbers. */
} toise_predictions;

/* As toise_measure_score, for predictions that are made already. A measure that asks a model for
 * them is given one that answers with these, and refuses any other question. */
TOISE_API toise_status toise_measure_predictions(toise_context *context, const toise_part *measure,
                                                 const toise_predictions *predictions,
                                                 const toise_data *data, double *value);

/* Whether toise_measure_predictions serves a measure. If its flags do not say, it is tried once. */
TOISE_API toise_status toise_measure_takes_predictions(toise_context *context,
                                                       const toise_part *measure,
                                                       const toise_data *data, bool *takes);

#endif
