/* What the leaves of a forest predict. */
#ifndef FOREST_LEAVES_H
#define FOREST_LEAVES_H

#include <toise/matrix.h>

/* A leaf of numbers, or of two classes, has one value: its mean. With more classes it has a value
 * for each class among its rows, so that its size does not grow with the classes. */
typedef struct {
    int64_t class_count;
    const double *values;
    const double *classes; /* Of the values; NULL if each leaf has one. */
    const int64_t *starts; /* Of each leaf's values, if there are `classes`. One more ends them. */
    double center;         /* A predicted number is unit * (center + the mean value). */
    double unit;
} leaf_table;

static inline int64_t score_width(const leaf_table *table)
{
    return table->class_count > 0 ? table->class_count : 1;
}

static inline void add_leaf(const leaf_table *table, int64_t leaf, double *sums)
{
    if (!table->classes) {
        sums[0] += table->values[leaf];
        return;
    }
    for (int64_t at = table->starts[leaf]; at < table->starts[leaf + 1]; at++) {
        sums[(int64_t)table->classes[at]] += table->values[at];
    }
}

/* Turns a row's sums over so many leaves into a number, or into each class's share of the vote. */
static inline void finish_scores(const leaf_table *table, int64_t count, double *sums)
{
    for (int64_t k = 0; k < score_width(table); k++) {
        sums[k] /= (double)count;
    }
    if (table->class_count == 0) {
        sums[0] = table->unit * (table->center + sums[0]);
    } else if (table->class_count == 2) {
        sums[1] = sums[0];
        sums[0] = 1 - sums[1];
    }
}

#endif
