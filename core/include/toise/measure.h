/* A measure scores a model on test data. */
#ifndef TOISE_MEASURE_H
#define TOISE_MEASURE_H

#include <toise/learner.h>

enum {
    TOISE_LOWER_IS_BETTER = 1, /* It is a loss. Any other measure is 1 at best. */
    TOISE_OF_TARGETS = 2,      /* It needs data with targets, and not with labels. */
    TOISE_WANTS_MEAN = 4, /* The best prediction under it is the mean, as for squared errors. */
};

typedef struct {
    size_t size;
    const toise_model *model;
    const toise_data *data; /* At least a row, with labels or targets as the flags say. */
    toise_matrix x;         /* Its rows, with their columns in the model's order. */
    const int32_t *labels;  /* Each row's class among the model's, or -1 if that lacks it. */
    double value;           /* Out. */
} toise_scoring;

typedef struct {
    TOISE_PLUGIN_FIELDS;
    toise_status (*score)(const void *self, toise_context *context, toise_scoring *scoring);
} toise_measure;

#define TOISE_MEASURE(name, ...) TOISE_EXPORT(toise_measure, "measure", #name, __VA_ARGS__)

/* An option that takes a measure or its name, for a toise_value field. Its default, "accuracy",
 * stands for "r2" in a cross-validation on targets. */
/* clang-format off */
#define TOISE_MEASURE_OPTION(type, field, text)                                                    \
    {TOISE_FIELD(type, field), .types = TOISE_STRING | TOISE_PART, .kind = "measure",              \
     TOISE_DEFAULT_WORD("accuracy"), .help = (text)}
/* clang-format on */

/* The measure that a part or a name stands for, held in scratch. Nil is the default for the data.
 */
TOISE_API toise_status toise_measure_for(toise_context *context, toise_value measure,
                                         const toise_data *data, const toise_part **part);

/* Calls the slot, and checks that the value is finite. */
TOISE_API toise_status toise_measure_score(toise_context *context, const toise_part *measure,
                                           const toise_model *model, const toise_data *data,
                                           double *value);

#endif
