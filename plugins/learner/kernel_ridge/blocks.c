#include "blocks.h"

#include <math.h>
#include <string.h>
#include <toise/random.h>
#include <toise/vector.h>

enum { SAMPLE = 256, POWER_STEPS = 12 };

typedef struct {
    double position;
    int64_t row;
} projected;

typedef struct {
    toise_floats z;
    toise_matrix splits;
    projected *rows;
    toise_matrix sample;
} cutting;

static double project(const double *direction, const float *row, int64_t width)
{
    double sum = 0;
    for (int64_t c = 0; c < width; c++) {
        sum += direction[c] * row[c];
    }
    return sum;
}

/* The first principal axis of a sample of the rows, by power iteration. */
static void find_direction(toise_context *context, const cutting *self, const projected *rows,
                           int64_t count, double *direction)
{
    const int64_t width = self->z.columns;
    const toise_matrix sample = toise_rows(self->sample, 0, SAMPLE);
    double *sum = memset(toise_row(self->sample, SAMPLE), 0, (size_t)width * sizeof *sum);
    for (int64_t i = 0; i < SAMPLE; i++) {
        const int64_t row = rows[toise_random_below(toise_stream(context), count)].row;
        toise_from_floats(context, toise_floats_rows(self->z, row, 1), toise_rows(sample, i, 1));
        toise_add_scaled(context, width, 1.0 / SAMPLE, toise_row(sample, i), sum);
    }
    toise_subtract_row(sample, sum, sample);
    for (int64_t c = 0; c < width; c++) {
        direction[c] = toise_random_normal(toise_stream(context));
    }
    for (int step = 0; step < POWER_STEPS; step++) {
        memset(sum, 0, (size_t)width * sizeof *sum);
        for (int64_t i = 0; i < SAMPLE; i++) {
            const double *row = toise_row(sample, i);
            toise_add_scaled(context, width, toise_dot(context, width, row, direction), row, sum);
        }
        const double length = sqrt(toise_dot(context, width, sum, sum));
        for (int64_t c = 0; length > 0 && c < width; c++) {
            direction[c] = sum[c] / length;
        }
    }
}

/* Hoare's selection: moves the row of this rank to its place, with none larger before it. */
static void select_rank(toise_random *random, projected *rows, int64_t count, int64_t rank)
{
    for (int64_t low = 0, high = count - 1; low < high;) {
        const double pivot = rows[low + toise_random_below(random, high - low + 1)].position;
        int64_t i = low;
        int64_t j = high;
        while (i <= j) {
            if (rows[i].position < pivot) {
                i++;
            } else if (rows[j].position > pivot) {
                j--;
            } else {
                const projected swapped = rows[i];
                rows[i++] = rows[j];
                rows[j--] = swapped;
            }
        }
        low = j < rank ? i : low;
        high = rank < i ? j : high;
    }
}

/* Parts the blocks from `first` to before `end`. */
static toise_status cut(toise_context *context, const cutting *self, int64_t first, int64_t end)
{
    if (end - first < 2) {
        return TOISE_OK;
    }
    const int64_t blocks = self->splits.rows + 1;
    const int64_t middle = (first + end) / 2;
    const int64_t start = block_start(self->z.rows, blocks, first);
    const int64_t count = block_start(self->z.rows, blocks, end) - start;
    const int64_t rank = block_start(self->z.rows, blocks, middle) - start;
    projected *rows = self->rows + start;
    double *split = toise_row(self->splits, middle - 1);
    find_direction(context, self, rows, count, split);
    for (int64_t i = 0; i < count; i++) {
        rows[i].position = project(split, toise_floats_row(self->z, rows[i].row), self->z.columns);
    }
    select_rank(toise_stream(context), rows, count, rank);
    split[self->z.columns] = rows[rank].position;
    TOISE_TRY(toise_poll(context));
    TOISE_TRY(cut(context, self, first, middle));
    return cut(context, self, middle, end);
}

toise_status cut_blocks(toise_context *context, toise_floats z, toise_matrix splits, int64_t *order)
{
    cutting self = {.z = z, .splits = splits};
    TOISE_SCRATCH(context, self.rows, z.rows);
    TOISE_TRY(
        toise_scratch_matrix(context, splits.rows > 0 ? SAMPLE + 1 : 0, z.columns, &self.sample));
    for (int64_t i = 0; i < z.rows; i++) {
        self.rows[i].row = i;
    }
    TOISE_TRY(cut(context, &self, 0, splits.rows + 1));
    for (int64_t i = 0; i < z.rows; i++) {
        order[i] = self.rows[i].row;
    }
    return TOISE_OK;
}

int64_t find_block(toise_matrix splits, const float *row)
{
    const int64_t width = splits.columns - 1;
    int64_t first = 0;
    for (int64_t end = splits.rows + 1; end - first > 1;) {
        const int64_t middle = (first + end) / 2;
        const double *split = toise_row(splits, middle - 1);
        if (project(split, row, width) < split[width]) {
            end = middle;
        } else {
            first = middle;
        }
    }
    return first;
}
