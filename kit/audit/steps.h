/* The steps of an audit. Each leaves its result in scratch.
 *
 * The rows are first reduced to separate observations (observations.c), and the other steps see
 * only those. Several simple classifiers say what class each seems to be, without having seen its
 * label (evidence.c). One model then learns how far to trust each of them, and how often each class
 * is labelled as each other one (noise.c). Bayes' rule gives the probability that a label is wrong.
 */
#ifndef AUDIT_STEPS_H
#define AUDIT_STEPS_H

#include <math.h>
#include <toise/audit.h>
#include <toise/kit/copies.h>
#include <toise/vector.h>

/* ---- space.c ---- */

/* The rows under a distance that does not depend on the labels. */
typedef struct {
    bool vectors;              /* The columns share a unit, as pixels and embeddings do. */
    toise_matrix full;         /* Finite; a table's columns are standardised. */
    const toise_data *reduced; /* The same rows, on their principal axes if they are wide. */
} audit_space;

toise_status audit_make_space(toise_context *context, const toise_data *data, uint64_t seed,
                              audit_space *space);

/* ---- neighbors.c ---- */

enum { AUDIT_NEIGHBORS = 24 };

/* AUDIT_NEIGHBORS for each row, nearest first. Where there are fewer, the rest are -1. */
typedef struct {
    toise_matrix x; /* The rows that were searched. */
    int32_t *rows;
    int64_t *by_cell; /* All the rows, in an order in which their neighbours stay in the cache. */
} audit_neighbors;

/* A row is not its own neighbour, nor with `groups` that of another in its group. */
toise_status audit_find_neighbors(toise_context *context, toise_matrix x, const int32_t *groups,
                                  audit_neighbors *found);

static inline const int32_t *audit_neighbors_of(const audit_neighbors *found, int64_t row,
                                                int64_t *count)
{
    const int32_t *rows = found->rows + row * AUDIT_NEIGHBORS;
    *count = AUDIT_NEIGHBORS;
    while (*count > 0 && rows[*count - 1] < 0) {
        --*count;
    }
    return rows;
}

static inline double audit_distance(toise_context *context, toise_matrix x, int64_t a, int64_t b)
{
    return sqrt(toise_distance2(context, x.columns, toise_row(x, a), toise_row(x, b)));
}

/* ---- observations.c and near_copies.c ---- */

/* Sets of rows, in which each row's parent is an earlier row of its set, or else itself. Returns
 * the first row of the set. */
static inline int64_t audit_original(int64_t *parents, int64_t row)
{
    while (parents[row] != row) {
        row = parents[row] = parents[parents[row]];
    }
    return row;
}

/* Makes one set of two. */
static inline void audit_link(int64_t *parents, int64_t row, int64_t other)
{
    const int64_t a = audit_original(parents, row);
    const int64_t b = audit_original(parents, other);
    parents[a > b ? a : b] = a > b ? b : a;
}

/* An observation is a row with those of its copies and near-copies that have its label. */
typedef struct {
    int64_t *parents;       /* Links each row to its copies, whatever their labels. */
    toise_copies sets;      /* The rows of each observation. */
    const toise_data *data; /* The first row of each. What follows is about these. */
    /* Each one's own number; but if it is a copy with another label, that of its original. */
    int32_t *originals;
    audit_space space;
    audit_neighbors neighbors; /* In space.reduced: of any group, but never of the same original. */
} audit_observations;

toise_status audit_find_observations(toise_context *context, const toise_data *data, uint64_t seed,
                                     audit_observations *found);

/* Links in found->parents the observations that are near-copies, and sets `any` if there are. */
toise_status audit_link_near_copies(toise_context *context, audit_observations *found, bool *any);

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

toise_status audit_gather_evidence(toise_context *context, const audit_observations *found,
                                   toise_matrix probabilities, uint64_t seed,
                                   audit_evidence *evidence);

/* Two features: nearness to each class's mean, by the Euclidean and, unless NULL, the Mahalanobis
 * distance. */
toise_status audit_class_means(toise_context *context, const audit_evidence *evidence,
                               float *euclidean, float *mahalanobis);

/* Two features: the neighbours' vote, and a kernel regression on their labels. */
toise_status audit_votes(toise_context *context, const audit_evidence *evidence,
                         const audit_neighbors *neighbors, float *votes, float *regression);

/* ---- learner.c ---- */

/* Each row's probability of each class, from a learner that has not seen its label. It is empty if
 * there is no learner to ask. */
toise_status audit_ask_learner(toise_context *context, const toise_data *data, bool vectors,
                               const toise_audit_options *options, toise_matrix *probabilities);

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
toise_status audit_weigh_conflicts(toise_context *context, const audit_observations *found,
                                   const bool *judged, const audit_posterior *posterior);

/* ---- outliers.c ---- */

toise_status audit_find_outliers(toise_context *context, toise_matrix x,
                                 const audit_neighbors *neighbors, bool *outlier);

/* ---- summary.c ---- */

toise_status audit_summarize(toise_context *context, const toise_data *data,
                             const toise_findings *findings, toise_map *summary);

#endif
