/* The distinct texts of a column, so that equal ones are worked on once. */
#ifndef TEXT_DISTINCT_H
#define TEXT_DISTINCT_H

#include <toise/texts.h>

typedef struct {
    int64_t count;
    toise_text *texts; /* In order of first appearance. */
    int64_t *first_rows;
    int64_t *text_of_row;
} distinct_texts;

/* In scratch. */
toise_status distinct_find(toise_context *context, toise_matrix cells, distinct_texts *distinct);

#endif
