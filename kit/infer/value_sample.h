/* A sample of rows, grouped by a value that each has. */
#ifndef INFER_VALUE_SAMPLE_H
#define INFER_VALUE_SAMPLE_H

#include <toise/value.h>

typedef struct {
    int64_t all_rows;   /* How many distinct rows... */
    int64_t all_values; /* ...and distinct values there were to draw from. */
    double least;       /* Of those values. */
    double range;       /* From that to the greatest. */
    int64_t values;     /* In the sample. */
    int64_t *start; /* The first row of each of these, by rising value; one more entry ends it. */
    toise_matrix x; /* A wide table's columns are summed into fewer. */
} value_sample;

/* Draws distinct rows, the same ones in whatever order they come. The arrays are in scratch. */
toise_status sample_by_value(toise_context *context, const toise_array *rows, const double *values,
                             value_sample *sample);

#endif
