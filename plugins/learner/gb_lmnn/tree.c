#include "tree.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <toise/linalg.h>
#include <toise/parallel.h>
#include <toise/random.h>
#include <toise/vector.h>

enum {
    BINS = 64,
    SMALLEST_LEAF = 5,
    /* Splits are chosen on this many outputs. Wider targets are projected at random, which keeps
     * each split's gain on average. */
    SKETCH = 16,
};

typedef struct {
    double gain;
    int64_t last_bin; /* Of the first child. */
} split;

/* Splits that part the rows alike differ in gain by rounding alone, which must not choose. */
static bool is_better(double gain, split best)
{
    return gain > best.gain * (1 + 1e-9);
}

struct grower {
    toise_matrix x;
    int64_t depth;
    toise_matrix edges; /* For each column, the upper end of each bin. */
    uint8_t *bins;      /* For each column, each row's bin. */
    toise_matrix sketch;

    /* The level that is being split: its nodes' rows are runs of `rows`, from `starts`. */
    int64_t node_count;
    int64_t *rows;
    int64_t *spare_rows;
    int64_t *starts;
    split *splits; /* For each column, each node's best. */
};

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static toise_status bin_column(void *state, toise_context *context, int64_t column)
{
    const grower *self = state;
    const int64_t count = self->x.rows;
    toise_matrix sorted;
    TOISE_TRY(toise_scratch_copy(context, toise_columns(self->x, column, 1), &sorted));
    const double *values = sorted.data;
    qsort(sorted.data, (size_t)count, sizeof *values, by_value);
    double *edges = toise_row(self->edges, column);
    int64_t edge_count = 0;
    for (int64_t i = 1, first = 0; i < count && edge_count < BINS - 1; i++) {
        /* A bin ends at the first new value after its share of the rows that are left. */
        if (values[i] > values[i - 1] && (i - first) * (BINS - edge_count) >= count - first) {
            edges[edge_count++] = values[i - 1] / 2 + values[i] / 2;
            first = i;
        }
    }
    toise_fill(toise_view(edges + edge_count, 1, BINS - edge_count), DBL_MAX);
    for (int64_t i = 0; i < count; i++) {
        int64_t bin = 0;
        for (int64_t step = BINS / 2; step > 0; step /= 2) {
            bin += toise_row(self->x, i)[column] > edges[bin + step - 1] ? step : 0;
        }
        self->bins[column * count + i] = (uint8_t)bin;
    }
    return toise_poll(context);
}

toise_status grower_new(toise_context *context, toise_matrix x, int64_t depth, grower **made)
{
    grower *self;
    TOISE_SCRATCH(context, self, 1);
    *self = (grower){.x = x, .depth = depth};
    TOISE_TRY(toise_scratch_matrix(context, x.columns, BINS, &self->edges));
    TOISE_SCRATCH(context, self->bins, x.columns * x.rows);
    TOISE_TRY(toise_scratch_matrix(context, x.rows, SKETCH, &self->sketch));
    TOISE_SCRATCH(context, self->rows, x.rows);
    TOISE_SCRATCH(context, self->spare_rows, x.rows);
    TOISE_SCRATCH(context, self->starts, ((int64_t)1 << depth) + 1);
    TOISE_SCRATCH(context, self->splits, x.columns << (depth - 1));
    *made = self;
    const double work = 100 * (double)x.rows * (double)x.columns;
    return toise_parallel(context, x.columns, work, bin_column, self);
}

static inline void add_sketch(const double *restrict from, double *restrict to)
{
    for (int c = 0; c < SKETCH; c++) {
        to[c] += from[c];
    }
}

/* The split of these rows that lowers their squared error most. Its gain is 0 if there is none. */
static split best_split(const grower *self, const uint8_t *bins, const int64_t *rows, int64_t count)
{
    split best = {0};
    if (count < 2 * SMALLEST_LEAF) {
        return best;
    }
    double sums[BINS][SKETCH] = {0};
    int64_t sizes[BINS] = {0};
    for (int64_t i = 0; i < count; i++) {
        add_sketch(toise_row(self->sketch, rows[i]), sums[bins[rows[i]]]);
        sizes[bins[rows[i]]]++;
    }
    for (int64_t bin = 1; bin < BINS; bin++) {
        add_sketch(sums[bin - 1], sums[bin]);
    }
    int64_t left = 0;
    for (int64_t bin = 0; bin < BINS; bin++) {
        left += sizes[bin];
        if (sizes[bin] == 0 || left < SMALLEST_LEAF || count - left < SMALLEST_LEAF) {
            continue;
        }
        const double share = (double)left / (double)count;
        double excess2 = 0;
#pragma omp simd reduction(+ : excess2)
        for (int c = 0; c < SKETCH; c++) {
            const double excess = sums[bin][c] - share * sums[BINS - 1][c];
            excess2 += excess * excess;
        }
        const double gain = excess2 / (share * (double)(count - left));
        best = is_better(gain, best) ? (split){gain, bin} : best;
    }
    return best;
}

static toise_status search_column(void *state, toise_context *context, int64_t column)
{
    const grower *self = state;
    for (int64_t node = 0; node < self->node_count; node++) {
        const int64_t first = self->starts[node];
        self->splits[column * self->node_count + node] =
            best_split(self, self->bins + column * self->x.rows, self->rows + first,
                       self->starts[node + 1] - first);
    }
    return toise_poll(context);
}

/* Splits a node's run of rows by the best column, and returns where the second child starts. */
static int64_t split_node(const grower *self, int64_t node, int64_t end, tree grown)
{
    int64_t column = 0;
    split best = {.last_bin = BINS - 1};
    for (int64_t c = 0; c < self->x.columns; c++) {
        if (is_better(self->splits[c * self->node_count + node].gain, best)) {
            best = self->splits[c * self->node_count + node];
            column = c;
        }
    }
    grown.columns[self->node_count - 1 + node] = (double)column;
    grown.thresholds[self->node_count - 1 + node] = toise_row(self->edges, column)[best.last_bin];
    int64_t middle = self->starts[node];
    int64_t moved = 0;
    for (int64_t i = middle; i < end; i++) {
        const int64_t row = self->rows[i];
        if (self->bins[column * self->x.rows + row] > best.last_bin) {
            self->spare_rows[moved++] = row;
        } else {
            self->rows[middle++] = row;
        }
    }
    memcpy(self->rows + middle, self->spare_rows, (size_t)moved * sizeof *self->rows);
    return middle;
}

static toise_status split_level(toise_context *context, grower *self, tree grown)
{
    const double work = (double)self->x.columns * (double)(self->x.rows + BINS * self->node_count);
    TOISE_TRY(toise_parallel(context, self->x.columns, 4 * SKETCH * work, search_column, self));
    /* From the last node, so that the children's starts overwrite none that is still needed. */
    int64_t end = self->x.rows;
    self->starts[2 * self->node_count] = end;
    for (int64_t node = self->node_count - 1; node >= 0; node--) {
        const int64_t middle = split_node(self, node, end, grown);
        end = self->starts[node];
        self->starts[2 * node + 1] = middle;
        self->starts[2 * node] = end;
    }
    self->node_count *= 2;
    return TOISE_OK;
}

static toise_status draw_sketch(toise_context *context, const grower *self, toise_matrix targets)
{
    if (targets.columns <= SKETCH) {
        toise_copy(targets, toise_columns(self->sketch, 0, targets.columns));
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    toise_matrix signs;
    TOISE_TRY(toise_scratch_matrix(context, targets.columns, SKETCH, &signs));
    for (int64_t i = 0; i < targets.columns * SKETCH; i++) {
        signs.data[i] = toise_random_below(toise_stream(context), 2) ? 1 : -1;
    }
    toise_multiply(context, TOISE_AB, targets, signs, self->sketch);
    return toise_rewind(context, mark, TOISE_OK);
}

toise_status grow_tree(toise_context *context, grower *self, toise_matrix targets, tree grown,
                       toise_matrix predictions)
{
    TOISE_TRY(draw_sketch(context, self, targets));
    for (int64_t i = 0; i < targets.rows; i++) {
        self->rows[i] = i;
    }
    self->node_count = 1;
    self->starts[1] = targets.rows;
    for (int64_t level = 0; level < self->depth; level++) {
        TOISE_TRY(split_level(context, self, grown));
    }
    for (int64_t leaf = 0; leaf < self->node_count; leaf++) {
        const int64_t *rows = self->rows + self->starts[leaf];
        const int64_t count = self->starts[leaf + 1] - self->starts[leaf];
        const toise_matrix mean = toise_rows(grown.leaves, leaf, 1);
        for (int64_t i = 0; i < count; i++) {
            toise_add_scaled(context, mean.columns, 1 / (double)count, toise_row(targets, rows[i]),
                             mean.data);
        }
        for (int64_t i = 0; i < count; i++) {
            toise_copy(mean, toise_rows(predictions, rows[i], 1));
        }
    }
    return TOISE_OK;
}
