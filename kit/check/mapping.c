/* The laws of a map. */
#include "check.h"

#include <toise/kit/statistics.h>
#include <toise/kit/trainer.h>

enum { ROWS = 12, COLUMNS = 5, CLASSES = 3, DIRECTIONS = 2 };

/* How far the blocks are moved from their start, where many gradients are 0 or alike. */
static const double jitter = 0.1;
/* Results that were rounded to floats agree to this share of the largest. */
static const double float_tolerance = 1e-4;

/* A map that has started, with a batch in both precisions, and the gradient of a cost in Z. */
typedef struct {
    toise_pass pass;
    toise_matrix z_gradient;
    bool in_doubles; /* Which passes to run. */
} sample;

static const toise_mapping *slots_of(const toise_part *map)
{
    return (const toise_mapping *)toise_part_plugin(map);
}

static int64_t size_of(toise_matrix a)
{
    return a.rows * a.columns;
}

static toise_status round_copy(toise_context *context, toise_matrix from, toise_floats *to)
{
    TOISE_TRY(toise_scratch_floats(context, from.rows, from.columns, to));
    toise_to_floats(context, from, *to);
    return TOISE_OK;
}

static toise_status move_blocks(toise_context *context, const toise_pass *pass)
{
    for (int64_t b = 0; b < pass->block_count; b++) {
        const toise_matrix block = pass->blocks[b]->matrix;
        toise_matrix noise;
        if (pass->blocks[b]->rate > 0) {
            TOISE_TRY(check_random(context, block.rows, block.columns, &noise));
            toise_add_scaled(context, size_of(block), jitter / sqrt((double)block.rows), noise.data,
                             block.data);
        }
    }
    return TOISE_OK;
}

static toise_status start(toise_context *context, const toise_part *map, check_record *record,
                          sample *at)
{
    const toise_data *data = NULL;
    toise_column_moments moments;
    TOISE_TRY(check_rows(context, ROWS, COLUMNS, CLASSES, &data));
    TOISE_TRY(check_watch_data(context, record, data));
    TOISE_TRY(toise_measure_columns(context, data->x, &moments));
    *at = (sample){.pass = {.map = map,
                            .inputs = data->x.columns,
                            .data = data,
                            .sample = data->array,
                            .center = moments.mean,
                            .unit = 1 / sqrt(toise_sum(context, data->x.columns, moments.variance)),
                            .row_count = data->x.rows,
                            .prior = 1},
                   .in_doubles = !slots_of(map)->forward};
    toise_pass *pass = &at->pass;
    TOISE_TRY(toise_mapping_start(context, pass));
    TOISE_TRY(move_blocks(context, pass));
    TOISE_TRY(toise_scratch_copy(context, data->x, &pass->double_x));
    toise_subtract_row(data->x, pass->center, pass->double_x);
    toise_scale(context, size_of(data->x), pass->unit, pass->double_x.data);
    TOISE_TRY(round_copy(context, pass->double_x, &pass->x));
    TOISE_TRY(check_watch_matrix(context, record, "x", pass->double_x));
    TOISE_TRY(
        check_watch(context, record, "x", pass->x.data, sizeof(float) * (size_t)size_of(data->x)));
    for (int64_t b = 0; b < pass->block_count; b++) {
        TOISE_TRY(check_watch_matrix(context, record, "a block", pass->blocks[b]->matrix));
    }
    return check_random(context, data->x.rows, pass->outputs, &at->z_gradient);
}

/* Leaves Z in `double_z`, in scratch. */
static toise_status forward(toise_context *context, sample *at)
{
    toise_pass *pass = &at->pass;
    const void *self = toise_part_self(pass->map);
    for (int64_t b = 0; b < pass->block_count; b++) {
        TOISE_TRY(round_copy(context, pass->blocks[b]->matrix, &pass->blocks[b]->value));
    }
    pass->double_z = toise_view(NULL, pass->x.rows, pass->outputs);
    TOISE_TRY(check_room(context, size_of(pass->double_z), &pass->double_z.data));
    if (at->in_doubles) {
        TOISE_TRY(slots_of(pass->map)->forward_doubles(self, context, pass));
    } else {
        TOISE_TRY(round_copy(context, pass->double_z, &pass->z));
        TOISE_TRY(slots_of(pass->map)->forward(self, context, pass));
        toise_from_floats(context, pass->z, pass->double_z);
    }
    return check_filled(context, "the forward pass's z", pass->double_z.data,
                        size_of(pass->double_z));
}

/* Both passes, for the cost z . z_gradient + penalty. It leaves each block's `matrix_gradient`. */
static toise_status evaluate(toise_context *context, sample *at, double *cost)
{
    toise_pass *pass = &at->pass;
    const toise_mapping *slots = slots_of(pass->map);
    TOISE_TRY(forward(context, at));
    *cost = toise_dot(context, size_of(at->z_gradient), pass->double_z.data, at->z_gradient.data);
    for (int64_t b = 0; b < pass->block_count; b++) {
        toise_parameter_block *block = pass->blocks[b];
        if (block->rate > 0) {
            TOISE_TRY(toise_scratch_matrix(context, block->matrix.rows, block->matrix.columns,
                                           &block->matrix_gradient));
            TOISE_TRY(round_copy(context, block->matrix_gradient, &block->gradient));
        }
    }
    TOISE_TRY(toise_scratch_copy(context, at->z_gradient, &pass->double_z_gradient));
    TOISE_TRY(round_copy(context, at->z_gradient, &pass->z_gradient));
    pass->penalty = 0;
    const toise_mapping_slot backward = at->in_doubles ? slots->backward_doubles : slots->backward;
    TOISE_TRY(backward(toise_part_self(pass->map), context, pass));
    for (int64_t b = 0; b < pass->block_count; b++) {
        const toise_parameter_block *block = pass->blocks[b];
        if (!at->in_doubles) {
            toise_from_floats(context, block->gradient, block->matrix_gradient);
        }
        CHECK_THAT(context, toise_is_finite(block->matrix_gradient),
                   "the gradient in the block `%s` is not finite", block->name);
    }
    *cost += pass->penalty;
    return TOISE_OK;
}

static toise_status exercise(toise_context *context, const toise_part *map, check_record *record)
{
    sample at;
    double cost = 0;
    TOISE_TRY(start(context, map, record, &at));
    TOISE_TRY(evaluate(context, &at, &cost));
    check_note(record, &cost, 1);
    for (int64_t b = 0; b < at.pass.block_count; b++) {
        const toise_matrix gradient = at.pass.blocks[b]->matrix_gradient;
        check_note(record, gradient.data, size_of(gradient));
    }
    return TOISE_OK;
}

typedef struct {
    sample *at;
    toise_parameter_block *block;
    toise_matrix direction;
} line;

static toise_status value_along(void *state, toise_context *context, double step, double *value)
{
    const line *along = state;
    const toise_matrix home = along->block->matrix;
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_scratch_copy(context, home, &along->block->matrix));
    toise_add_scaled(context, size_of(home), step, along->direction.data,
                     along->block->matrix.data);
    const toise_status status = evaluate(context, along->at, value);
    along->block->matrix = home;
    return toise_rewind(context, mark, status);
}

static toise_status test_block(toise_context *context, sample *at, toise_parameter_block *block)
{
    const toise_matrix shape = block->matrix;
    const char *what = NULL;
    double cost = 0;
    TOISE_TRY(
        toise_sprintf(context, &what, "the gradient in the block `%s` is wrong", block->name));
    TOISE_TRY(evaluate(context, at, &cost));
    const double *gradient = block->matrix_gradient.data;
    for (int i = 0; i < DIRECTIONS; i++) {
        /* Its columns have a length of about 1, as a step's do. */
        const double length = 1 / sqrt((double)shape.rows);
        line along = {.at = at, .block = block};
        TOISE_TRY(check_random(context, shape.rows, shape.columns, &along.direction));
        toise_scale(context, size_of(shape), length, along.direction.data);
        const check_curve curve = {
            value_along, &along, toise_dot(context, size_of(shape), gradient, along.direction.data),
            length * sqrt(toise_dot(context, size_of(shape), gradient, gradient)),
            .rounded = !at->in_doubles};
        TOISE_TRY(check_taylor(context, what, &curve));
    }
    return TOISE_OK;
}

static toise_status test_gradient(toise_context *context, const toise_part *map, bool in_doubles)
{
    sample at;
    TOISE_TRY(start(context, map, &(check_record){0}, &at));
    at.in_doubles = in_doubles;
    for (int64_t b = 0; b < at.pass.block_count; b++) {
        if (at.pass.blocks[b]->rate > 0) {
            TOISE_TRY(test_block(context, &at, at.pass.blocks[b]));
        }
    }
    return TOISE_OK;
}

static toise_status float_gradient_is_right(toise_context *context, const toise_part *map)
{
    return test_gradient(context, map, false);
}

static toise_status double_gradient_is_right(toise_context *context, const toise_part *map)
{
    return test_gradient(context, map, true);
}

static toise_status treats_rows_alone(toise_context *context, const toise_part *map)
{
    sample all;
    TOISE_TRY(start(context, map, &(check_record){0}, &all));
    TOISE_TRY(forward(context, &all));
    toise_matrix alone;
    TOISE_TRY(toise_scratch_matrix(context, all.pass.row_count, all.pass.outputs, &alone));
    for (int64_t i = 0; i < alone.rows; i++) {
        sample one = all;
        one.pass.x = toise_floats_rows(all.pass.x, i, 1);
        one.pass.double_x = toise_rows(all.pass.double_x, i, 1);
        TOISE_TRY(forward(context, &one));
        toise_copy(one.pass.double_z, toise_rows(alone, i, 1));
    }
    return check_near(context,
                      "a row alone is embedded differently: use nothing of the batch's other rows, "
                      "such as their mean",
                      alone.data, all.pass.double_z.data, size_of(alone), float_tolerance);
}

static toise_status has_the_same_blocks(toise_context *context, const toise_pass *trained)
{
    toise_pass opened = {.map = trained->map, .inputs = trained->inputs};
    TOISE_TRY(toise_mapping_start(context, &opened));
    bool same = opened.block_count == trained->block_count && opened.outputs == trained->outputs;
    for (int64_t b = 0; same && b < opened.block_count; b++) {
        const toise_matrix shape = trained->blocks[b]->matrix;
        same = opened.blocks[b]->matrix.rows == shape.rows &&
               opened.blocks[b]->matrix.columns == shape.columns;
    }
    CHECK_THAT(context, same,
               "start adds other blocks when a stored model opens: let their shapes depend only on "
               "the options, `inputs` and `dims`");
    return TOISE_OK;
}

static toise_status stage_is_the_forward_pass(toise_context *context, const toise_part *map)
{
    sample at;
    toise_matrix staged;
    TOISE_TRY(start(context, map, &(check_record){0}, &at));
    if (!slots_of(map)->affine) {
        TOISE_TRY(has_the_same_blocks(context, &at.pass));
    }
    TOISE_TRY(toise_scratch_matrix(context, at.pass.row_count, at.pass.outputs, &staged));
    TOISE_TRY(
        toise_trained_embed(context, &(toise_trained){.pass = at.pass}, at.pass.data->x, staged));
    toise_scale(context, size_of(staged), 1 / at.pass.gain, staged.data);
    for (int in_doubles = 0; in_doubles < 2; in_doubles++) {
        at.in_doubles = in_doubles;
        if (in_doubles ? slots_of(map)->forward_doubles : slots_of(map)->forward) {
            TOISE_TRY(forward(context, &at));
            TOISE_TRY(check_near(
                context,
                slots_of(map)->affine ? "`affine` gives another map than the forward pass"
                                      : "a model gives other rows than the forward pass: keep all "
                                        "that it needs in blocks",
                staged.data, at.pass.double_z.data, size_of(staged), float_tolerance));
        }
    }
    return TOISE_OK;
}

static const check_law laws[] = {
    {.name = "backward gives the gradient of forward",
     .run = float_gradient_is_right,
     .slot = offsetof(toise_mapping, backward)},
    {.name = "in doubles, the backward pass gives the gradient of the forward pass",
     .run = double_gradient_is_right,
     .slot = offsetof(toise_mapping, backward_doubles)},
    {.name = "a row alone is embedded as in a batch", .run = treats_rows_alone},
    {.name = "a model's stage is the forward pass", .run = stage_is_the_forward_pass},
    {0},
};

const check_suite check_mapping = {"map", exercise, laws};
