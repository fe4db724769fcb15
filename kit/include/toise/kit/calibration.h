/* Turns scores for classes into probabilities that can be taken at their word, and corrects
 * predicted numbers.
 *
 * A score is a share of a vote, or a least-squares prediction of a class's indicator. Its logit is
 * sharpness s + power log(s), with the logarithm smoothed near and below 0. The first term suits
 * classes that lie apart, and the second those that overlap, where s is a probability already. */
#ifndef TOISE_KIT_CALIBRATION_H
#define TOISE_KIT_CALIBRATION_H

#include <toise/learner.h>

/* Neither is negative, so calibration never changes which class is first. */
typedef struct {
    double sharpness;
    double power;
} toise_calibration;

/* Minimises the log-loss of the data's labels, under their weights. A row of `scores` must have
 * been found without that row's label. If the scores have fewer rows than the data, row i is for
 * the data's row i * (data->x.rows / scores.rows). */
TOISE_API toise_status toise_fit_calibration(toise_context *context, toise_matrix scores,
                                             const toise_data *data, toise_calibration *fitted);

/* In place: each row of scores becomes probabilities. */
TOISE_API void toise_calibrate(const toise_context *context, toise_calibration calibration,
                               toise_matrix scores);

/* In place: each row of logits becomes probabilities. It is quickest if the rows have no gaps
 * between them. */
TOISE_API void toise_soft_max(const toise_context *context, toise_matrix logits);

/* For each row, the first class of the largest score. */
TOISE_API void toise_most_probable(toise_matrix scores, int32_t *labels);

/* The slot `predict` of a stage whose votes are its probabilities, from the slot that gives those.
 */
TOISE_API toise_status toise_predict_most_probable(const void *stage, toise_context *context,
                                                   const toise_query *query, int64_t classes,
                                                   toise_stage_slot probabilities);

/* ---- Numbers ---- */

/* A prediction p becomes offset + slope p, or 0 if that has the opposite of `sign`. */
typedef struct {
    double offset;
    double slope;
    double sign; /* 1, -1, or 0 for either. */
} toise_number_calibration;

/* If no target is negative, then no prediction will be, and likewise for positive. The offset takes
 * back what that adds to the weighted total of the left-out predictions. */
TOISE_API toise_number_calibration toise_keep_sign(const toise_data *data, const double *predicted);

/* In place, on one column. */
TOISE_API void toise_calibrate_numbers(toise_number_calibration calibration,
                                       toise_matrix predicted);

/* In a stage's state. A state without one gives the calibration that changes nothing. */
TOISE_API toise_status toise_save_number_calibration(toise_context *context, toise_map *state,
                                                     toise_number_calibration calibration);
TOISE_API toise_status toise_open_number_calibration(toise_context *context, const toise_map *state,
                                                     toise_number_calibration *calibration);

#endif
