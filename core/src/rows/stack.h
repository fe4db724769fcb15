/* The rows of one array, followed by those of another. */
#ifndef ROWS_STACK_H
#define ROWS_STACK_H

#include <toise/row_source.h>

/* The arrays are equally wide. If either is read by blocks, so is the result, and nothing is
 * copied. It is held in scratch. */
toise_status stack_arrays(toise_context *context, const toise_array *top, const toise_array *bottom,
                          toise_array **stacked);

/* If these rows of a source all lie in one of two stacked arrays, returns that array and makes them
 * positions in it. Otherwise NULL. */
const toise_array *unstack_rows(const toise_row_source *source, int64_t count, int64_t *rows);

#endif
