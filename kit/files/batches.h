/* The table builder: batches.c opens and plans, rows.c builds each data set, report.c describes. */
#ifndef FILES_BATCHES_H
#define FILES_BATCHES_H

#include "files/table.h"

#include <toise/file.h>

typedef enum { MISSING_ERROR, MISSING_DROP, MISSING_KEEP } missing_policy;

struct toise_batches {
    table *file;
    table *label_file; /* Of the option `labels`, or NULL. */
    missing_policy missing;
    const toise_list *features;
    const toise_map *schema;
    toise_map *spellings; /* Of the classes that are integers. */
    toise_map *warned;    /* Its keys are the warnings that the host has had. */
    bool failed;
};

/* Reads at most `most` rows of the file. `data` is NULL if it keeps none of them. */
toise_status build_rows(toise_context *context, toise_batches *batches, int64_t most,
                        toise_data **data);

/* Refuses classes that are probably not the labels, and warns of doubtful ones. */
toise_status check_classes(toise_context *context, const toise_batches *batches,
                           const toise_list *classes, int64_t rows, toise_list *warnings);

/* The report of the rows from `first`, which counts from 0, to the file's position. Held in
 * scratch. */
toise_status write_report(toise_context *context, const toise_batches *batches, int64_t first,
                          const toise_list *dropped, toise_list *warnings,
                          const toise_map **report);

#endif
