/* The steps of an audit. Each leaves its result in scratch.
 *
 * The rows are first reduced to separate observations (toise_observe), and the other steps see
 * only those. Several simple classifiers say what class each seems to be, without having seen its
 * label (evidence.c). One model then learns how far to trust each of them, and how often each class
 * is labelled as each other one (noise.c). Bayes' rule gives the probability that a label is wrong.
 */
#ifndef AUDIT_STEPS_H
#define AUDIT_STEPS_H

#include <math.h>
#include <toise/auditor.h>
#include <toise/kit/observations.h>
#include <toise/vector.h>

/* ---- evidence.c, class_means.c and votes.c ---- */

enum { AUDIT_CANDIDATES = 12, AUDIT_MOST_FEATURES = 7 };

/* For each row, the classes that it may belong to: its label, and then the likeliest others. Each
 * of these candidates has several features, which are scores that grow with its probability. */
typedef struct {
    const toise_data *data;
    int64_t width; /* Candidates for each row. */
    int64_t feature_count;
    int32_t *classes; /* rows x width */
    /* With many classes, a few candidates drawn at random stand for all the unlikely ones. This is
     * the logarithm of how many classes each candidate stands for. */
    float *log_counts;
    /* If a class's mistakes went to the classes most like it, the share of the row's label. */
    float *similar_shares;
    float *features[AUDIT_MOST_FEATURES]; /* Each is rows x width. */
} audit_evidence;

toise_status audit_gather_evidence(toise_context *context, const toise_observations *found,
                                   toise_matrix probabilities, uint64_t seed,
                                   audit_evidence *evidence);

/* Two features: nearness to each class's mean, by the Euclidean and, unless NULL, the Mahalanobis
 * distance. */
toise_status audit_class_means(toise_context *context, const audit_evidence *evidence,
                               float *euclidean, float *mahalanobis);

/* Two features: the neighbours' vote, and a kernel regression on their labels. */
toise_status audit_votes(toise_context *context, const audit_evidence *evidence,
                         const toise_neighbor_lists *neighbors, float *votes, float *regression);

/* ---- learner.c ---- */

/* Each row's probability of each class, from a learner that has not seen its label. It is empty if
 * there is no learner to ask. */
toise_status audit_ask_learner(toise_context *context, const toise_data *data, bool vectors,
                               const toise_auditing *call, toise_matrix *probabilities);

/* ---- noise.c ---- */

/* The share of wrong labels that is expected before the data are seen. */
#define AUDIT_USUAL_RATE 0.08

typedef struct {
    double *wrong;    /* The probability that each row's label is wrong. */
    double *expected; /* The probability of that class, by the other rows alone. */
    int32_t *other;   /* Its likeliest other class. */
    double rate;      /* The share of wrong labels. */
    double gain;      /* The labels' log-likelihood with the features, above that without them. */
} audit_posterior;

/* Learns from the rows that are `judged`, and fills their entries. */
toise_status audit_fit_noise(toise_context *context, const audit_evidence *evidence,
                             const bool *judged, audit_posterior *posterior);

/* ---- conflicts.c ---- */

/* Corrects `wrong` for the observations that are copies of one row, with different labels. */
toise_status audit_weigh_conflicts(toise_context *context, const toise_observations *found,
                                   const bool *judged, const audit_posterior *posterior);

/* ---- outliers.c ---- */

toise_status audit_find_outliers(toise_context *context, toise_matrix x,
                                 const toise_neighbor_lists *neighbors, bool *outlier);

#endif
