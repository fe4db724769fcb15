/* The route that chooses one linear map, for a vector index or for pairs and triplets.
 *
 * The candidates are cross-validated on a sample. Maps of vectors are also tried on classes that
 * they were not fitted on, since search goes on when new classes arrive. */
#include "linear.h"
#include "sample.h"

#include <toise/kit/blocks.h>
#include <toise/kit/cosine.h>
#include <toise/kit/supervision.h>

enum {
    SAMPLED_ROWS = 10000,
    CLASS_FOLDS = 4,
    WIDEST_FULL_MAP = 2048, /* Wider rows are mapped to DEFAULT_DIMS columns, unless told. */
    DEFAULT_DIMS = 256,
};

/* A map with more entries is too slow to fit many times. */
static const double most_tried_entries = 2e6;
/* Past this size, the model does not keep its embedded rows. */
static const double most_kept_bytes = 256e6;
/* Scores that differ by less are taken as equal. */
static const double least_gain = 0.002;
static const double tolerated_loss = 0.005;

typedef struct {
    auto_fit job;
    map_problem problem;
    toise_list *maps; /* The stages of each candidate, as text. The first learns nothing. */
    toise_candidate_score *scores;
    toise_candidate_score *unseen; /* The same on unseen classes, or NULL. */
} linear_fit;

/* A sample to cross-validate on, held in scratch. Pairs and triplets replace any labels. */
static toise_status draw_tuples(toise_context *context, const toise_data *data,
                                const toise_data **sample)
{
    toise_data description = *data;
    toise_data *drawn = NULL;
    description.labels = NULL;
    description.targets = NULL;
    TOISE_HOLD(context, drawn, toise_data_new(context, &description, &drawn));
    if (data->x.rows > 2 * (int64_t)SAMPLED_ROWS) {
        toise_sampler *sampler = NULL;
        int64_t *rows = NULL;
        int64_t count = 0;
        TOISE_TRY(toise_sampler_new(context, drawn, &sampler));
        TOISE_SCRATCH(context, rows, SAMPLED_ROWS);
        toise_sampler_draw(context, sampler, SAMPLED_ROWS, rows, &count);
        TOISE_HOLD(context, drawn, toise_data_rows(context, drawn, count, rows, &drawn));
    }
    *sample = drawn;
    return TOISE_OK;
}

/* Parses each candidate as a pipeline, and lists its text in `texts` unless that is NULL. */
static toise_status make_learners(toise_context *context, const toise_list *maps,
                                  const char *ending, toise_list *texts,
                                  const toise_list **learners)
{
    toise_list *list = NULL;
    TOISE_HOLD(context, list, toise_list_new(context, &list));
    for (int64_t i = 0; i < toise_list_count(maps); i++) {
        const char *text = NULL;
        TOISE_TRY(toise_sprintf(context, &text, "pipeline{ %s%s }", toise_list_get(maps, i).string,
                                ending));
        TOISE_TRY(add_learner(context, text, list));
        TOISE_TRY(texts ? toise_list_add(context, texts, toise_string(text)) : TOISE_OK);
    }
    *learners = list;
    return TOISE_OK;
}

/* Fills the scores, unless the data are too few to fold. */
static toise_status cross_validate(toise_context *context, linear_fit *self)
{
    const toise_fitting *fitting = self->job.fitting;
    const int64_t count = toise_list_count(self->maps);
    const toise_data *sample = NULL;
    toise_list *classifiers = NULL;
    TOISE_TRY(self->problem.has_tuples
                  ? draw_tuples(context, fitting->data, &sample)
                  : draw_sample(context, fitting->data, fitting->seed, &sample));
    TOISE_HOLD(context, classifiers, toise_list_new(context, &classifiers));
    TOISE_TRY(add_learner(context, sample->x.rows < 20 ? "knn{ k = 1 }" : "knn", classifiers));
    toise_cross_validation rules = plan_folds(&self->job, sample);
    rules.classifiers = classifiers;
    const int64_t most_rounds = sample->x.rows < 1000 ? rules.folds : sample->x.rows < 7500 ? 2 : 1;
    rules.rounds = self->problem.is_vectors ? most_rounds : rules.rounds;
    TOISE_TRY(make_learners(context, self->maps, "", NULL, &rules.candidates));
    TOISE_SCRATCH(context, self->scores, count);
    TOISE_TRY(toise_cross_validate(context, &rules, self->scores));
    if (!self->job.options->unseen || !self->problem.is_vectors || sample->class_count < 4 ||
        !is_retrieval(self->job.measure)) {
        return TOISE_OK;
    }
    rules.unseen = true;
    rules.folds = sample->class_count / 2 < CLASS_FOLDS ? sample->class_count / 2 : CLASS_FOLDS;
    rules.rounds = sample->x.rows < 1000 ? rules.folds : 2;
    TOISE_SCRATCH(context, self->unseen, count);
    TOISE_TRY(toise_cross_validate(context, &rules, self->unseen));
    self->unseen = self->unseen[0].status == TOISE_OK ? self->unseen : NULL;
    return TOISE_OK;
}

/* Goes down the list. A candidate takes the lead if it is clearly better, and on unseen classes
 * not clearly worse than any earlier leader. */
static int64_t choose(const linear_fit *self)
{
    const toise_candidate_score *scores = self->scores;
    int64_t leader = -1;
    double best_unseen = -INFINITY;
    for (int64_t i = 0; i < toise_list_count(self->maps); i++) {
        const toise_candidate_score unseen = self->unseen ? self->unseen[i] : scores[i];
        const bool better =
            leader < 0 ||
            scores[i].merit > scores[leader].merit + least_gain * fabs(scores[leader].merit);
        const bool harms = self->unseen && unseen.merit < best_unseen - tolerated_loss;
        if (scores[i].status == TOISE_OK && unseen.status == TOISE_OK && better && !harms) {
            leader = i;
            best_unseen = fmax(best_unseen, unseen.merit);
        }
    }
    return leader;
}

static toise_status extend_summary(toise_context *context, toise_map *report, const char *sentence)
{
    const toise_value summary = toise_map_get(report, "summary");
    const char *text = NULL;
    TOISE_TRY(toise_sprintf(context, &text, "%s%s%s", summary.type ? summary.string : "",
                            summary.type ? " " : "", sentence));
    return toise_map_set(context, report, "summary", toise_string(text));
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
    TOISE_TRY(extend_summary(context, report, text));
    const double best = self->scores[toise_best_candidate(count, self->scores)].score;
    if (best < self->scores[chosen].score + 0.02) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_sprintf(context, &text,
                            "If no new classes will come, auto{ unseen = false } reaches %.1f%%.",
                            100 * best));
    return extend_summary(context, report, text);
}

static toise_status write_report(toise_context *context, const linear_fit *self,
                                 const toise_list *texts, int64_t chosen)
{
    toise_map *report = self->job.fitting->report;
    const char *text = NULL;
    if (toise_list_count(texts) > 1) {
        TOISE_TRY(report_choice(context, &self->job, texts, self->scores, chosen));
        return self->unseen ? report_unseen(context, self, chosen) : TOISE_OK;
    }
    TOISE_TRY(toise_map_set(context, report, "learner", toise_list_get(texts, 0)));
    TOISE_TRY(toise_sprintf(context, &text,
                            "auto chose %s without cross-validation, as the map is so large.",
                            toise_list_get(texts, 0).string));
    return extend_summary(context, report, text);
}

/* The stage that keeps the embedded rows, as the end of a pipeline's text. */
static const char *search_stage(const toise_data *data, int64_t dims)
{
    if ((double)data->x.rows * (double)(dims ? dims : data->x.columns) * 8 > most_kept_bytes) {
        return "";
    }
    if (data->class_count < 2 && !data->targets) {
        return ", index";
    }
    return data->x.rows < 20 ? ", knn{ k = 1 }" : ", knn";
}

static toise_status fit_chosen(toise_context *context, linear_fit *self, int64_t chosen)
{
    toise_fitting *fitting = self->job.fitting;
    const char *ending = search_stage(fitting->data, self->problem.dims);
    toise_list *texts = NULL;
    const toise_list *learners = NULL;
    toise_model *model = NULL;
    TOISE_HOLD(context, texts, toise_list_new(context, &texts));
    TOISE_TRY(make_learners(context, self->maps, ending, texts, &learners));
    TOISE_TRY(toise_fit_best(context, "auto", fitting, learners, self->scores, &chosen, &model));
    TOISE_TRY(toise_adopt_model(context, fitting, model));
    TOISE_TRY(make_learners(context, self->maps, "", NULL, &learners));
    TOISE_TRY(toise_calibrate_matches(context, toise_list_get(learners, chosen).part, fitting));
    TOISE_TRY(write_report(context, self, texts, chosen));
    return *ending ? TOISE_OK
                   : extend_summary(context, fitting->report,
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
    return is_vectors ? toise_warn_of_zero_rows(context, data->array) : TOISE_OK;
}

/* The default measure, "accuracy", stands for the one that suits the supervision. */
static toise_status pose(toise_context *context, linear_fit *self)
{
    const toise_data *data = self->job.fitting->data;
    const int64_t dims = self->job.options->dims;
    map_problem *problem = &self->problem;
    if (dims > data->x.columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "dims is %lld, but the data have %lld columns: lower dims",
                          (long long)dims, (long long)data->x.columns);
    }
    problem->data = data;
    problem->dims = dims == 0 && data->x.columns > WIDEST_FULL_MAP ? DEFAULT_DIMS : dims;
    problem->has_tuples = has_tuples(data);
    TOISE_TRY(look_like_vectors(context, data, &problem->is_vectors));
    TOISE_TRY(toise_check_supervision(context, data));
    TOISE_TRY(check_rows(context, data, problem->is_vectors));
    TOISE_TRY(toise_sprintf(context, &self->job.baseline, "the %s%s",
                            problem->is_vectors ? "cosine" : "plain distance",
                            problem->dims ? " after pca" : ""));
    const bool by_triplets = data->triplets.count > data->similar.count;
    const bool searches = problem->is_vectors && (problem->has_tuples || data->labels);
    if (!toise_is_word(self->job.options->measure, "accuracy") ||
        (!searches && !problem->has_tuples)) {
        return TOISE_OK;
    }
    return toise_measure_for(context,
                             toise_string(by_triplets ? "accuracy"
                                          : searches  ? "map"
                                                      : "auc"),
                             data, &self->job.measure);
}

toise_status fit_linear(toise_context *context, const auto_fit *job)
{
    linear_fit self = {.job = *job};
    TOISE_TRY(pose(context, &self));
    const double columns = (double)job->fitting->data->x.columns;
    const double width = self.problem.dims ? (double)self.problem.dims : columns;
    self.problem.is_huge = columns * width > most_tried_entries;
    TOISE_HOLD(context, self.maps, toise_list_new(context, &self.maps));
    TOISE_TRY(list_maps(context, &self.problem, self.maps));
    if (self.problem.is_huge) {
        TOISE_SCRATCH(context, self.scores, 1);
        return fit_chosen(context, &self, 0);
    }
    TOISE_TRY(cross_validate(context, &self));
    return fit_chosen(context, &self, choose(&self));
}

toise_status wants_linear(toise_context *context, const auto_fit *job, bool *wanted)
{
    const toise_data *data = job->fitting->data;
    const double bytes = (double)data->x.rows * (double)data->x.columns * sizeof(double);
    const bool too_large_to_copy = toise_array_source(data->array, NULL) &&
                                   bytes > fmin(2e9, (double)toise_memory_limit(context) / 4);
    *wanted = job->options->linear || job->options->dims || has_tuples(data) || too_large_to_copy;
    return !*wanted && is_retrieval(job->measure) ? look_like_vectors(context, data, wanted)
                                                  : TOISE_OK;
}
