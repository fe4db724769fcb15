/* The codes of a date: the elapsed time, and its place in the week, the day and the year. */
#ifndef ENCODE_DATES_H
#define ENCODE_DATES_H

#include "outcomes.h"

/* Chooses the codes that vary among the training rows, and scales them so that together they vary
 * as one standardised number does. The table, in scratch, has a row for each, and may have none. */
toise_status fit_dates(toise_context *context, const toise_data *data, int64_t input,
                       toise_matrix points, toise_matrix *table);

bool is_date_table(toise_matrix table);

/* A missing date gets the mean of each code, which is 0. */
void code_dates(toise_matrix table, toise_matrix cells, toise_matrix codes);

/* If the column has the rows' times, a training row with a gap there gets its time all the same.
 * Otherwise it would lie in the middle of history, and the elapsed time would be no clock. */
void code_missing_times(toise_matrix table, const toise_data *data, int64_t input,
                        toise_matrix codes);

#endif
