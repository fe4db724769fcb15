#include "trees/layout.h"

#include <stdlib.h>
#include <string.h>
#include <toise/parallel.h>

enum {
    PANEL_CELLS = 5120, /* 40 KB: about a first-level cache, and more than any one group. */
    MOST_UNEVEN = 4,    /* The ratio of the bins of a group's first column to those of its last. */
    BLOCK = 512,        /* Rows whose entries stay in the cache while they are listed. */
};

typedef struct {
    int32_t column;
    int32_t bin_count;
    bool has_gaps;
} column_shape;

static int by_falling_bins(const void *left, const void *right)
{
    const column_shape *a = left;
    const column_shape *b = right;
    return a->bin_count != b->bin_count ? b->bin_count - a->bin_count : a->column - b->column;
}

/* Columns that cannot be cut are in no group. */
static toise_status form_groups(toise_context *context, toise_histogram_layout *self)
{
    const toise_bins *bins = &self->bins;
    column_shape *shapes;
    TOISE_SCRATCH(context, shapes, bins->edges.columns);
    TOISE_SCRATCH(context, self->groups, bins->edges.columns / LANES + TOISE_MOST_BINS);
    int64_t count = 0;
    for (int32_t c = 0; c < bins->edges.columns; c++) {
        shapes[count] = (column_shape){
            .column = c,
            .bin_count = (int32_t)(bins->edges.starts[c + 1] - bins->edges.starts[c] + 1),
            .has_gaps = memchr(bins->bins + c * bins->stride, 0, (size_t)bins->rows) != NULL};
        count += shapes[count].bin_count > 1 || shapes[count].has_gaps;
    }
    qsort(shapes, (size_t)count, sizeof *shapes, by_falling_bins);
    column_group *group = NULL;
    for (int64_t i = 0; i < count; i++) {
        if (!group || group->count == LANES ||
            (int64_t)shapes[i].bin_count * MOST_UNEVEN < group->lines) {
            group = &self->groups[self->group_count++];
            group->lines = shapes[i].bin_count;
        }
        group->columns[group->count++] = shapes[i].column;
        group->has_gaps |= shapes[i].has_gaps;
    }
    return TOISE_OK;
}

/* The most cells that a row has in these groups. */
static int64_t find_width(const toise_bins *bins, const column_group *first,
                          const column_group *end)
{
    int64_t width = 0;
    for (int64_t row = 0; row < bins->stride; row += TOISE_ROW_PADDING) {
        uint16_t counts[TOISE_ROW_PADDING] = {0};
        for (const column_group *group = first; group < end; group++) {
            for (int64_t lane = 0; lane < group->count; lane++) {
                const uint8_t *column = bins->bins + group->columns[lane] * bins->stride + row;
                for (int i = 0; i < TOISE_ROW_PADDING; i++) {
                    counts[i] += column[i] != 1;
                }
            }
        }
        for (int i = 0; i < TOISE_ROW_PADDING && row + i < bins->rows; i++) {
            width = counts[i] > width ? counts[i] : width;
        }
    }
    return width;
}

typedef struct {
    const toise_bins *bins;
    const column_group *first;
    const column_group *end;
    const panel *filled;
} listing;

static toise_status list_entries(void *state, toise_context *context, int64_t block)
{
    const listing *job = state;
    const int64_t width = job->filled->width;
    const int64_t row = block * BLOCK;
    const int64_t count = job->bins->rows - row < BLOCK ? job->bins->rows - row : BLOCK;
    uint16_t *entries = job->filled->entries + row * width;
    uint16_t listed[BLOCK] = {0};
    for (const column_group *group = job->first; group < job->end; group++) {
        for (int64_t lane = 0; lane < group->count; lane++) {
            const uint8_t *bins = job->bins->bins + group->columns[lane] * job->bins->stride + row;
            const int64_t gap = group->first_cell - job->filled->first_cell + cell_of_lane(lane);
            for (int64_t i = 0; i < count; i++) {
                if (bins[i] != 1) {
                    const int64_t line = bins[i] > 0 ? bins[i] - 1 : 0;
                    entries[i * width + listed[i]++] = (uint16_t)(gap + line * LANES);
                }
            }
        }
    }
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = listed[i]; j < width; j++) {
            entries[i * width + j] = (uint16_t)(j % LANES);
        }
    }
    return TOISE_OK;
}

toise_status toise_lay_out_bins(toise_context *context, const toise_bins *bins,
                                const toise_histogram_layout **layout)
{
    if (bins->stride > INT32_MAX || bins->edges.columns > INT32_MAX) {
        return TOISE_FAIL(context, TOISE_INVALID, "trees take at most 2^31 rows or columns");
    }
    toise_histogram_layout *self;
    TOISE_SCRATCH(context, self, 1);
    self->bins = *bins;
    TOISE_TRY(form_groups(context, self));
    TOISE_SCRATCH(context, self->panels, self->group_count);
    const column_group *last = self->groups + self->group_count;
    for (column_group *group = self->groups; group < last;) {
        panel *next = &self->panels[self->panel_count++];
        const column_group *first = group;
        next->first_cell = self->cell_count;
        self->cell_count += LANES;
        while (group < last &&
               self->cell_count + group->lines * LANES <= next->first_cell + PANEL_CELLS) {
            group->first_cell = self->cell_count;
            self->cell_count += group->lines * LANES;
            group++;
        }
        next->width = find_width(bins, first, group);
        TOISE_SCRATCH(context, next->entries, bins->rows * next->width);
        TOISE_TRY(toise_parallel(context, (bins->rows + BLOCK - 1) / BLOCK,
                                 (double)(bins->rows * (group - first) * LANES), list_entries,
                                 &(listing){bins, first, group, next}));
    }
    *layout = self;
    return TOISE_OK;
}
