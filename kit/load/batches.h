/* The table builder: batches.c opens and plans, rows.c builds each data set, checks.c checks it
 * and report.c describes it. */
#ifndef LOAD_BATCHES_H
#define LOAD_BATCHES_H

#include "table/table.h"

#include <toise/file.h>

/* With MISSING_KEEP for the labels, their column is not read at all. MISSING_FILL keeps the gaps in
 * features too, for a model that takes them, or fills them with the means in its schema. */
typedef enum { MISSING_ERROR, MISSING_DROP, MISSING_KEEP, MISSING_FILL } missing_policy;

struct toise_batches {
    table *file;
    table *label_file; /* Of the option `labels`, or NULL. */
    missing_policy missing;
    missing_policy missing_label;
    bool infers_missing;      /* `infer` chose both policies. */
    bool infinity_is_missing; /* True only if the user chose the policy for missing values. */
    bool has_word_labels;     /* Some label so far, or of `like`, is not a number... */
    bool has_number_labels;   /* ...and some is one. */
    const toise_list *features;
    const toise_map *schema;
    toise_map *spellings; /* Of the classes that are integers. */
    toise_map *warned;    /* Its keys are the warnings that the host has had. */
    toise_array *kept;    /* All the rows, if the format leaves them as they came. */
    int64_t last_number;  /* Of the last row that was read, among the file's rows and from 1. */
    bool failed;
};

/* The table whose rows have the labels or targets. */
static inline table *label_table(const toise_batches *batches)
{
    return batches->label_file ? batches->label_file : batches->file;
}

/* Opens the file that the option `labels` of `features` names, once that has counted its rows. */
toise_status open_label_file(toise_context *context, const table *features, table **file);

/* Stops at a column that `infer` took for row numbers, if the outcome follows it. `outcome` has a
 * number for each row, or is NULL for the table's own labels or targets. */
toise_status check_counters(toise_context *context, const toise_batches *batches,
                            const double *outcome);

/* Writes the schema anew, after a decision that needed the rows. */
toise_status rewrite_schema(toise_context *context, toise_batches *batches);

/* Sets `kept`, if the option `storage` asks for that and the file allows it. */
toise_status keep_rows(toise_context *context, toise_batches *batches);

/* Reads at most `most` rows of the file. `data` is NULL if it keeps none of them. */
toise_status build_rows(toise_context *context, toise_batches *batches, int64_t most,
                        toise_data **data);

#endif
