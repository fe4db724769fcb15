/* Small neural networks on ramps across each number's quantiles: map.network, under the objective
 * proxy for classes and virtual_points for targets. Each fold of the rows judges a network that
 * learns from the others, and the model is the mean of those networks. */
#include "plan.h"
#include "stage.h"

#include <float.h>
#include <toise/kit/statistics.h>
#include <toise/kit/weights.h>
#include <toise/kit/wild_targets.h>
#include <toise/loss.h>
#include <toise/validation.h>
#include <toise/vector.h>

static const toise_option options[] = {
    {TOISE_FIELD(network, epochs), .types = TOISE_NUMBER, .rules = TOISE_ABOVE_MINIMUM,
     .maximum = 1e6, .help = "The most passes over the rows; by default fewer on many rows"},
    {TOISE_FIELD(network, hidden), .types = TOISE_LIST,
     .help = "The width of each hidden layer; by default two, which widen with the rows"},
    TOISE_OPTIONAL_COUNT(network, batch, "The rows of each step; by default more on many rows"),
    TOISE_POSITIVE(network, rate, 0.04, "About how far a step moves each unit's weights"),
    TOISE_RANGE(network, decay, 0.1, 0, 10,
                "About how much the weights shrink in an epoch; it rises as the networks overfit"),
    TOISE_RANGE(network, dropout, 0, 0, 0.9,
                "The share of hidden units that each training row goes without"),
    {TOISE_FIELD(network, bins), .types = TOISE_NUMBER, .rules = TOISE_WHOLE, .maximum = 1000,
     .help = "The ramps across each number; by default fewer on many columns"},
    {TOISE_FIELD(network, folds), .types = TOISE_NUMBER, .minimum = 2, .maximum = 100,
     .help = "How many networks are averaged, each without one fold of the rows"},
    TOISE_SUBPART(network, loss, "loss", "gaussian",
                  "What weighs the squared residuals of targets"),
    TOISE_SWITCH(network, keep_rows, true,
                 "Whether the model keeps the embedded training rows, to find neighbours"),
    TOISE_SWITCH(network, left_out, false,
                 "Whether the report keeps each training row's left-out prediction"),
    {0},
};

static toise_status validate(const void *self, toise_context *context)
{
    const toise_part *loss = ((const network *)self)->loss;
    TOISE_TRY(toise_check_residual_loss(context, loss));
    const toise_part *map = NULL;
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, make_map(context, self, 1, &map));
}

static uint32_t abilities(const void *self)
{
    return TOISE_CAN_TAKE_GAPS | TOISE_CAN_TAKE_WEIGHTS | TOISE_CAN_PREDICT | TOISE_CAN_LEAVE_OUT |
           (((const network *)self)->keep_rows ? TOISE_CAN_KEEP_ROWS : 0);
}

typedef struct {
    networks found; /* Its `left_out` is in the targets' unit. */
    toise_number_calibration restore;
} regression;

/* Standardises the targets first. Dividing them by the largest keeps their squares finite. */
static toise_status regress(toise_context *context, const training_plan *plan,
                            const double *targets, regression *made)
{
    const int64_t rows = plan->data->x.rows;
    toise_matrix standard;
    toise_column_moments moments;
    const double largest = fmax(DBL_MIN, toise_largest_size(rows, targets));
    TOISE_TRY(toise_scratch_matrix(context, rows, 1, &standard));
    for (int64_t i = 0; i < rows; i++) {
        standard.data[i] = targets[i] / largest;
    }
    TOISE_TRY(toise_measure_columns(context, standard, &moments));
    const double deviation = sqrt(moments.variance[0]);
    for (int64_t i = 0; i < rows; i++) {
        standard.data[i] = deviation > 0 ? (standard.data[i] - moments.mean[0]) / deviation : 0;
    }
    if (deviation == 0) {
        TOISE_TRY(toise_warn(context, "the target is constant, so there is nothing to learn"));
    }
    TOISE_TRY(toise_scratch_matrix(context, rows, 1, &made->found.left_out));
    TOISE_TRY(train_networks(context, plan, standard.data, &made->found));
    made->restore = (toise_number_calibration){largest * moments.mean[0], largest * deviation, 0};
    toise_calibrate_numbers(made->restore, made->found.left_out);
    return TOISE_OK;
}

/* Wild targets are tamed, unless the networks that learn the true ones predict those better. */
static toise_status learn_targets(toise_context *context, const training_plan *plan,
                                  toise_map *state, networks *found)
{
    const toise_data *data = plan->data;
    regression best;
    toise_tamed_targets tamed;
    TOISE_TRY(regress(context, plan, data->targets, &best));
    TOISE_TRY(toise_tame_targets(context, data, &tamed));
    if (tamed.count > 0) {
        regression other;
        TOISE_TRY(regress(context, plan, tamed.targets, &other));
        if (!toise_predicts_better(data, best.found.left_out.data, other.found.left_out.data)) {
            best = other;
            TOISE_TRY(toise_warn_of_wild_targets(context, &tamed));
        }
    }
    *found = best.found;
    const toise_number_calibration sign = toise_keep_sign(data, found->left_out.data);
    toise_calibrate_numbers(sign, found->left_out);
    TOISE_TRY(toise_save_number_calibration(context, state, sign));
    return toise_map_set_matrix(
        context, state, "target",
        toise_view((double[]){best.restore.offset, best.restore.slope}, 1, 2));
}

static toise_status learn_classes(toise_context *context, const training_plan *plan,
                                  bool leaves_out, networks *found)
{
    *found = (networks){0};
    if (leaves_out) {
        TOISE_TRY(toise_scratch_matrix(context, plan->data->x.rows, plan->data->class_count,
                                       &found->left_out));
    }
    TOISE_TRY(train_networks(context, plan, NULL, found));
    if (leaves_out) {
        toise_soft_max(context, found->left_out);
    }
    return TOISE_OK;
}

static toise_status save_networks(toise_context *context, const training_plan *plan,
                                  const networks *found, toise_map *state)
{
    TOISE_TRY(save_ramps(context, &plan->coder, state));
    TOISE_TRY(toise_map_set(context, state, "map", toise_part_value(plan->map)));
    TOISE_TRY(toise_map_set(context, state, "dims", toise_number((double)plan->dims)));
    TOISE_TRY(toise_map_set_matrix(context, state, "parameters", found->parameters));
    return toise_map_set_matrix(context, state, "readouts", found->readouts);
}

/* Adds the training rows to the state, embedded as the stage will embed them. */
static toise_status save_rows(toise_context *context, const toise_data *data, toise_map *state)
{
    network_stage stage = {0};
    toise_opening opening = {
        .state = state, .inputs = data->x.columns, .class_count = data->class_count};
    const toise_status status = open_networks(&stage, context, &opening);
    TOISE_TRY(toise_hold(context, opening.cache));
    TOISE_TRY(status);
    toise_query query = {.size = sizeof query, .x = data->x};
    TOISE_TRY(toise_scratch_matrix(context, data->x.rows, stage.dims, &query.result));
    TOISE_TRY(transform(&stage, context, &query));
    return toise_voters_save(context, state, data, query.result, 1, false);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const network *given = self;
    const toise_data *data = fitting->data;
    training_plan plan;
    networks found;
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(make_plan(context, given, data, &plan));
    if (data->targets) {
        TOISE_TRY(learn_targets(context, &plan, state, &found));
    } else {
        const bool leaves_out = given->left_out || fitting->left_out.data;
        TOISE_TRY(learn_classes(context, &plan, leaves_out, &found));
    }
    if (found.left_out.data) {
        const toise_validation seen = {.size = sizeof seen, .predictions = found.left_out};
        TOISE_TRY(toise_keep_validation(context, fitting, &seen));
    }
    TOISE_TRY(save_networks(context, &plan, &found, state));
    if (given->keep_rows) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, save_rows(context, data, state)));
    }
    TOISE_TRY(toise_add_stage(context, fitting, state));
    /* Targets are embedded on a line, which tells a blend little of how rows are alike. */
    fitting->fixed_distance = data->targets != NULL;
    if (fitting->left_out.data) {
        toise_copy(found.left_out, fitting->left_out);
    }
    if (given->left_out) {
        TOISE_TRY(toise_map_set_matrix(context, fitting->report, "left_out", found.left_out));
    }
    return toise_map_set(context, fitting->report, "epochs", toise_number(found.epochs));
}

TOISE_LEARNER(network, .help = "The mean of small neural networks, one for each fold of the rows",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_NEEDS_LABELS | TOISE_TAKES_TARGETS |
                       TOISE_TAKES_MISSING | TOISE_LEAVES_OUT | TOISE_TAKES_EFFORT,
              .options = options, .validate = validate, .abilities = abilities,
              .arrange = toise_merge_relative, .fit = fit, .stage_size = sizeof(network_stage),
              .open = open_stage, .transform = transform, .predict = predict_classes,
              .predict_numbers = predict_numbers, .probabilities = predict_probabilities,
              .neighbors = find_neighbors);
