/* The probability that two rows match: a logistic curve of their distance (Platt, 1999). A model's
 * report keeps its two numbers, as `match = { intercept =, slope = }`. */
#include "supervision/judging.h"

#include <toise/kit/supervision.h>
#include <toise/learner.h>
#include <toise/search.h>

enum {
    NEWTON_STEPS = 50,
    HALVINGS = 30,
    FOLDS = 5,
    FEWEST_HELD_OUT = 4, /* The fewest similar pairs to which a curve is fitted. */
};

typedef struct {
    double intercept;
    double slope;
} curve;

static double probability(curve self, double distance)
{
    /* The exponent is clipped, so that the result is never exactly 0 or 1. */
    return 1 / (1 + exp(-toise_clamp(self.intercept + self.slope * distance, -30, 30)));
}

/* Platt's targets stop short of 0 and 1, so that pairs which separate still give a finite curve. */
static double target(const judged_pairs *pairs, int64_t i)
{
    const double similar = (double)pairs->similar;
    return i < pairs->similar ? (similar + 1) / (similar + 2)
                              : 1 / ((double)pairs->count - similar + 2);
}

static double log_loss(const judged_pairs *pairs, curve self)
{
    double sum = 0;
    for (int64_t i = 0; i < pairs->count; i++) {
        const double p = probability(self, pairs->distances[i]);
        sum -= target(pairs, i) * log(p) + (1 - target(pairs, i)) * log1p(-p);
    }
    return sum;
}

static curve newton_step(const judged_pairs *pairs, curve self)
{
    double gradient[2] = {0};
    double hessian[3] = {1e-9, 0, 1e-9};
    for (int64_t i = 0; i < pairs->count; i++) {
        const double distance = pairs->distances[i];
        const double p = probability(self, distance);
        gradient[0] += p - target(pairs, i);
        gradient[1] += (p - target(pairs, i)) * distance;
        hessian[0] += p * (1 - p);
        hessian[1] += p * (1 - p) * distance;
        hessian[2] += p * (1 - p) * distance * distance;
    }
    const double determinant = hessian[0] * hessian[2] - hessian[1] * hessian[1];
    return (curve){(hessian[1] * gradient[1] - hessian[2] * gradient[0]) / determinant,
                   (hessian[1] * gradient[0] - hessian[0] * gradient[1]) / determinant};
}

/* Divides the distances by their mean, and fits the curve to them as they were. */
static curve fit_curve(const toise_context *context, const judged_pairs *pairs)
{
    const double mean = toise_sum(context, pairs->count, pairs->distances) / (double)pairs->count;
    const double unit = mean > 0 ? 1 / mean : 1;
    toise_scale(context, pairs->count, unit, pairs->distances);
    curve best = {0};
    double least = log_loss(pairs, best);
    bool improved = true;
    for (int i = 0; improved && i < NEWTON_STEPS; i++) {
        const curve step = newton_step(pairs, best);
        improved = false;
        for (int halving = 0; !improved && halving < HALVINGS; halving++) {
            const curve next = {best.intercept + ldexp(step.intercept, -halving),
                                best.slope + ldexp(step.slope, -halving)};
            const double loss = log_loss(pairs, next);
            improved = loss < least * (1 - 1e-12);
            best = improved ? next : best;
            least = improved ? loss : least;
        }
    }
    if (best.slope > 0) { /* Farther rows match no more often: a few pairs may say so by chance. */
        const double others = (double)(pairs->count - pairs->similar);
        return (curve){log(((double)pairs->similar + 1) / (others + 1)), 0};
    }
    return (curve){best.intercept, best.slope * unit};
}

toise_status match_accuracy(toise_context *context, const judged_pairs *pairs, double *accuracy)
{
    toise_matrix copy;
    TOISE_TRY(toise_scratch_copy(context, toise_view(pairs->distances, 1, pairs->count), &copy));
    const curve best = fit_curve(context, &(judged_pairs){pairs->similar, pairs->count, copy.data});
    *accuracy = 0;
    for (int64_t i = 0; i < pairs->count; i++) {
        const bool matches = probability(best, pairs->distances[i]) > 0.5;
        *accuracy += (matches == (i < pairs->similar)) / (double)pairs->count;
    }
    return TOISE_OK;
}

static toise_status report_match(toise_context *context, const toise_model *model,
                                 const toise_data *data, toise_map *report)
{
    judged_pairs pairs;
    toise_map *match = NULL;
    TOISE_TRY(judge_pairs(context, model, data, &pairs));
    const curve best = fit_curve(context, &pairs);
    TOISE_HOLD(context, match, toise_map_new(context, &match));
    TOISE_TRY(toise_map_set(context, match, "intercept", toise_number(best.intercept)));
    TOISE_TRY(toise_map_set(context, match, "slope", toise_number(best.slope)));
    return toise_map_set(context, report, "match", toise_map_value(match));
}

static toise_status calibrate(toise_context *context, const toise_model *model,
                              const toise_data *data, toise_model **calibrated)
{
    toise_map *report = NULL;
    TOISE_HOLD(context, report, toise_map_copy(context, toise_model_report(model), &report));
    TOISE_TRY(report_match(context, model, data, report));
    return toise_model_with_report(context, model, report, calibrated);
}

toise_status toise_model_calibrate(toise_context *context, const toise_model *model,
                                   const toise_data *data, toise_model **calibrated)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, calibrate(context, model, data, calibrated));
}

/* The learner with its option `calibrate` off, if it has one, held in scratch. */
static toise_status without_calibration(toise_context *context, const toise_part **learner)
{
    if (toise_map_find(toise_part_options(*learner), "calibrate") < 0) {
        return TOISE_OK;
    }
    return toise_change_option(context, "calibrate", toise_boolean(false), learner);
}

static toise_status hold_out(toise_context *context, const toise_part *learner,
                             toise_fitting *fitting)
{
    toise_data *training = NULL;
    toise_data *test = NULL;
    toise_model *model = NULL;
    TOISE_TRY(without_calibration(context, &learner));
    TOISE_TRY(hold_out_pairs(context, fitting->data, FOLDS, fitting->seed, &training, &test));
    TOISE_HOLD(context, model, toise_fit(context, learner, training, fitting->seed, &model));
    return report_match(context, model, test, fitting->report);
}

toise_status toise_calibrate_matches(toise_context *context, const toise_part *learner,
                                     toise_fitting *fitting)
{
    if (fitting->data->similar.count < (int64_t)FOLDS * FEWEST_HELD_OUT) {
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, hold_out(context, learner, fitting));
}

/* A pipeline's report holds those of its learners. The curve is that of the last that embeds. */
static const toise_map *match_of(const toise_model *model)
{
    toise_value match = toise_map_get(toise_model_report(model), "match");
    const toise_value stages = toise_map_get(toise_model_report(model), "stages");
    if (match.type == TOISE_NIL && stages.type == TOISE_LIST) {
        const bool searches = toise_model_has_neighbors(model);
        const int64_t last = toise_list_count(stages.list) - 1 - searches;
        const toise_value report = toise_list_get(stages.list, last);
        match = report.type == TOISE_MAP ? toise_map_get(report.map, "match") : match;
    }
    return match.type == TOISE_MAP ? match.map : NULL;
}

bool toise_model_is_calibrated(const toise_model *model)
{
    return match_of(model) != NULL;
}

toise_status toise_same(toise_context *context, const toise_model *model, toise_matrix a,
                        toise_matrix b, double *probabilities)
{
    const toise_map *match = match_of(model);
    if (!match) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model does not say whether rows match: fit it on `similar` pairs, "
                          "or calibrate it on some");
    }
    toise_value intercept;
    toise_value slope;
    TOISE_TRY(toise_expect(context, match, "intercept", TOISE_NUMBER, &intercept));
    TOISE_TRY(toise_expect(context, match, "slope", TOISE_NUMBER, &slope));
    TOISE_TRY(toise_distance(context, model, a, b, probabilities));
    for (int64_t i = 0; i < a.rows; i++) {
        probabilities[i] = probability((curve){intercept.number, slope.number}, probabilities[i]);
    }
    return TOISE_OK;
}
