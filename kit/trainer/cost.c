#include "trainer/cost.h"

#include <string.h>
#include <toise/floats.h>

static const toise_objective *objective_slots(const training_cost *self)
{
    return (const toise_objective *)toise_part_plugin(self->objective);
}

static void scale_floats(double factor, toise_floats from, toise_floats to)
{
    const float rounded = (float)factor;
#pragma omp simd
    for (int64_t i = 0; i < from.rows * from.columns; i++) {
        to.data[i] = rounded * from.data[i];
    }
}

/* Whether Z goes from the map to the objective and back without a copy in doubles. */
static bool stays_in_floats(const training_cost *self)
{
    return !self->batch.in_doubles && !self->rebinds && objective_slots(self)->evaluate_floats;
}

/* Runs the map on the batch. Its backward pass may read its result again, so the gain goes into a
 * copy: in doubles, and in floats if the objective takes those. */
static toise_status embed(toise_context *context, training_cost *self, bool widen)
{
    toise_pass *pass = self->pass;
    const toise_mapping *slots = (const toise_mapping *)toise_part_plugin(pass->map);
    const int64_t rows = self->batch.count;
    pass->z.rows = pass->z_gradient.rows = self->float_z.rows = rows;
    pass->double_z.rows = pass->double_z_gradient.rows = self->z.rows = rows;
    if (self->batch.in_doubles) {
        TOISE_TRY(slots->forward_doubles(toise_part_self(pass->map), context, pass));
        toise_copy(pass->double_z, self->z);
    } else {
        TOISE_TRY(slots->forward(toise_part_self(pass->map), context, pass));
        if (widen) {
            toise_from_floats(context, pass->z, self->z);
        }
    }
    if (widen) {
        toise_scale(context, rows * pass->outputs, pass->gain, self->z.data);
    }
    if (stays_in_floats(self)) {
        scale_floats(pass->gain, pass->z, self->float_z);
    }
    return TOISE_OK;
}

/* Turns the gradient of the objective's sum in Z into that of its mean in the blocks. */
static toise_status go_back(toise_context *context, const training_cost *self)
{
    toise_pass *pass = self->pass;
    const toise_mapping *slots = (const toise_mapping *)toise_part_plugin(pass->map);
    const double factor = pass->gain / (double)self->batch.count;
    pass->penalty = 0;
    if (stays_in_floats(self)) {
        scale_floats(factor, pass->z_gradient, pass->z_gradient);
        return slots->backward(toise_part_self(pass->map), context, pass);
    }
    toise_scale(context, self->batch.count * pass->outputs, factor, pass->double_z_gradient.data);
    if (self->batch.in_doubles) {
        return slots->backward_doubles(toise_part_self(pass->map), context, pass);
    }
    toise_to_floats(context, pass->double_z_gradient, pass->z_gradient);
    return slots->backward(toise_part_self(pass->map), context, pass);
}

static toise_status bind(toise_context *context, const training_cost *self, toise_binding **binding)
{
    const toise_training *training = self->batch.training;
    const toise_matrix z = self->z;
    if (!toise_is_finite(z)) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "the rows that map.%s embeds are not finite",
                          toise_part_plugin(training->map)->name);
    }
    if (toise_part_is(self->objective, TOISE_BINDS_ONCE)) {
        return toise_objective_bind_rows(context, self->objective, training->data, self->batch.rows,
                                         z, binding);
    }
    toise_data *data = self->batch.data;
    if (!training->exact) {
        toise_array *rows = NULL;
        TOISE_HOLD(context, rows,
                   self->rebinds ? toise_array_wrap(context, z, NULL, &rows)
                                 : toise_array_copy(context, z, &rows));
        TOISE_HOLD(context, data, toise_data_embed(context, data, rows, &data));
    }
    if (!self->rebinds) {
        return toise_objective_bind(context, self->objective, data, z, binding);
    }
    const toise_status status =
        toise_objective_bind_batch(context, self->objective, data, z, binding);
    if (status == TOISE_INVALID) {
        return TOISE_FAIL(context, status, "on one of the optimizer's batches: %s",
                          toise_error(context));
    }
    TOISE_TRY(status);
    if (self->binding && (*binding)->parameter_count != self->binding->parameter_count) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "objective.%s must have the same parameters on every batch",
                          objective_slots(self)->name);
    }
    return TOISE_OK;
}

static void set_own_parameters(const training_cost *self, const double *point,
                               toise_binding *binding)
{
    for (int64_t i = 0; i < binding->parameter_count; i++) {
        binding->parameters[i] = point[self->parameters.own_point + i];
    }
}

static toise_status embed_at(toise_context *context, training_cost *self, const double *point)
{
    if (self->embedded_at) {
        memcpy(self->embedded_at, point, (size_t)self->parameters.own_point * sizeof *point);
    }
    TOISE_TRY(parameters_load(context, &self->parameters, point));
    return embed(context, self, self->embedded_at || !stays_in_floats(self));
}

/* The objective's sum over the embedded batch, and its gradient in Z. */
static toise_status score(toise_context *context, const training_cost *self, toise_binding *binding,
                          double *sum)
{
    const toise_pass *pass = self->pass;
    if (stays_in_floats(self)) {
        return toise_objective_evaluate_floats(context, binding, self->float_z, sum,
                                               pass->z_gradient);
    }
    return toise_objective_evaluate(context, binding, self->z, sum, pass->double_z_gradient);
}

toise_status cost_in_place(toise_context *context, training_cost *self, double *sum)
{
    TOISE_TRY(embed(context, self, !stays_in_floats(self)));
    TOISE_TRY(score(context, self, self->binding, sum));
    return go_back(context, self);
}

static toise_status evaluate(void *state, toise_context *context, const double *point, double *cost,
                             double *gradient)
{
    training_cost *self = state;
    const toise_pass *pass = self->pass;
    const double rows = (double)self->batch.count;
    toise_binding *binding = self->binding;
    TOISE_TRY(embed_at(context, self, point));
    if (self->rebinds) {
        TOISE_TRY(bind(context, self, &binding));
    }
    set_own_parameters(self, point, binding);
    TOISE_TRY(score(context, self, binding, cost));
    for (int64_t i = 0; i < binding->parameter_count; i++) {
        gradient[self->parameters.own_tangent + i] = binding->parameter_gradient[i] / rows;
    }
    parameters_aim(&self->parameters, gradient);
    TOISE_TRY(go_back(context, self));
    *cost = *cost / rows + pass->penalty;
    return parameters_collect(context, &self->parameters, point, cost, gradient);
}

static toise_status refresh(void *state, toise_context *context, const double *point, bool last,
                            bool *changed)
{
    training_cost *self = state;
    if (memcmp(self->embedded_at, point, (size_t)self->parameters.own_point * sizeof *point) != 0) {
        TOISE_TRY(embed_at(context, self, point));
    }
    set_own_parameters(self, point, self->binding);
    return toise_objective_refresh(context, self->binding, self->z, last, changed);
}

static toise_status draw(void *state, toise_context *context, int64_t count)
{
    training_cost *self = state;
    if (self->batch_is_unused) {
        self->batch_is_unused = false;
        return TOISE_OK;
    }
    return batches_draw(context, &self->batch, count);
}

static toise_status make_room(toise_context *context, training_cost *self)
{
    toise_pass *pass = self->pass;
    const int64_t rows = self->batch.most_rows;
    if (self->batch.in_doubles) {
        TOISE_TRY(toise_scratch_matrix(context, rows, pass->outputs, &pass->double_z));
    } else {
        TOISE_TRY(toise_scratch_floats(context, rows, pass->outputs, &pass->z));
        TOISE_TRY(toise_scratch_floats(context, rows, pass->outputs, &pass->z_gradient));
    }
    if (stays_in_floats(self)) {
        TOISE_TRY(toise_scratch_floats(context, rows, pass->outputs, &self->float_z));
    } else {
        TOISE_TRY(toise_scratch_matrix(context, rows, pass->outputs, &pass->double_z_gradient));
    }
    return toise_scratch_matrix(context, rows, pass->outputs, &self->z);
}

toise_status cost_bind(toise_context *context, training_cost *self, bool rescale)
{
    toise_pass *pass = self->pass;
    rescale = rescale && objective_slots(self)->start_scale;
    self->rebinds = self->batch.are_drawn && !toise_part_is(self->objective, TOISE_BINDS_ONCE);
    self->batch_is_unused = !rescale;
    if (rescale) {
        pass->gain = 1;
    }
    TOISE_TRY(make_room(context, self));
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, embed(context, self, true)));
    TOISE_TRY(bind(context, self, &self->binding));
    if (!rescale) {
        return TOISE_OK;
    }
    return toise_objective_start_scale(context, self->binding, self->z, &pass->gain);
}

toise_status cost_problem(toise_context *context, training_cost *self, toise_problem *problem)
{
    const parameters *all = &self->parameters;
    const bool refreshes = !self->batch.are_drawn && objective_slots(self)->refresh;
    if (refreshes) {
        TOISE_SCRATCH(context, self->embedded_at, all->own_point);
    }
    bool is_weighted = false;
    for (int64_t b = 0; b < all->space_count; b++) {
        is_weighted = is_weighted || all->weights[b] != 1;
    }
    *problem =
        (toise_problem){.size = sizeof *problem,
                        .block_count = all->space_count,
                        .blocks = all->spaces,
                        .weights = is_weighted ? all->weights : NULL,
                        .isotropic = all->isotropic,
                        .state = self,
                        .evaluate = evaluate,
                        .refresh = refreshes ? refresh : NULL,
                        .kinked = toise_part_is(self->objective, TOISE_KINKED),
                        .rounded = !self->batch.in_doubles || !objective_slots(self)->evaluate,
                        .draw = self->batch.are_drawn ? draw : NULL,
                        .row_count = self->pass->row_count};
    return TOISE_OK;
}
