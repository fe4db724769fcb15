/* The audit by a model of how labels go wrong: runs the steps, and decides which rows can be judged
 * and which are suspect. */
#include "steps.h"

#include <inttypes.h>
#include <string.h>
#include <toise/learner.h>
#include <toise/sort.h>

enum { FEWEST_CLASSMATES = 2, MOST_NAMED = 3, MOST_ROWS = INT32_MAX / AUDIT_CANDIDATES };

/* Roughly the memory that an audit takes for each row, and for each of its candidate classes. */
enum { ROW_BYTES = 200, CANDIDATE_BYTES = 40 };

/* With a smaller gain in log-likelihood, in all or for a row, the columns tell nothing. */
static const double least_gain = 4;
static const double least_gain_a_row = 0.002;
static const double least_suspect_score = 0.25;

/* A row can be judged if enough rows outside its group show what its class looks like. Warns of
 * those that cannot, and counts those that can. */
static toise_status choose_judged(toise_context *context, const toise_observations *found,
                                  bool *judged, int64_t *count)
{
    const toise_data *data = found->data;
    int64_t all_rows = 0;
    int64_t unjudged_rows = 0;
    int64_t *in_group = NULL;
    int64_t classes = 0;
    const char *names = "";
    TOISE_SCRATCH(context, in_group, data->group_count);
    for (int64_t k = 0; k < data->class_count; k++) {
        const int64_t *rows = data->class_rows + data->class_start[k];
        const int64_t size = data->class_sizes[k];
        const int64_t before = *count;
        for (int64_t i = 0; data->groups && i < size; i++) {
            in_group[data->groups[rows[i]]]++;
        }
        for (int64_t i = 0; i < size; i++) {
            const int64_t left_out = data->groups ? in_group[data->groups[rows[i]]] : 1;
            judged[rows[i]] = size - left_out >= FEWEST_CLASSMATES;
            *count += judged[rows[i]];
            all_rows += found->sets.sizes[rows[i]];
            unjudged_rows += judged[rows[i]] ? 0 : found->sets.sizes[rows[i]];
        }
        for (int64_t i = 0; data->groups && i < size; i++) {
            in_group[data->groups[rows[i]]] = 0;
        }
        if (*count - before < size && ++classes <= MOST_NAMED) {
            TOISE_TRY(toise_sprintf(context, &names, "%s%s\"%.60s\"", names, names[0] ? ", " : "",
                                    toise_list_get(data->classes, k).string));
        }
    }
    if (classes == 0) {
        return TOISE_OK;
    }
    if (data->group_count == 1) {
        return toise_warn(context, "cannot judge any label: all the rows are in one group");
    }
    return toise_warn(context,
                      "cannot judge %" PRId64 " of the %" PRId64 " labels, whose classes have too "
                      "few rows (each needs %d others%s%s): %s%s",
                      unjudged_rows, all_rows, FEWEST_CLASSMATES,
                      data->groups ? " outside its group" : "",
                      all_rows > data->x.rows ? ", and copies do not count" : "", names,
                      classes > MOST_NAMED ? " and more" : "");
}

/* The suspects are the rows above the score at which their expected F1 is greatest. That is near
 * 1/2 if the classes are clear, and lower if they overlap. */
static toise_status choose_suspects(toise_context *context, int64_t rows, toise_auditing *self)
{
    double *sorted = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, sorted, rows);
    for (int64_t row = 0; row < rows; row++) {
        sorted[count] = self->score[row];
        count += self->judged[row] && self->score[row] >= least_suspect_score;
    }
    toise_sort_rising(count, sorted);
    const double wrong = toise_sum(context, rows, self->score);
    double found = 0;
    double best = 0;
    double threshold = INFINITY;
    for (int64_t i = count - 1; i >= 0; i--) {
        found += sorted[i];
        const double f1 = 2 * found / ((double)(count - i) + wrong);
        threshold = f1 > best ? sorted[i] : threshold;
        best = fmax(best, f1);
    }
    for (int64_t row = 0; row < rows; row++) {
        self->suspect[row] = self->judged[row] && self->score[row] >= threshold;
        self->suggested[row] = self->suspect[row] ? self->alternative[row] : self->suggested[row];
    }
    return TOISE_OK;
}

static toise_status judge_labels(toise_context *context, const toise_observations *found,
                                 toise_auditing *self)
{
    const toise_data *data = found->data;
    int64_t count = 0;
    audit_posterior posterior = {
        .wrong = self->score, .other = self->alternative, .rate = AUDIT_USUAL_RATE};
    TOISE_SCRATCH(context, posterior.expected, data->x.rows);
    TOISE_TRY(choose_judged(context, found, self->judged, &count));
    if (count > 0) {
        toise_matrix probabilities;
        audit_evidence evidence;
        TOISE_TRY(audit_ask_learner(context, data, found->space.vectors, self, &probabilities));
        TOISE_TRY(audit_gather_evidence(context, found, probabilities, self->seed, &evidence));
        TOISE_TRY(audit_fit_noise(context, &evidence, self->judged, &posterior));
        TOISE_TRY(audit_weigh_conflicts(context, found, self->judged, &posterior));
    }
    if (count > 0 && !(posterior.gain > fmax(least_gain, least_gain_a_row * (double)count))) {
        memset(self->judged, 0, (size_t)data->x.rows * sizeof *self->judged);
        posterior.rate = AUDIT_USUAL_RATE;
        TOISE_TRY(toise_warn(context, "cannot judge any label: the columns predict the labels no "
                                      "better than chance, or the rows are too few to tell"));
    }
    for (int64_t row = 0; row < data->x.rows; row++) {
        self->score[row] = self->judged[row] ? self->score[row] : posterior.rate;
        self->suggested[row] = data->labels[row];
        self->alternative[row] = self->judged[row] ? self->alternative[row] : data->labels[row];
    }
    return choose_suspects(context, data->x.rows, self);
}

/* The findings so far have an item for each observation, and this gives one to each row. It can
 * work in place from the end, since no observation has a higher number than its rows. */
static void spread_to_copies(const toise_copies *observations, toise_auditing *self)
{
    for (int64_t row = self->data->x.rows - 1; row >= 0; row--) {
        const int64_t from = observations->set[row];
        self->score[row] = self->score[from];
        self->suggested[row] = self->suggested[from];
        self->alternative[row] = self->alternative[from];
        self->suspect[row] = self->suspect[from];
        self->judged[row] = self->judged[from];
        self->outlier[row] = self->outlier[from];
    }
}

/* The duplicates are the copies and near-copies, and also the rows that are equal by chance. */
static void mark_duplicates(toise_context *context, const toise_observations *found,
                            toise_auditing *self)
{
    const int64_t *first = found->sets.first;
    for (int64_t i = 0; i < found->sets.count; i++) {
        const int32_t nearest = found->neighbors.rows[i * TOISE_LISTED_NEIGHBORS];
        if (nearest >= 0 && toise_row_distance(context, found->space.full, i, nearest) == 0) {
            toise_join_sets(found->parents, first[i], first[nearest]);
        }
    }
    for (int64_t row = 0; row < self->data->x.rows; row++) {
        const int64_t original = toise_root_of_set(found->parents, row);
        self->duplicate_of[row] = original == row ? -1 : original;
    }
}

static toise_status check_size(toise_context *context, const toise_data *data)
{
    if (data->x.rows > MOST_ROWS) {
        return TOISE_FAIL(context, TOISE_INVALID, "an audit takes at most %d rows", MOST_ROWS);
    }
    const double candidates = fmin((double)data->class_count, AUDIT_CANDIDATES);
    return toise_require_memory(context,
                                (double)data->x.rows * (ROW_BYTES + CANDIDATE_BYTES * candidates),
                                "the audit", "audit fewer rows at a time");
}

static toise_status audit(const void *options, toise_context *context, toise_auditing *self)
{
    toise_observations found;
    TOISE_TRY(check_size(context, self->data));
    TOISE_TRY(toise_observe(context, self->data, self->seed, &found));
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(
        context, mark,
        audit_find_outliers(context, found.space.full, &found.neighbors, self->outlier)));
    TOISE_TRY(toise_rewind(context, mark, judge_labels(context, &found, self)));
    spread_to_copies(&found.sets, self);
    mark_duplicates(context, &found, self);
    return TOISE_OK;
}

TOISE_AUDITOR(noise_model, .help = "Weighs several classifiers by a model of how labels go wrong",
              .audit = audit);
