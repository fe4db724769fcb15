/* Multiple-metric LMNN (Weinberger and Saul, 2009). After LMNN's map, each class c gets a square
 * map A_c under which distances to its rows are measured. They are trained together on LMNN's loss,
 * which keeps them comparable, plus lambda |A_c - I|^2, which keeps a small class near the shared
 * metric. */
#include "local_maps.h"
#include <toise/kit/copies.h>
#include <toise/kit/embedding.h>
#include <toise/kit/margins.h>

#include <toise/minimize.h>

typedef struct {
    toise_embedding_options embedding;
    int64_t k;
    double push;
    toise_value passes;
    double lambda;
} mm_lmnn;

static const toise_option options[] = {
    TOISE_MARGIN_OPTIONS(mm_lmnn),
    TOISE_PASSES_OPTION(mm_lmnn),
    TOISE_RANGE(mm_lmnn, lambda, 10, 0, INFINITY, "Holds each class's metric near the shared one"),
    TOISE_EMBEDDING_OPTIONS,
    {0},
};

typedef struct {
    const toise_data *data; /* Under the shared map, and sorted by class. */
    double lambda;
    toise_margins *loss;
    toise_matrix own; /* Each row under its own class's map. */
    toise_matrix z;   /* Every row under one class's map. */
    toise_matrix gradient;
} training;

static toise_matrix rows_of_class(const toise_data *data, toise_matrix all, int64_t label)
{
    return toise_rows(all, data->class_start[label], data->class_sizes[label]);
}

static double add_penalty(double lambda, toise_matrix maps, toise_matrix gradient)
{
    double penalty = 0;
    for (int64_t i = 0; i < maps.rows; i++) {
        for (int64_t j = 0; j < maps.columns; j++) {
            const double change = toise_row(maps, i)[j] - (i % maps.columns == j);
            penalty += lambda * change * change;
            toise_row(gradient, i)[j] += 2 * lambda * change;
        }
    }
    return penalty;
}

static toise_status evaluate(void *state, toise_context *context, const double *point, double *cost,
                             double *tangent)
{
    training *self = state;
    const toise_data *data = self->data;
    const toise_matrix x = data->x;
    const toise_matrix maps = toise_view(point, data->class_count * x.columns, x.columns);
    const toise_matrix gradient = toise_view(tangent, maps.rows, maps.columns);
    for (int64_t c = 0; c < data->class_count; c++) {
        toise_multiply(context, TOISE_AB, rows_of_class(data, x, c), map_of_class(maps, c),
                       rows_of_class(data, self->own, c));
    }
    *cost = toise_margins_start(context, self->loss, self->own);

    /* The rows of each class as impostors. */
    for (int64_t c = 0; c < data->class_count; c++) {
        toise_multiply(context, TOISE_AB, x, map_of_class(maps, c), self->z);
        toise_fill(self->gradient, 0);
        TOISE_TRY(toise_pair_sum_load(context, self->loss->pairs, self->z));
        TOISE_TRY(toise_pair_sum_run_range(context, self->loss->pairs, data->class_start[c],
                                           data->class_sizes[c], toise_margins_weigh, self->loss,
                                           cost, self->gradient));
        toise_multiply(context, TOISE_ATB, x, self->gradient, map_of_class(gradient, c));
    }

    /* And as targets. */
    toise_fill(self->gradient, 0);
    toise_margins_finish(self->loss, self->own, self->gradient);
    for (int64_t c = 0; c < data->class_count; c++) {
        toise_multiply_add(context, TOISE_ATB, 1, rows_of_class(data, x, c),
                           rows_of_class(data, self->gradient, c), map_of_class(gradient, c));
    }
    *cost = (*cost + add_penalty(self->lambda, maps, gradient)) / (double)x.rows;
    toise_scale(context, maps.rows * maps.columns, 1 / (double)x.rows, tangent);
    return TOISE_OK;
}

static toise_status train(toise_context *context, const mm_lmnn *given, toise_fitting *fitting,
                          toise_matrix rows, toise_matrix maps)
{
    toise_array *array;
    toise_data *embedded;
    toise_data *sorted;
    const toise_data *data = fitting->data;
    TOISE_TRY(toise_drop_copies(context, &data, &rows));
    TOISE_HOLD(context, array, toise_array_copy(context, rows, &array));
    TOISE_HOLD(context, embedded, toise_data_embed(context, data, array, &embedded));
    TOISE_HOLD(context, sorted,
               toise_data_rows(context, embedded, rows.rows, embedded->class_rows, &sorted));
    training self = {.data = sorted, .lambda = given->lambda};
    TOISE_TRY(toise_margins_new(context, sorted, sorted->x, given->k, given->push, &self.loss));
    TOISE_TRY(toise_margins_choose(context, self.loss, sorted->x));
    TOISE_TRY(toise_scratch_copy(context, rows, &self.own));
    TOISE_TRY(toise_scratch_copy(context, rows, &self.z));
    TOISE_TRY(toise_scratch_copy(context, rows, &self.gradient));
    const toise_problem problem = {
        .size = sizeof problem, .state = &self, .evaluate = evaluate, .kinked = true};
    return toise_minimize_freely(context, given->embedding.optimizer, &problem, maps,
                                 fitting->report);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const mm_lmnn *given = self;
    const toise_data *data = fitting->data;
    const double widest = (double)toise_embedding_width(&given->embedding, data->x);
    TOISE_TRY(toise_require_memory(context, 80 * (double)data->class_count * widest * widest,
                                   "a metric for each class",
                                   "set dims, or reduce the columns with pca first"));
    const toise_part *objective;
    toise_embedding shared;
    TOISE_TRY(toise_objective_of(context, self, "lmnn", &objective));
    TOISE_TRY(toise_learn_embedding(context, &given->embedding, objective, fitting, &shared));
    const int64_t width = shared.z.columns;
    toise_scale(context, data->x.columns * width, shared.scale, shared.components.data);
    TOISE_TRY(toise_add_linear_stage(context, fitting, shared.mean, NULL, &shared.components));

    toise_matrix maps;
    TOISE_TRY(toise_scratch_matrix(context, data->class_count * width, width, &maps));
    for (int64_t c = 0; c < data->class_count; c++) {
        toise_set_identity(map_of_class(maps, c));
    }
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, train(context, given, fitting, shared.z, maps)));
    return local_maps_add_stage(context, fitting, shared.z, maps, given->k);
}

TOISE_LEARNER(mm_lmnn, .help = "LMNN with a metric for each class; it predicts",
              .flags = TOISE_NEEDS_LABELS, .options = options, .fit = fit,
              .stage_size = sizeof(local_maps), .open = local_maps_open, TOISE_VOTERS_SLOTS,
              .distance = local_maps_distance);
