/* Auditing a data set: labels that look wrong, near-duplicate rows and outliers. */
#ifndef TOISE_AUDIT_H
#define TOISE_AUDIT_H

#include <toise/model.h>

typedef struct {
    size_t size;
    uint64_t seed;
    /* Optional: its cross-validated probabilities are weighed with the audit's own evidence. By
     * default a table gets a blend of trees and a kernel, and wide vectors need none. */
    const toise_part *learner;
    /* Does without that default, which takes most of the time on a table. */
    bool quick;
    const toise_part *auditor; /* Optional: another method, as <toise/auditor.h> describes. */
} toise_audit_options;

/* An object, for toise_release. Each array has an item for every row. */
typedef struct {
    size_t size;
    int64_t rows;
    const double *score;        /* The probability that the label is wrong. */
    const int32_t *suggested;   /* The class to give it: another for a suspect, else its own. */
    const int32_t *alternative; /* The likeliest class other than its label, if it is judged. */
    const bool *suspect;        /* The label is worth a review. */
    /* False where there is no evidence either way. The score is then the data's share of wrong
     * labels, and a warning gives the reason. */
    const bool *judged;
    const int64_t *duplicate_of; /* The first of the rows that are nearly equal to it, if that is
                                    an earlier row; else -1. */
    const bool *conflict;        /* It has near-duplicates, and their labels disagree. */
    const bool *outlier;         /* It lies far from all other rows. */
    /* The counts `rows`, `judged`, `suspects`, `duplicates`, `conflicts` and `outliers`;
     * unless no row was judged, `wrong` and `found`, the expected counts of wrong labels in all the
     * data and among the suspects; `confusions`, a list of
     * { label =, suggested =, rows = }, largest first; and the list `warnings`. */
    const toise_map *summary;
} toise_findings;

/* The data need at least two classes, and may have missing values. Rows of one group never vouch
 * for each other, nor do copies and near-copies, which share their findings. `options` may be NULL.
 */
TOISE_API toise_status toise_audit(toise_context *context, const toise_data *data,
                                   const toise_audit_options *options, toise_findings **findings);

/* As toise_data_mislabel, and in the same rows, but each wrong label is that of the class whose
 * mean is nearest to the right one's. The columns of a table are standardised for this. */
TOISE_API toise_status toise_data_confuse(toise_context *context, const toise_data *data,
                                          double rate, uint64_t seed, bool *moved,
                                          toise_data **noisy);

#endif
