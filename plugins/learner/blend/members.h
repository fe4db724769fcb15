/* Fits the members of a blend, and predicts each judged row without its own label or target. */
#ifndef BLEND_MEMBERS_H
#define BLEND_MEMBERS_H

#include "judging.h"

typedef struct {
    const toise_part *learner;
    bool as_copies; /* One of the menu that takes no weights gets copies of the rows instead. */
    double effort;
    bool is_due; /* It has yet to be fitted at that effort. */
    toise_status status;
    char failure[320];
    toise_model *model;            /* Fitted on all the rows. */
    toise_matrix predictions;      /* Calibrated probabilities, or a column of numbers... */
    toise_matrix left_out;         /* ...and those of the judged rows alone. */
    toise_calibration calibration; /* Zeros if the model calibrates itself. */
} member;

typedef struct {
    const judging *plan;
    uint64_t seed;
    int64_t folds;
    int64_t count;
    member *members;
} ensemble;

/* Sets `count` and `members`, which are all due. They and their models last until scratch is
 * rewound. */
toise_status prepare_members(toise_context *context, const toise_list *learners, ensemble *all);

/* Fits those that are due. One that fails does not stop the others, but it is an error if all do.
 */
toise_status fit_members(toise_context *context, ensemble *all);

#endif
