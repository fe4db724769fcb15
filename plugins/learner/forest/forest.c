/* A forest of extremely randomised trees. Each tree draws two thirds of the rows, so the others
 * give left-out predictions at no cost. */
#include "ensemble.h"
#include "stage.h"

#include <toise/kit/weights.h>
#include <toise/validation.h>

typedef struct {
    int64_t trees;
    int64_t leaf_rows;
    double column_share;
    bool keep_rows;
} forest;

static const toise_option options[] = {
    {TOISE_FIELD(forest, trees), .types = TOISE_NUMBER, .minimum = ROUND_TREES,
     .maximum = INT32_MAX, .help = "How many trees; by default 240, and fewer on many rows"},
    TOISE_OPTIONAL_COUNT(forest, leaf_rows,
                         "A node of so many rows is not cut; by default chosen on left-out rows"),
    TOISE_RANGE(forest, column_share, 1, 0, 1,
                "The largest share of the columns that a node tries"),
    TOISE_SWITCH(forest, keep_rows, true, "Whether the model keeps the rows, to find neighbours"),
    {0},
};

enum {
    USUAL_TREES = 240, /* Up to FEW_ROWS. Beyond, they fall with the fourth root of the rows. */
    FEW_ROWS = 1000,
    LEAST_ROUNDS = 2,
    /* For each so many rows, a leaf may hold one more. That bounds the size of a tree. */
    FULL_DEPTH_ROWS = 10000,
    LEAF_STEP = 5,    /* The ratio between the sizes of leaf that are tried... */
    LEAF_TRIALS = 3,  /* ...and their count. */
    TRIAL_SHARE = 16, /* Each half of a trial has so many times fewer trees than the forest. */
    LEAF_BYTES = 64,  /* While a fit holds a leaf as grown, as saved and as opened. */
};

/* Smaller leaves are kept even if their error is this much higher: they add more to a blend. */
static const double tolerated_rise = 0.03;

/* Past an effort of 1 more trees gain little and make a large model, so they follow its root. */
static int64_t count_trees(const toise_context *context, const forest *self, int64_t rows)
{
    if (self->trees) {
        return self->trees;
    }
    const double effort = fmin(toise_effort(context), sqrt(toise_effort(context)));
    const double usual = USUAL_TREES * pow(fmin(1, FEW_ROWS / (double)rows), 0.25);
    return ROUND_TREES * (int64_t)fmax(LEAST_ROUNDS, round(effort * usual / ROUND_TREES));
}

/* Estimates the squared error of a forest of endless trees, from two halves of `rounds` each. Their
 * chance errors are independent, and so cancel in the product. */
static toise_status try_rules(toise_context *context, const toise_data *data,
                              const training_rows *rows, tree_rules rules, int64_t rounds,
                              double *error)
{
    ensemble trial;
    toise_matrix halves[2];
    TOISE_TRY(
        grow_ensemble(context, rows, data->class_count, rules, 2 * rounds * ROUND_TREES, &trial));
    for (int half = 0; half < 2; half++) {
        TOISE_TRY(sample_scores(context, &trial, &halves[half]));
        TOISE_TRY(score_out_of_bag(context, &trial, half * rounds, rounds, halves[half]));
    }
    *error = 0;
    for (int64_t i = 0; i < halves[0].rows; i++) {
        const int64_t row = i * (data->x.rows / halves[0].rows);
        for (int64_t k = 0; k < halves[0].columns; k++) {
            const double truth =
                data->labels ? data->labels[row] == k : data->targets[row] / rows->unit;
            *error += rows->outcomes[row].weight *
                      (toise_row(halves[0], i)[k] / rows->unit - truth) *
                      (toise_row(halves[1], i)[k] / rows->unit - truth);
        }
    }
    return TOISE_OK;
}

/* Large leaves suit noisy outcomes, and are quick and small. So the trials start from them, and go
 * on while the error falls. */
static toise_status choose_leaf_rows(toise_context *context, const toise_data *data,
                                     const training_rows *rows, int64_t trees, tree_rules *rules)
{
    const int64_t rounds = (trees / ROUND_TREES + TRIAL_SHARE / 2) / TRIAL_SHARE;
    const toise_mark mark = toise_scratch_mark(context);
    tree_rules tried = *rules;
    tried.leaf_rows *= (int64_t)pow(LEAF_STEP, LEAF_TRIALS - 1);
    double least = INFINITY;
    for (int trial = 0; rounds > 0 && trial < LEAF_TRIALS; trial++) {
        double error = 0;
        TOISE_TRY(
            toise_rewind(context, mark, try_rules(context, data, rows, tried, rounds, &error)));
        if (error > least * (1 + tolerated_rise)) {
            break;
        }
        least = fmin(least, error);
        *rules = tried;
        tried.leaf_rows /= LEAF_STEP;
    }
    return TOISE_OK;
}

static toise_status require_room(toise_context *context, int64_t rows, int64_t trees,
                                 tree_rules rules)
{
    const double leaves = (double)rows / (double)(rules.leaf_rows + 1);
    const double left_out = (double)rows / ROUND_TREES * sizeof(int32_t);
    return toise_require_memory(context, (double)trees * (leaves * LEAF_BYTES + left_out),
                                "the forest", "lower trees, or raise leaf_rows");
}

/* Writes the left-out predictions, if they are wanted, and calibrates the classes on them. */
static toise_status leave_out(toise_context *context, const ensemble *grown, toise_fitting *fitting,
                              toise_calibration *calibration)
{
    toise_matrix scores = fitting->left_out;
    if (!scores.data) {
        TOISE_TRY(sample_scores(context, grown, &scores));
    }
    TOISE_TRY(score_out_of_bag(context, grown, 0, grown->rounds, scores));
    if (fitting->data->labels) {
        TOISE_TRY(toise_fit_calibration(context, scores, fitting->data, calibration));
        toise_calibrate(context, *calibration, scores);
    }
    int64_t *rows = NULL;
    TOISE_SCRATCH(context, rows, scores.rows);
    for (int64_t i = 0; i < scores.rows; i++) {
        rows[i] = i * (fitting->data->x.rows / scores.rows);
    }
    const toise_validation seen = {.size = sizeof seen, .predictions = scores, .rows = rows};
    return toise_keep_validation(context, fitting, &seen);
}

static toise_status grow_and_save(toise_context *context, const forest *self,
                                  toise_fitting *fitting, toise_map *state)
{
    const toise_data *data = fitting->data;
    const int64_t trees = count_trees(context, self, data->x.rows);
    training_rows rows;
    ensemble grown;
    toise_calibration calibration = {0};
    tree_rules rules = {self->leaf_rows ? self->leaf_rows : 1 + data->x.rows / FULL_DEPTH_ROWS,
                        self->column_share};
    TOISE_TRY(require_room(context, data->x.rows, trees, rules));
    TOISE_TRY(prepare_rows(context, data, fitting->seed, &rows));
    if (!self->leaf_rows) {
        TOISE_TRY(choose_leaf_rows(context, data, &rows, trees, &rules));
    }
    TOISE_TRY(grow_ensemble(context, &rows, data->class_count, rules, trees, &grown));
    TOISE_TRY(leave_out(context, &grown, fitting, &calibration));
    TOISE_TRY(toise_save_trees(context, &grown.trees, state));
    const int64_t leaves = grown.first_leaves[trees];
    TOISE_TRY(save_leaves(context, &grown.table, leaves, calibration, state));
    TOISE_TRY(toise_map_set(context, fitting->report, "trees", toise_number((double)trees)));
    TOISE_TRY(toise_map_set(context, fitting->report, "leaves", toise_number((double)leaves)));
    return toise_map_set(context, fitting->report, "leaf_rows",
                         toise_number((double)rules.leaf_rows));
}

static toise_status fit(const void *given, toise_context *context, toise_fitting *fitting)
{
    const forest *self = given;
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, grow_and_save(context, self, fitting, state)));
    if (self->keep_rows) {
        TOISE_TRY(toise_rewind(context, mark, save_rows(context, fitting->data, state)));
    }
    return toise_add_stage(context, fitting, state);
}

static uint32_t abilities(const void *self)
{
    return TOISE_CAN_TAKE_GAPS | TOISE_CAN_PREDICT | TOISE_CAN_LEAVE_OUT | TOISE_CAN_TAKE_WEIGHTS |
           (((const forest *)self)->keep_rows ? TOISE_CAN_KEEP_ROWS : 0);
}

TOISE_LEARNER(forest, .help = "Extremely randomised trees, whose shared leaves are also a distance",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_TARGETS | TOISE_TAKES_MISSING |
                       TOISE_TAKES_WEIGHTS | TOISE_LEAVES_OUT | TOISE_TAKES_EFFORT,
              .options = options, .abilities = abilities, .arrange = toise_merge_relative,
              .fit = fit, .stage_size = sizeof(forest_stage), .open = open_stage,
              .predict = predict_classes, .predict_numbers = predict_scores,
              .probabilities = predict_scores, .neighbors = find_neighbors,
              .distance = measure_distance, .add_rows = add_rows);
