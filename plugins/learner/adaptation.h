/* What contrastive and triplet share. They adapt pretrained vectors: they minimise the objective's
 * mean over rows, plus pull |L - start|^2 / 2. The pull keeps what the vectors already know of
 * classes that the training rows do not show. The trainer works in single precision and reads a
 * batch of rows at a time, so they may be sparse or in a file. */
#ifndef LEARNER_ADAPTATION_H
#define LEARNER_ADAPTATION_H

#include <toise/kit/copies.h>
#include <toise/kit/cosine.h>
#include <toise/kit/embedding.h>
#include <toise/kit/pairs.h>
#include <toise/kit/supervision.h>
#include <toise/kit/trainer.h>
#include <toise/rows.h>

typedef struct {
    int64_t dims;
    toise_value pull;
    const toise_part *optimizer;
    bool calibrate;
    const toise_part *map;
} adaptation;

/* For a learner's struct whose first field is an adaptation. */
/* clang-format off */
#define ADAPTATION_OPTIONS                                                                         \
    TOISE_OPTIONAL_COUNT(adaptation, dims, "The width of the embedding; by default the data's"),   \
    {TOISE_FIELD(adaptation, pull), .types = TOISE_NUMBER, .maximum = INFINITY,                    \
     .help = "The weight of |L - start|^2 / 2; by default 0.01, or 0.001 with dims, and 0 for a "  \
             "map that is not linear"},                                                            \
    TOISE_SUBPART(adaptation, optimizer, "optimizer", NULL,                                        \
                  "By default adam, for 150 steps on 1,024 rows; for a map that is not linear, "   \
                  "3,000 on 256"),                                                                 \
    TOISE_SWITCH(adaptation, calibrate, true,                                                      \
                 "With pairs, whether a second fit sets some aside for model:same"),               \
    TOISE_SUBPART(adaptation, map, "map", "linear", "What takes the rows to the embedding")
/* clang-format on */

typedef struct {
    const char *optimizer;
    double pull;
} schedule;

/* A narrower map starts further from its goal, so it takes longer steps and is pulled back less. A
 * map that is not linear starts from nothing worth keeping. */
static inline schedule usual_schedule(const adaptation *options, int64_t columns)
{
    if (!((const toise_mapping *)toise_part_plugin(options->map))->affine) {
        return (schedule){"optimizer.adam{ batch = 256, rate = 0.05, max_iterations = 3000 }", 0};
    }
    if (options->dims > 0 && options->dims < columns) {
        return (schedule){"optimizer.adam{ batch = 1024, rate = 0.16, max_iterations = 150 }",
                          1e-3};
    }
    return (schedule){"optimizer.adam{ batch = 1024, rate = 0.08, max_iterations = 150 }", 1e-2};
}

static inline toise_status add_normalization(toise_context *context, toise_fitting *fitting,
                                             int64_t width)
{
    toise_part *normalize = NULL;
    toise_array *row = NULL;
    toise_data *data = NULL;
    toise_model *model = NULL;
    TOISE_HOLD(context, normalize, toise_part_parse(context, "normalize", &normalize));
    TOISE_HOLD(context, row, toise_array_new(context, 1, width, &row));
    TOISE_HOLD(context, data, toise_data_from_integers(context, row, NULL, &data));
    TOISE_HOLD(context, model, toise_fit(context, normalize, data, 0, &model));
    return toise_add_model(context, fitting, model);
}

/* A whole fit by the objective of this name. With `normalize`, the model ends by scaling each row
 * to length 1. */
static inline toise_status fit_adaptation(toise_context *context, const void *self,
                                          const char *objective, bool normalize,
                                          toise_fitting *fitting)
{
    const adaptation *options = self;
    const schedule usual = usual_schedule(options, fitting->data->x.columns);
    toise_training training = {.size = sizeof training,
                               .map = options->map,
                               .optimizer = options->optimizer,
                               .data = fitting->data,
                               .report = fitting->report,
                               .pull = options->pull.type == TOISE_NUMBER ? options->pull.number
                                                                          : usual.pull,
                               .dims = options->dims};
    TOISE_TRY(toise_require_classmates(context, fitting->data, objective));
    TOISE_TRY(toise_objective_of(context, self, objective, &training.objective));
    TOISE_TRY(toise_check_supervision(context, fitting->data));
    TOISE_TRY(toise_drop_copies(context, &training.data, NULL));
    if (options->calibrate) {
        TOISE_TRY(toise_calibrate_matches(context, toise_self_part(self), fitting));
    }
    if (!training.optimizer) {
        toise_part *adam = NULL;
        TOISE_HOLD(context, adam, toise_part_parse(context, usual.optimizer, &adam));
        training.optimizer = adam;
    }
    toise_trained *trained = NULL;
    TOISE_TRY(toise_train(context, &training, &trained));
    TOISE_TRY(toise_add_trained_stage(context, fitting, trained));
    if (!normalize) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_warn_of_zero_rows(context, fitting->data));
    return add_normalization(context, fitting, trained->pass.outputs);
}

#endif
