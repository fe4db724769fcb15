/* What is regressed on the rows: a generator's points, or the targets. A row and its copies
 * are one row here, with their weighted mean outcome. */
#ifndef KERNEL_RIDGE_OUTCOMES_H
#define KERNEL_RIDGE_OUTCOMES_H

#include <toise/kit/copies.h>
#include <toise/kit/decoder.h>
#include <toise/model.h>

/* An outcome is its point times the unit, plus the centre. */
typedef struct {
    toise_matrix points; /* A row for each set of copies. */
    toise_matrix center;
    double unit;
    toise_decoder classes;
} outcomes;

/* Both are in scratch. `coder` gives the rows that the generator sees. */
toise_status outcomes_of_targets(toise_context *context, const toise_data *data,
                                 const double *targets, const toise_copies *copies,
                                 outcomes *found);
toise_status outcomes_of_classes(toise_context *context, const toise_data *data,
                                 const toise_part *generator, const toise_model *coder,
                                 const toise_copies *copies, outcomes *found);

/* Turns a predicted point for each set into each row's target or class scores, in scratch. */
toise_status restore_outcomes(toise_context *context, const outcomes *wanted,
                              const toise_data *data, const toise_copies *copies,
                              toise_matrix points, toise_matrix *predicted);

/* Calibrates the rows' left-out predictions in place, and saves what the stage needs to do the
 * same. */
toise_status save_outcomes(toise_context *context, const outcomes *wanted, const toise_data *data,
                           toise_matrix left_out, toise_map *state);

#endif
