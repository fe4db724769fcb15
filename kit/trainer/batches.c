#include "trainer/batches.h"

#include "trainer/loops.h"

#include <toise/floats.h>
#include <toise/kit/blocks.h>
#include <toise/objective.h>
#include <toise/optimizer.h>
#include <toise/row_source.h>

enum {
    FEWEST_ROWS = 3, /* A triplet. */
    RUN = 8,         /* The rows that are drawn together among many classes. */
};

/* Among many classes a row would seldom meet a classmate, so the batch is drawn in runs of rows
 * that follow each other. Either way its rows keep their order. */
static void draw_in_order(toise_context *context, batches *self, int64_t size)
{
    const toise_training *training = self->training;
    const bool crowded =
        training->data->class_count * RUN > size && size + 2 * (int64_t)RUN < training->row_count;
    const int64_t run = crowded ? RUN : 1;
    const int64_t offset = toise_random_below(toise_stream(context), run);
    toise_sample(toise_stream(context), (training->row_count - offset) / run,
                 (size + run - 1) / run, self->rows);
    for (int64_t i = size - 1; i >= 0; i--) {
        self->rows[i] = training->rows[offset + self->rows[i / run] * run + i % run];
    }
    self->count = size;
}

static bool has_one_class(const batches *self)
{
    const int32_t *labels = self->supervision->labels;
    for (int64_t i = 1; i < self->count; i++) {
        if (labels[self->rows[i]] != labels[self->rows[0]]) {
            return false;
        }
    }
    return true;
}

/* Where nearly all rows are of one class, so may a batch be: its last row then makes way. */
static void draw_by_sampler(toise_context *context, batches *self, int64_t size)
{
    const toise_data *data = self->supervision;
    toise_sampler_draw(context, self->sampler, size, self->rows, &self->count);
    if (data->class_count >= 2 && has_one_class(self)) {
        const int32_t label = data->labels[self->rows[0]];
        const int64_t other =
            toise_random_below(toise_stream(context), data->x.rows - data->class_sizes[label]);
        self->rows[self->count - 1] =
            data->class_rows[(data->class_start[label + 1] + other) % data->x.rows];
    }
}

static bool has_supervision(const toise_data *data)
{
    return data->class_count >= 2 || data->targets || data->similar.count > 0 ||
           data->triplets.count > 0;
}

static toise_status describe_batch(toise_context *context, batches *self)
{
    if (toise_part_is(self->training->objective, TOISE_BINDS_ONCE)) {
        return TOISE_OK;
    }
    toise_release(self->data);
    self->data = NULL;
    if (!self->rows) {
        self->data = toise_retain(self->supervision);
        return TOISE_OK;
    }
    return toise_data_rows(context, self->supervision, self->count, self->rows, &self->data);
}

/* Draws again after a batch of nothing but dissimilar pairs or of one class. The sampler visits
 * every pair in turn, so it comes to a similar one. */
static toise_status choose_rows(toise_context *context, batches *self, int64_t size)
{
    const toise_data *all = self->supervision;
    int64_t tries = has_supervision(all) ? all->x.rows + all->dissimilar.count : 1;
    do {
        if (self->sampler) {
            draw_by_sampler(context, self, size);
        } else {
            draw_in_order(context, self, size);
        }
        TOISE_TRY(describe_batch(context, self));
    } while (self->data && !has_supervision(self->data) && --tries > 0);
    return TOISE_OK;
}

/* Writes row i of the batch as the map sees it. `later` is a row that will soon be needed. */
static void store_row(const toise_context *context, const batches *self, int64_t i,
                      toise_matrix row, const double *later)
{
    const toise_pass *pass = self->pass;
    if (self->in_doubles) {
        const toise_matrix seen = toise_rows(pass->double_x, i, 1);
        toise_subtract_row(row, pass->center, seen);
        toise_scale(context, seen.columns, pass->unit, seen.data);
    } else {
        TOISE_SIMD_SELECT(context, trainer_loops)
            ->round_row(row.columns, row.data, pass->center, pass->unit, later,
                        toise_floats_row(pass->x, i));
    }
}

static toise_status store_block(void *state, toise_context *context, int64_t lane, int64_t first,
                                toise_matrix block)
{
    for (int64_t i = 0; i < block.rows; i++) {
        store_row(context, state, first + i, toise_rows(block, i, 1), toise_row(block, i));
    }
    return TOISE_OK;
}

/* Row i of the batch, in data that are dense. */
static toise_matrix dense_row(const batches *self, int64_t i)
{
    return toise_rows(self->training->data->x, self->rows ? self->rows[i] : i, 1);
}

typedef struct {
    const batches *batch;
    int64_t lanes;
} dense_job;

static toise_status store_dense_lane(void *state, toise_context *context, int64_t lane)
{
    enum { ROWS_AHEAD = 2 };
    const dense_job *job = state;
    const batches *self = job->batch;
    const int64_t end = self->count * (lane + 1) / job->lanes;
    for (int64_t i = self->count * lane / job->lanes; i < end; i++) {
        const int64_t later = i + ROWS_AHEAD < end ? i + ROWS_AHEAD : i;
        store_row(context, self, i, dense_row(self, i), dense_row(self, later).data);
    }
    return TOISE_OK;
}

static bool stays_sparse(const batches *self)
{
    return self->in_doubles && toise_part_is(self->training->map, TOISE_TAKES_SPARSE) &&
           toise_array_is_sparse(self->training->data->array);
}

toise_status batches_reload(toise_context *context, batches *self)
{
    toise_pass *pass = self->pass;
    const toise_array *all = self->training->data->array;
    pass->x.rows = pass->double_x.rows = self->count;
    pass->document_rows = self->data ? self->data->document_count : 0;
    if (pass->held_rows.data) {
        if (self->rows) {
            toise_gather(pass->held_rows, self->rows, pass->double_x);
        }
        return TOISE_OK;
    }
    const double work = 8 * (double)self->count * (double)pass->inputs;
    const int64_t lanes = toise_lanes(context, work);
    if (all->matrix.data) {
        return toise_parallel(context, lanes, work, store_dense_lane, &(dense_job){self, lanes});
    }
    if (self->rows) {
        toise_array *picked = NULL;
        TOISE_HOLD(context, picked,
                   toise_array_pick(context, all, self->count, self->rows, &picked));
        all = picked;
    }
    if (stays_sparse(self)) {
        toise_release(pass->sparse);
        pass->sparse = toise_retain(all);
        return TOISE_OK;
    }
    return toise_array_visit(context, all, lanes, store_block, self);
}

toise_status batches_draw(toise_context *context, batches *self, int64_t size)
{
    size = size < FEWEST_ROWS ? FEWEST_ROWS : size;
    TOISE_TRY(choose_rows(context, self, size < self->most_rows ? size : self->most_rows));
    return batches_reload(context, self);
}

/* The rows in each of the optimizer's batches, or all of them. */
static int64_t batch_size(const toise_part *optimizer, int64_t rows)
{
    const toise_value batch = toise_map_get(toise_part_options(optimizer), "batch");
    const bool stochastic = batch.type == TOISE_NUMBER && batch.number >= 1 &&
                            ((const toise_optimizer *)toise_part_plugin(optimizer))->advance;
    return stochastic ? (int64_t)toise_clamp(batch.number, FEWEST_ROWS, (double)rows) : rows;
}

/* Pairs and triplets would decide which rows are drawn, so they go unless the objective uses them.
 */
static toise_status drop_unused_tuples(toise_context *context, batches *self)
{
    const toise_part *objective = self->training->objective;
    toise_data description = *self->supervision;
    if (!toise_part_is(objective, TOISE_USES_PAIRS)) {
        description.similar = description.dissimilar = (toise_pairs){0};
    }
    if (!toise_part_is(objective, TOISE_USES_TRIPLETS)) {
        description.triplets = (toise_triplets){0};
    }
    toise_data *kept = NULL;
    TOISE_HOLD(context, kept, toise_data_new(context, &description, &kept));
    self->supervision = kept;
    return TOISE_OK;
}

/* The objective will get Z in place of the columns, so a batch need not copy them. */
static toise_status drop_columns(toise_context *context, batches *self)
{
    toise_array *zeros = NULL;
    toise_data *bare = NULL;
    TOISE_HOLD(context, zeros, toise_array_new(context, self->supervision->x.rows, 1, &zeros));
    TOISE_HOLD(context, bare, toise_data_embed(context, self->supervision, zeros, &bare));
    self->supervision = bare;
    return TOISE_OK;
}

static toise_status make_room(toise_context *context, batches *self)
{
    toise_pass *pass = self->pass;
    if (!self->in_doubles) {
        return toise_scratch_floats(context, self->most_rows, pass->inputs, &pass->x);
    }
    if (pass->held_rows.data && !self->rows) {
        pass->double_x = pass->held_rows;
        return TOISE_OK;
    }
    if (stays_sparse(self)) {
        return TOISE_OK;
    }
    return toise_scratch_matrix(context, self->most_rows, pass->inputs, &pass->double_x);
}

toise_status batches_open(toise_context *context, const toise_training *training, toise_pass *pass,
                          bool in_doubles, batches *self)
{
    const int64_t size = batch_size(training->optimizer, pass->row_count);
    *self = (batches){.training = training,
                      .pass = pass,
                      .in_doubles = in_doubles,
                      .are_drawn = size < pass->row_count,
                      .most_rows = size,
                      .supervision = training->data,
                      .count = size};
    if (self->are_drawn || training->rows) {
        TOISE_SCRATCH(context, self->rows, size);
    }
    TOISE_TRY(make_room(context, self));
    if (!training->exact && !toise_part_is(training->objective, TOISE_BINDS_ONCE)) {
        TOISE_TRY(drop_columns(context, self));
    }
    if (self->are_drawn && !training->rows) {
        TOISE_TRY(drop_unused_tuples(context, self));
        TOISE_TRY(toise_sampler_new(context, self->supervision, &self->sampler));
    }
    if (self->are_drawn) {
        return batches_draw(context, self, size);
    }
    if (training->rows) {
        memcpy(self->rows, training->rows, (size_t)size * sizeof *self->rows);
    }
    TOISE_TRY(describe_batch(context, self));
    return batches_reload(context, self);
}

void batches_close(batches *self)
{
    toise_release(self->data);
    if (self->pass) {
        toise_release(self->pass->sparse);
        self->pass->sparse = NULL;
    }
}
