/* The expectation step of the noise model: Bayes' rule for each row. */
#include "noise.h"

#include <toise/learner.h>

/* This floor keeps every probability a normal single-precision number. */
static const double least_log_probability = -40;

/* A candidate that is less likely than this, with or without the label, adds nothing to a sum. */
static const double negligible_probability = 1e-5;

static void class_probabilities(toise_context *context, const noise_model *model, int64_t first,
                                double *q)
{
    const audit_evidence *evidence = model->evidence;
    double largest = -INFINITY;
    for (int64_t c = 0; c < evidence->width; c++) {
        q[c] = model->biases[evidence->classes[first + c]] + evidence->log_counts[first + c];
        for (int64_t m = 0; m < evidence->feature_count; m++) {
            q[c] += model->weights[m] * evidence->features[m][first + c];
        }
        largest = q[c] > largest ? q[c] : largest;
    }
    for (int64_t c = 0; c < evidence->width; c++) {
        q[c] = q[c] - largest > least_log_probability ? q[c] - largest : least_log_probability;
    }
    toise_exp(context, evidence->width, q);
    toise_scale(context, evidence->width, 1 / toise_sum(context, evidence->width, q), q);
}

/* Multiplies each q_k by T(k, y), and normalises. */
static void apply_noise(const noise_model *model, int64_t first, const double *q, double *joint,
                        noise_sums *sums)
{
    const audit_evidence *evidence = model->evidence;
    const double even =
        (1 - model->similarity) * model->prior_mistakes / (double)(evidence->data->class_count - 1);
    double total = 0;
    double observed = 0;
    double expected = 0;
    double by_similarity = 0;
    for (int64_t c = 0; c < evidence->width; c++) {
        const int32_t class = evidence->classes[first + c];
        const double own = model->posterior[first + c];
        const double mistakes = model->class_mistakes[class] - (c > 0 ? own : 0);
        const double rate = (mistakes + model->class_rate_rows * model->rate) /
                            (model->class_rows[class] - own + model->class_rate_rows);
        if (c == 0) {
            joint[c] = q[c] * (1 - rate);
        } else {
            const double alike = model->pair_rows[model->pairs[first + c]] - own;
            const double each = q[c] * rate / (mistakes + model->prior_mistakes);
            const double similar =
                model->similarity * model->prior_mistakes * evidence->similar_shares[first + c];
            joint[c] = each * (alike + even + similar);
            observed += each * (even + similar);
            by_similarity += each * similar;
            expected += joint[c] * model->prior_mistakes / (mistakes + model->prior_mistakes);
        }
        total += joint[c];
    }
    for (int64_t c = 0; c < evidence->width; c++) {
        joint[c] /= total;
    }
    sums->log_likelihood += log(total);
    sums->similar_observed += by_similarity / total;
    sums->prior_observed += observed / total;
    sums->prior_expected += expected / total;
}

/* The derivatives in the weights of the cross-entropy from the posterior to q. */
static void add_derivatives(const audit_evidence *evidence, int64_t first, const double *q,
                            const double *posterior, noise_sums *sums)
{
    double mean[AUDIT_MOST_FEATURES] = {0};
    for (int64_t m = 0; m < evidence->feature_count; m++) {
        for (int64_t c = 0; c < evidence->width; c++) {
            mean[m] += q[c] * evidence->features[m][first + c];
        }
    }
    for (int64_t c = 0; c < evidence->width; c++) {
        if (q[c] + posterior[c] < negligible_probability) {
            continue;
        }
        double centered[AUDIT_MOST_FEATURES];
        for (int64_t m = 0; m < evidence->feature_count; m++) {
            centered[m] = evidence->features[m][first + c] - mean[m];
            sums->gradient[m] += (posterior[c] - q[c]) * centered[m];
            for (int64_t l = 0; l <= m; l++) {
                sums->hessian[m][l] += q[c] * centered[m] * centered[l];
            }
        }
    }
}

/* Multiplies the posterior by the fourth root of q, which rewards weights that are surer. */
static void sharpen(int64_t width, const double *q, double *posterior)
{
    double total = 0;
    for (int64_t c = 0; c < width; c++) {
        posterior[c] *= sqrt(sqrt(q[c]));
        total += posterior[c];
    }
    for (int64_t c = 0; c < width; c++) {
        posterior[c] /= total;
    }
}

static void expect_row(toise_context *context, const noise_model *model, int64_t row,
                       noise_sums *sums)
{
    const int64_t width = model->evidence->width;
    const int64_t first = row * width;
    double q[AUDIT_CANDIDATES] = {0};
    double posterior[AUDIT_CANDIDATES] = {1};
    class_probabilities(context, model, first, q);
    if (model->noisy) {
        apply_noise(model, first, q, posterior, sums);
    } else {
        sums->log_likelihood += log(q[0]);
    }
    for (int64_t c = 0; c < width; c++) {
        model->prior[first + c] = (float)q[c];
        model->posterior[first + c] = (float)posterior[c];
    }
    if (model->sharpened) {
        sharpen(width, q, posterior);
    }
    add_derivatives(model->evidence, first, q, posterior, sums);
}

static toise_status expect_block(void *state, toise_context *context, int64_t block)
{
    const noise_model *model = state;
    const int64_t first = block * NOISE_BLOCK_ROWS;
    const int64_t end = first + toise_rows(model->evidence->data->x, first, NOISE_BLOCK_ROWS).rows;
    noise_sums sums = {0};
    for (int64_t row = first; row < end; row++) {
        if (model->judged[row]) {
            expect_row(context, model, row, &sums);
        }
    }
    model->block_sums[block] = sums;
    return toise_poll(context);
}

toise_status noise_expect(toise_context *context, noise_model *model, noise_sums *total)
{
    const int64_t rows = model->evidence->data->x.rows;
    const int64_t blocks = (rows + NOISE_BLOCK_ROWS - 1) / NOISE_BLOCK_ROWS;
    TOISE_TRY(toise_parallel(context, blocks, 500.0 * (double)(rows * model->evidence->width),
                             expect_block, model));
    *total = (noise_sums){0};
    for (const noise_sums *sums = model->block_sums; sums < model->block_sums + blocks; sums++) {
        for (int64_t m = 0; m < AUDIT_MOST_FEATURES; m++) {
            total->gradient[m] += sums->gradient[m];
            toise_add_scaled(context, AUDIT_MOST_FEATURES, 1, sums->hessian[m], total->hessian[m]);
        }
        total->log_likelihood += sums->log_likelihood;
        total->similar_observed += sums->similar_observed;
        total->prior_observed += sums->prior_observed;
        total->prior_expected += sums->prior_expected;
    }
    return TOISE_OK;
}
