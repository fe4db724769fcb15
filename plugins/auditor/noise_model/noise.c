/* Fits the noise model: where it starts, and which fit stands. */
#include "noise.h"

#include <string.h>
#include <toise/learner.h>

enum { FEATURES = AUDIT_MOST_FEATURES, FIRST_ROUNDS = 6, ROUNDS = 20, LATER_ROUNDS = 8 };
enum { ROUNDS_PER_BIAS_STEP = 3 }; /* The other rounds move the weights. */

/* These were chosen on the data of `scripts/bench audit`. */

/* Wrong labels flatten a regression, so its weights start larger by this factor. */
static const double weight_boost = 2.5;
/* The share of the weights that comes from the features' average, which is steadier on few rows. */
static const double averaged_share = 0.7;
/* In a class of this size, similar classes get half the trust that they get in a large one. */
static const double half_trusted_rows = 6;

/* The variance of the weights about their start: in the first regression, with wrong labels, and
 * where the classes may lie far apart. */
static const double first_variance = 4;
static const double noisy_variance = 0.2;
static const double apart_variance = 25;
/* The rows of evidence that draw a class's rate of mistakes to the common one: firmly, or barely.
 */
static const double even_rate_rows = 300;
static const double uneven_rate_rows = 20;
/* The gain in log-likelihood for which each class may have its own rate. */
static const double least_uneven_gain = 2;

/* From the first certainty on, classes far apart are tried. That fit stands if it reaches the
 * second, and loses less than so much log-likelihood; twice as much, if it reaches the third. */
static const double promising_certainty = 0.85;
static const double high_certainty = 0.97;
static const double full_certainty = 0.99;
static const double most_apart_loss = 5;

/* The bounds of what the prior of a class's mistakes is worth, for each other class. */
static const double least_prior_mistakes = 0.05;
static const double most_prior_mistakes = 100;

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

/* The covariance of feature m with the weighted sum of the features, among the likely classes. */
static double covariance_with(const noise_sums *sums, int64_t m, const double *weights)
{
    double sum = 0;
    for (int64_t l = 0; l < FEATURES; l++) {
        sum += weights[l] * (l < m ? sums->hessian[m][l] : sums->hessian[l][m]);
    }
    return sum;
}

/* On few rows a regression leans on whichever feature was lucky. This moves its weights most of the
 * way to an average of the features, each with the weight that it would have alone. The weighted
 * sum keeps its variance. */
static void average_features(const noise_sums *sums, double *weights)
{
    double alone[FEATURES];
    double variance = 0;
    double variance_alone = 1e-9;
    for (int64_t m = 0; m < FEATURES; m++) {
        const double covariance = covariance_with(sums, m, weights);
        alone[m] = fmax(covariance, 0) / (sums->hessian[m][m] + 1);
        variance += weights[m] * covariance;
    }
    for (int64_t m = 0; m < FEATURES; m++) {
        variance_alone += alone[m] * covariance_with(sums, m, alone);
    }
    const double scale = sqrt(fmax(variance / variance_alone, 0));
    for (int64_t m = 0; m < FEATURES; m++) {
        weights[m] = (1 - averaged_share) * weights[m] + averaged_share * scale * alone[m];
    }
}

/* Logistic regression on the labels as they are. Its gain shows whether the features tell anything.
 */
static toise_status fit_as_labelled(toise_context *context, noise_model *model, double *gain)
{
    noise_sums sums;
    model->weight_variance = first_variance;
    TOISE_TRY(noise_expect(context, model, &sums));
    const double without_features = sums.log_likelihood;
    for (int round = 0; round < FIRST_ROUNDS; round++) {
        TOISE_TRY(noise_update_weights(context, model, &sums));
        TOISE_TRY(noise_expect(context, model, &sums));
        *gain = fmax(*gain, sums.log_likelihood - without_features);
    }
    average_features(&sums, model->weights);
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

/* Starts from the class that the features favour, as if they were never wrong. */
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
    const double trust = size * size / (size * size + half_trusted_rows * half_trusted_rows);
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
            toise_clamp(model->prior_mistakes * change, least_prior_mistakes * others,
                        most_prior_mistakes * others);
        if ((round + 1) % ROUNDS_PER_BIAS_STEP == 0) {
            TOISE_TRY(toise_rewind(context, mark, noise_update_biases(context, model)));
        } else {
            TOISE_TRY(toise_rewind(context, mark, noise_update_weights(context, model, &sums)));
        }
    }
    return TOISE_OK;
}

static void start_weights(noise_model *model, const double *as_labelled)
{
    const toise_data *data = model->evidence->data;
    for (int64_t m = 0; m < FEATURES; m++) {
        model->weights[m] = model->usual_weights[m] = weight_boost * as_labelled[m];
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
        result->expected[row] = model->prior[row * evidence->width];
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
    double as_labelled[FEATURES] = {0};
    start_weights(model, as_labelled);
    TOISE_TRY(fit_as_labelled(context, model, &result->gain));
    memcpy(as_labelled, model->weights, sizeof as_labelled);
    model->weight_variance = noisy_variance;
    model->noisy = true;

    /* Every class has about the usual rate of mistakes. */
    double usual = 0;
    model->rate = AUDIT_USUAL_RATE;
    model->class_rate_rows = even_rate_rows;
    start_weights(model, as_labelled);
    TOISE_TRY(fit_with_noise(context, model, ROUNDS, &usual));
    read_posterior(model, result);

    /* Each class has its own rate, which may be high. Being freer, this must fit clearly better. */
    double uneven = 0;
    model->class_rate_rows = uneven_rate_rows;
    start_weights(model, as_labelled);
    count_disagreements(model);
    TOISE_TRY(fit_with_noise(context, model, LATER_ROUNDS, &uneven));
    if (uneven > usual + least_uneven_gain) {
        read_posterior(model, result);
    }
    if (certainty(model) < promising_certainty) {
        return TOISE_OK;
    }

    /* The classes lie far apart. If that holds up, it stands unless it fits clearly worse. */
    double apart = 0;
    model->sharpened = true;
    model->weight_variance = apart_variance;
    TOISE_TRY(fit_with_noise(context, model, LATER_ROUNDS, &apart));
    const double sure = certainty(model);
    const double most_loss = sure > full_certainty ? 2 * most_apart_loss : most_apart_loss;
    if (sure > high_certainty && apart > fmax(usual, uneven) - most_loss) {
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
