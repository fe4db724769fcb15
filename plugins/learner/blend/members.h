/* Fits the members of a blend, and predicts each judged row without its own label or target. */
#ifndef BLEND_MEMBERS_H
#define BLEND_MEMBERS_H

#include "judging.h"

typedef struct {
    const toise_part *learner;
    bool as_copies; /* One of the menu that takes no weights gets copies of the rows instead. */
    toise_status status;
    char failure[320];
    toise_model *model;            /* Fitted on all the rows. */
    toise_matrix left_out;         /* Calibrated probabilities, or a column of numbers. */
    toise_calibration calibration; /* Zeros if the model calibrates itself. */
} member;

/* The members and their models last until scratch is rewound. One that fails does not stop the
 * others, but it is an error if all do. */
toise_status fit_members(toise_context *context, const judging *plan, uint64_t seed,
                         const toise_list *learners, int64_t folds, member **members);

#endif
