#include "stage.h"

#include "blocks.h"

#include <toise/kit/voting.h>

enum { CACHE_LINE = 64 }; /* A vector that lies across two takes twice as long to load. */

typedef struct {
    toise_index *index;
    const toise_part *kernel;
    toise_array *by_output;
    float room[]; /* For the rows, from the first line of the cache in it. */
} cache;

static void destroy_cache(void *object)
{
    toise_release(((cache *)object)->index);
    toise_release(((cache *)object)->kernel);
    toise_release(((cache *)object)->by_output);
}

/* A row of whole numbers below `bound`. */
static toise_status expect_indices(toise_context *context, const toise_map *state, const char *key,
                                   int64_t count, int64_t bound, toise_matrix *indices)
{
    TOISE_TRY(toise_expect_matrix(context, state, key, 1, count, indices));
    for (int64_t i = 0; i < indices->columns; i++) {
        const double index = indices->data[i];
        if (index < 0 || index >= (double)bound || index != floor(index)) {
            return TOISE_FAIL(context, TOISE_INVALID, "\"%s\" holds %g, which is out of range", key,
                              index);
        }
    }
    return TOISE_OK;
}

static void transpose_rows(toise_matrix z, const double *rows, toise_floats columns)
{
    for (int64_t i = 0; i < columns.columns; i++) {
        for (int64_t c = 0; c < z.columns; c++) {
            toise_floats_row(columns, c)[i] = narrow(toise_row(z, (int64_t)rows[i])[c]);
        }
    }
}

toise_floats block_columns(const ridge_stage *self, int64_t block)
{
    const int64_t blocks = self->splits.rows + 1;
    const int64_t width = self->landmarks.rows;
    toise_floats columns = toise_floats_rows(self->blocks, block * width, width);
    columns.columns =
        block_start(self->count, blocks, block + 1) - block_start(self->count, blocks, block);
    return columns;
}

/* An odd count of groups keeps the coordinates of a row in different sets of the cache. */
static int64_t stride_for(int64_t rows)
{
    return (toise_padded(rows) / TOISE_PADDING | 1) * TOISE_PADDING;
}

/* Lays the rows out for the tuned loops, in a cache that also holds the kernel and the index of
 * neighbours. */
static toise_status lay_out(toise_context *context, ridge_stage *self, toise_opening *opening,
                            toise_matrix order, toise_matrix landmarks)
{
    const int64_t blocks = self->splits.rows + 1;
    const toise_array *rows = toise_map_get(opening->state, "rows").array;
    const toise_matrix z = rows->matrix;
    self->landmarks =
        (toise_floats){NULL, z.columns, landmarks.columns, stride_for(landmarks.columns)};
    self->blocks =
        (toise_floats){NULL, blocks * z.columns, 0, stride_for(self->count / blocks + 1)};
    const int64_t first = z.columns * self->landmarks.stride;
    const int64_t count = first + self->blocks.rows * self->blocks.stride;
    cache *kept = toise_object_new(
        context, 1, sizeof *kept + CACHE_LINE + (size_t)count * sizeof(float), destroy_cache);
    if (!kept) {
        return TOISE_NO_MEMORY;
    }
    opening->cache = kept;
    kept->kernel = toise_retain(self->kernel);
    self->rows = rows;
    self->index = &kept->index;
    self->landmarks.data = kept->room + -(uintptr_t)kept->room % CACHE_LINE / sizeof(float);
    self->blocks.data = self->landmarks.data + first;
    transpose_rows(z, landmarks.data, self->landmarks);
    for (int64_t block = 0; block < blocks; block++) {
        transpose_rows(z, order.data + block_start(self->count, blocks, block),
                       block_columns(self, block));
    }
    const toise_matrix coefficients = self->coefficients;
    if (coefficients.columns <= FEW_OUTPUTS) {
        TOISE_TRY(
            toise_array_new(context, coefficients.columns, coefficients.rows, &kept->by_output));
        self->by_output = kept->by_output->matrix;
        toise_transpose(coefficients, self->by_output);
    }
    return TOISE_OK;
}

static toise_status open_outcomes(toise_context *context, ridge_stage *self,
                                  const toise_opening *opening)
{
    const toise_map *state = opening->state;
    toise_matrix found;
    if (opening->class_count == 0) {
        TOISE_TRY(toise_expect_matrix(context, state, "unit", 1, 1, &found));
        self->unit = found.data[0];
        return toise_open_number_calibration(context, state, &self->number_calibration);
    }
    TOISE_TRY(toise_expect_matrix(context, state, "calibration", 1, 2, &found));
    self->calibration = (toise_calibration){found.data[0], found.data[1]};
    self->unit = 1;
    TOISE_TRY(
        expect_indices(context, state, "labels", self->row_count, opening->class_count, &found));
    self->labels = found.data;
    return TOISE_OK;
}

/* Files of release 1.1 have only the name of a bundled kernel, whose sigma was 1. */
static toise_status open_kernel(toise_context *context, const toise_map *state,
                                const toise_part **kernel)
{
    toise_value stored = toise_map_get(state, "kernel");
    if (stored.type != TOISE_STRING) {
        TOISE_TRY(toise_expect(context, state, "kernel", TOISE_PART, &stored));
        *kernel = stored.part;
        return toise_part_expect(context, stored.part, "kernel");
    }
    toise_map *options = NULL;
    toise_part *made = NULL;
    TOISE_HOLD(context, options, toise_map_new(context, &options));
    TOISE_TRY(toise_map_set(context, options, "sigma", toise_number(1)));
    TOISE_HOLD(context, made,
               toise_part_new(context, "kernel", stored.string, toise_map_value(options), &made));
    *kernel = made;
    return TOISE_OK;
}

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    ridge_stage *self = stage;
    const toise_map *state = opening->state;
    toise_matrix z;
    toise_matrix order;
    toise_matrix landmarks = {0};
    self->class_count = opening->class_count;
    int64_t outputs = self->class_count > 0 ? self->class_count : 1;
    TOISE_TRY(toise_open_decoder(context, state, self->class_count, &self->classes));
    if (toise_has_prototypes(&self->classes)) {
        outputs = self->classes.prototypes.columns;
    }
    TOISE_TRY(open_kernel(context, state, &self->kernel));
    TOISE_TRY(toise_expect_matrix(context, state, "rows", -1, opening->inputs, &z));
    TOISE_TRY(expect_indices(context, state, "order", -1, z.rows, &order));
    const int64_t count = self->count = order.columns;
    self->row_count = z.rows;
    if (toise_map_get(state, "splits").type != TOISE_NIL) {
        TOISE_TRY(
            toise_expect_matrix(context, state, "splits", -1, opening->inputs + 1, &self->splits));
        TOISE_TRY(expect_indices(context, state, "landmarks", -1, z.rows, &landmarks));
    }
    if (self->splits.rows >= count) {
        return TOISE_FAIL(context, TOISE_INVALID, "\"splits\" makes more blocks than rows");
    }
    TOISE_TRY(toise_expect_matrix(context, state, "coefficients",
                                  count + (self->splits.rows + 1) * landmarks.columns, outputs,
                                  &self->coefficients));
    TOISE_TRY(toise_expect_matrix(context, state, "center", 1, outputs, &self->center));
    TOISE_TRY(open_outcomes(context, self, opening));
    return lay_out(context, self, opening, order, landmarks);
}

toise_status find_neighbors(const void *stage, toise_context *context, toise_query *query)
{
    const ridge_stage *self = stage;
    const int64_t count = query->x.rows * query->k;
    const toise_lookup lookup = {.size = sizeof lookup,
                                 .queries = query->x,
                                 .k = query->k,
                                 .rows = query->rows,
                                 .distances2 = query->distances};
    query->k = lookup.k < self->row_count ? lookup.k : self->row_count;
    TOISE_TRY(toise_require_voters(context, lookup.k, self->row_count));
    TOISE_TRY(toise_search_rows(context, self->rows, self->index, &lookup));
    toise_sqrt(context, count, query->distances);
    for (int64_t i = 0; query->labels && i < count; i++) {
        query->labels[i] = self->labels ? (int32_t)self->labels[query->rows[i]] : -1;
    }
    return TOISE_OK;
}
