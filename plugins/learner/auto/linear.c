/* The route that chooses one linear map, for a vector index or for pairs and triplets.
 *
 * The candidates are cross-validated on a sample. Maps of vectors are also tried on classes that
 * they were not fitted on, since search goes on when new classes arrive. */
#include "linear.h"
#include "sample.h"

#include <toise/kit/blocks.h>
#include <toise/kit/cosine.h>
#include <toise/kit/statistics.h>
#include <toise/kit/supervision.h>
#include <toise/policy.h>
#include <toise/search.h>

enum {
    CLASS_FOLDS = 4,
    CLASS_ROUNDS = 2,
    FEWEST_CLASSES = 4, /* To leave out two, and learn from two. */
    /* Maps of vectors are slow to fit. From so many rows on, two folds are scored, or one. */
    TWO_ROUND_ROWS = 1000,
    ONE_ROUND_ROWS = 7500,
    FEWEST_VOTING_ROWS = 20, /* Among fewer rows, only the nearest votes. */
    WIDEST_FULL_MAP = 2048,  /* Wider rows are mapped to DEFAULT_DIMS columns, unless told. */
    DEFAULT_DIMS = 256,
};

/* A map with more entries is too slow to fit many times. */
static const double most_tried_entries = 2e6;
/* What a map may lose on unseen classes: this much, and a share of what it gains on the known ones.
 * The share rises with the known classes, since the more there are, the fewer queries are new. */
static const double tolerated_loss = 0.005;
static const double share_per_class = 0.01;
static const double largest_share = 0.5;
/* The summary names another choice that is better by this much, on known or on unseen classes. */
static const double notable_gain = 0.02;
static const double notable_lone_share = 0.05;

/* Whether rows of this size are too large to copy into memory, or to keep in a model. */
static bool is_too_large(toise_context *context, double bytes)
{
    const double most_bytes = 2e9;
    return bytes > fmin(most_bytes, (double)toise_memory_limit(context) / 4);
}

static toise_status look_like_vectors(toise_context *context, const toise_data *data, bool *vectors)
{
    toise_row_kind kind = TOISE_TABLE_ROWS;
    TOISE_TRY(toise_inspect_rows(context, data, &kind));
    *vectors = kind >= TOISE_DIRECTIONS;
    return TOISE_OK;
}

static const char *vote_for(const toise_data *data)
{
    return data->x.rows < FEWEST_VOTING_ROWS ? "knn{ k = 1 }" : "knn";
}

toise_status check_dims(toise_context *context, const automatic *options, const toise_data *data)
{
    if (options->dims > data->x.columns && !data->column_types) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "dims is %lld, but the data have %lld columns: lower dims",
                          (long long)options->dims, (long long)data->x.columns);
    }
    return TOISE_OK;
}

toise_status check_user_map(toise_context *context, const toise_model *model, int64_t dims,
                            bool linear)
{
    if (dims && toise_model_outputs(model) > dims) {
        return TOISE_FAIL(context, TOISE_INVALID, "it gives %lld columns, but dims is %lld",
                          (long long)toise_model_outputs(model), (long long)dims);
    }
    if (!linear) {
        return TOISE_OK;
    }
    toise_array *components = NULL;
    toise_array *offset = NULL;
    bool normalizes = false;
    TOISE_TRY(toise_model_affine(context, model, &components, &offset, &normalizes));
    return toise_hold_both(context, components, offset);
}

/* Refuses a user's learner whose model is not the map that was asked for. */
static toise_status check_map(toise_context *context, const linear_fit *self,
                              const toise_part *learner)
{
    const automatic *options = self->job.options;
    toise_model *model = NULL;
    TOISE_HOLD(context, model,
               toise_fit(context, learner, self->sample, self->job.fitting->seed, &model));
    if (toise_model_predicts(model)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "it predicts, and here auto chooses a map: leave out its classifier");
    }
    return check_user_map(context, model, options->dims, options->linear || options->dims);
}

static toise_status add_user_maps(toise_context *context, linear_fit *self)
{
    toise_list *accepted = NULL;
    TOISE_HOLD(context, accepted, toise_list_new(context, &accepted));
    for (int64_t i = 0; i < toise_list_count(self->job.also); i++) {
        const toise_value learner = toise_list_get(self->job.also, i);
        const toise_mark mark = toise_scratch_mark(context);
        const toise_status status =
            toise_rewind(context, mark, check_map(context, self, learner.part));
        const char *reason = NULL;
        if (status == TOISE_CANCELLED) {
            return status;
        }
        if (status == TOISE_OK) {
            TOISE_TRY(toise_list_add(context, accepted, learner));
        } else {
            TOISE_TRY(toise_sprintf(context, &reason, "%s", toise_error(context)));
            TOISE_TRY(warn_passed_over(context, learner.part, reason));
        }
    }
    self->job.also = accepted;
    return extend_list(context, self->maps, accepted);
}

/* Codes that all the folds shared would carry the test rows' outcomes into the training rows. So
 * the candidates are tried on the columns as they came, each after an `encode` of its own. Codes
 * beside pairs or triplets hold no outcome, so those are shared. Only a text's leading axes favour
 * the rows that they have seen, and its random axes outweigh them. */
static toise_status code_inside_folds(toise_context *context, linear_fit *self,
                                      const toise_list **candidates)
{
    toise_list *coder = NULL;
    toise_list *learners = NULL;
    TOISE_HOLD(context, coder, toise_list_new(context, &coder));
    TOISE_HOLD(context, learners, toise_list_new(context, &learners));
    TOISE_TRY(add_parsed(context, "encode", coder));
    for (int64_t i = 0; i < toise_list_count(self->maps); i++) {
        const toise_part *learner = toise_list_get(self->maps, i).part;
        TOISE_TRY(prepend_stages(context, coder, 1, &learner));
        TOISE_TRY(toise_list_add(context, learners, toise_part_value(learner)));
    }
    *candidates = learners;
    return draw_sample(context, self->uncoded, self->job.fitting->seed, &self->sample);
}

static toise_status cross_validate(toise_context *context, linear_fit *self)
{
    const int64_t count = toise_list_count(self->maps);
    const toise_list *candidates = self->maps;
    if (self->uncoded->column_types && !toise_has_tuples(self->uncoded)) {
        TOISE_TRY(code_inside_folds(context, self, &candidates));
    }
    const toise_data *sample = self->sample;
    toise_list *classifiers = NULL;
    TOISE_HOLD(context, classifiers, toise_list_new(context, &classifiers));
    TOISE_TRY(add_parsed(context, vote_for(sample), classifiers));
    toise_cross_validation rules = plan_folds(&self->job, sample);
    rules.classifiers = classifiers;
    rules.candidates = candidates;
    if (toise_has_tuples(sample)) {
        TOISE_TRY(plan_for_tuples(context, self, &rules));
    } else if (self->problem.is_vectors && sample->x.rows >= TWO_ROUND_ROWS) {
        rules.rounds = sample->x.rows < ONE_ROUND_ROWS ? 2 : 1;
    } else if (self->problem.is_vectors) {
        rules.rounds = rules.folds;
    }
    TOISE_TRY(toise_cross_validate(context, &rules, self->scores));
    if (!self->job.options->unseen || !self->problem.is_vectors ||
        sample->class_count < FEWEST_CLASSES ||
        !toise_part_is(self->job.measure, TOISE_OF_NEIGHBORS)) {
        return TOISE_OK;
    }
    rules.unseen = true;
    rules.folds = sample->class_count / 2 < CLASS_FOLDS ? sample->class_count / 2 : CLASS_FOLDS;
    rules.rounds = CLASS_ROUNDS;
    TOISE_SCRATCH(context, self->unseen, count);
    TOISE_TRY(toise_cross_validate(context, &rules, self->unseen));
    TOISE_TRY(warn_of_memory(context, self->maps, self->unseen, self->own_maps));
    self->unseen = self->unseen[0].status == TOISE_OK ? self->unseen : NULL;
    return TOISE_OK;
}

/* Goes down the list. A candidate takes the lead if it is clearly better, and on unseen classes
 * loses little to any earlier leader, beside its gain over the first. */
static int64_t choose_by_rows(const linear_fit *self)
{
    const toise_candidate_score *scores = self->scores;
    const double loss_per_gain =
        fmin(largest_share, share_per_class * (double)self->job.fitting->data->class_count);
    int64_t leader = -1;
    double best_unseen = -INFINITY;
    for (int64_t i = 0; i < toise_list_count(self->maps); i++) {
        const toise_candidate_score unseen = self->unseen ? self->unseen[i] : scores[i];
        const bool better =
            leader < 0 ||
            scores[i].merit > scores[leader].merit + least_gain * fabs(scores[leader].merit);
        const double gain = fmax(0, scores[i].merit - scores[0].merit);
        const bool harms =
            self->unseen && best_unseen - unseen.merit > tolerated_loss + loss_per_gain * gain;
        if (scores[i].status == TOISE_OK && unseen.status == TOISE_OK && better && !harms) {
            leader = i;
            best_unseen = fmax(best_unseen, unseen.merit);
        }
    }
    return leader;
}

static toise_status report_unseen(toise_context *context, const linear_fit *self, int64_t chosen)
{
    toise_map *report = self->job.fitting->report;
    const int64_t count = toise_list_count(self->maps);
    toise_list *scores = NULL;
    const char *text = NULL;
    TOISE_HOLD(context, scores, toise_list_new(context, &scores));
    for (int64_t i = 0; i < count; i++) {
        TOISE_TRY(toise_list_add(context, scores, toise_number(self->unseen[i].score)));
    }
    TOISE_TRY(toise_map_set(context, report, "unseen_scores", toise_list_value(scores)));
    TOISE_TRY(toise_sprintf(context, &text, "On unseen classes they were %.1f%% and %.1f%%.",
                            100 * self->unseen[chosen].score, 100 * self->unseen[0].score));
    TOISE_TRY(extend_summary(context, &self->job, text));
    const int64_t safest = toise_best_candidate(count, self->unseen);
    if (self->unseen[chosen].score < self->unseen[0].score - notable_gain) {
        TOISE_TRY(toise_part_expression(context, toise_list_get(self->maps, safest).part, &text));
        TOISE_TRY(toise_sprintf(context, &text, "If new classes matter most, %s has %.1f%% there.",
                                text, 100 * self->unseen[safest].score));
        TOISE_TRY(extend_summary(context, &self->job, text));
    }
    const double best = self->scores[toise_best_candidate(count, self->scores)].score;
    if (best < self->scores[chosen].score + notable_gain) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_sprintf(context, &text,
                            "If no new classes will come, auto{ unseen = false } reaches %.1f%%.",
                            100 * best));
    return extend_summary(context, &self->job, text);
}

/* A row without a classmate is never found or predicted, which lowers every figure. */
static toise_status note_lone_rows(toise_context *context, const linear_fit *self)
{
    const toise_data *sample = self->sample;
    const double share = (double)count_lone_rows(sample) / (double)sample->x.rows;
    const char *text = NULL;
    if (share < notable_lone_share) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_sprintf(context, &text,
                            "Of the rows, %.0f%% are alone in their class, and count as misses.",
                            100 * share));
    return extend_summary(context, &self->job, text);
}

static toise_status write_report(toise_context *context, const linear_fit *self,
                                 const toise_list *learners, int64_t chosen)
{
    const char *text = NULL;
    if (toise_list_count(learners) > 1) {
        TOISE_TRY(report_choice(context, &self->job, learners, self->scores, chosen));
        if (has_too_few_rows(&self->job)) {
            return TOISE_OK;
        }
        if (self->unseen) {
            TOISE_TRY(report_unseen(context, self, chosen));
        }
        TOISE_TRY(note_lone_rows(context, self));
        if (self->searches_deeper) {
            TOISE_TRY(toise_sprintf(context, &text,
                                    "It measured %d results, as few partners are among the first. "
                                    "Matches that no pair names count as misses.",
                                    DEEP_RESULTS));
            TOISE_TRY(extend_summary(context, &self->job, text));
        }
        return note_selection(context, &self->job, self->sample);
    }
    TOISE_TRY(toise_part_expression(context, toise_list_get(learners, 0).part, &text));
    TOISE_TRY(toise_map_set(context, self->job.fitting->report, "learner", toise_string(text)));
    TOISE_TRY(toise_sprintf(
        context, &text, "auto chose %s without cross-validation, as the map is so large.", text));
    return extend_summary(context, &self->job, text);
}

/* The stage that keeps the embedded rows, or NULL if they are too many. */
static toise_status search_stage(toise_context *context, const toise_data *data, int64_t dims,
                                 const toise_part **stage)
{
    const double cells = (double)data->x.rows * (double)(dims ? dims : data->x.columns);
    *stage = NULL;
    bool in_floats = false;
    TOISE_TRY(toise_detect_floats(context, data, &in_floats));
    const double bytes = cells * (double)(in_floats ? sizeof(float) : sizeof(double));
    if (is_too_large(context, bytes)) {
        return TOISE_OK;
    }
    const bool predicts = data->class_count >= 2 || data->targets;
    return parse_part(context, predicts ? vote_for(data) : "index", stage);
}

static toise_status fit_chosen(toise_context *context, linear_fit *self, int64_t chosen)
{
    toise_fitting *fitting = self->job.fitting;
    const toise_part *search = NULL;
    toise_list *learners = NULL;
    toise_model *model = NULL;
    if (self->job.options->keep_rows) {
        TOISE_TRY(search_stage(context, fitting->data, self->problem.dims, &search));
    }
    TOISE_HOLD(context, learners, toise_list_new(context, &learners));
    for (int64_t i = 0; i < toise_list_count(self->maps); i++) {
        const toise_part *learner = toise_list_get(self->maps, i).part;
        if (search) {
            TOISE_TRY(append_stage(context, search, &learner));
        }
        TOISE_TRY(toise_list_add(context, learners, toise_part_value(learner)));
    }
    TOISE_TRY(toise_fit_best(context, "auto", fitting, learners, self->scores, &chosen, &model));
    TOISE_TRY(warn_of_memory(context, self->maps, self->scores, self->own_maps));
    /* A map takes gaps only if they are expected, since an exported one cannot fill them. */
    if (toise_is_word(toise_map_get(fitting->data->schema, "missing"), "keep")) {
        TOISE_TRY(prepare_for_gaps(context, fitting));
    }
    TOISE_TRY(check_rows_kept(context, &self->job, model, toise_list_get(self->maps, chosen).part));
    TOISE_TRY(toise_adopt_model(context, fitting, model));
    TOISE_TRY(toise_calibrate_matches(context, toise_list_get(self->maps, chosen).part, fitting));
    double *weights;
    TOISE_SCRATCH(context, weights, toise_list_count(learners));
    weights[chosen] = 1;
    TOISE_TRY(
        report_also(context, &self->job, self->scores + self->own_maps, weights + self->own_maps));
    TOISE_TRY(write_report(context, self, learners, chosen));
    return search || !self->job.options->keep_rows
               ? TOISE_OK
               : extend_summary(context, &self->job,
                                "The rows are too many to keep, so the model only maps: export "
                                "it to a vector index.");
}

static toise_status check_rows(toise_context *context, const toise_data *data, bool is_vectors)
{
    for (int64_t i = 0; data->has_missing && i < data->x.rows; i++) {
        if (toise_is_finite(toise_rows(data->x, i, 1))) {
            continue;
        }
        const long long row = 1 + (data->source_rows ? data->source_rows[i] : i);
        if (is_vectors) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "row %lld is a vector with a missing value (NaN), so it has no "
                              "direction: compute it again, or set `missing` to \"drop\"",
                              row);
        }
        return toise_warn(context,
                          "row %lld is the first with a missing value (NaN). The model fills "
                          "those with the mean, but an exported map does not",
                          row);
    }
    return is_vectors ? toise_warn_of_zero_rows(context, data) : TOISE_OK;
}

static toise_status describe_map(toise_context *context, const automatic *options,
                                 const toise_data *data, menu_request *problem)
{
    const int64_t columns = data->x.columns;
    const int64_t dims =
        options->dims == 0 && columns > WIDEST_FULL_MAP ? DEFAULT_DIMS : options->dims;
    const double entries = (double)columns * (double)(dims ? dims : columns);
    *problem = (menu_request){
        .use = MAP, .data = data, .dims = dims, .is_huge = entries > most_tried_entries};
    TOISE_TRY(check_dims(context, options, data));
    return look_like_vectors(context, data, &problem->is_vectors);
}

toise_status list_linear_maps(toise_context *context, const automatic *options,
                              const toise_data *data, toise_list *learners)
{
    menu_request problem;
    TOISE_TRY(describe_map(context, options, data, &problem));
    return list_candidates(context, &problem, learners);
}

/* Describes the map that is wanted. Without a measure, it takes one that suits the supervision. */
static toise_status pose(toise_context *context, linear_fit *self)
{
    const toise_data *data = self->job.fitting->data;
    menu_request *problem = &self->problem;
    TOISE_TRY(describe_map(context, self->job.options, data, problem));
    TOISE_TRY(toise_check_supervision(context, data));
    TOISE_TRY(check_rows(context, data, problem->is_vectors));
    TOISE_TRY(toise_sprintf(context, &self->job.baseline, "the %s%s",
                            problem->is_vectors ? "cosine" : "plain distance",
                            problem->dims ? " after pca" : ""));
    const bool by_triplets = data->triplets.count > data->similar.count;
    const bool searches = problem->is_vectors && (toise_has_tuples(data) || data->labels);
    if (self->job.options->measure.type != TOISE_NIL || (!searches && !toise_has_tuples(data))) {
        return TOISE_OK;
    }
    const toise_role role = by_triplets ? TOISE_DEFAULT_MEASURE
                            : searches  ? TOISE_DEFAULT_SEARCH_MEASURE
                                        : TOISE_DEFAULT_RANKING_MEASURE;
    return toise_default_part(context, role, NULL, &self->job.measure);
}

toise_status fit_linear(toise_context *context, const auto_fit *job)
{
    linear_fit self = {.job = *job, .uncoded = job->fitting->data};
    TOISE_TRY(take_codes(context, job->fitting, job->fitting->seed, &job->fitting->data));
    TOISE_TRY(prepare_also(context, &self.job));
    self.job.is_forward &= !toise_has_tuples(job->fitting->data);
    TOISE_TRY(pose(context, &self));
    TOISE_HOLD(context, self.maps, toise_list_new(context, &self.maps));
    TOISE_TRY(list_candidates(context, &self.problem, self.maps));
    self.own_maps = toise_list_count(self.maps);
    if (self.own_maps + toise_list_count(self.job.also) > 1) {
        const toise_data *data = job->fitting->data;
        if (toise_has_tuples(data)) {
            TOISE_TRY(draw_tuples(context, &self.job, &self.sample));
        } else {
            TOISE_TRY(draw_sample(context, data, job->fitting->seed, &self.sample));
        }
        TOISE_TRY(add_user_maps(context, &self));
    }
    TOISE_SCRATCH(context, self.scores, toise_list_count(self.maps));
    if (toise_list_count(self.maps) == 1) {
        return fit_chosen(context, &self, 0);
    }
    TOISE_TRY(cross_validate(context, &self));
    return fit_chosen(context, &self,
                      toise_has_tuples(self.sample) ? choose_by_tuples(&self)
                                                    : choose_by_rows(&self));
}

toise_status wants_linear(toise_context *context, const auto_fit *job, bool *wanted)
{
    const toise_data *data = job->fitting->data;
    const double bytes = (double)data->x.rows * (double)data->x.columns * sizeof(double);
    const bool too_large_to_copy =
        toise_array_source(data->array, NULL) && is_too_large(context, bytes);
    *wanted =
        job->options->linear || job->options->dims || toise_has_tuples(data) || too_large_to_copy;
    return !*wanted && !data->column_types && toise_part_is(job->measure, TOISE_OF_NEIGHBORS)
               ? look_like_vectors(context, data, wanted)
               : TOISE_OK;
}
