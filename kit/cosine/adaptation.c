/* Adapts pretrained vectors: minimises the objective's mean over rows, plus pull |L - start|^2 / 2.
 * The pull keeps what the vectors already know of classes that the training rows do not show. */
#include "supervision/partners.h"

#include <inttypes.h>
#include <toise/kit/blocks.h>
#include <toise/kit/copies.h>
#include <toise/kit/cosine.h>
#include <toise/kit/embedding.h>
#include <toise/kit/floats.h>
#include <toise/kit/supervision.h>
#include <toise/minimize.h>
#include <toise/objective.h>

/* The centre and the start need no more dense rows than this. */
enum { SAMPLED_ROWS = 20000 };

static const char *const usual_optimizer =
    "optimizer.adam{ batch = 1024, rate = 0.08, max_iterations = 150 }";
static const char *const narrowing_optimizer =
    "optimizer.adam{ batch = 1024, rate = 0.16, max_iterations = 150 }";

typedef struct {
    const toise_part *objective;
    double pull;
    const toise_data *data;
    toise_sampler *sampler;
    const double *mean;
    double unit; /* Centred rows times this have a mean squared length of 1. */
    toise_matrix start;

    /* Objects, which each draw replaces. */
    toise_data *batch;
    float *rows; /* The batch's, centred and in that unit. NULL if they are sparse. */
} adapting;

static toise_floats rounded_rows(const adapting *self)
{
    return toise_floats_view(self->rows, self->batch->x.rows, self->batch->x.columns);
}

static toise_status round_block(void *state, toise_context *context, int64_t lane, int64_t first,
                                toise_matrix block)
{
    const adapting *self = state;
    for (int64_t i = 0; i < block.rows; i++) {
        const toise_matrix row = toise_rows(block, i, 1);
        toise_add_scaled(context, row.columns, -1, self->mean, row.data);
        toise_scale(context, row.columns, self->unit, row.data);
        toise_to_floats(context, row, toise_floats_rows(rounded_rows(self), first + i, 1));
    }
    return TOISE_OK;
}

/* Takes over the reference to a batch. */
static toise_status use_batch(toise_context *context, adapting *self, toise_data *batch)
{
    const int64_t entries = batch->x.rows * batch->x.columns;
    toise_release(self->batch);
    self->batch = batch;
    if (toise_array_is_sparse(batch->array)) {
        return TOISE_OK;
    }
    float *rows = toise_object_resize(context, self->rows, entries, sizeof *rows);
    TOISE_TRY(rows ? TOISE_OK : TOISE_NO_MEMORY);
    self->rows = rows;
    return toise_array_visit(context, batch->array, toise_lanes(context, 8 * (double)entries),
                             round_block, self);
}

static toise_status draw(void *state, toise_context *context, int64_t size)
{
    adapting *self = state;
    int64_t *rows = NULL;
    int64_t count = 0;
    toise_data *batch = NULL;
    TOISE_SCRATCH(context, rows, size);
    toise_sampler_draw(context, self->sampler, size, rows, &count);
    TOISE_TRY(toise_data_rows(context, self->data, count, rows, &batch));
    return use_batch(context, self, batch);
}

/* c = X b or X^T b, with X the batch's rows, centred and in their unit. */
static toise_status multiply(toise_context *context, const adapting *self, toise_product product,
                             toise_matrix b, toise_matrix c)
{
    if (!self->rows) {
        TOISE_TRY(toise_array_multiply(context, product, self->batch->array, self->mean, b, c));
        toise_scale(context, c.rows * c.columns, self->unit, c.data);
        return TOISE_OK;
    }
    float *room = toise_scratch_raw(context, (b.rows + c.rows) * c.columns, sizeof *room);
    TOISE_TRY(room ? TOISE_OK : TOISE_NO_MEMORY);
    const toise_floats factor = toise_floats_view(room, b.rows, b.columns);
    const toise_floats result = toise_floats_view(room + b.rows * b.columns, c.rows, c.columns);
    toise_to_floats(context, b, factor);
    toise_floats_multiply(context, product, rounded_rows(self), factor, result);
    toise_from_floats(context, result, c);
    return TOISE_OK;
}

static toise_status evaluate_objective(toise_context *context, const adapting *self, toise_matrix z,
                                       double *cost, toise_matrix gradient)
{
    toise_data *batch = self->batch;
    toise_binding *binding = NULL;
    if (batch->class_count < 2 && !has_tuples(batch)) {
        *cost = 0; /* By chance, the batch has nothing to teach. */
        toise_fill(gradient, 0);
        return TOISE_OK;
    }
    /* The objective would be given a dense copy of the rows. It gets z in their place. */
    toise_array *rows = NULL;
    TOISE_HOLD(context, rows, toise_array_wrap(context, z, NULL, &rows));
    TOISE_HOLD(context, batch, toise_data_embed(context, batch, rows, &batch));
    TOISE_TRY(toise_objective_bind_batch(context, self->objective, batch, z, &binding));
    return toise_objective_evaluate(context, binding, z, cost, gradient);
}

static toise_status evaluate(void *state, toise_context *context, const double *point, double *cost,
                             double *gradient)
{
    adapting *self = state;
    TOISE_TRY(self->batch ? TOISE_OK : use_batch(context, self, toise_retain(self->data)));
    const int64_t rows = self->batch->x.rows;
    const int64_t width = self->start.columns;
    const int64_t count = self->start.rows * width;
    double *room = toise_scratch_raw(context, 2 * rows * width, sizeof *room);
    TOISE_TRY(room ? TOISE_OK : TOISE_NO_MEMORY);
    const toise_matrix z = toise_view(room, rows, width);
    const toise_matrix z_gradient = toise_view(room + rows * width, rows, width);
    TOISE_TRY(multiply(context, self, TOISE_AB, toise_view(point, self->start.rows, width), z));
    TOISE_TRY(evaluate_objective(context, self, z, cost, z_gradient));
    TOISE_TRY(multiply(context, self, TOISE_ATB, z_gradient,
                       toise_view(gradient, self->start.rows, width)));

    const double share = 1 / (double)rows;
    const double pull = self->pull;
    double distance2 = 0;
#pragma omp simd reduction(+ : distance2)
    for (int64_t i = 0; i < count; i++) {
        const double offset = point[i] - self->start.data[i];
        gradient[i] = share * gradient[i] + pull * offset;
        distance2 += offset * offset;
    }
    *cost = share * *cost + pull * distance2 / 2;
    return TOISE_OK;
}

static toise_status sample_rows(toise_context *context, const toise_array *all,
                                toise_array **sample)
{
    if (all->matrix.rows <= SAMPLED_ROWS || toise_array_is_sparse(all)) {
        *sample = toise_retain(all);
        return TOISE_OK;
    }
    int64_t *rows = NULL;
    TOISE_SCRATCH(context, rows, SAMPLED_ROWS);
    toise_sample(toise_stream(context), all->matrix.rows, SAMPLED_ROWS, rows);
    return toise_array_pick(context, all, SAMPLED_ROWS, rows, sample);
}

/* Writes the mean, the unit and the start. */
static toise_status find_start(toise_context *context, adapting *self, double *mean)
{
    const toise_matrix start = self->start;
    toise_array *sample = NULL;
    toise_column_moments moments;
    TOISE_HOLD(context, sample, sample_rows(context, self->data->array, &sample));
    TOISE_TRY(toise_measure_array(context, sample, &moments));
    toise_copy(toise_view(moments.mean, 1, start.rows), toise_view(mean, 1, start.rows));
    double variance = toise_sum(context, start.rows, moments.variance);
    if (start.columns == start.rows) {
        toise_set_identity(start);
    } else {
        toise_axes axes;
        TOISE_TRY(toise_array_axes(context, sample, mean, start.columns, &axes));
        toise_transpose(axes.vectors, toise_columns(start, 0, axes.vectors.rows));
        variance = toise_sum(context, axes.vectors.rows, axes.values);
    }
    self->mean = mean;
    self->unit = variance > 0 ? 1 / sqrt(variance) : 1;
    return TOISE_OK;
}

static toise_status check_width(toise_context *context, int64_t columns, int64_t width)
{
    if (width > columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "dims is %" PRId64 ", but the data have %" PRId64 " columns: lower dims",
                          width, columns);
    }
    /* The map, its start, and the minimiser's matrices. */
    return toise_require_memory(context, 8.0 * sizeof(double) * (double)columns * (double)width,
                                "learning a linear map", "set dims, as in dims = 128");
}

/* The same data over a view of their rows, held in scratch. Its subsets copy no rows. */
static toise_status view_rows(toise_context *context, const toise_data **data)
{
    const toise_matrix x = (*data)->x;
    const toise_lent_rows rows = {.size = sizeof rows,
                                  .type = TOISE_FLOAT64,
                                  .values = x.data,
                                  .rows = x.rows,
                                  .columns = x.columns,
                                  .stride = x.stride};
    toise_array *array = NULL;
    toise_data *view = NULL;
    TOISE_HOLD(context, array, toise_array_lend(context, &rows, (*data)->array, &array));
    TOISE_HOLD(context, view, toise_data_embed(context, *data, array, &view));
    *data = view;
    return TOISE_OK;
}

static toise_status descend(toise_context *context, adapting *self, const toise_part *optimizer,
                            toise_matrix map, toise_map *report)
{
    const toise_problem problem = {.size = sizeof problem,
                                   .state = self,
                                   .evaluate = evaluate,
                                   .kinked = toise_part_is(self->objective, TOISE_KINKED),
                                   .draw = draw,
                                   .row_count = self->data->x.rows};
    TOISE_TRY(self->data->x.data ? view_rows(context, &self->data) : TOISE_OK);
    TOISE_TRY(toise_sampler_new(context, self->data, &self->sampler));
    const toise_status status = toise_minimize_freely(context, optimizer, &problem, map, report);
    toise_release(self->batch);
    toise_release(self->rows);
    return status;
}

/* A narrower map starts further from its goal, so it takes longer steps and is pulled back less. */
static toise_status learn_map(toise_context *context, const toise_adaptation *options,
                              adapting *self, toise_fitting *fitting)
{
    const int64_t columns = fitting->data->x.columns;
    const int64_t width = options->dims ? options->dims : columns;
    const bool narrows = width < columns;
    toise_part *adam = NULL;
    double *mean = NULL;
    toise_matrix map;
    self->pull = options->pull.type == TOISE_NUMBER ? options->pull.number : narrows ? 1e-3 : 1e-2;
    TOISE_HOLD(context, adam,
               toise_part_parse(context, narrows ? narrowing_optimizer : usual_optimizer, &adam));
    TOISE_TRY(check_width(context, columns, width));
    TOISE_SCRATCH(context, mean, columns);
    TOISE_TRY(toise_scratch_matrix(context, columns, width, &self->start));
    toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, find_start(context, self, mean)));

    const toise_part *optimizer = options->optimizer ? options->optimizer : adam;
    TOISE_TRY(toise_scratch_copy(context, self->start, &map));
    mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, descend(context, self, optimizer, map, fitting->report)));
    toise_scale(context, columns * width, self->unit, map.data);
    return toise_add_linear_stage(context, fitting, mean, NULL, &map);
}

static toise_status add_normalization(toise_context *context, toise_fitting *fitting, int64_t width)
{
    toise_part *normalize = NULL;
    toise_array *row = NULL;
    toise_data *data = NULL;
    toise_model *model = NULL;
    TOISE_HOLD(context, normalize, toise_part_parse(context, "normalize", &normalize));
    TOISE_HOLD(context, row, toise_array_new(context, 1, width, &row));
    TOISE_HOLD(context, data, toise_data_from_integers(context, row, NULL, &data));
    TOISE_HOLD(context, model, toise_fit(context, normalize, data, 0, &model));
    return toise_add_model(context, fitting, model);
}

toise_status toise_fit_adaptation(toise_context *context, const void *self,
                                  const toise_part *objective, bool normalize,
                                  toise_fitting *fitting)
{
    const toise_adaptation *options = self;
    adapting state = {.objective = objective, .data = fitting->data};
    TOISE_TRY(toise_check_supervision(context, fitting->data));
    TOISE_TRY(toise_drop_copies(context, &state.data, NULL));
    TOISE_TRY(options->calibrate ? toise_calibrate_matches(context, toise_self_part(self), fitting)
                                 : TOISE_OK);
    TOISE_TRY(learn_map(context, options, &state, fitting));
    if (!normalize) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_warn_of_zero_rows(context, fitting->data->array));
    return add_normalization(context, fitting, state.start.columns);
}
