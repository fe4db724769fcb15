/* The model of how labels go wrong, fitted by expectation-maximisation.
 *
 * A row's true class k has the probability q_k = softmax(bias_k + weights . clues_k). Its label is
 * then y with the probability T(k, y): 1 - rate_k if y is k, and else rate_k times the share of k's
 * mistakes that go to y. So the label is right with the probability q_y T(y, y) / sum q_k T(k, y).
 *
 * T comes from the expected counts of the other rows, as in collapsed variational Bayes (Asuncion
 * et al., 2009), so that a row cannot make its own kind of mistake look common. */
#include "steps.h"

#include <math.h>
#include <string.h>
#include <toise/learner.h>

enum { FIRST_ROUNDS = 6, ROUNDS = 24, CLUES = AUDIT_MOST_CLUES, BLOCK_ROWS = 2048 };

/* The priors. Each rate is a mean and the number of rows that it is worth. */
static const double usual_rate_rows = 20;
static const double class_rate_rows = 300; /* Draws a class's rate toward that of all the data. */
static const double weight_variance = 4;
static const double bias_variance = 1;

/* Sums over a block of rows, for Newton's step in the weights. */
typedef struct {
    double gradient[CLUES];
    double hessian[CLUES][CLUES];
    double log_likelihood;
    /* The mistakes that even shares explain, as observed and as expected. */
    double even_observed;
    double even_expected;
} block_sums;

typedef struct {
    const audit_evidence *evidence;
    const bool *judged;
    bool noisy; /* False in the first rounds, which take every label as right. */

    double weights[CLUES];
    double usual_weights[CLUES]; /* The mean of their prior. */
    double *biases;
    double rate;
    double evenness; /* How many mistakes the prior of even shares among the classes is worth. */

    float *prior;     /* For each candidate, q... */
    float *posterior; /* ...and its probability once the label is seen. */
    int32_t *pairs;   /* Its number as a pair of a true class and a label. */
    int64_t pair_count;
    /* Expected counts of rows: of each pair; of each true class; and of those labelled wrongly. */
    double *pair_rows;
    double *class_rows;
    double *class_mistakes;
    block_sums *sums;
} noise_model;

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

static void class_probabilities(toise_context *context, const noise_model *model, int64_t first,
                                double *q)
{
    const audit_evidence *evidence = model->evidence;
    double largest = -INFINITY;
    for (int64_t c = 0; c < evidence->width; c++) {
        q[c] = model->biases[evidence->classes[first + c]] + evidence->log_counts[first + c];
        for (int64_t m = 0; m < evidence->clue_count; m++) {
            q[c] += model->weights[m] * evidence->clues[m][first + c];
        }
        largest = q[c] > largest ? q[c] : largest;
    }
    /* The floor keeps every probability a normal single-precision number. */
    for (int64_t c = 0; c < evidence->width; c++) {
        q[c] = q[c] - largest > -40 ? q[c] - largest : -40;
    }
    toise_exp(context, evidence->width, q);
    toise_scale(context, evidence->width, 1 / toise_sum(context, evidence->width, q), q);
}

/* Multiplies each q_k by T(k, y), and normalises. */
static void apply_noise(const noise_model *model, int64_t first, const double *q, double *joint,
                        block_sums *sums)
{
    const audit_evidence *evidence = model->evidence;
    const double even = model->evenness / (double)(evidence->data->class_count - 1);
    double total = 0;
    double observed = 0;
    double expected = 0;
    for (int64_t c = 0; c < evidence->width; c++) {
        const int32_t class = evidence->classes[first + c];
        const double own = model->posterior[first + c];
        const double mistakes = model->class_mistakes[class] - (c > 0 ? own : 0);
        const double rate = (mistakes + class_rate_rows * model->rate) /
                            (model->class_rows[class] - own + class_rate_rows);
        if (c == 0) {
            joint[c] = q[c] * (1 - rate);
        } else {
            const double alike = model->pair_rows[model->pairs[first + c]] - own;
            const double each = q[c] * rate / (mistakes + model->evenness);
            joint[c] = each * (alike + even);
            observed += each * even;
            expected += joint[c] * model->evenness / (mistakes + model->evenness);
        }
        total += joint[c];
    }
    for (int64_t c = 0; c < evidence->width; c++) {
        joint[c] /= total;
    }
    sums->even_observed += observed / total;
    sums->even_expected += expected / total;
}

/* The derivatives in the weights of the cross-entropy from the posterior to q. */
static void add_derivatives(const audit_evidence *evidence, int64_t first, const double *q,
                            const double *posterior, block_sums *sums)
{
    double mean[CLUES] = {0};
    for (int64_t m = 0; m < evidence->clue_count; m++) {
        for (int64_t c = 0; c < evidence->width; c++) {
            mean[m] += q[c] * evidence->clues[m][first + c];
        }
    }
    for (int64_t c = 0; c < evidence->width; c++) {
        if (q[c] + posterior[c] < 1e-5) {
            continue;
        }
        double centered[CLUES];
        for (int64_t m = 0; m < evidence->clue_count; m++) {
            centered[m] = evidence->clues[m][first + c] - mean[m];
            sums->gradient[m] += (posterior[c] - q[c]) * centered[m];
            for (int64_t l = 0; l <= m; l++) {
                sums->hessian[m][l] += q[c] * centered[m] * centered[l];
            }
        }
    }
}

static toise_status expect_block(void *state, toise_context *context, int64_t block)
{
    const noise_model *model = state;
    const audit_evidence *evidence = model->evidence;
    const int64_t count = toise_rows(evidence->data->x, block * BLOCK_ROWS, BLOCK_ROWS).rows;
    block_sums sums = {0};
    for (int64_t row = block * BLOCK_ROWS; row < block * BLOCK_ROWS + count; row++) {
        if (!model->judged[row]) {
            continue;
        }
        const int64_t first = row * evidence->width;
        double q[AUDIT_CANDIDATES];
        double posterior[AUDIT_CANDIDATES] = {1};
        class_probabilities(context, model, first, q);
        if (model->noisy) {
            apply_noise(model, first, q, posterior, &sums);
        } else {
            sums.log_likelihood += log(q[0]);
        }
        add_derivatives(evidence, first, q, posterior, &sums);
        for (int64_t c = 0; c < evidence->width; c++) {
            model->prior[first + c] = (float)q[c];
            model->posterior[first + c] = (float)posterior[c];
        }
    }
    model->sums[block] = sums;
    return toise_poll(context);
}

/* Updates every row's posterior, and adds up the blocks. */
static toise_status expect(toise_context *context, noise_model *model, block_sums *total)
{
    const int64_t rows = model->evidence->data->x.rows;
    const int64_t blocks = (rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
    TOISE_TRY(toise_parallel(context, blocks, 500.0 * (double)(rows * model->evidence->width),
                             expect_block, model));
    *total = (block_sums){0};
    for (const block_sums *sums = model->sums; sums < model->sums + blocks; sums++) {
        for (int64_t m = 0; m < CLUES; m++) {
            total->gradient[m] += sums->gradient[m];
            toise_add_scaled(context, CLUES, 1, sums->hessian[m], total->hessian[m]);
        }
        total->log_likelihood += sums->log_likelihood;
        total->even_observed += sums->even_observed;
        total->even_expected += sums->even_expected;
    }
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
static toise_status update_weights(toise_context *context, noise_model *model, block_sums *sums)
{
    const int64_t count = model->evidence->clue_count;
    const toise_matrix hessian = {&sums->hessian[0][0], count, count, CLUES};
    double *step = sums->gradient;
    for (int64_t m = 0; m < count; m++) {
        step[m] -= (model->weights[m] - model->usual_weights[m]) / weight_variance;
        sums->hessian[m][m] += 1 / weight_variance + 1e-6 * sums->hessian[m][m];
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

/* Half of Newton's step for each bias alone, since they all move at once. */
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
        const double precision = (1 + 50 / size) / bias_variance;
        const double step =
            (slopes[k] - precision * (model->biases[k] - log(size))) / (curvatures[k] + precision);
        model->biases[k] += fmin(fmax(step / 2, -1), 1);
    }
    return TOISE_OK;
}

/* Logistic regression on the labels as they are. Its gain shows whether the clues tell anything. */
static toise_status fit_as_labelled(toise_context *context, noise_model *model, double *gain)
{
    double start = 0;
    for (int round = 0; round < FIRST_ROUNDS; round++) {
        block_sums sums;
        TOISE_TRY(expect(context, model, &sums));
        start = round == 0 ? sums.log_likelihood : start;
        *gain = fmax(*gain, sums.log_likelihood - start);
        TOISE_TRY(update_weights(context, model, &sums));
    }
    return TOISE_OK;
}

/* Where the classes lie far apart, sure classes with some wrong labels fit as well as unsure
 * classes with none. The first is meant, so the fit starts too sure, and yields as it must. */
static toise_status fit_with_noise(toise_context *context, noise_model *model)
{
    const double others = (double)(model->evidence->data->class_count - 1);
    const toise_mark mark = toise_scratch_mark(context);
    for (int64_t m = 0; m < CLUES; m++) {
        model->usual_weights[m] = model->weights[m] *= 2.5;
    }
    model->noisy = true;
    model->rate = AUDIT_USUAL_RATE;
    model->evenness = others;
    for (int round = 0; round < ROUNDS; round++) {
        block_sums sums;
        TOISE_TRY(expect(context, model, &sums));
        count_mistakes(model);
        const double change = (sums.even_observed + 0.1) / (sums.even_expected + 0.1);
        model->evenness = others * fmin(fmax(model->evenness / others * change, 0.1), 100);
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
    TOISE_SCRATCH(context, model.sums, data->x.rows / BLOCK_ROWS + 1);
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
