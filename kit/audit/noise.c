/* Fits the noise model: where it starts, and which fit stands. */
#include "noise.h"

#include <math.h>
#include <string.h>
#include <toise/learner.h>

enum { CLUES = AUDIT_MOST_CLUES, FIRST_ROUNDS = 6, ROUNDS = 20, LATER_ROUNDS = 8 };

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
        TOISE_TRY(noise_update_weights(context, model, &sums));
        TOISE_TRY(noise_expect(context, model, &sums));
        *gain = fmax(*gain, sums.log_likelihood - without_clues);
    }
    average_clues(&sums, model->weights);
    return TOISE_OK;
}

static int64_t likeliest(int64_t count, const float *probabilities)
{
    int64_t best = 0;
    for (int64_t c = 1; c < count; c++) {
        best = probabilities[c] > probabilities[best] ? c : best;
    }
    return best;
}

/* Starts from the class that the clues favour, as if they were never wrong. */
static void count_disagreements(noise_model *model)
{
    const int64_t width = model->evidence->width;
    for (int64_t row = 0; row < model->evidence->data->x.rows; row++) {
        const int64_t best = likeliest(width, model->prior + row * width);
        for (int64_t c = 0; c < width; c++) {
            model->posterior[row * width + c] = c == best && model->judged[row] ? 1 : 0;
        }
    }
    noise_count_mistakes(model);
}

static toise_status fit_with_noise(toise_context *context, noise_model *model, int rounds,
                                   double *log_likelihood)
{
    const toise_data *data = model->evidence->data;
    const double others = (double)(data->class_count - 1);
    /* In a tiny class, one row decides which class seems the most similar. */
    const double size = (double)data->x.rows / (others + 1);
    const double trust = size * size / (size * size + 36);
    const toise_mark mark = toise_scratch_mark(context);
    model->prior_mistakes = others;
    model->similarity = trust / 2;
    for (int round = 0; round < rounds; round++) {
        noise_sums sums;
        TOISE_TRY(noise_expect(context, model, &sums));
        *log_likelihood = sums.log_likelihood;
        noise_count_mistakes(model);
        model->similarity = trust * (sums.similar_observed + 1) / (sums.prior_observed + 2);
        const double change = (sums.prior_observed + 0.1) / (sums.prior_expected + 0.1);
        model->prior_mistakes =
            fmin(fmax(model->prior_mistakes * change, 0.05 * others), 100 * others);
        TOISE_TRY(toise_rewind(context, mark,
                               round % 3 == 2 ? noise_update_biases(context, model)
                                              : noise_update_weights(context, model, &sums)));
    }
    return TOISE_OK;
}

/* The labels as they are make the weights too timid, so they start larger. */
static void start_weights(noise_model *model, const double *as_labelled)
{
    const toise_data *data = model->evidence->data;
    for (int64_t m = 0; m < CLUES; m++) {
        model->weights[m] = model->usual_weights[m] = 2.5 * as_labelled[m];
    }
    for (int64_t k = 0; k < data->class_count; k++) {
        model->biases[k] = log((double)data->class_sizes[k]);
    }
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
        for (int64_t c = 1; c < evidence->width; c++) {
            wrong += posterior[c];
        }
        const int64_t best = 1 + likeliest(evidence->width - 1, posterior + 1);
        result->wrong[row] = wrong / (wrong + posterior[0]);
        result->other[row] = evidence->classes[row * evidence->width + best];
    }
}

/* The mean probability of a judged row's likeliest class. */
static double certainty(const noise_model *model)
{
    const int64_t width = model->evidence->width;
    double sum = 0;
    double rows = 0;
    for (int64_t row = 0; row < model->evidence->data->x.rows; row++) {
        sum += model->prior[row * width + likeliest(width, model->prior + row * width)];
        rows += model->judged[row];
    }
    return sum / rows;
}

/* Unsure classes with no wrong labels can explain the data as well as sure classes with some, and
 * EM hardly moves between the two. So it runs three times, each leaning further to the second. */
static toise_status fit_all(toise_context *context, noise_model *model, audit_posterior *result)
{
    double as_labelled[CLUES] = {0};
    start_weights(model, as_labelled);
    TOISE_TRY(fit_as_labelled(context, model, &result->gain));
    memcpy(as_labelled, model->weights, sizeof as_labelled);
    model->weight_variance = 0.2;
    model->noisy = true;

    /* Every class has about the usual rate of mistakes. */
    double usual = 0;
    model->rate = AUDIT_USUAL_RATE;
    model->class_rate_rows = 300;
    start_weights(model, as_labelled);
    TOISE_TRY(fit_with_noise(context, model, ROUNDS, &usual));
    read_posterior(model, result);

    /* Each class has its own rate, which may be high. Being freer, this must fit clearly better. */
    double uneven = 0;
    model->class_rate_rows = 20;
    start_weights(model, as_labelled);
    count_disagreements(model);
    TOISE_TRY(fit_with_noise(context, model, LATER_ROUNDS, &uneven));
    if (uneven > usual + 2) {
        read_posterior(model, result);
    }
    if (certainty(model) < 0.85) {
        return TOISE_OK;
    }

    /* The classes lie far apart. If that holds up, it stands unless it fits clearly worse. */
    double apart = 0;
    model->sharpened = true;
    model->weight_variance = 25;
    TOISE_TRY(fit_with_noise(context, model, LATER_ROUNDS, &apart));
    const double sure = certainty(model);
    if (sure > 0.97 && apart > fmax(usual, uneven) - (sure > 0.99 ? 10 : 5)) {
        read_posterior(model, result);
    }
    return TOISE_OK;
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

    return fit_all(context, &model, posterior);
}
