/* The option `landmarks`: a share of the rows, a count of them, or a list. */
#ifndef SUPPORT_LANDMARKS_H
#define SUPPORT_LANDMARKS_H

#include <toise/value.h>

/* For `validate`: refuses what the schema cannot, such as 2.5 rows. */
toise_status check_landmarks(toise_context *context, toise_value landmarks);

/* How many of `rows` rows the option asks for. */
int64_t count_landmarks(toise_value landmarks, int64_t rows);

/* A copy of those rows of x, held in scratch. A share or a count is drawn by the context's stream.
 */
toise_status choose_landmarks(toise_context *context, toise_value landmarks, toise_matrix x,
                              const toise_array **chosen);

#endif
