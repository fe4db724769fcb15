/* An auditor is the method behind toise_audit. */
#ifndef TOISE_AUDITOR_H
#define TOISE_AUDITOR_H

#include <toise/audit.h>

/* One audit. The context's stream starts from `seed`, and its warnings go to the summary. */
typedef struct {
    size_t size;
    const toise_data *data; /* Dense, with a column and two classes at least. It may have gaps. */
    /* As in toise_audit_options. */
    uint64_t seed;
    const toise_part *learner;
    bool quick;
    /* To fill: the arrays of toise_findings. They start as zeros, but that each row's `suggested`
     * and `alternative` are its label, and its `duplicate_of` is -1. */
    double *score;
    int32_t *suggested;
    int32_t *alternative;
    bool *suspect;
    bool *judged;
    int64_t *duplicate_of;
    bool *outlier;
} toise_auditing;

typedef struct {
    TOISE_PLUGIN_FIELDS;
    toise_status (*audit)(const void *self, toise_context *context, toise_auditing *auditing);
} toise_auditor;

#define TOISE_AUDITOR(name, ...) TOISE_EXPORT(toise_auditor, "auditor", #name, __VA_ARGS__)

#endif
