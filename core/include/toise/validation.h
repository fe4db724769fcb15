/* How a learner hands its left-out predictions to its model, for <toise/answers.h>.
 *
 * Only a final fit keeps them: one whose model goes to the host, alone or as the end of another.
 * Folds, trials and the members of a blend are not final, and pay nothing. */
#ifndef TOISE_VALIDATION_H
#define TOISE_VALIDATION_H

#include <toise/learner.h>

typedef struct {
    size_t size;
    /* A row for each left-out row: the calibrated probability of each class, or one number. */
    toise_matrix predictions;

    /* The rest is optional. */
    const int64_t *rows;   /* The position of each in the fit's data. NULL is 0, 1, 2... */
    const int32_t *labels; /* The class predicted for each, if not the most probable. */
    /* All the rows as the stages added so far give them, if there are any such stages. */
    toise_matrix x;
    /* Each row was left out with its whole group, and with all later rows. If not, nothing is kept
     * of data with groups or times, as it would flatter the model. */
    bool is_strict;
} toise_validation;

TOISE_API bool toise_fit_is_final(const toise_fitting *fitting);

/* Call it before adding the stages that predict. It does nothing unless the fit is final. */
TOISE_API toise_status toise_keep_validation(toise_context *context, toise_fitting *fitting,
                                             const toise_validation *validation);

/* toise_fit_leaving_out with the seed and `left_out` of `fitting`, for a learner whose model will
 * end that fit's. It is final if that fit is. */
TOISE_API toise_status toise_fit_final(toise_context *context, const toise_fitting *fitting,
                                       const toise_part *learner, const toise_data *data,
                                       toise_model **model);

#endif
