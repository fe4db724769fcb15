/* The rows of one data set while they are read: block.c adds them, and rows.c does the rest. */
#ifndef FILES_BUILDER_H
#define FILES_BUILDER_H

#include "files/batches.h"
#include "files/cells.h"

/* In place of a row's class. */
enum { UNLABELLED = -1, DROPPED = -2 };

/* An object, since its arrays grow. */
typedef struct {
    toise_batches *batches;
    int64_t width;
    int64_t count;
    int64_t capacity;
    double *x;
    int32_t *labels;
    int32_t *groups;
    /* These are held in scratch. */
    toise_map *classes;
    toise_map *group_names;
    toise_map *group_spellings;
    toise_list *dropped;
    toise_list *warnings;
    phrase first_unlabelled;
} builder;

/* Adds some rows, in the room that is left. It takes scratch. */
toise_status read_block(toise_context *context, builder *rows, bool *ended);

#endif
