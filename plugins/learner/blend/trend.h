/* Continues a steady trend of the target beyond the range of the training rows, where kernels and
 * trees level off. The members see such a column held inside its range, and a straight line adds
 * the rest, for at most as far again as that range is wide.
 *
 * A clock, a column that runs with the rows' times, has its line taken out of the targets that the
 * members learn, as they look at the recent rows and not at the edge alone. If the other
 * effects grow with that line, as in sales, the targets are divided by it instead. `level` is then
 * the line's last height, and otherwise 0.
 *
 * A lasting shift of the level is taken out too, as a steep line between two values of a clock.
 *
 * Trends are the rows of a matrix: the column from 0, the slope, the least and the greatest value
 * that the line was seen at, and 1 for a clock, 2 for a shift or else 0. */
#ifndef BLEND_TREND_H
#define BLEND_TREND_H

#include <toise/learner.h>

/* The matrix is in scratch, and may have no rows. With `clocks` it has those alone, and
 * without, no column is taken for one. */
toise_status find_trends(toise_context *context, const toise_data *data, bool clocks,
                         toise_matrix *trends);

/* Of the trends of the earlier rows and of all the rows, keeps those that both have. A shift
 * of all the rows stays, as it may lie after the earlier ones. */
void keep_lasting_trends(toise_matrix *earlier, toise_matrix *all);

/* Replaces the data by those whose targets lack the trends, held in scratch. */
toise_status remove_trends(toise_context *context, toise_matrix trends, const toise_data **data,
                           double *level);

/* Adds the trends' rise to a sum for each row, and replaces the rows by those for the members. */
toise_status continue_trends(toise_context *context, toise_matrix trends, toise_matrix *x,
                             double *sums);

/* Puts those sums back into the members' predictions. */
void restore_trends(double level, const double *sums, toise_matrix predictions);

/* Reads and checks the state's `trends` and `trend_level`, if it has them. */
toise_status open_trends(toise_context *context, const toise_opening *opening, toise_matrix *trends,
                         double *level);

#endif
