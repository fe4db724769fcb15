/* Where each bin of each column lies in a histogram.
 *
 * Columns with about as many bins form a group, and are searched side by side in the lanes of a
 * vector. A group has a line of LANES cells for each bin. Line 0 holds the gaps, and line b the bin
 * b + 1. Bin 1 needs none, being what the others leave of the total, so the zeros of an indicator
 * cost nothing. Groups that fit in the cache together form a panel. */
#ifndef TREES_LAYOUT_H
#define TREES_LAYOUT_H

#include <toise/kit/trees.h>

enum { LANES = 16 };

/* Two sums of 32 bits, which one addition updates. Sums of integers do not depend on their order,
 * and a leaf's histogram is exactly its parent's less its sibling's. */
typedef uint64_t cell;

typedef struct {
    int64_t first_cell;
    int64_t lines;
    bool has_gaps;
    int64_t count;
    int32_t columns[LANES];
} column_group;

typedef struct {
    int64_t first_cell; /* Its first line belongs to no group. */
    int64_t width;
    /* For each row, `width` cells, counted from the first. A row that has fewer is padded with
     * cells of the first line. */
    uint16_t *entries;
} panel;

struct toise_histogram_layout {
    toise_bins bins;
    int64_t cell_count;
    int64_t group_count;
    column_group *groups;
    int64_t panel_count;
    panel *panels;
};

/* A lane's cell in a line: the even lanes come first. Shifts then join a vector of even lanes and
 * one of odd lanes into a vector of all their low halves, or of all their high ones. */
static inline int64_t cell_of_lane(int64_t lane)
{
    return lane % 2 * (LANES / 2) + lane / 2;
}

static inline int32_t low_half(cell sums)
{
    return (int32_t)(uint32_t)sums;
}

static inline int32_t high_half(cell sums)
{
    return (int32_t)(uint32_t)(sums >> 32);
}

#endif
