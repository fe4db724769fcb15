/* What the learners that minimise an objective share, on top of the trainer. */
#include <toise/kit/embedding.h>
#include <toise/kit/pairs.h>

#include "trainer/parameters.h"

#include <toise/kit/copies.h>
#include <toise/kit/statistics.h>
#include <toise/kit/trainer.h>

int64_t toise_embedding_width(const toise_embedding_options *options, toise_matrix x)
{
    if (options->dims) {
        return options->dims;
    }
    /* n rows span fewer than n axes, so a free map needs no more columns than that. */
    const bool is_free = toise_part_is(options->manifold, TOISE_UNCONSTRAINED);
    return is_free && x.rows < x.columns ? x.rows : x.columns;
}

toise_status toise_require_map_memory(toise_context *context, int64_t rows, int64_t columns,
                                      int64_t width)
{
    /* The rows and their embedding; the minimiser's dozen matrices. */
    const double doubles =
        (double)rows * (double)(columns + 4 * width) + 12 * (double)columns * (double)width;
    return toise_require_memory(context, 8 * doubles, "learning a linear map",
                                "set dims, or reduce the columns with pca first");
}

/* The map's factor, if it would take the matrix off its manifold; otherwise 1. */
static double outer_scale(const toise_trained *trained)
{
    return trained->pass.fixed_size ? trained->pass.unit * trained->pass.gain : 1;
}

static toise_trained without_outer_scale(const toise_trained *trained)
{
    toise_trained bare = *trained;
    if (bare.pass.fixed_size) {
        bare.pass.unit = bare.pass.gain = 1;
    }
    return bare;
}

static toise_status train(toise_context *context, const toise_embedding_options *options,
                          const toise_part *objective, toise_fitting *fitting,
                          toise_trained **trained)
{
    toise_training training = {.size = sizeof training,
                               .map = options->map,
                               .objective = objective,
                               .optimizer = options->optimizer,
                               .data = fitting->data,
                               .report = fitting->report,
                               .exact = true,
                               .dims = options->dims,
                               .manifold = options->manifold};
    TOISE_TRY(toise_drop_copies(context, &training.data, NULL));
    TOISE_TRY(toise_require_classmates(context, fitting->data, toise_part_plugin(objective)->name));
    TOISE_TRY(toise_check_units(context, fitting->data));
    TOISE_TRY(toise_train(context, &training, trained));
    return toise_map_set(context, fitting->report, "scale", toise_number(outer_scale(*trained)));
}

toise_status toise_learn_embedding(toise_context *context, const toise_embedding_options *options,
                                   const toise_part *objective, toise_fitting *fitting,
                                   toise_embedding *learned)
{
    const toise_matrix x = fitting->data->x;
    toise_trained *trained = NULL;
    TOISE_TRY(train(context, options, objective, fitting, &trained));
    const toise_trained bare = without_outer_scale(trained);
    double *scales = NULL;
    toise_matrix components;
    TOISE_TRY(toise_trained_affine(context, &bare, &scales, &components));
    *learned = (toise_embedding){.mean = (double *)bare.pass.center, .scale = outer_scale(trained)};
    TOISE_TRY(toise_scratch_matrix(context, x.columns, bare.pass.outputs, &learned->components));
    if (components.data) {
        toise_copy(components, learned->components);
    } else {
        toise_set_identity(learned->components);
    }
    for (int64_t j = 0; scales && j < x.columns; j++) {
        toise_scale(context, bare.pass.outputs, scales[j], toise_row(learned->components, j));
    }
    TOISE_TRY(toise_scratch_matrix(context, x.rows, bare.pass.outputs, &learned->z));
    return toise_trained_embed(context, trained, x, learned->z);
}

toise_status toise_fit_embedding(toise_context *context, const toise_embedding_options *options,
                                 const toise_part *objective, toise_fitting *fitting)
{
    toise_trained *trained = NULL;
    TOISE_TRY(train(context, options, objective, fitting, &trained));
    const toise_trained bare = without_outer_scale(trained);
    return toise_add_trained_stage(context, fitting, &bare);
}

toise_status toise_objective_of(toise_context *context, const void *learner_self, const char *name,
                                const toise_part **objective)
{
    const toise_map *given = toise_part_options(toise_self_part(learner_self));
    const toise_plugin *plugin;
    toise_map *options;
    TOISE_TRY(toise_plugin_find(context, "objective", name, &plugin));
    TOISE_HOLD(context, options, toise_map_new(context, &options));
    for (const toise_option *option = plugin->options; option && option->name; option++) {
        const toise_value value = toise_map_get(given, option->name);
        if (value.type != TOISE_NIL) {
            TOISE_TRY(toise_map_set(context, options, option->name, value));
        }
    }
    toise_part *made;
    TOISE_HOLD(context, made, toise_part_of(context, plugin, toise_map_value(options), &made));
    *objective = made;
    return TOISE_OK;
}

toise_status toise_fit_own_objective(const void *self, toise_context *context,
                                     toise_fitting *fitting)
{
    const char *name = toise_part_plugin(toise_self_part(self))->name;
    const toise_part *objective;
    TOISE_TRY(toise_objective_of(context, self, name, &objective));
    return toise_fit_embedding(context, self, objective, fitting);
}

toise_status toise_minimize_freely(toise_context *context, const toise_part *optimizer,
                                   const toise_problem *given, toise_matrix matrix,
                                   toise_map *report)
{
    toise_space space;
    TOISE_TRY(flat_space(context, matrix.rows, matrix.columns, &space));
    toise_problem problem;
    toise_copy_sized(&problem, sizeof problem, given);
    problem.block_count = 1;
    problem.blocks = &space;
    return toise_minimize(context, optimizer, &problem, matrix.data, report);
}
