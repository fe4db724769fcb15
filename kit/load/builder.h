/* The rows of one data set while they are read: block.c adds them, and rows.c does the rest. */
#ifndef LOAD_BUILDER_H
#define LOAD_BUILDER_H

#include "cells/cells.h"
#include "load/batches.h"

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
    double *targets;
    double *weights;      /* NULL unless the file has such a column... */
    double *times;        /* ...as is this. */
    int64_t *numbers;     /* Each row's number among the file's rows, from 1. */
    int64_t first;        /* The file's rows before these. */
    bool has_labels;      /* Or targets. */
    bool has_text_labels; /* The file marks some as text. */
    char decimal;         /* The mark in their file. */
    /* These are held in scratch. */
    toise_map *classes; /* False for one that is spelled as a missing number, such as nan. */
    toise_map *group_names;
    toise_map *group_spellings;
    toise_list *ids;    /* Of dropped rows too. */
    toise_texts *texts; /* The texts, and the names of hashed categories; NULL if there are none. */
    toise_list *dropped;
    toise_list *warnings;
    bool *has_gaps; /* For each input. */
    phrase first_unlabelled;
    phrase first_nan_label;
} builder;

/* Adds some rows, in the room that is left. It takes scratch. */
toise_status read_block(toise_context *context, builder *rows, bool *ended);

/* Fills the block's features for a column of dates, quantities, hashed categories or text. */
toise_status put_typed_cells(toise_context *context, builder *rows, const toise_block *block,
                             table_input *input);

/* Reads a target, which may be a quantity, from a block of the table that has the labels. */
toise_status read_target(toise_context *context, const builder *rows, const toise_block *block,
                         int64_t row, double *target);

/* Add the block's weights and times; the times, once its features are filled. */
toise_status put_weights(toise_context *context, builder *rows, const toise_block *block);
toise_status put_times(toise_context *context, builder *rows, const toise_block *block);

/* Takes the date that sorts the rows best for their time. The first batch decides for all. */
toise_status infer_time(toise_context *context, builder *rows);

/* Fills the gaps in the times. Refuses a whole file whose named weights are all zero. */
toise_status describe_weights_and_times(toise_context *context, const builder *rows,
                                        toise_data *description);

/* Makes a target of labels that are amounts, such as ages, and refuses those that may be either. */
toise_status settle_outcome(toise_context *context, builder *rows, const toise_array *features);

/* Refuses classes that are probably not the labels, and warns of doubtful ones. */
toise_status check_classes(toise_context *context, const builder *rows, const toise_list *classes);

/* Without `infer`, warns of a feature that it would take for an id. */
toise_status check_features(toise_context *context, const builder *rows);

/* Leaves out a last row that sums up the others. */
toise_status skip_totals(toise_context *context, builder *rows);

/* The report of the rows, held in scratch. It sends their warnings to the host. */
toise_status write_report(toise_context *context, const builder *rows, const toise_map **report);

#endif
