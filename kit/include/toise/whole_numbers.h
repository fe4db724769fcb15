/* Whether an outcome of whole numbers is a set of classes or a number to predict. */
#ifndef TOISE_WHOLE_NUMBERS_H
#define TOISE_WHOLE_NUMBERS_H

#include <toise/value.h>

typedef enum {
    TOISE_NUMBERS_IN_DOUBT,    /* The rows show neither of the next two: ask the user. */
    TOISE_NUMBERS_ARE_CLASSES, /* At most ten values, or codes whose order means nothing. */
    TOISE_NUMBERS_ARE_TARGET,  /* Rows with near values are alike. */
} toise_number_meaning;

/* `values` has a finite number for each row. The rows may have any storage, and gaps. The answer
 * depends on no seed, and neither on the order of the rows nor on copies among them. */
TOISE_API toise_status toise_judge_whole_numbers(toise_context *context, const toise_array *rows,
                                                 const double *values,
                                                 toise_number_meaning *meaning);

#endif
