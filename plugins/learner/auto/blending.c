/* The route that blends the menu's learners. Its candidates are plain 5-NN, which is there to be
 * compared with, then the members, and last their blend. A blend that clearly loses to plain 5-NN
 * takes that as a member too, or else as its only one. */
#include "auto.h"

#include <toise/kit/weights.h>
#include <toise/validation.h>

enum {
    FOLD_ROWS = 1000, /* On many rows plain 5-NN is scored on folds of about this size. */
    MANY_ROWS = 4000, /* Past it, groups get two folds, since every member is fitted on each. */
};

/* The blend clearly loses to plain 5-NN if that has so much less error, beyond chance. */
static const double clear_margin = 0.1;

/* A blend that was fitted. */
typedef struct {
    const toise_list *members;
    const toise_part *blend;
    bool races;    /* With the menu's members, that is. */
    bool is_trial; /* Its model will not be kept. */
    toise_model *model;
    toise_candidate_score *scores; /* Of plain 5-NN, of each member, and of the blend. */
} attempt;

static toise_status cross_validate_plain(toise_context *context, const auto_fit *job,
                                         const toise_part *plain, toise_candidate_score *score)
{
    toise_arrangement merged = {.size = sizeof merged, .data = job->fitting->data};
    if (toise_part_is(job->measure, TOISE_TAKES_WEIGHTS)) {
        TOISE_TRY(toise_merge_relative(NULL, context, &merged)); /* As the blend does. */
    }
    const toise_data *data = merged.data;
    TOISE_TRY(toise_without_times(context, &data));
    toise_cross_validation rules = plan_folds(job, data);
    const int64_t folds = data->x.rows / FOLD_ROWS;
    if (folds > rules.folds && folds <= toise_most_folds(data)) {
        rules.folds = folds;
    }
    toise_list *learners = NULL;
    TOISE_HOLD(context, learners, toise_list_new(context, &learners));
    TOISE_TRY(toise_list_add(context, learners, toise_part_value(plain)));
    rules.candidates = rules.classifiers = learners;
    return toise_cross_validate(context, &rules, score);
}

/* Sets the options that the report gives: the measure only if that changes the model. */
static toise_status adjust_blend(toise_context *context, const auto_fit *job, bool with_menu,
                                 bool races, const toise_part **blend)
{
    const toise_data *data = job->fitting->data;
    if (data->groups && data->x.rows > MANY_ROWS) {
        TOISE_TRY(toise_change_option(context, "folds", toise_number(2), blend));
    }
    TOISE_TRY(toise_change_option(context, "race", toise_boolean(with_menu && races), blend));
    TOISE_TRY(
        toise_change_option(context, "trend", toise_boolean(with_menu && data->targets), blend));
    TOISE_TRY(toise_change_option(context, "repeats",
                                  toise_boolean(with_menu && job->options->keep_rows), blend));
    TOISE_TRY(toise_change_option(context, "effort", toise_number(job->options->effort), blend));
    const bool aims = data->labels ? toise_part_is(job->measure, TOISE_EQUAL_CLASSES)
                                   : !toise_part_is(job->measure, TOISE_WANTS_MEAN);
    return aims ? toise_change_option(context, "measure", toise_part_value(job->measure), blend)
                : TOISE_OK;
}

/* Copies the members' scores, and then the blend's, from its report. */
static void read_scores(const toise_map *report, int64_t count, toise_candidate_score *scores)
{
    const toise_list *failures = toise_map_get(report, "failures").list;
    for (int64_t i = 0; i < count; i++) {
        scores[i].score = toise_list_get(toise_map_get(report, "scores").list, i).number;
    }
    for (int64_t i = 0; i < toise_list_count(failures); i++) {
        const toise_map *failure = toise_list_get(failures, i).map;
        scores[(int64_t)toise_map_get(failure, "candidate").number - 1] = (toise_candidate_score){
            .status = TOISE_INVALID, .failure = toise_map_get(failure, "message").string};
    }
    scores[count].score = toise_map_get(report, "score").number;
}

/* The members are the menu's, if `with_menu`, and then the given ones. The blend asks for the menu
 * itself, since that depends on the codes that it makes. */
static toise_status try_blend(toise_context *context, const auto_fit *job, bool with_menu,
                              const toise_list *given, attempt *tried)
{
    const toise_part *blend = NULL;
    if (with_menu && job->tangent_stages) {
        toise_list *more = NULL;
        TOISE_HOLD(context, more, toise_list_new(context, &more));
        TOISE_TRY(add_tangent_predictors(context, job->fitting->data, more));
        TOISE_TRY(extend_list(context, more, given));
        given = more;
    }
    if (with_menu) {
        TOISE_TRY(parse_part(context,
                             job->options->keep_rows ? "blend{ menu = auto }"
                                                     : "blend{ menu = auto{ keep_rows = false } }",
                             &blend));
        TOISE_TRY(toise_change_option(context, "learners", toise_list_value(given), &blend));
    } else {
        TOISE_TRY(make_composite(context, "blend", given, &blend));
    }
    TOISE_TRY(adjust_blend(context, job, with_menu, tried->races, &blend));
    TOISE_TRY(toise_change_option(context, "measure", toise_part_value(job->measure), &blend));
    const toise_fitting *fitting = job->fitting;
    if (tried->is_trial) {
        TOISE_TRY(toise_fit(context, blend, fitting->data, fitting->seed, &tried->model));
    } else {
        TOISE_TRY(toise_fit_final(context, fitting, blend, fitting->data, &tried->model));
    }
    TOISE_TRY(toise_hold(context, tried->model));
    const toise_map *report = toise_model_report(tried->model);
    const toise_list *menu = toise_map_get(report, "menu").list;
    toise_list *members = NULL;
    TOISE_HOLD(context, members, toise_list_new(context, &members));
    for (int64_t i = 0; i < toise_list_count(menu); i++) {
        TOISE_TRY(add_parsed(context, toise_list_get(menu, i).string, members));
    }
    TOISE_TRY(extend_list(context, members, given));
    tried->members = members;
    TOISE_SCRATCH(context, tried->scores, toise_list_count(members) + 2);
    read_scores(report, toise_list_count(members), tried->scores + 1);
    TOISE_TRY(make_composite(context, "blend", members, &tried->blend));
    return adjust_blend(context, job, with_menu, tried->races, &tried->blend);
}

/* As a blend's only member, it is judged on the same later rows as the others were. */
static toise_status score_plain_forward(toise_context *context, const auto_fit *job,
                                        const toise_part *plain, toise_candidate_score *score)
{
    toise_list *members = NULL;
    attempt alone = {.is_trial = true};
    TOISE_HOLD(context, members, toise_list_new(context, &members));
    TOISE_TRY(toise_list_add(context, members, toise_part_value(plain)));
    TOISE_TRY(try_blend(context, job, false, members, &alone));
    *score = alone.scores[1];
    return TOISE_OK;
}

static toise_status score_plain(toise_context *context, const auto_fit *job,
                                const toise_part *plain, toise_candidate_score *score)
{
    const toise_status status = job->is_forward ? score_plain_forward(context, job, plain, score)
                                                : cross_validate_plain(context, job, plain, score);
    if (status == TOISE_OK || status == TOISE_CANCELLED) {
        return status;
    }
    *score = (toise_candidate_score){.status = status};
    return toise_sprintf(context, &score->failure, "%s", toise_error(context));
}

static bool clearly_loses(const auto_fit *job, const attempt *tried)
{
    const bool is_loss = toise_part_is(job->measure, TOISE_LOWER_IS_BETTER);
    const double score = tried->scores[toise_list_count(tried->members) + 1].score;
    const double error = is_loss ? score : 1 - score;
    const double plain_error = is_loss ? tried->scores[0].score : 1 - tried->scores[0].score;
    const double rows = toise_map_get(toise_model_report(tried->model), "judged").number;
    const double chance = is_share(job->measure) ? sqrt(error / rows) : 0;
    return job->options->keep_rows && tried->scores[0].status == TOISE_OK &&
           plain_error < error - clear_margin * fabs(error) - chance;
}

/* Blends again, with plain 5-NN after the other members or alone. The blend scores it on the same
 * rows as the others, so that score replaces its first one. */
static toise_status retry_with_plain(toise_context *context, const auto_fit *job,
                                     const toise_part *plain, bool with_others, attempt *tried)
{
    toise_list *members = NULL;
    TOISE_HOLD(context, members, toise_list_new(context, &members));
    if (with_others) {
        TOISE_TRY(extend_list(context, members, job->also));
    }
    TOISE_TRY(toise_list_add(context, members, toise_part_value(plain)));
    TOISE_TRY(try_blend(context, job, with_others, members, tried));
    tried->scores[0] = tried->scores[toise_list_count(tried->members)];
    return TOISE_OK;
}

/* The blend reports two more figures if a class is rare, since accuracy then says little. */
static toise_status note_rare_classes(toise_context *context, const auto_fit *job,
                                      const toise_map *of_blend)
{
    const toise_data *data = job->fitting->data;
    const toise_value auc = toise_map_get(of_blend, "auc");
    if (auc.type != TOISE_NUMBER || has_too_few_rows(job)) {
        return TOISE_OK;
    }
    double largest = 0;
    const char *lone_class = NULL;
    for (int64_t k = 0; k < data->class_count; k++) {
        largest = fmax(largest, toise_class_weight(data, k));
        if (data->class_sizes[k] == 1) {
            lone_class = toise_list_get(data->classes, k).string;
        }
    }
    const char *text = NULL;
    TOISE_TRY(toise_sprintf(context, &text,
                            "The commonest class alone has %.1f%% of the rows. With all classes "
                            "counted alike, its accuracy was %.1f%% and its AUC %.3f.",
                            100 * largest / toise_total_weight(data),
                            100 * toise_map_get(of_blend, "balanced").number, auc.number));
    if (lone_class) {
        TOISE_TRY(toise_sprintf(context, &text,
                                "%s A class of one row, such as \"%.60s\", cannot be validated, "
                                "and lowers both.",
                                text, lone_class));
    }
    return extend_summary(context, job, text);
}

static toise_status report_blend(toise_context *context, const auto_fit *job,
                                 const toise_part *plain, const attempt *kept)
{
    const toise_map *of_blend = toise_model_report(kept->model);
    toise_list *learners = NULL;
    TOISE_HOLD(context, learners, toise_list_new(context, &learners));
    TOISE_TRY(toise_list_add(context, learners, toise_part_value(plain)));
    TOISE_TRY(extend_list(context, learners, kept->members));
    TOISE_TRY(toise_list_add(context, learners, toise_part_value(kept->blend)));
    TOISE_TRY(toise_map_set(context, job->fitting->report, "weights",
                            toise_map_get(of_blend, "weights")));
    TOISE_TRY(toise_map_set(context, job->fitting->report, "efforts",
                            toise_map_get(of_blend, "efforts")));
    TOISE_TRY(report_choice(context, job, learners, kept->scores, toise_list_count(learners) - 1));
    TOISE_TRY(note_rare_classes(context, job, of_blend));
    return note_copies(context, job, job->fitting->data);
}

toise_status fit_blend(toise_context *context, auto_fit *job)
{
    const toise_part *plain = NULL;
    attempt tried = {0};
    TOISE_TRY(parse_part(context,
                         job->fitting->data->has_missing ? "pipeline{ impute, knn }"
                                                         : "pipeline{ identity, knn }",
                         &plain));
    TOISE_TRY(menu_races(context, job->fitting->data, job->options->keep_rows ? BLEND : ROWLESS,
                         job->options->effort, &tried.races));
    TOISE_TRY(try_blend(context, job, true, job->also, &tried));
    job->is_forward = toise_map_get(toise_model_report(tried.model), "forward").boolean;
    const toise_list *members = tried.members;
    const int64_t own_members = toise_list_count(members) - toise_list_count(job->also);
    const toise_candidate_score *also_scores = tried.scores + 1 + own_members;
    TOISE_TRY(score_plain(context, job, plain, tried.scores));
    if (clearly_loses(job, &tried)) {
        TOISE_TRY(retry_with_plain(context, job, plain, true, &tried));
    }
    if (clearly_loses(job, &tried)) {
        TOISE_TRY(retry_with_plain(context, job, plain, false, &tried));
    }
    const toise_list *holds = toise_map_get(toise_model_report(tried.model), "holds_rows").list;
    for (int64_t i = own_members; i < toise_list_count(holds) && !job->options->keep_rows; i++) {
        if (toise_list_get(holds, i).boolean) {
            const toise_part *holder =
                toise_list_get(job->options->also.list, i - own_members).part;
            TOISE_TRY(check_rows_kept(context, job, tried.model, holder));
        }
    }
    TOISE_TRY(toise_add_model(context, job->fitting, tried.model));
    /* If plain 5-NN has replaced the members, theirs stay 0. */
    const toise_list *blended = toise_map_get(toise_model_report(tried.model), "weights").list;
    double *weights;
    TOISE_SCRATCH(context, weights, toise_list_count(members) + 1);
    for (int64_t i = 0; i < toise_list_count(blended); i++) {
        weights[i] = toise_list_get(blended, i).number;
    }
    TOISE_TRY(report_also(context, job, also_scores, weights + own_members));
    return report_blend(context, job, plain, &tried);
}
