/* Chooses the codes of each column from the training rows. */
#ifndef EXPAND_CHOOSE_H
#define EXPAND_CHOOSE_H

#include "codes.h"

#include <toise/data.h>

enum { MOST_STEPS = 64 };

typedef struct {
    bool ranks;
    toise_value steps;
} expand;

typedef struct {
    int64_t count;
    code *codes; /* In order of input. */
    toise_matrix quantiles;
    /* For each input, the first input of the table's column that it is part of. */
    int64_t *columns;
} code_book;

/* The book is in scratch, and has at least one code. */
toise_status choose_codes(toise_context *context, const expand *options, const toise_data *data,
                          code_book *book);

#endif
