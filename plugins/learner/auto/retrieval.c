/* The route for queries, documents and judgements.
 *
 * Each candidate learns from some of the queries, and the others then search all the documents. The
 * first candidate learns nothing, and is kept unless another is clearly better. */
#include "auto.h"

#include <toise/kit/cosine.h>
#include <toise/kit/statistics.h>
#include <toise/kit/supervision.h>
#include <toise/policy.h>
#include <toise/ranking.h>
#include <toise/retrieval.h>
#include <toise/row_source.h>
#include <toise/search.h>

enum {
    FOLDS = 5,
    WANTED_QUERIES = 1500, /* Folds are scored until they hold so many queries... */
    MOST_QUERIES = 3000,   /* ...and of a larger fold, only so many are. */
    FEWEST_QUERIES = 2 * FOLDS,
    WIDEST_ROW = 4096, /* Wider rows are counts of words, and a square matrix would be too large. */
};

/* A gain is clear if it is so many standard errors, which chance gives once in 100 times. */
static const double clear_errors = 2.33;
static const double least_gain = 0.002;
/* Folds run side by side only if their mapped documents have fewer entries. */
static const double most_parallel_entries = 1e7;

typedef struct {
    auto_fit job;
    const toise_data *data;
    toise_list *maps; /* auto's own candidates, and then the user's. */
    int64_t own_maps;
    toise_query_folds dealt;
    int64_t rounds;
    bool *is_tested;     /* For each query. */
    int64_t tested;      /* How many are. */
    toise_matrix scores; /* A row for each candidate, and a column for each query. */
    toise_candidate_score *means;
    /* For each candidate: the report of its calibration in the first round, or NULL. */
    const toise_map **calibrations;
} retrieval_fit;

static int64_t query_count(const toise_data *data)
{
    return data->x.rows - data->document_count;
}

/* ---- The candidates ---- */

static toise_status add_adapter(toise_context *context, const automatic *options,
                                toise_value temperature, toise_list *learners)
{
    const toise_part *adapter = NULL;
    TOISE_TRY(parse_part(context, "adapter", &adapter));
    if (options->query_only) {
        TOISE_TRY(toise_change_option(context, "query_only", toise_boolean(true), &adapter));
    }
    if (options->dims) {
        TOISE_TRY(
            toise_change_option(context, "dims", toise_number((double)options->dims), &adapter));
    }
    if (temperature.type == TOISE_NUMBER) {
        TOISE_TRY(toise_change_option(context, "temperature", temperature, &adapter));
    }
    return toise_list_add(context, learners, toise_part_value(adapter));
}

/* The menu's maps for a table. Those that learn from pairs need dissimilar ones too. */
static toise_status add_table_maps(toise_context *context, const automatic *options,
                                   const toise_data *data, toise_list *learners)
{
    const menu_request request = {.use = MAP, .data = data, .dims = options->dims};
    toise_list *maps = NULL;
    TOISE_HOLD(context, maps, toise_list_new(context, &maps));
    TOISE_TRY(list_candidates(context, &request, maps));
    for (int64_t i = 0; i < toise_list_count(maps); i++) {
        const toise_value map = toise_list_get(maps, i);
        if (i == 0 || data->dissimilar.count > 0 ||
            toise_learner_can(map.part, TOISE_CAN_FIT_UNSUPERVISED)) {
            TOISE_TRY(toise_list_add(context, learners, map));
        }
    }
    return TOISE_OK;
}

/* The first candidates: the cosine, or for a table of numbers its usual maps. */
static toise_status add_baselines(toise_context *context, const automatic *options,
                                  const toise_data *data, toise_list *learners, const char **name)
{
    const bool narrows =
        options->dims > 0 && (data->column_types || options->dims < data->x.columns);
    toise_row_kind kind = TOISE_DIRECTIONS;
    const char *text = "normalize";
    if (!options->query_only && !data->column_types && !data->is_embedded) {
        TOISE_TRY(toise_inspect_rows(context, data, &kind));
    }
    TOISE_TRY(toise_sprintf(context, name, "the %s%s",
                            kind < TOISE_DIRECTIONS ? "plain distance" : "cosine",
                            narrows ? " after pca" : ""));
    if (kind < TOISE_DIRECTIONS) {
        return add_table_maps(context, options, data, learners);
    }
    if (narrows) {
        TOISE_TRY(toise_sprintf(context, &text, "pipeline{ pca{ dims = %lld }, normalize }",
                                (long long)options->dims));
    }
    return add_parsed(context, text, learners);
}

toise_status list_search_maps(toise_context *context, const automatic *options,
                              const toise_data *data, toise_list *learners, const char **baseline)
{
    static const double temperatures[] = {0.02, 0.04, 0.08, 0.16};
    const bool is_thorough = toise_effort(context) >= 2;
    TOISE_TRY(add_baselines(context, options, data, learners, baseline));
    TOISE_TRY(add_adapter(context, options, toise_nil(), learners));
    for (size_t i = 0; is_thorough && i < sizeof temperatures / sizeof *temperatures; i++) {
        TOISE_TRY(add_adapter(context, options, toise_number(temperatures[i]), learners));
    }
    return TOISE_OK;
}

/* ---- Scoring them ---- */

static toise_status pick_run(toise_context *context, const toise_array *array, int64_t first,
                             int64_t count, toise_array **picked)
{
    int64_t *rows = NULL;
    TOISE_SCRATCH(context, rows, count);
    for (int64_t i = 0; i < count; i++) {
        rows[i] = first + i;
    }
    TOISE_HOLD(context, *picked, toise_array_pick(context, array, count, rows, picked));
    return TOISE_OK;
}

/* Writes the score of each of the test side's queries. */
static toise_status search(toise_context *context, const toise_part *measure,
                           const toise_model *model, const toise_data *test, double *each)
{
    toise_data *mapped = NULL;
    toise_array *documents = NULL;
    toise_array *queries = NULL;
    int64_t *pairs = NULL;
    double mean = 0;
    TOISE_HOLD(context, mapped, toise_transform_data(context, model, test, &mapped));
    TOISE_TRY(pick_run(context, mapped->array, 0, test->document_count, &documents));
    TOISE_TRY(pick_run(context, mapped->array, test->document_count, query_count(test), &queries));
    TOISE_HOLD(context, queries, toise_array_dense(context, queries, &queries));
    TOISE_SCRATCH(context, pairs, 2 * test->similar.count);
    for (int64_t i = 0; i < 2 * test->similar.count; i += 2) {
        pairs[i] = test->similar.rows[i] - test->document_count;
        pairs[i + 1] = test->similar.rows[i + 1];
    }
    const toise_judgements judgements = {test->similar.count, pairs, test->grades};
    return toise_score_mapped(context, measure, documents, queries->matrix, judgements, &mean,
                              each);
}

/* Refuses a user's learner whose model is not what was asked for. */
static toise_status check_model(toise_context *context, const automatic *options,
                                const toise_part *learner, const toise_model *model)
{
    if (toise_model_predicts(model) || toise_learner_can(learner, TOISE_CAN_KEEP_ROWS) ||
        (!options->keep_rows && toise_model_holds_rows(model))) {
        return TOISE_FAIL(context, TOISE_INVALID, "here auto chooses a map, which keeps no rows");
    }
    return check_user_map(context, model, options->dims, options->linear);
}

/* Selects the queries that a round tests, or else those that it learns from. */
static toise_status take_side(toise_context *context, const retrieval_fit *self, int64_t round,
                              bool is_test, toise_data **side)
{
    bool *kept = NULL;
    TOISE_SCRATCH(context, kept, query_count(self->data));
    for (int64_t i = 0; i < query_count(self->data); i++) {
        const bool in_fold = self->dealt.folds[i] == round;
        kept[i] = is_test ? in_fold && self->is_tested[i] : !in_fold;
    }
    return toise_keep_queries(context, self->data, kept, side);
}

/* One candidate in the rounds that a loop runs. */
typedef struct {
    retrieval_fit *fit;
    int64_t candidate;
} trial;

static toise_status score_round(void *state, toise_context *context, int64_t round)
{
    const retrieval_fit *self = ((const trial *)state)->fit;
    const int64_t candidate = ((const trial *)state)->candidate;
    toise_data *training = NULL;
    toise_data *test = NULL;
    toise_model *model = NULL;
    double *each = NULL;
    TOISE_TRY(take_side(context, self, round, false, &training));
    TOISE_TRY(take_side(context, self, round, true, &test));
    TOISE_HOLD(context, model,
               toise_fit(context, toise_list_get(self->maps, candidate).part, training,
                         self->job.fitting->seed, &model));
    if (candidate >= self->own_maps) {
        TOISE_TRY(check_model(context, self->job.options,
                              toise_list_get(self->maps, candidate).part, model));
    }
    TOISE_SCRATCH(context, each, query_count(test));
    TOISE_TRY(search(context, self->job.measure, model, test, each));
    for (int64_t i = 0; i < query_count(self->data); i++) {
        if (self->dealt.folds[i] == round && self->is_tested[i]) {
            toise_row(self->scores, candidate)[i] = *each++;
        }
    }
    if (round == 0) {
        TOISE_HOLD(context, model, toise_model_calibrate(context, model, test, &model));
        self->calibrations[candidate] = toise_retain(toise_model_report(model));
    }
    return TOISE_OK;
}

static toise_status score_rounds(toise_context *context, retrieval_fit *self, int64_t candidate)
{
    trial job = {self, candidate};
    const bool is_small =
        (double)self->data->x.rows * (double)self->data->x.columns < most_parallel_entries;
    if (is_small) {
        return toise_parallel(context, self->rounds, INFINITY, score_round, &job);
    }
    for (int64_t round = 0; round < self->rounds; round++) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, score_round(&job, context, round)));
    }
    return TOISE_OK;
}

/* Only the first candidate must run. Another's failure is recorded. */
static toise_status score_candidate(toise_context *context, retrieval_fit *self, int64_t candidate)
{
    toise_candidate_score *mean = &self->means[candidate];
    mean->status = score_rounds(context, self, candidate);
    if (self->calibrations[candidate]) {
        TOISE_TRY(toise_hold(context, self->calibrations[candidate]));
    }
    if (mean->status == TOISE_CANCELLED || (mean->status != TOISE_OK && candidate == 0)) {
        return mean->status;
    }
    if (mean->status != TOISE_OK) {
        TOISE_TRY(toise_sprintf(context, &mean->failure, "%s", toise_error(context)));
        const toise_part *learner = toise_list_get(self->maps, candidate).part;
        return candidate < self->own_maps ? warn_passed_over(context, learner, mean->failure)
                                          : TOISE_OK;
    }
    mean->score = toise_sum(context, self->scores.columns, toise_row(self->scores, candidate)) /
                  (double)self->tested;
    mean->merit = mean->score;
    return TOISE_OK;
}

static toise_status choose_test_queries(toise_context *context, retrieval_fit *self)
{
    const double effort = fmax(toise_effort(context), 1);
    const double fold_size = (double)query_count(self->data) / FOLDS;
    const double share = MOST_QUERIES * effort / fold_size;
    self->rounds = (int64_t)fmin(ceil(WANTED_QUERIES * effort / fold_size), FOLDS);
    /* These codes only tell which rows are related. Each round makes its own, without its queries.
     */
    const toise_data *coded = self->data;
    TOISE_TRY(take_codes(context, NULL, self->job.fitting->seed, &coded));
    TOISE_TRY(toise_fold_queries(context, coded, FOLDS, self->job.options->unseen,
                                 self->job.fitting->seed, &self->dealt));
    TOISE_SCRATCH(context, self->is_tested, query_count(self->data));
    for (int64_t i = 0; i < query_count(self->data); i++) {
        self->is_tested[i] = self->dealt.folds[i] < self->rounds &&
                             toise_random_uniform(toise_stream(context)) < share;
        self->tested += self->is_tested[i];
    }
    return TOISE_OK;
}

/* The standard error of a candidate's mean gain over the first, query by query. Related queries
 * gain and lose together, so each group is one observation (Liang and Zeger, 1986). */
static toise_status gain_error(toise_context *context, const retrieval_fit *self, int64_t candidate,
                               double *error)
{
    const int64_t count = query_count(self->data);
    const double gain = self->means[candidate].score - self->means[0].score;
    double *sums = NULL;
    TOISE_SCRATCH(context, sums, count);
    for (int64_t i = 0; i < count; i++) {
        if (self->is_tested[i]) {
            sums[self->dealt.groups[i]] +=
                toise_row(self->scores, candidate)[i] - toise_row(self->scores, 0)[i] - gain;
        }
    }
    *error = sqrt(toise_dot(context, count, sums, sums)) / (double)self->tested;
    return TOISE_OK;
}

static toise_status validate(toise_context *context, retrieval_fit *self, int64_t *chosen)
{
    const int64_t count = toise_list_count(self->maps);
    TOISE_TRY(choose_test_queries(context, self));
    TOISE_TRY(toise_scratch_matrix(context, count, query_count(self->data), &self->scores));
    for (int64_t i = 0; i < count; i++) {
        double error = 0;
        TOISE_TRY(score_candidate(context, self, i));
        TOISE_TRY(gain_error(context, self, i, &error));
        const double gain = self->means[i].score - self->means[0].score;
        if (self->means[i].status == TOISE_OK && gain > fmax(clear_errors * error, least_gain) &&
            self->means[i].score > self->means[*chosen].score) {
            *chosen = i;
        }
    }
    return TOISE_OK;
}

/* ---- The model and its report ---- */

/* Whether the judged documents have two queries or more each, on average. */
static toise_status find_repeats(toise_context *context, const toise_data *data, bool *repeat)
{
    bool *is_judged = NULL;
    int64_t judged = 0;
    TOISE_SCRATCH(context, is_judged, data->document_count);
    for (int64_t i = 0; i < data->similar.count; i++) {
        judged += !is_judged[data->similar.rows[2 * i + 1]];
        is_judged[data->similar.rows[2 * i + 1]] = true;
    }
    *repeat = data->similar.count >= 2 * judged;
    return TOISE_OK;
}

static toise_status write_summary(toise_context *context, const retrieval_fit *self, int64_t chosen)
{
    toise_map *report = self->job.fitting->report;
    const char *measure = toise_part_plugin(self->job.measure)->name;
    const char *text = NULL;
    bool repeat = false;
    if (chosen > 0) {
        TOISE_TRY(toise_sprintf(
            context, &text,
            "auto chose %s. On new queries its %s was %.1f%%, and that of %s %.1f%%.",
            toise_map_get(report, "learner").string, measure, 100 * self->means[chosen].score,
            self->job.baseline, 100 * self->means[0].score));
    } else {
        TOISE_TRY(toise_sprintf(context, &text,
                                "auto kept %s. On new queries its %s was %.1f%%, and no map was "
                                "clearly better.",
                                self->job.baseline, measure, 100 * self->means[0].score));
    }
    TOISE_TRY(toise_map_set(context, report, "summary", toise_string(text)));
    TOISE_TRY(toise_sprintf(context, &text,
                            "It held out %lld queries, which searched all %lld documents.",
                            (long long)self->tested, (long long)self->data->document_count));
    TOISE_TRY(extend_summary(context, &self->job, text));
    TOISE_TRY(find_repeats(context, self->data, &repeat));
    if (chosen == 0 && repeat && self->job.options->unseen) {
        return extend_summary(context, &self->job,
                              "If new queries will look for the same documents as these did, try "
                              "auto{ unseen = false }.");
    }
    return TOISE_OK;
}

static toise_status write_report(toise_context *context, const retrieval_fit *self, int64_t chosen)
{
    toise_map *report = self->job.fitting->report;
    double *weights = NULL;
    TOISE_SCRATCH(context, weights, toise_list_count(self->maps));
    weights[chosen] = 1;
    TOISE_TRY(toise_map_set(context, report, "match",
                            toise_map_get(self->calibrations[chosen], "match")));
    TOISE_TRY(
        report_also(context, &self->job, self->means + self->own_maps, weights + self->own_maps));
    TOISE_TRY(report_choice(context, &self->job, self->maps, self->means, chosen));
    TOISE_TRY(toise_map_set(context, report, "score", toise_number(self->means[chosen].score)));
    return write_summary(context, self, chosen);
}

static toise_status fit_chosen(toise_context *context, const retrieval_fit *self, int64_t chosen)
{
    toise_fitting *fitting = self->job.fitting;
    const toise_part *learner = toise_list_get(self->maps, chosen).part;
    const toise_part *index = NULL;
    toise_model *model = NULL;
    if (self->job.options->keep_rows) {
        TOISE_TRY(parse_part(context, "index", &index));
        TOISE_TRY(append_stage(context, index, &learner));
    }
    TOISE_HOLD(context, model, toise_fit(context, learner, self->data, fitting->seed, &model));
    return toise_adopt_model(context, fitting, model);
}

static toise_status keep_baseline(toise_context *context, const retrieval_fit *self)
{
    toise_fitting *fitting = self->job.fitting;
    const toise_part *learner = toise_list_get(self->maps, 0).part;
    const char *text = NULL;
    TOISE_TRY(fit_chosen(context, self, 0));
    TOISE_TRY(toise_part_expression(context, learner, &text));
    TOISE_TRY(toise_map_set(context, fitting->report, "learner", toise_string(text)));
    TOISE_TRY(toise_sprintf(context, &text, "auto kept %s: it needs %d queries to judge a map.",
                            self->job.baseline, FEWEST_QUERIES));
    return extend_summary(context, &self->job, text);
}

/* Fills the gaps in numbers, and leaves out the queries that have no relevant document. */
static toise_status prepare_rows(toise_context *context, toise_fitting *fitting,
                                 const toise_data **data)
{
    toise_data *prepared = NULL;
    bool *is_judged = NULL;
    int64_t judged = 0;
    if ((*data)->has_missing && !(*data)->column_types) {
        const toise_part *impute = NULL;
        toise_model *model = NULL;
        TOISE_TRY(parse_part(context, "impute", &impute));
        TOISE_HOLD(context, model, toise_fit(context, impute, *data, fitting->seed, &model));
        TOISE_HOLD(context, prepared, toise_transform_data(context, model, *data, &prepared));
        TOISE_TRY(toise_add_model(context, fitting, model));
        *data = prepared;
    }
    TOISE_SCRATCH(context, is_judged, query_count(*data));
    for (int64_t i = 0; i < (*data)->similar.count; i++) {
        bool *mark = &is_judged[(*data)->similar.rows[2 * i] - (*data)->document_count];
        judged += !*mark;
        *mark = true;
    }
    if (judged < query_count(*data)) {
        TOISE_TRY(toise_keep_queries(context, *data, is_judged, &prepared));
        *data = prepared;
    }
    return TOISE_OK;
}

toise_status fit_retrieval(toise_context *context, const auto_fit *job)
{
    retrieval_fit self = {.job = *job, .data = job->fitting->data};
    const automatic *options = job->options;
    int64_t chosen = 0;
    TOISE_TRY(check_dims(context, options, self.data));
    toise_set_effort(context, toise_effort(context) * options->effort);
    TOISE_TRY(prepare_rows(context, job->fitting, &self.data));
    TOISE_HOLD(context, self.maps, toise_list_new(context, &self.maps));
    TOISE_TRY(list_search_maps(context, options, self.data, self.maps, &self.job.baseline));
    self.own_maps = toise_list_count(self.maps);
    TOISE_TRY(extend_list(context, self.maps, job->also));
    if (!self.data->column_types) {
        TOISE_TRY(toise_warn_of_zero_rows(context, self.data));
    }
    if (query_count(self.data) < FEWEST_QUERIES) {
        return keep_baseline(context, &self);
    }
    TOISE_SCRATCH(context, self.means, toise_list_count(self.maps));
    TOISE_SCRATCH(context, self.calibrations, toise_list_count(self.maps));
    TOISE_TRY(validate(context, &self, &chosen));
    TOISE_TRY(fit_chosen(context, &self, chosen));
    return write_report(context, &self, chosen);
}

toise_status wants_retrieval(toise_context *context, const auto_fit *job, bool *wanted)
{
    const automatic *options = job->options;
    const toise_data *data = job->fitting->data;
    const bool searches = ((const toise_measure *)toise_part_plugin(job->measure))->search_rule;
    *wanted = data->document_count > 0 && data->similar.count > 0 &&
              (options->query_only || (searches && data->x.columns <= WIDEST_ROW));
    if (!options->query_only) {
        return TOISE_OK;
    }
    if (!*wanted) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "query_only needs queries and judgements, or pairs of a query and a "
                          "document");
    }
    if (options->dims > 0 && options->dims != data->x.columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "with query_only the documents stay as they are, and the queries must "
                          "keep their width: leave out dims or query_only");
    }
    if (toise_list_count(options->also.type == TOISE_LIST ? options->also.list : NULL) > 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "with query_only the documents stay as they are, which auto cannot "
                          "promise of the learners in `also`: leave them out");
    }
    return TOISE_OK;
}
