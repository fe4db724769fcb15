/* How maps are compared when there are pairs or triplets to learn from. */
#include "linear.h"

#include <toise/kit/supervision.h>
#include <toise/policy.h>

enum {
    SAMPLED_ROWS = 10000,
    WANTED_TUPLES = 600, /* Folds of pairs or triplets are scored until they hold so many. */
};

/* In standard errors: what a map must gain on the earlier ones, which risk less, and what a
 * table's unscaled distance must gain on all the others. */
static const double errors_to_lead = 0.4;
static const double errors_to_stay_unscaled = 2;
/* Under this score, a search misses most of the partners that pairs or triplets name. */
static const double least_telling_score = 0.25;

/* Renumbers the rows that some tuples name. The result is in scratch. */
static toise_status renumber(toise_context *context, const int64_t *rows, int64_t count,
                             const int64_t **named)
{
    int64_t *renumbered = NULL;
    TOISE_SCRATCH(context, renumbered, count);
    for (int64_t i = 0; i < count; i++) {
        renumbered[i] = rows[(*named)[i]];
    }
    *named = renumbered;
    return TOISE_OK;
}

/* Puts the pairs and triplets of a sample back among all the rows, since fewer are easier to
 * search.
 */
static toise_status restore_rows(toise_context *context, toise_data all, const int64_t *rows,
                                 toise_data **sample)
{
    all.similar = (*sample)->similar;
    all.dissimilar = (*sample)->dissimilar;
    all.triplets = (*sample)->triplets;
    all.grades = (*sample)->grades;
    TOISE_TRY(renumber(context, rows, 2 * all.similar.count, &all.similar.rows));
    TOISE_TRY(renumber(context, rows, 2 * all.dissimilar.count, &all.dissimilar.rows));
    TOISE_TRY(renumber(context, rows, 3 * all.triplets.count, &all.triplets.rows));
    TOISE_HOLD(context, *sample, toise_data_new(context, &all, sample));
    return TOISE_OK;
}

toise_status draw_tuples(toise_context *context, const auto_fit *job, const toise_data **sample)
{
    const toise_data *data = job->fitting->data;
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
        if (toise_part_is(job->measure, TOISE_OF_NEIGHBORS)) {
            TOISE_TRY(restore_rows(context, description, rows, &drawn));
        }
    }
    *sample = drawn;
    return TOISE_OK;
}

/* The candidate that is kept unless another is better. Few pairs cannot show whether a table's
 * units are comparable, and they seldom are, so there it is the second, which scales the columns.
 */
static int64_t plain_candidate(const linear_fit *self)
{
    return toise_has_tuples(self->sample) && !self->problem.is_vectors && !self->problem.is_huge;
}

/* Sets the measure of pairs or triplets by whether the plain candidate's search finds the partners.
 *
 * - If it does, they are copies. Any map puts a copy nearer than one random row, so only a search
 *   tells the maps apart. It replaces a default measure, unless that has dissimilar pairs to judge.
 * - If not, they are drawn from large classes, and name few of a row's matches. The first results
 *   are then other matches, which count as misses, so a search is measured far down its results. */
static toise_status suit_measure(toise_context *context, linear_fit *self,
                                 toise_cross_validation rules)
{
    const toise_part *search = self->job.measure;
    const bool searches = toise_part_is(search, TOISE_OF_NEIGHBORS);
    const bool may_search =
        self->job.options->measure.type == TOISE_NIL && rules.data->dissimilar.count == 0;
    if (!searches && !may_search) {
        return TOISE_OK;
    }
    if (!searches) {
        TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_SEARCH_MEASURE, NULL, &search));
    }
    toise_list *plain = NULL;
    toise_candidate_score result;
    const char *text = NULL;
    TOISE_HOLD(context, plain, toise_list_new(context, &plain));
    TOISE_TRY(toise_list_add(context, plain, toise_list_get(self->maps, plain_candidate(self))));
    rules.candidates = plain;
    rules.measure = toise_part_value(search);
    TOISE_TRY(toise_cross_validate(context, &rules, &result));
    if (result.status != TOISE_OK) {
        return TOISE_OK;
    }
    if (result.score >= least_telling_score) {
        self->job.measure = search;
    } else if (searches) {
        self->searches_deeper = true;
        TOISE_TRY(toise_sprintf(context, &text, "measure.ndcg{ k = %d }", DEEP_RESULTS));
        TOISE_TRY(parse_part(context, text, &self->job.measure));
    }
    return TOISE_OK;
}

toise_status plan_for_tuples(toise_context *context, linear_fit *self,
                             toise_cross_validation *rules)
{
    const double fold_size = (double)toise_most_folds(rules->data) / (double)rules->folds;
    rules->rounds = (int64_t)fmin(ceil(WANTED_TUPLES / fold_size), (double)rules->folds);
    self->held_out = fold_size * (double)rules->rounds;
    TOISE_TRY(suit_measure(context, self, *rules));
    rules->measure = toise_part_value(self->job.measure);
    return TOISE_OK;
}

/* Chance moves a score of pairs or triplets about as it does a share of so many trials. */
int64_t choose_by_tuples(const linear_fit *self)
{
    const toise_candidate_score *scores = self->scores;
    const int64_t count = toise_list_count(self->maps);
    int64_t chosen = plain_candidate(self);
    const int64_t best = toise_best_candidate(count - chosen, scores + chosen);
    if (best < 0) {
        return toise_best_candidate(count, scores);
    }
    const double merit = scores[chosen + best].merit;
    const double error = sqrt(fmax(merit * (1 - merit), 0) / self->held_out);
    if (scores[0].status == TOISE_OK && scores[0].merit > merit + errors_to_stay_unscaled * error) {
        return 0;
    }
    const double enough = merit - fmax(least_gain * fabs(merit), errors_to_lead * error);
    while (scores[chosen].status != TOISE_OK || scores[chosen].merit < enough) {
        chosen++;
    }
    return chosen;
}
