/* Fits the noise model: its start, and the maximisation steps. */
#include "noise.h"

#include <math.h>
#include <string.h>
#include <toise/learner.h>

enum { CLUES = AUDIT_MOST_CLUES, FIRST_ROUNDS = 6, ROUNDS = 24, SETTLED_ROUND = 8 };

static const double usual_rate_rows = 60; /* The rows of evidence that AUDIT_USUAL_RATE is worth. */

static toise_status number_pairs(toise_context *context, noise_model *model)
{
    const audit_evidence *evidence = model->evidence;
    const toise_data *data = evidence->data;
    int32_t *latest = NULL; /* One more than each true class's latest pair. */
    int32_t count = 0;
    TOISE_SCRATCH(context, latest, data->class_count);
    for (int64_t label = 0; label < data->class_count; label++) {
        const int32_t first = count;
        for (int64_t i = data->class_start[label]; i < data->class_start[label + 1]; i++) {
            for (int64_t c = 0; c < evidence->width; c++) {
                const int64_t at = data->class_rows[i] * evidence->width + c;
                int32_t *pair = &latest[evidence->classes[at]];
                *pair = *pair > first ? *pair : ++count;
                model->pairs[at] = *pair - 1;
            }
        }
    }
    model->pair_count = count;
    return TOISE_OK;
}

static void count_mistakes(noise_model *model)
{
    const audit_evidence *evidence = model->evidence;
    const toise_data *data = evidence->data;
    memset(model->pair_rows, 0, (size_t)model->pair_count * sizeof(double));
    memset(model->class_rows, 0, (size_t)data->class_count * sizeof(double));
    memset(model->class_mistakes, 0, (size_t)data->class_count * sizeof(double));
    double rows = usual_rate_rows;
    double mistakes = usual_rate_rows * AUDIT_USUAL_RATE;
    for (int64_t first = 0; first < data->x.rows * evidence->width; first += evidence->width) {
        model->class_rows[evidence->classes[first]] += model->posterior[first];
        rows += model->posterior[first];
        for (int64_t at = first + 1; at < first + evidence->width; at++) {
            model->class_rows[evidence->classes[at]] += model->posterior[at];
            model->class_mistakes[evidence->classes[at]] += model->posterior[at];
            model->pair_rows[model->pairs[at]] += model->posterior[at];
            rows += model->posterior[at];
            mistakes += model->posterior[at];
        }
    }
    model->rate = mistakes / rows;
}

/* Newton's step, bounded in length. No clue may get a negative weight:
 * leaving a row out always counts a little against its own class, which is no signal. */
static toise_status update_weights(toise_context *context, noise_model *model, noise_sums *sums)
{
    const int64_t count = model->evidence->clue_count;
    const toise_matrix hessian = {&sums->hessian[0][0], count, count, CLUES};
    double *step = sums->gradient;
    for (int64_t m = 0; m < count; m++) {
        step[m] -= (model->weights[m] - model->usual_weights[m]) / model->weight_variance;
        sums->hessian[m][m] += 1 / model->weight_variance + 1e-6 * sums->hessian[m][m];
    }
    double solved[CLUES];
    double factor[CLUES * CLUES];
    for (bool blocked = true; blocked;) {
        toise_copy(hessian, toise_view(factor, count, count));
        memcpy(solved, step, sizeof solved);
        TOISE_TRY(toise_solve_definite(context, toise_view(factor, count, count), 0,
                                       toise_view(solved, count, 1)));
        /* A weight that would pass zero stops there, and the others are solved again. */
        blocked = false;
        for (int64_t m = 0; m < count && !blocked; m++) {
            blocked = model->weights[m] + solved[m] < 0;
            for (int64_t l = 0; l < count && blocked; l++) {
                double *entry = l < m ? &sums->hessian[m][l] : &sums->hessian[l][m];
                step[l] = l == m ? -model->weights[m] : step[l] + *entry * model->weights[m];
                *entry = l == m;
            }
        }
    }
    double longest = 1;
    for (int64_t m = 0; m < count; m++) {
        longest = fmax(longest, fabs(solved[m]));
    }
    toise_add_scaled(context, count, 1 / longest, solved, model->weights);
    return TOISE_OK;
}

/* Half of Newton's step for each bias alone, since they all move at once. The prior keeps the
 * bias of a small class at the logarithm of its size. */
static toise_status update_biases(toise_context *context, noise_model *model)
{
    const audit_evidence *evidence = model->evidence;
    const toise_data *data = evidence->data;
    double *slopes = NULL;
    double *curvatures = NULL;
    TOISE_SCRATCH(context, slopes, data->class_count);
    TOISE_SCRATCH(context, curvatures, data->class_count);
    for (int64_t at = 0; at < data->x.rows * evidence->width; at++) {
        slopes[evidence->classes[at]] += model->posterior[at] - model->prior[at];
        curvatures[evidence->classes[at]] += model->prior[at] * (1 - model->prior[at]);
    }
    for (int64_t k = 0; k < data->class_count; k++) {
        const double size = (double)data->class_sizes[k];
        const double precision = 1 + 50 / size;
        const double step =
            (slopes[k] - precision * (model->biases[k] - log(size))) / (curvatures[k] + precision);
        model->biases[k] += fmin(fmax(step / 2, -1), 1);
    }
    return TOISE_OK;
}

/* The covariance of clue m with the weighted sum of the clues, among the likely classes. */
static double covariance_with(const noise_sums *sums, int64_t m, const double *weights)
{
    double sum = 0;
    for (int64_t l = 0; l < CLUES; l++) {
        sum += weights[l] * (l < m ? sums->hessian[m][l] : sums->hessian[l][m]);
    }
    return sum;
}

/* On few rows a regression leans on whichever clue was lucky. This moves its weights most of the
 * way to an average of the clues, each with the weight that it would have alone. The weighted sum
 * keeps its variance. */
static void average_clues(const noise_sums *sums, double *weights)
{
    double alone[CLUES];
    double variance = 0;
    double variance_alone = 1e-9;
    for (int64_t m = 0; m < CLUES; m++) {
        const double covariance = covariance_with(sums, m, weights);
        alone[m] = fmax(covariance, 0) / (sums->hessian[m][m] + 1);
        variance += weights[m] * covariance;
    }
    for (int64_t m = 0; m < CLUES; m++) {
        variance_alone += alone[m] * covariance_with(sums, m, alone);
    }
    const double scale = sqrt(fmax(variance / variance_alone, 0));
    for (int64_t m = 0; m < CLUES; m++) {
        weights[m] = 0.3 * weights[m] + 0.7 * scale * alone[m];
    }
}

/* Logistic regression on the labels as they are. Its gain shows whether the clues tell anything. */
static toise_status fit_as_labelled(toise_context *context, noise_model *model, double *gain)
{
    noise_sums sums;
    model->weight_variance = 4;
    TOISE_TRY(noise_expect(context, model, &sums));
    const double without_clues = sums.log_likelihood;
    for (int round = 0; round < FIRST_ROUNDS; round++) {
        TOISE_TRY(update_weights(context, model, &sums));
        TOISE_TRY(noise_expect(context, model, &sums));
        *gain = fmax(*gain, sums.log_likelihood - without_clues);
    }
    average_clues(&sums, model->weights);
    return TOISE_OK;
}

/* Where the classes lie far apart, sure classes with some wrong labels fit as well as unsure
 * classes with none. The first is what we mean. So the fit starts too sure and yields as it must,
 * and if nearly all rows are clear it is drawn to be surer still. */
static toise_status fit_with_noise(toise_context *context, noise_model *model)
{
    const double others = (double)(model->evidence->data->class_count - 1);
    /* In a tiny class, one row decides which class seems the most similar. */
    const double size = (double)model->evidence->data->x.rows / (others + 1);
    const double trust = size * size / (size * size + 36);
    const toise_mark mark = toise_scratch_mark(context);
    for (int64_t m = 0; m < CLUES; m++) {
        model->weights[m] *= 2.5;
        model->usual_weights[m] = model->weights[m];
    }
    model->weight_variance = 0.2;
    model->noisy = true;
    model->rate = AUDIT_USUAL_RATE;
    model->prior_mistakes = others;
    model->similarity = trust / 2;
    for (int round = 0; round < ROUNDS; round++) {
        noise_sums sums;
        TOISE_TRY(noise_expect(context, model, &sums));
        count_mistakes(model);
        model->sharpened |= round == SETTLED_ROUND && sums.clear_rows > 0.97 * sums.rows;
        model->similarity = trust * (sums.similar_observed + 1) / (sums.prior_observed + 2);
        const double change = (sums.prior_observed + 0.1) / (sums.prior_expected + 0.1);
        model->prior_mistakes =
            fmin(fmax(model->prior_mistakes * change, 0.05 * others), 100 * others);
        TOISE_TRY(toise_rewind(context, mark,
                               round % 3 == 2 ? update_biases(context, model)
                                              : update_weights(context, model, &sums)));
    }
    return TOISE_OK;
}

static void read_posterior(const noise_model *model, audit_posterior *result)
{
    const audit_evidence *evidence = model->evidence;
    const toise_data *data = evidence->data;
    result->rate = model->rate;
    for (int64_t row = 0; row < data->x.rows; row++) {
        if (!model->judged[row]) {
            continue;
        }
        const float *posterior = model->posterior + row * evidence->width;
        double wrong = 0;
        int64_t best = 1;
        for (int64_t c = 1; c < evidence->width; c++) {
            wrong += posterior[c];
            best = posterior[c] > posterior[best] ? c : best;
        }
        result->wrong[row] = wrong / (wrong + posterior[0]);
        result->other[row] = evidence->classes[row * evidence->width + best];
    }
}

toise_status audit_fit_noise(toise_context *context, const audit_evidence *evidence,
                             const bool *judged, audit_posterior *posterior)
{
    const toise_data *data = evidence->data;
    const int64_t entries = data->x.rows * evidence->width;
    noise_model model = {.evidence = evidence, .judged = judged};
    TOISE_SCRATCH(context, model.biases, data->class_count);
    TOISE_SCRATCH(context, model.class_rows, data->class_count);
    TOISE_SCRATCH(context, model.class_mistakes, data->class_count);
    TOISE_SCRATCH(context, model.prior, entries);
    TOISE_SCRATCH(context, model.posterior, entries);
    TOISE_SCRATCH(context, model.pairs, entries);
    TOISE_SCRATCH(context, model.block_sums, data->x.rows / NOISE_BLOCK_ROWS + 1);
    TOISE_TRY(number_pairs(context, &model));
    TOISE_SCRATCH(context, model.pair_rows, model.pair_count);

    for (int64_t k = 0; k < data->class_count; k++) {
        model.biases[k] = log((double)data->class_sizes[k]);
    }
    TOISE_TRY(fit_as_labelled(context, &model, &posterior->gain));
    TOISE_TRY(fit_with_noise(context, &model));
    read_posterior(&model, posterior);
    return TOISE_OK;
}
