/* Codes the typed columns for all the members, and decides which rows judge them.
 *
 * As a rule every row does, by its left-out prediction. That is not honest in two cases. With
 * times, it measures only how well a member fills a gap between rows. And where codes are made from
 * the outcomes, a row's outcome can be read back from the codes of the other rows. */
#ifndef BLEND_JUDGING_H
#define BLEND_JUDGING_H

#include <toise/kit/cross_validation.h>

typedef struct {
    const toise_data *coded; /* All the rows, as the members get them. */
    /* With no folds, every row judges. Otherwise their test rows do. */
    int64_t fold_count;
    toise_fold *folds;
    bool is_forward;
    bool is_reserved;    /* The codes of all the rows are free of the test rows' outcomes. */
    double effort_share; /* Of the blend's effort, for each member. */
    const toise_data *judged;
    /* With folds: the position in `coded` of each judged row and of each of its classes. The
     * classes that it lacks follow. */
    int64_t *rows;
    int64_t *classes;
    toise_matrix trends; /* Those of all the rows: see trend.h. */
    double trend_level;
    /* With times: the sums of the earlier rows' trends for the judged rows, and their level. */
    double *offsets;
    double earlier_level;
} judging;

/* Adds to the fit the stages that make the codes, if any are needed. All is held in scratch. */
toise_status plan_judging(toise_context *context, toise_fitting *fitting, int64_t folds,
                          judging *plan);

/* Finds the trends of the targets, and takes those in time out of what the members learn. */
toise_status plan_trends(toise_context *context, judging *plan);

/* The column, among the predictions for all the rows, of one among those for the judged rows. */
static inline int64_t column_of(const judging *plan, int64_t column)
{
    return plan->classes ? plan->classes[column] : column;
}

/* Replaces predictions for all the rows by those for the judged rows, in scratch. */
toise_status take_judged(toise_context *context, const judging *plan, toise_matrix *predictions);

/* The reverse. The other rows get NaN. */
toise_status spread_judged(toise_context *context, const judging *plan, toise_matrix *predictions);

#endif
