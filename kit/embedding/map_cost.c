/* The cost is the objective's value for each row, so that neither the steps nor the tolerance
 * depend on the number of rows. A point is that of P, and then the objective's own parameters. */
#include "embedding/map_cost.h"

#include <string.h>
#include <toise/optimizer.h>
#include <toise/random.h>

/* Where nearly all rows are of one class, so may a batch be: its last row then makes way. */
static void ensure_two_classes(toise_context *context, const toise_data *data, int64_t count,
                               int64_t *rows)
{
    const int32_t label = data->labels[rows[0]];
    for (int64_t i = 1; i < count; i++) {
        if (data->labels[rows[i]] != label) {
            return;
        }
    }
    const int64_t other =
        toise_random_below(toise_stream(context), data->x.rows - data->class_sizes[label]);
    rows[count - 1] = data->class_rows[(data->class_start[label + 1] + other) % data->x.rows];
}

static toise_status draw(void *state, toise_context *context, int64_t count)
{
    map_cost *self = state;
    count = count < self->batch_x.rows ? count : self->batch_x.rows;
    toise_sampler_draw(context, self->sampler, count, self->batch, &self->row_count);
    if (self->data->class_count >= 2) {
        ensure_two_classes(context, self->data, self->row_count, self->batch);
    }
    toise_gather(self->x, self->batch, toise_rows(self->batch_x, 0, self->row_count));
    return TOISE_OK;
}

static toise_matrix current_x(const map_cost *self)
{
    return self->sampler ? toise_rows(self->batch_x, 0, self->row_count) : self->x;
}

static toise_matrix current_z(const map_cost *self)
{
    return toise_rows(self->z, 0, self->row_count);
}

static toise_status embed(toise_context *context, map_cost *self, const double *point)
{
    memcpy(self->embedded, point, (size_t)self->space.point_size * sizeof *point);
    TOISE_TRY(toise_space_matrix(context, &self->space, point, self->p.data));
    toise_multiply(context, TOISE_AB, current_x(self), self->p, current_z(self));
    return TOISE_OK;
}

static toise_status bind_batch(toise_context *context, const map_cost *self,
                               toise_binding **binding)
{
    toise_data *batch = NULL;
    if (!toise_is_finite(current_z(self))) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "the embedded rows are not finite");
    }
    TOISE_HOLD(context, batch,
               toise_data_rows(context, self->data, self->row_count, self->batch, &batch));
    const toise_status status =
        toise_objective_bind_batch(context, self->objective, batch, current_z(self), binding);
    if (status == TOISE_INVALID) {
        return TOISE_FAIL(context, status, "on one of the optimizer's batches: %s",
                          toise_error(context));
    }
    TOISE_TRY(status);
    if (self->binding && (*binding)->parameter_count != self->binding->parameter_count) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "objective.%s must have the same parameters on every batch",
                          toise_part_plugin(self->objective)->name);
    }
    return TOISE_OK;
}

static void set_parameters(const map_cost *self, const double *point, toise_binding *binding)
{
    for (int64_t i = 0; i < binding->parameter_count; i++) {
        binding->parameters[i] = point[self->space.point_size + i];
    }
}

static toise_status evaluate(void *state, toise_context *context, const double *point, double *cost,
                             double *gradient)
{
    map_cost *self = state;
    const double rows = (double)self->row_count;
    const toise_matrix z_gradient = toise_rows(self->z_gradient, 0, self->row_count);
    toise_binding *binding = self->binding;
    TOISE_TRY(embed(context, self, point));
    if (self->sampler) {
        TOISE_TRY(bind_batch(context, self, &binding));
    }
    set_parameters(self, point, binding);
    TOISE_TRY(toise_objective_evaluate(context, binding, current_z(self), cost, z_gradient));
    *cost /= rows;
    for (int64_t i = 0; i < binding->parameter_count; i++) {
        gradient[self->space.tangent_size + i] = binding->parameter_gradient[i] / rows;
    }
    toise_fill(self->p_gradient, 0);
    toise_multiply_add(context, TOISE_ATB, 1 / rows, current_x(self), z_gradient, self->p_gradient);
    return toise_space_gradient(context, &self->space, point, self->p_gradient, gradient);
}

static toise_status refresh(void *state, toise_context *context, const double *point, bool last,
                            bool *changed)
{
    map_cost *self = state;
    if (memcmp(self->embedded, point, (size_t)self->space.point_size * sizeof *point) != 0) {
        TOISE_TRY(embed(context, self, point));
    }
    set_parameters(self, point, self->binding);
    return toise_objective_refresh(context, self->binding, self->z, last, changed);
}

/* The rows in each of the optimizer's batches, or all of them. */
static int64_t batch_size(const toise_part *optimizer, int64_t rows)
{
    const toise_value batch = toise_map_get(toise_part_options(optimizer), "batch");
    const bool stochastic = batch.type == TOISE_NUMBER && batch.number >= 1 &&
                            ((const toise_optimizer *)toise_part_plugin(optimizer))->advance;
    return stochastic ? (int64_t)fmin(fmax(batch.number, 3), (double)rows) : rows;
}

/* Pairs and triplets would decide which rows are drawn, so they go unless the objective uses them.
 */
static toise_status drop_unused_tuples(toise_context *context, map_cost *self)
{
    toise_data description = *self->data;
    if (!toise_part_is(self->objective, TOISE_USES_PAIRS)) {
        description.similar = description.dissimilar = (toise_pairs){0};
    }
    if (!toise_part_is(self->objective, TOISE_USES_TRIPLETS)) {
        description.triplets = (toise_triplets){0};
    }
    toise_data *kept = NULL;
    TOISE_HOLD(context, kept, toise_data_new(context, &description, &kept));
    self->data = kept;
    return TOISE_OK;
}

static toise_status open_batches(toise_context *context, map_cost *self)
{
    TOISE_TRY(drop_unused_tuples(context, self));
    TOISE_TRY(toise_sampler_new(context, self->data, &self->sampler));
    TOISE_SCRATCH(context, self->batch, self->row_count);
    TOISE_TRY(toise_scratch_matrix(context, self->row_count, self->x.columns, &self->batch_x));
    return draw(self, context, self->row_count);
}

toise_status map_cost_bind(toise_context *context, map_cost *self, const toise_part *optimizer,
                           double unit, double *scale)
{
    self->row_count = batch_size(optimizer, self->x.rows);
    TOISE_TRY(toise_scratch_matrix(context, self->row_count, self->p.columns, &self->z));
    TOISE_TRY(toise_scratch_matrix(context, self->row_count, self->p.columns, &self->z_gradient));
    TOISE_TRY(toise_scratch_matrix(context, self->p.rows, self->p.columns, &self->p_gradient));
    TOISE_SCRATCH(context, self->embedded, self->space.point_size);
    if (self->row_count < self->x.rows) {
        TOISE_TRY(open_batches(context, self));
    }
    const toise_matrix z = current_z(self);
    toise_multiply(context, TOISE_AB, current_x(self), self->p, z);
    toise_scale(context, z.rows * z.columns, unit, z.data);
    TOISE_TRY(self->sampler
                  ? bind_batch(context, self, &self->binding)
                  : toise_objective_bind(context, self->objective, self->data, z, &self->binding));
    return toise_objective_start_scale(context, self->binding, z, scale);
}

toise_status euclidean_space(toise_context *context, int64_t rows, int64_t columns,
                             toise_space *space)
{
    toise_part *euclidean = NULL;
    TOISE_HOLD(context, euclidean,
               toise_part_new(context, "manifold", "euclidean", toise_nil(), &euclidean));
    return toise_space_of(context, euclidean, rows, columns, space);
}

static toise_status report_parameters(toise_context *context, const toise_binding *binding,
                                      const double *values, toise_map *report)
{
    toise_map *named = NULL;
    TOISE_HOLD(context, named, toise_map_new(context, &named));
    for (int64_t i = 0; i < binding->parameter_count; i++) {
        TOISE_TRY(
            toise_map_set(context, named, binding->parameter_names[i], toise_number(values[i])));
    }
    return toise_map_set(context, report, "parameters", toise_map_value(named));
}

toise_status map_cost_minimize(toise_context *context, map_cost *self, const toise_part *optimizer,
                               toise_map *report)
{
    const int64_t count = self->binding->parameter_count;
    toise_space blocks[2] = {self->space};
    double *point = NULL;
    TOISE_SCRATCH(context, point, self->space.point_size + count);
    TOISE_TRY(toise_space_project(context, &self->space, self->p, point));
    double *parameters = point + self->space.point_size;
    if (count > 0) {
        TOISE_TRY(euclidean_space(context, 1, count, &blocks[1]));
        memcpy(parameters, self->binding->parameters, (size_t)count * sizeof *parameters);
    }
    const toise_problem problem = {.size = sizeof problem,
                                   .block_count = count > 0 ? 2 : 1,
                                   .blocks = blocks,
                                   .state = self,
                                   .evaluate = evaluate,
                                   .refresh = self->sampler ? NULL : refresh,
                                   .kinked = toise_part_is(self->objective, TOISE_KINKED),
                                   .draw = self->sampler ? draw : NULL,
                                   .row_count = self->x.rows};
    TOISE_TRY(toise_minimize(context, optimizer, &problem, point, report));
    TOISE_TRY(toise_space_matrix(context, &self->space, point, self->p.data));
    return count > 0 ? report_parameters(context, self->binding, parameters, report) : TOISE_OK;
}
