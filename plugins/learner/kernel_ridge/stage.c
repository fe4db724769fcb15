#include "stage.h"

#include "blocks.h"

#include <toise/kit/voting.h>

/* Queries go to a block so many at a time. */
enum { GROUP = 64 };

/* Farther out, a coordinate is as good as infinite, and its square still fits in a float. */
static const double farthest_coordinate = 1e15;

typedef struct {
    toise_index *index;
    float columns[];
} cache;

static void destroy_cache(void *object)
{
    toise_release(((cache *)object)->index);
}

static float narrow(double value)
{
    return (float)(fabs(value) < farthest_coordinate ? value
                                                     : copysign(farthest_coordinate, value));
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

static toise_floats block_columns(const ridge_stage *self, int64_t block)
{
    const int64_t blocks = self->splits.rows + 1;
    const int64_t width = self->landmarks.rows;
    toise_floats columns = toise_floats_rows(self->blocks, block * width, width);
    columns.columns =
        block_start(self->count, blocks, block + 1) - block_start(self->count, blocks, block);
    return columns;
}

/* Lays the rows out for the tuned loops, in a cache that also holds the index of neighbours. */
static toise_status lay_out(toise_context *context, ridge_stage *self, toise_opening *opening,
                            toise_matrix order, toise_matrix landmarks)
{
    const int64_t blocks = self->splits.rows + 1;
    const toise_array *rows = toise_map_get(opening->state, "rows").array;
    const toise_matrix z = rows->matrix;
    self->landmarks = (toise_floats){NULL, z.columns, landmarks.columns, padded(landmarks.columns)};
    self->blocks = (toise_floats){NULL, blocks * z.columns, 0, padded(self->count / blocks + 1)};
    const int64_t first = z.columns * self->landmarks.stride;
    const int64_t count = first + self->blocks.rows * self->blocks.stride;
    cache *kept =
        toise_object_new(context, count + (int64_t)sizeof(cache), sizeof(float), destroy_cache);
    if (!kept) {
        return TOISE_NO_MEMORY;
    }
    opening->cache = kept;
    TOISE_TRY(toise_index_new(context, rows, &kept->index));
    self->index = kept->index;
    self->landmarks.data = kept->columns;
    self->blocks.data = kept->columns + first;
    transpose_rows(z, landmarks.data, self->landmarks);
    for (int64_t block = 0; block < blocks; block++) {
        transpose_rows(z, order.data + block_start(self->count, blocks, block),
                       block_columns(self, block));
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

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    ridge_stage *self = stage;
    const toise_map *state = opening->state;
    const int64_t outputs = opening->class_count > 0 ? opening->class_count : 1;
    toise_value kernel;
    toise_matrix z;
    toise_matrix order;
    toise_matrix landmarks = {0};
    TOISE_TRY(toise_expect(context, state, "kernel", TOISE_STRING, &kernel));
    TOISE_TRY(find_shape(context, kernel.string, &self->shape));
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

/* Some queries that lie in one block. */
typedef struct {
    int64_t block;
    int64_t count;
    int64_t rows[GROUP];
} group;

typedef struct {
    const ridge_stage *stage;
    const toise_query *query;
    group *groups;
} predicting;

/* Adds the kernel between some rows and some columns, times the columns' coefficients. */
static toise_status add_expansion(toise_context *context, kernel_tile tile,
                                  toise_matrix coefficients, toise_matrix sums)
{
    enum { SPAN = 512 };
    const toise_floats columns = tile.columns;
    toise_matrix values;
    TOISE_TRY(padded_floats(context, sums.rows, SPAN, &tile.values));
    TOISE_TRY(toise_scratch_matrix(context, sums.rows, SPAN, &values));
    for (int64_t first = 0; first < columns.columns; first += SPAN) {
        tile.columns = toise_floats_columns(columns, first, SPAN);
        tile.values.columns = values.columns = tile.columns.columns;
        TOISE_SIMD_SELECT(context, tile_loops)->fill(&tile);
        toise_from_floats(context, tile.values, values);
        toise_multiply_add(context, TOISE_AB, 1, values,
                           toise_rows(coefficients, first, values.columns), sums);
    }
    return TOISE_OK;
}

static toise_status predict_group(void *state, toise_context *context, int64_t index)
{
    const predicting *job = state;
    const ridge_stage *self = job->stage;
    const group *own = &job->groups[index];
    const toise_matrix x = job->query->x;
    kernel_tile tile = {.shape = self->shape, .columns = self->landmarks};
    toise_matrix sums;
    TOISE_TRY(toise_scratch_floats(context, own->count, x.columns, &tile.rows));
    TOISE_TRY(toise_scratch_matrix(context, own->count, self->center.columns, &sums));
    for (int64_t i = 0; i < own->count; i++) {
        for (int64_t c = 0; c < x.columns; c++) {
            toise_floats_row(tile.rows, i)[c] = narrow(toise_row(x, own->rows[i])[c]);
        }
    }
    const int64_t landmarks = self->landmarks.columns;
    const int64_t first =
        own->block * landmarks + block_start(self->count, self->splits.rows + 1, own->block);
    TOISE_TRY(add_expansion(context, tile, toise_rows(self->coefficients, first, landmarks), sums));
    tile.columns = block_columns(self, own->block);
    TOISE_TRY(add_expansion(context, tile,
                            toise_rows(self->coefficients, first + landmarks, tile.columns.columns),
                            sums));
    for (int64_t i = 0; i < own->count; i++) {
        const toise_matrix result = toise_rows(job->query->result, own->rows[i], 1);
        toise_copy(self->center, result);
        toise_add_scaled(context, sums.columns, self->unit, toise_row(sums, i), result.data);
    }
    return toise_poll(context);
}

/* The regression's own predictions, before they are calibrated. */
static toise_status regress(const ridge_stage *self, toise_context *context, toise_query *query)
{
    const toise_matrix x = query->x;
    const int64_t blocks = self->splits.rows + 1;
    predicting job = {.stage = self, .query = query};
    group **filling; /* For each block, its last group. */
    float *row;
    TOISE_SCRATCH(context, job.groups, x.rows / GROUP + (blocks < x.rows ? blocks : x.rows));
    TOISE_SCRATCH(context, filling, blocks);
    TOISE_SCRATCH(context, row, x.columns);
    int64_t count = 0;
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t c = 0; blocks > 1 && c < x.columns; c++) {
            row[c] = narrow(toise_row(x, i)[c]);
        }
        const int64_t block = find_block(self->splits, row);
        if (!filling[block] || filling[block]->count == GROUP) {
            filling[block] = &job.groups[count++];
            filling[block]->block = block;
        }
        filling[block]->rows[filling[block]->count++] = i;
    }
    const double work = (double)x.rows * (double)(self->landmarks.stride + self->blocks.stride) *
                        (double)(x.columns + 2 * self->center.columns + 20);
    return toise_parallel(context, count, work, predict_group, &job);
}

toise_status predict_numbers(const void *stage, toise_context *context, toise_query *query)
{
    TOISE_TRY(regress(stage, context, query));
    toise_calibrate_numbers(((const ridge_stage *)stage)->number_calibration, query->result);
    return TOISE_OK;
}

toise_status predict_probabilities(const void *stage, toise_context *context, toise_query *query)
{
    TOISE_TRY(regress(stage, context, query));
    toise_calibrate(context, ((const ridge_stage *)stage)->calibration, query->result);
    return TOISE_OK;
}

toise_status predict_classes(const void *stage, toise_context *context, toise_query *query)
{
    toise_query own = *query;
    const int64_t classes = ((const ridge_stage *)stage)->center.columns;
    if (!own.result.data) {
        TOISE_TRY(toise_scratch_matrix(context, own.x.rows, classes, &own.result));
    }
    TOISE_TRY(predict_probabilities(stage, context, &own));
    toise_most_probable(own.result, query->labels);
    return TOISE_OK;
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
    TOISE_TRY(toise_index_search(context, self->index, &lookup));
    toise_sqrt(context, count, query->distances);
    for (int64_t i = 0; query->labels && i < count; i++) {
        query->labels[i] = self->labels ? (int32_t)self->labels[query->rows[i]] : -1;
    }
    return TOISE_OK;
}
