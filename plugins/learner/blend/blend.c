/* Averages the predictions of several learners, with weights that are fitted to what each predicts
 * for rows that it has not seen: stacking (Wolpert, 1992; Breiman, 1996). */
#include "added.h"
#include "aim.h"
#include "race.h"
#include "weights.h"

#include <toise/kit/cross_validation.h>
#include <toise/kit/weights.h>
#include <toise/policy.h>
#include <toise/validation.h>

typedef struct {
    toise_value learners;
    int64_t folds;
    toise_value measure;
    bool left_out;
    const toise_part *menu;
    double effort;
    bool race;
    bool trend;
    bool repeats;
} blend;

enum { MOST_LEARNERS = 100 };

/* A class is rare if it has less than this share of the mean size of a class. */
static const double rare_share = 0.4;

/* Sums of squares of larger targets could overflow. */
static const double largest_target = 1e150;

static const toise_option options[] = {
    {TOISE_FIELD(blend, learners), .types = TOISE_LIST, .kind = "learner",
     .help = "Written blend{ a, b, ... }; knn follows one that does not predict"},
    TOISE_COUNT(blend, folds, 5, 2, "For learners that cannot leave rows out by themselves"),
    TOISE_MEASURE_OPTION(blend, measure,
                         "What it aims at and reports; by default accuracy, or r2 for targets"),
    TOISE_SWITCH(blend, left_out, false,
                 "Whether the report keeps each training row's left-out prediction"),
    TOISE_SUBPART(blend, menu, "learner", NULL,
                  "A learner such as auto, whose menu for the data comes before `learners`"),
    TOISE_RANGE(blend, effort, 1, 0.01, 100, "A factor on the work of its learners"),
    TOISE_SWITCH(blend, race, false,
                 "Whether a short trial decides how much of that work each learner gets"),
    TOISE_SWITCH(blend, trend, false,
                 "Whether a steady trend of a target goes on beyond the training rows"),
    TOISE_SWITCH(blend, repeats, false,
                 "Whether a query that equals training rows may use their outcomes"),
    {0},
};

typedef struct {
    const blend *options;
    const toise_data *data;
    const toise_part *measure;
    judging plan;
    ensemble all;
    weighting fitted;
    int64_t leader;
    scorer scorer;
    toise_matrix left_out; /* The members', blended, for the judged rows. */
} mixture;

static toise_status validate(const void *self, toise_context *context)
{
    const blend *given = self;
    const int64_t count = toise_list_count(given->learners.list);
    return (count >= 1 || given->menu) && count <= MOST_LEARNERS
               ? TOISE_OK
               : TOISE_FAIL(context, TOISE_INVALID, "a blend needs from 1 to %d learners",
                            MOST_LEARNERS);
}

/* How well a member could give the blend's distance and neighbours: it should keep rows, each
 * once, and have learned its distance. */
static int rank_as_leader(const member *candidate)
{
    /* A predictor may hold rows that it cannot search, as one written in Lua does. */
    const bool only_predicts = toise_learner_can(candidate->learner, TOISE_CAN_PREDICT) &&
                               !toise_learner_can(candidate->learner, TOISE_CAN_KEEP_ROWS);
    const bool has_neighbors =
        toise_model_holds_rows(candidate->model) && !only_predicts && !candidate->as_copies;
    return (has_neighbors ? 2 : 0) + (toise_model_has_fixed_distance(candidate->model) ? 0 : 1);
}

/* Among the members of the highest rank, the one of least loss. */
static int64_t find_leader(const mixture *self)
{
    const double *losses = self->fitted.losses;
    int64_t best = -1;
    int best_rank = -1;
    for (int64_t m = 0; m < self->all.count; m++) {
        if (self->all.members[m].status != TOISE_OK) {
            continue;
        }
        const int rank = rank_as_leader(&self->all.members[m]);
        if (rank > best_rank || (rank == best_rank && losses[m] < losses[best])) {
            best = m;
            best_rank = rank;
        }
    }
    return best;
}

/* Decides how the classes vote, for the stage and for the scores alike. */
static toise_status set_emphasis(toise_context *context, mixture *self, toise_map *state)
{
    const toise_data *data = self->data;
    const bool equal = toise_part_is(self->measure, TOISE_EQUAL_CLASSES);
    toise_matrix emphasis;
    toise_matrix judged;
    TOISE_TRY(toise_scratch_matrix(context, 1, data->class_count, &emphasis));
    TOISE_TRY(toise_scratch_matrix(context, 1, data->class_count, &judged));
    for (int64_t k = 0; k < data->class_count; k++) {
        emphasis.data[k] = equal ? 1 / toise_class_weight(data, k) : 1;
    }
    for (int64_t k = 0; k < data->class_count; k++) {
        judged.data[k] = emphasis.data[column_of(&self->plan, k)];
    }
    self->scorer = (scorer){self->plan.judged, self->measure, judged};
    return data->labels ? toise_map_set_matrix(context, state, "emphasis", emphasis) : TOISE_OK;
}

/* A member's tree, without the report and the options, which predicting does not need. The options
 * may name parts that the host which loads the model lacks. */
static toise_status bare_tree(toise_context *context, const toise_model *model, toise_map **tree)
{
    toise_map *empty = NULL;
    toise_map *report = NULL;
    toise_list *stages = NULL;
    TOISE_HOLD(context, *tree, toise_model_to_tree(context, model, tree));
    TOISE_HOLD(context, empty, toise_map_new(context, &empty));
    TOISE_HOLD(context, report, toise_map_new(context, &report));
    TOISE_HOLD(context, stages, toise_list_new(context, &stages));
    const toise_list *full = toise_map_get(*tree, "stages").list;
    for (int64_t i = 0; i < toise_list_count(full); i++) {
        toise_map *stage = NULL;
        TOISE_HOLD(context, stage, toise_map_copy(context, toise_list_get(full, i).map, &stage));
        TOISE_TRY(toise_map_set(context, stage, "options", toise_map_value(empty)));
        TOISE_TRY(toise_list_add(context, stages, toise_map_value(stage)));
    }
    TOISE_TRY(toise_map_set(context, report, "warnings",
                            toise_map_get(toise_model_report(model), "warnings")));
    TOISE_TRY(toise_map_set(context, *tree, "report", toise_map_value(report)));
    return toise_map_set(context, *tree, "stages", toise_list_value(stages));
}

static toise_status predict_left_out(toise_context *context, mixture *self, toise_map *state)
{
    const int64_t rows = self->plan.judged->x.rows;
    const int64_t columns = self->all.members->left_out.columns;
    TOISE_TRY(toise_scratch_matrix(context, rows, columns, &self->left_out));
    TOISE_TRY(blend_left_out(context, &self->all, &self->fitted, self->left_out));
    if (self->data->labels) {
        return toise_map_set(context, state, "sharpness", toise_number(self->fitted.sharpness));
    }
    if (self->plan.trends.rows > 0) {
        TOISE_TRY(toise_map_set_matrix(context, state, "trends", self->plan.trends));
        TOISE_TRY(
            toise_map_set(context, state, "trend_level", toise_number(self->plan.trend_level)));
    }
    toise_number_calibration calibration;
    toise_matrix aimed = self->left_out;
    /* The offset also takes up the drift of the later rows, which the next ones need not share. So
     * the figure is taken without it. */
    if (self->plan.is_forward) {
        TOISE_TRY(toise_scratch_copy(context, self->left_out, &aimed));
    }
    TOISE_TRY(aim_at_measure(context, &self->scorer, aimed, &calibration));
    return toise_save_number_calibration(context, state, calibration);
}

/* Accuracy says little if a class is rare, so the report then has `balanced` and `auc` too. */
static toise_status score_rare_classes(toise_context *context, const mixture *self,
                                       toise_map *report)
{
    const toise_data *data = self->data;
    const double total = toise_total_weight(data);
    bool rare = false;
    for (int64_t k = 0; k < data->class_count; k++) {
        rare |= toise_class_weight(data, k) * (double)data->class_count < rare_share * total;
    }
    static const toise_role roles[] = {TOISE_DEFAULT_BALANCED_MEASURE,
                                       TOISE_DEFAULT_RANKING_MEASURE};
    for (size_t i = 0; rare && i < sizeof roles / sizeof *roles; i++) {
        scorer other = self->scorer;
        double score = 0;
        TOISE_TRY(toise_default_part(context, roles[i], data, &other.measure));
        TOISE_TRY(score_predictions(context, &other, self->left_out, &score));
        TOISE_TRY(toise_map_set(context, report, toise_part_plugin(other.measure)->name,
                                toise_number(score)));
    }
    return TOISE_OK;
}

static toise_status write_report(toise_context *context, const mixture *self, toise_map *report)
{
    toise_candidate_score *scores;
    toise_list *weights = NULL;
    toise_list *efforts = NULL;
    toise_list *holds_rows = NULL;
    double score = 0;
    TOISE_SCRATCH(context, scores, self->all.count);
    TOISE_HOLD(context, weights, toise_list_new(context, &weights));
    TOISE_HOLD(context, efforts, toise_list_new(context, &efforts));
    TOISE_HOLD(context, holds_rows, toise_list_new(context, &holds_rows));
    for (int64_t m = 0; m < self->all.count; m++) {
        const member *next = &self->all.members[m];
        scores[m] = (toise_candidate_score){.status = next->status, .failure = next->failure};
        TOISE_TRY(toise_list_add(context, weights, toise_number(self->fitted.weights[m])));
        TOISE_TRY(toise_list_add(context, efforts, toise_number(next->effort)));
        const bool holds = next->status == TOISE_OK && toise_model_holds_rows(next->model);
        TOISE_TRY(toise_list_add(context, holds_rows, toise_boolean(holds)));
        if (next->status == TOISE_OK) {
            TOISE_TRY(score_predictions(context, &self->scorer, next->left_out, &scores[m].score));
        }
    }
    TOISE_TRY(score_predictions(context, &self->scorer, self->left_out, &score));
    TOISE_TRY(score_rare_classes(context, self, report));
    TOISE_TRY(toise_report_candidates(context, self->all.count, scores, self->leader, report));
    TOISE_TRY(toise_map_set(context, report, "score", toise_number(score)));
    TOISE_TRY(toise_map_set(context, report, "weights", toise_list_value(weights)));
    TOISE_TRY(toise_map_set(context, report, "efforts", toise_list_value(efforts)));
    TOISE_TRY(toise_map_set(context, report, "holds_rows", toise_list_value(holds_rows)));
    TOISE_TRY(toise_map_set(context, report, "forward", toise_boolean(self->plan.is_forward)));
    return toise_map_set(context, report, "judged", toise_number((double)self->left_out.rows));
}

/* `all` has the left-out predictions in the order of the data's rows and classes. */
static toise_status keep_validation(toise_context *context, const mixture *self, toise_matrix all,
                                    const toise_map *state, toise_fitting *fitting)
{
    toise_validation seen = {.size = sizeof seen,
                             .predictions = all,
                             .rows = self->plan.rows,
                             .x = self->plan.coded->x,
                             .is_strict = true};
    if (seen.rows) {
        TOISE_TRY(
            toise_scratch_matrix(context, self->left_out.rows, all.columns, &seen.predictions));
        toise_gather(all, seen.rows, seen.predictions);
    }
    if (self->data->labels) {
        int32_t *labels = NULL;
        toise_matrix votes;
        TOISE_SCRATCH(context, labels, seen.predictions.rows);
        TOISE_TRY(toise_scratch_copy(context, seen.predictions, &votes));
        cast_votes(context, toise_map_get(state, "emphasis").array->matrix, votes, labels);
        seen.labels = labels;
    }
    return toise_keep_validation(context, fitting, &seen);
}

static toise_status give_left_out(toise_context *context, const mixture *self,
                                  const toise_map *state, toise_fitting *fitting)
{
    toise_matrix all = self->left_out;
    TOISE_TRY(spread_judged(context, &self->plan, &all));
    if (toise_fit_is_final(fitting)) {
        TOISE_TRY(keep_validation(context, self, all, state, fitting));
    }
    if (fitting->left_out.data) {
        toise_copy(all, fitting->left_out);
    }
    return self->options->left_out ? toise_map_set_matrix(context, fitting->report, "left_out", all)
                                   : TOISE_OK;
}

/* The menu's learners, which the report names, and then the given ones, ready for the codes. */
static toise_status list_members(toise_context *context, const mixture *self, toise_map *report,
                                 toise_list **learners)
{
    const toise_data *coded = self->plan.coded;
    if (self->options->menu) {
        toise_list *texts = NULL;
        TOISE_TRY(toise_learner_menu(context, self->options->menu, coded, TOISE_MENU_PREDICTORS,
                                     learners));
        TOISE_HOLD(context, texts, toise_list_new(context, &texts));
        for (int64_t i = 0; i < toise_list_count(*learners); i++) {
            const char *text = NULL;
            TOISE_TRY(toise_part_expression(context, toise_list_get(*learners, i).part, &text));
            TOISE_TRY(toise_list_add(context, texts, toise_string(text)));
        }
        TOISE_TRY(toise_map_set(context, report, "menu", toise_list_value(texts)));
    } else {
        TOISE_HOLD(context, *learners, toise_list_new(context, learners));
    }
    const toise_list *given = self->options->learners.list;
    for (int64_t i = 0; i < toise_list_count(given); i++) {
        const toise_part *learner = toise_list_get(given, i).part;
        if (self->data->column_types) {
            TOISE_TRY(toise_prepare_learner(context, learner, coded, &learner));
        }
        TOISE_TRY(toise_list_add(context, *learners, toise_part_value(learner)));
    }
    if (toise_list_count(*learners) == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "the menu of %s has no learner for these data",
                          toise_part_plugin(self->options->menu)->name);
    }
    return TOISE_OK;
}

/* Repeats the leader's warnings. Of failures, only a lack of memory is worth one: the others show
 * that a learner does not suit the data, and are in the report. */
static toise_status warn(toise_context *context, const mixture *self)
{
    const toise_list *warnings =
        toise_map_get(toise_model_report(self->all.members[self->leader].model), "warnings").list;
    for (int64_t i = 0; i < toise_list_count(warnings); i++) {
        TOISE_TRY(toise_warn(context, "%s", toise_list_get(warnings, i).string));
    }
    for (int64_t m = 0; m < self->all.count; m++) {
        if (self->all.members[m].status == TOISE_NO_MEMORY) {
            TOISE_TRY(toise_warn(context, "blend passed over its learner %lld: %s",
                                 (long long)m + 1, self->all.members[m].failure));
        }
    }
    return TOISE_OK;
}

static toise_status save_members(toise_context *context, const mixture *self, toise_map *state)
{
    toise_list *trees = NULL;
    toise_matrix calibrations;
    double *weights;
    int64_t kept = 0;
    TOISE_HOLD(context, trees, toise_list_new(context, &trees));
    TOISE_TRY(toise_scratch_matrix(context, self->all.count, 2, &calibrations));
    TOISE_SCRATCH(context, weights, self->all.count);
    for (int64_t m = 0; m < self->all.count; m++) {
        const member *next = &self->all.members[m];
        toise_map *tree = NULL;
        if (m == self->leader) {
            TOISE_TRY(toise_map_set(context, state, "leader", toise_number((double)kept + 1)));
        } else if (self->fitted.weights[m] == 0) {
            continue;
        }
        TOISE_TRY(bare_tree(context, next->model, &tree));
        TOISE_TRY(toise_list_add(context, trees, toise_map_value(tree)));
        toise_row(calibrations, kept)[0] = next->calibration.sharpness;
        toise_row(calibrations, kept)[1] = next->calibration.power;
        weights[kept++] = self->fitted.weights[m];
    }
    TOISE_TRY(toise_map_set(context, state, "members", toise_list_value(trees)));
    TOISE_TRY(toise_map_set(context, state, "row_count", toise_number((double)self->data->x.rows)));
    TOISE_TRY(toise_map_set_matrix(context, state, "weights", toise_view(weights, 1, kept)));
    return toise_map_set_matrix(context, state, "calibrations", toise_rows(calibrations, 0, kept));
}

static toise_status learn(toise_context *context, mixture *self, toise_fitting *fitting,
                          toise_map *state)
{
    self->all =
        (ensemble){.plan = &self->plan, .seed = fitting->seed, .folds = self->options->folds};
    toise_list *learners = NULL;
    TOISE_TRY(plan_judging(context, fitting, self->all.folds, &self->plan));
    if (self->options->trend && self->data->targets) {
        TOISE_TRY(plan_trends(context, &self->plan));
    }
    TOISE_TRY(set_emphasis(context, self, state));
    TOISE_TRY(list_members(context, self, fitting->report, &learners));
    TOISE_TRY(prepare_members(context, learners, &self->all));
    TOISE_TRY((self->options->race ? race_members : fit_members)(context, &self->all));
    TOISE_TRY(weigh_members(context, &self->all, &self->fitted));
    self->leader = find_leader(self);
    TOISE_TRY(predict_left_out(context, self, state));
    /* Folds, or groups, say that new rows are not drawn as the training rows were. */
    if (self->options->repeats && self->plan.fold_count == 0 && !self->data->groups) {
        TOISE_TRY(learn_repeats(context, self->plan.coded, self->left_out, state));
    }
    TOISE_TRY(give_left_out(context, self, state, fitting));
    fitting->fixed_distance = toise_model_has_fixed_distance(self->all.members[self->leader].model);
    TOISE_TRY(write_report(context, self, fitting->report));
    TOISE_TRY(warn(context, self));
    return save_members(context, self, state);
}

/* Refuses now what could not be scored after the members are fitted. */
static toise_status check_outcomes(toise_context *context, const mixture *self)
{
    const double *targets = self->data->targets;
    const int64_t *sources = self->data->source_rows;
    bool takes_predictions = false;
    TOISE_TRY(
        toise_measure_takes_predictions(context, self->measure, self->data, &takes_predictions));
    if (!takes_predictions) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "blend scores predictions, and %s fails on those alone: for a measure of "
                          "distances or neighbors, use tune",
                          toise_part_plugin(self->measure)->name);
    }
    for (int64_t i = 0; targets && i < self->data->x.rows; i++) {
        if (fabs(targets[i]) > largest_target) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "the target of row %lld, %g, is too large to square: correct it, or "
                              "change the unit",
                              (long long)(sources ? sources[i] : i) + 1, targets[i]);
        }
    }
    return TOISE_OK;
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    mixture work = {.options = self, .data = fitting->data};
    toise_map *state = NULL;
    toise_set_effort(context, toise_effort(context) * work.options->effort);
    TOISE_TRY(toise_measure_for(context, work.options->measure, work.data, &work.measure));
    TOISE_TRY(check_outcomes(context, &work));
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    /* The members' models go before the stage opens its own. */
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, learn(context, &work, fitting, state)));
    return toise_add_stage(context, fitting, state);
}

TOISE_LEARNER(blend, .help = "Averages the predictions of several learners, with learned weights",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_NEEDS_LABELS | TOISE_TAKES_TARGETS |
                       TOISE_TAKES_MISSING | TOISE_TAKES_COLUMNS | TOISE_LEAVES_OUT |
                       TOISE_TAKES_EFFORT,
              .options = options, .validate = validate, .arrange = toise_merge_relative, .fit = fit,
              .stage_size = sizeof(blend_stage), .open = open_stage, .transform = transform,
              .distance = measure_distance, .neighbors = find_neighbors, .predict = predict_classes,
              .predict_numbers = predict_blend, .probabilities = predict_blend,
              .add_rows = add_rows);
