#include "median.h"

#include <stdlib.h>

static int compare(const void *a, const void *b)
{
    const double left = *(const double *)a;
    const double right = *(const double *)b;
    return (left > right) - (left < right);
}

double median(int64_t count, double *values)
{
    qsort(values, (size_t)count, sizeof *values, compare);
    return values[(count - 1) / 2] / 2 + values[count / 2] / 2;
}
