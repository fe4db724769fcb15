/* The trainer's cost, minimised a step at a time in single precision. */
#include "trainer/cost.h"
#include "trainer/flat_map.h"
#include "trainer/loops.h"

/* The shares of Adam's two moments that are kept from step to step. */
static const double momentum = 0.9;
static const double smoothing = 0.99;

const trainer_loop_table trainer_loops_reference = TRAINER_LOOPS;

struct toise_descent {
    toise_training training;
    toise_pass pass;
    training_cost cost;
    update arrays;    /* The map's parameters, and then the objective's. */
    int64_t map_size; /* How many are the map's. */
    int64_t steps;
};

/* The map starts from the first batch, as if that were all the data. */
static toise_status start_map(toise_context *context, toise_descent *self, toise_floats x)
{
    const toise_training *training = &self->training;
    toise_array *sample = NULL;
    toise_data *data = NULL;
    double *center = NULL;
    TOISE_SCRATCH(context, center, x.columns);
    TOISE_HOLD(context, sample, toise_array_new(context, x.rows, x.columns, &sample));
    toise_from_floats(context, x, sample->matrix);
    TOISE_HOLD(
        context, data,
        toise_data_new(context, &(toise_data){.size = sizeof *data, .array = sample}, &data));
    self->pass = (toise_pass){.map = training->map,
                              .inputs = x.columns,
                              .dims = training->dims,
                              .x = x,
                              .data = data,
                              .sample = sample,
                              .center = center,
                              .unit = 1,
                              .row_count = training->data->x.rows};
    return start_flat_map(context, &self->pass, &self->map_size);
}

/* Moves the blocks into new arrays, which have room for `own` more parameters. */
static toise_status lay_out(toise_context *context, toise_descent *self, int64_t own)
{
    update *arrays = &self->arrays;
    TOISE_SCRATCH(context, arrays->values, self->map_size + own);
    TOISE_SCRATCH(context, arrays->means, self->map_size + own);
    TOISE_SCRATCH(context, arrays->gradient, self->map_size + own);
    TOISE_SCRATCH(context, arrays->momenta, self->map_size + own);
    TOISE_SCRATCH(context, arrays->squares, self->map_size + own);
    for (int64_t b = 0, first = 0; b < self->pass.block_count; b++) {
        toise_parameter_block *block = self->pass.blocks[b];
        const toise_matrix shape = block->matrix;
        block->value = toise_floats_view(arrays->values + first, shape.rows, shape.columns);
        block->gradient = toise_floats_view(arrays->gradient + first, shape.rows, shape.columns);
        toise_to_floats(context, block->matrix, block->value);
        first += shape.rows * shape.columns;
    }
    toise_to_floats(context, toise_view(self->cost.binding->parameters, 1, own),
                    toise_floats_view(arrays->values + self->map_size, 1, own));
    memcpy(arrays->means, arrays->values, (size_t)(self->map_size + own) * sizeof(float));
    return TOISE_OK;
}

toise_status toise_descent_start(toise_context *context, const toise_training *training,
                                 toise_floats x, const int64_t *rows, toise_descent **descent)
{
    toise_descent *self = NULL;
    TOISE_SCRATCH(context, self, 1);
    toise_copy_sized(&self->training, sizeof self->training, training);
    const toise_part *objective = self->training.objective;
    TOISE_TRY(toise_part_expect(context, objective, "objective"));
    if (!toise_part_is(objective, TOISE_BINDS_ONCE)) {
        return TOISE_FAIL(context, TOISE_INVALID, "objective.%s lacks the flag binds_once",
                          toise_part_plugin(objective)->name);
    }
    TOISE_TRY(start_map(context, self, x));
    self->cost = (training_cost){.objective = objective,
                                 .pass = &self->pass,
                                 .batch = {.training = &self->training,
                                           .most_rows = x.rows,
                                           .count = x.rows,
                                           .rows = (int64_t *)rows}};
    for (int64_t b = 0; b < self->pass.block_count; b++) {
        toise_parameter_block *block = self->pass.blocks[b];
        TOISE_TRY(toise_scratch_floats(context, block->matrix.rows, block->matrix.columns,
                                       &block->value));
        toise_to_floats(context, block->matrix, block->value);
    }
    TOISE_TRY(cost_bind(context, &self->cost, false));
    *descent = self;
    return lay_out(context, self, self->cost.binding->parameter_count);
}

static void move_parameters(const toise_context *context, toise_descent *self,
                            const toise_descent_step *step)
{
    const trainer_loop_table *loops = TOISE_SIMD_SELECT(context, trainer_loops);
    const toise_binding *binding = self->cost.binding;
    update change = self->arrays;
    self->steps++;
    change.mean_share = (float)step->mean_share;
    change.momentum_share = (float)toise_adam_share(momentum, self->steps);
    change.square_share = (float)toise_adam_share(smoothing, self->steps);
    int64_t first = 0;
    for (int64_t b = 0; b < self->pass.block_count; b++) {
        const toise_parameter_block *block = self->pass.blocks[b];
        const toise_floats shape = block->value;
        const double rate = step->rate * block->rate;
        change.step = (float)(rate / sqrt((double)shape.rows));
        change.kept = shape.rows > 1 ? (float)exp(-rate * step->decay) : 1;
        loops->update_parameters(change, first, first + shape.rows * shape.columns);
        first += shape.rows * shape.columns;
    }
    for (int64_t i = 0; i < binding->parameter_count; i++) {
        change.gradient[first + i] = (float)(binding->parameter_gradient[i] / (double)step->x.rows);
    }
    change.step = (float)step->rate;
    change.kept = 1;
    loops->update_parameters(change, first, first + binding->parameter_count);
    for (int64_t i = 0; i < binding->parameter_count; i++) {
        binding->parameters[i] = change.values[first + i];
    }
}

toise_status toise_descend(toise_context *context, toise_descent *self,
                           const toise_descent_step *given)
{
    toise_descent_step step;
    toise_copy_sized(&step, sizeof step, given);
    if (step.x.columns != self->pass.inputs || step.x.rows > self->cost.batch.most_rows) {
        return TOISE_FAIL(context, TOISE_INVALID, "a batch does not have the shape of the first");
    }
    self->pass.x = step.x;
    self->cost.batch.count = step.x.rows;
    self->cost.binding->rows = step.rows;
    double cost = 0;
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, cost_in_place(context, &self->cost, &cost)));
    if (!isfinite(cost)) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "the cost is not finite: lower the rate");
    }
    move_parameters(context, self, &step);
    return toise_poll(context);
}

const float *toise_descent_mean(const toise_descent *self)
{
    return self->arrays.means;
}
