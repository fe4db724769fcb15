/* One training, from start to end. The map sees rows of a fixed size, so that neither the
 * optimizer's steps nor its tolerance depend on the data's units. */
#include "trainer/cost.h"

#include <toise/kit/blocks.h>
#include <toise/row_source.h>

/* A linear map may start from the principal axes, which need no more dense rows than this. Another
 * needs only the moments, and all the rows give those as soon as a copy of some would. */
enum { SAMPLED_ROWS = 20000 };

static toise_status sample_rows(toise_context *context, const toise_array *all,
                                const toise_array **sample)
{
    if (all->matrix.rows <= SAMPLED_ROWS || toise_array_is_sparse(all)) {
        return TOISE_OK;
    }
    int64_t *rows = NULL;
    toise_array *picked = NULL;
    TOISE_SCRATCH(context, rows, SAMPLED_ROWS);
    toise_sample(toise_stream(context), all->matrix.rows, SAMPLED_ROWS, rows);
    TOISE_TRY(toise_array_pick(context, all, SAMPLED_ROWS, rows, &picked));
    toise_release(*sample);
    *sample = picked;
    return TOISE_OK;
}

/* Finds what the caller has left out of `center` and `unit`. */
static toise_status measure_rows(toise_context *context, toise_pass *pass)
{
    toise_column_moments moments;
    if (!pass->exact && ((const toise_mapping *)toise_part_plugin(pass->map))->affine) {
        TOISE_TRY(sample_rows(context, pass->data->array, &pass->sample));
    }
    TOISE_TRY(toise_measure_array(context, pass->sample, &moments));
    const double variance = toise_sum(context, pass->inputs, moments.variance);
    if (!isfinite(variance)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the data are too large to square: divide them by a constant first");
    }
    if (!pass->center) {
        pass->center = moments.mean;
    }
    if (pass->unit == 0) {
        pass->unit = variance > 0 ? 1 / sqrt(variance) : 1;
    }
    return TOISE_OK;
}

static toise_status start_map(toise_context *context, toise_pass *pass)
{
    pass->sample = toise_retain(pass->data->array);
    toise_status status = TOISE_OK;
    if (!pass->center || pass->unit == 0) {
        status = measure_rows(context, pass);
    }
    if (status == TOISE_OK) {
        status = toise_mapping_start(context, pass);
    }
    toise_release(pass->sample);
    pass->sample = NULL;
    return status;
}

static bool runs_in_doubles(const toise_training *training)
{
    const toise_mapping *slots = (const toise_mapping *)toise_part_plugin(training->map);
    const bool sparse = toise_part_is(training->map, TOISE_TAKES_SPARSE) &&
                        toise_array_is_sparse(training->data->array);
    return !slots->forward || (slots->forward_doubles && (training->exact || sparse));
}

static toise_status hold_rows(toise_context *context, toise_pass *pass)
{
    const toise_matrix x = pass->data->x;
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.columns, &pass->held_rows));
    toise_subtract_row(x, pass->center, pass->held_rows);
    toise_scale(context, x.rows * x.columns, pass->unit, pass->held_rows.data);
    return TOISE_OK;
}

static toise_status report_parameters(toise_context *context, const toise_binding *binding,
                                      double *values, toise_map *report)
{
    toise_map *named = NULL;
    TOISE_HOLD(context, named, toise_map_new(context, &named));
    for (int64_t i = 0, first = 0; first < binding->parameter_count; i++) {
        const char *name = binding->parameter_names[i];
        if (toise_named_size(binding, i) == 1) {
            TOISE_TRY(toise_map_set(context, named, name, toise_number(values[first])));
        } else {
            const toise_matrix shape = binding->parameter_shapes[i];
            TOISE_TRY(toise_map_set_matrix(context, named, name,
                                           toise_view(values + first, shape.rows, shape.columns)));
        }
        first += toise_named_size(binding, i);
    }
    return toise_map_set(context, report, "parameters", toise_map_value(named));
}

/* `own` becomes a new array of the objective's parameters, if it has any. */
static toise_status minimize(toise_context *context, const toise_training *training,
                             training_cost *cost, toise_array **own)
{
    parameters *all = &cost->parameters;
    toise_problem problem;
    TOISE_TRY(parameters_open(context, cost->pass, cost->binding, all));
    if (all->space_count == 0) {
        return TOISE_OK;
    }
    TOISE_TRY(cost_problem(context, cost, &problem));
    TOISE_TRY(toise_minimize(context, training->optimizer, &problem, all->point, training->report));
    TOISE_TRY(parameters_keep(context, all));
    const toise_matrix values =
        toise_view(all->point + all->own_point, 1, cost->binding->parameter_count);
    if (values.columns == 0) {
        return TOISE_OK;
    }
    if (training->report && cost->binding->parameter_names) {
        TOISE_TRY(report_parameters(context, cost->binding, values.data, training->report));
    }
    return toise_array_copy(context, values, own);
}

static toise_status learn(toise_context *context, const toise_training *training,
                          training_cost *cost, toise_array **own)
{
    toise_pass *pass = cost->pass;
    const toise_mapping *slots = (const toise_mapping *)toise_part_plugin(pass->map);
    const bool in_doubles = runs_in_doubles(training);
    const bool preconditions =
        slots->precondition && training->exact && in_doubles && pass->data->x.data;
    cost->parameters = (parameters){.in_floats = !in_doubles, .pull = training->pull};
    if (preconditions) {
        TOISE_TRY(hold_rows(context, pass));
    }
    TOISE_TRY(prepare_blocks(context, pass, !in_doubles));
    TOISE_TRY(batches_open(context, training, pass, in_doubles, &cost->batch));
    TOISE_TRY(cost_bind(context, cost, training->unit == 0));
    if (preconditions) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark,
                               slots->precondition(toise_part_self(pass->map), context, pass)));
        TOISE_TRY(batches_reload(context, &cost->batch));
    }
    return minimize(context, training, cost, own);
}

static toise_status check_training(toise_context *context, const toise_training *training)
{
    TOISE_TRY(toise_part_expect(context, training->map, "map"));
    TOISE_TRY(toise_part_expect(context, training->objective, "objective"));
    TOISE_TRY(toise_part_expect(context, training->optimizer, "optimizer"));
    const toise_data *data = training->data;
    if (!data || data->x.rows < 1 || data->x.columns < 1 || data->has_missing ||
        (training->rows && training->row_count < 1)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a training needs rows and columns, without missing values");
    }
    for (int64_t i = 0; training->rows && i < training->row_count; i++) {
        if (training->rows[i] < 0 || training->rows[i] >= data->x.rows) {
            return TOISE_FAIL(context, TOISE_INVALID, "a training's `rows` must be the data's");
        }
    }
    return TOISE_OK;
}

toise_status toise_train(toise_context *context, const toise_training *given,
                         toise_trained **trained)
{
    toise_training training;
    toise_copy_sized(&training, sizeof training, given);
    TOISE_TRY(check_training(context, &training));
    toise_trained *made = NULL;
    TOISE_SCRATCH(context, made, 1);
    made->pass =
        (toise_pass){.map = training.map,
                     .inputs = training.data->x.columns,
                     .dims = training.dims,
                     .dims_are_advice = training.dims == 0,
                     .data = training.data,
                     .center = training.center,
                     .unit = training.unit,
                     .row_count = training.rows ? training.row_count : training.data->x.rows,
                     .exact = training.exact,
                     .prior = training.prior,
                     .manifold = training.manifold,
                     .code_columns = training.code_columns,
                     .code_axes = training.code_axes};
    if (training.dims == 0) {
        TOISE_TRY(
            toise_objective_width(context, training.objective, training.data, &made->pass.dims));
    }
    TOISE_TRY(start_map(context, &made->pass));

    /* The batches live in a copy of the pass, so that the result points to none of their memory. */
    toise_pass working = made->pass;
    training_cost cost = {.objective = training.objective, .pass = &working};
    toise_array *own = NULL;
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = learn(context, &training, &cost, &own);
    batches_close(&cost.batch);
    TOISE_TRY(toise_rewind(context, mark, status));
    made->pass.gain = working.gain;
    for (int64_t b = 0; b < working.block_count; b++) {
        toise_parameter_block *block = working.blocks[b];
        block->value = block->gradient = (toise_floats){0};
        block->matrix_gradient = (toise_matrix){0};
    }
    if (own) {
        TOISE_TRY(toise_hold(context, own));
        made->parameter_count = own->matrix.columns;
        made->parameters = own->matrix.data;
    }
    *trained = made;
    return TOISE_OK;
}
