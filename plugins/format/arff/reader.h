/* What header.c reads of a file, and arff.c needs for its rows. */
#ifndef ARFF_READER_H
#define ARFF_READER_H

#include "scanner.h"

#include <stdatomic.h>

typedef struct {
    toise_line_reader *lines;
    /* For each column nil, or a map from its declared values to whether they are text. */
    toise_list *nominal;
    toise_list *words; /* For each column, whether it holds strings or dates. */
    atomic_bool has_weights;
    bool warned;
} arff_reader;

/* The slot `open`. */
toise_status arff_open(const void *self, toise_context *context, toise_reading *reading);

#endif
