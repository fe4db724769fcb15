#ifndef AUDIT_SUMMARY_H
#define AUDIT_SUMMARY_H

#include <toise/audit.h>

/* Adds to `summary` the counts and the confusions that toise_findings describes. */
toise_status audit_summarize(toise_context *context, const toise_data *data,
                             const toise_findings *findings, toise_map *summary);

#endif
