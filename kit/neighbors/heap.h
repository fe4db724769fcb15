/* The k nearest rows that a query has met so far, as a heap with the worst first. */
#ifndef NEIGHBORS_HEAP_H
#define NEIGHBORS_HEAP_H

#include <math.h>
#include <toise/neighbors.h>

typedef struct {
    int64_t *rows;
    double *distances2;
} heap;

/* A query's heap lies where its results will. */
static inline heap heap_of(const toise_lookup *lookup, int64_t query)
{
    return (heap){lookup->rows + query * lookup->k, lookup->distances2 + query * lookup->k};
}

static inline void empty_heap(heap best, int64_t size)
{
    for (int64_t i = 0; i < size; i++) {
        best.rows[i] = -1;
        best.distances2[i] = INFINITY;
    }
}

/* The row -1, of a place that is still empty, comes after every other. */
static inline bool precedes(double distance2, int64_t row, double other_distance2,
                            int64_t other_row)
{
    return distance2 < other_distance2 ||
           (distance2 == other_distance2 && (uint64_t)row < (uint64_t)other_row);
}

static inline void replace_worst(heap best, int64_t size, double distance2, int64_t row)
{
    double *distances2 = best.distances2;
    int64_t *rows = best.rows;
    int64_t hole = 0;
    for (int64_t child = 1; child < size; child = 2 * hole + 1) {
        child += child + 1 < size &&
                 precedes(distances2[child], rows[child], distances2[child + 1], rows[child + 1]);
        if (!precedes(distance2, row, distances2[child], rows[child])) {
            break;
        }
        distances2[hole] = distances2[child];
        rows[hole] = rows[child];
        hole = child;
    }
    distances2[hole] = distance2;
    rows[hole] = row;
}

static inline void keep_if_nearer(heap best, int64_t size, double distance2, int64_t row)
{
    if (precedes(distance2, row, best.distances2[0], best.rows[0])) {
        replace_worst(best, size, distance2, row);
    }
}

/* Leaves the rows in order, nearest first. */
static inline void sort_heap(heap best, int64_t size)
{
    for (int64_t last = size - 1; last > 0; last--) {
        const double worst_distance2 = best.distances2[0];
        const int64_t worst_row = best.rows[0];
        replace_worst(best, last, best.distances2[last], best.rows[last]);
        best.distances2[last] = worst_distance2;
        best.rows[last] = worst_row;
    }
}

#endif
