/* The model of how labels go wrong, fitted by expectation-maximisation.
 *
 * A row's true class k has the probability q_k = softmax(bias_k + weights . features_k). Its label
 * is then y with the probability T(k, y): 1 - rate_k if y is k, and else rate_k times the share of
 * k's mistakes that go to y. So the label is right with the probability q_y T(y, y) / sum q_k T(k,
 * y).
 *
 * T comes from the expected counts of the other rows, as in collapsed variational Bayes (Asuncion
 * et al., 2009), so that a row cannot make its own kind of mistake look common. The prior of those
 * shares mixes even shares with shares that favour the classes most like k. */
#ifndef AUDIT_NOISE_H
#define AUDIT_NOISE_H

#include "steps.h"

enum { NOISE_BLOCK_ROWS = 512 };

/* Sums over rows, for Newton's step in the weights. */
typedef struct {
    double gradient[AUDIT_MOST_FEATURES];
    double hessian[AUDIT_MOST_FEATURES][AUDIT_MOST_FEATURES]; /* The lower triangle. */
    double log_likelihood;
    /* The mistakes that the prior explains, as observed and as expected. */
    double prior_observed;
    double prior_expected;
    double similar_observed; /* Those of `prior_observed` that similarity explains. */
} noise_sums;

typedef struct {
    const audit_evidence *evidence;
    const bool *judged;
    bool noisy;     /* False in the first rounds, which take every label as right. */
    bool sharpened; /* Whether the weights are drawn toward surer classes. */

    double weights[AUDIT_MOST_FEATURES];
    double usual_weights[AUDIT_MOST_FEATURES]; /* The mean of their prior... */
    double weight_variance;                    /* ...and its variance. */
    double *biases;
    double rate;
    double class_rate_rows; /* The rows of evidence that draw a class's rate toward that. */
    double prior_mistakes;  /* How many mistakes the prior of their shares is worth. */
    double similarity;      /* The part of that prior that favours similar classes. */

    float *prior;     /* For each candidate, q... */
    float *posterior; /* ...and its probability once the label is seen. */
    int32_t *pairs;   /* Its number as a pair of a true class and a label. */
    int64_t pair_count;
    /* Expected counts of rows: of each pair; of each true class; and of those labelled wrongly. */
    double *pair_rows;
    double *class_rows;
    double *class_mistakes;
    noise_sums *block_sums;
} noise_model;

/* The expectation step: updates every row's `prior` and `posterior`. */
toise_status noise_expect(toise_context *context, noise_model *model, noise_sums *total);

/* The maximisation steps: for T, the weights and the biases. The second destroys `sums`. */
void noise_count_mistakes(noise_model *model);
toise_status noise_update_weights(toise_context *context, noise_model *model, noise_sums *sums);
toise_status noise_update_biases(toise_context *context, noise_model *model);

#endif
