/* The minimiser works on a matrix P with entries near 1, so that neither its steps nor its
 * tolerance depend on the data's units. */
#include <toise/kit/embedding.h>
#include <toise/kit/pairs.h>

#include "embedding/coordinates.h"
#include "embedding/map_cost.h"

#include <inttypes.h>
#include <toise/kit/copies.h>
#include <toise/kit/statistics.h>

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
        (double)rows * (double)(columns + 3 * width) + 12 * (double)columns * (double)width;
    return toise_require_memory(context, 8 * doubles, "learning a linear map",
                                "set dims, or reduce the columns with pca first");
}

/* The identity, or the leading principal axes. */
static toise_status write_start(toise_context *context, toise_matrix x, const double *mean,
                                toise_matrix start)
{
    if (start.columns == start.rows) {
        toise_set_identity(start);
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    toise_axes leading;
    TOISE_TRY(toise_principal_axes(context, x, mean, start.columns, &leading));
    toise_transpose(leading.vectors, toise_columns(start, 0, leading.vectors.rows));
    return toise_rewind(context, mark, TOISE_OK);
}

static void scale_matrix(const toise_context *context, double factor, toise_matrix a)
{
    toise_scale(context, a.rows * a.columns, factor, a.data);
}

/* In place: a becomes the nearest of the manifold's matrices. */
static toise_status project_matrix(toise_context *context, const toise_space *space, toise_matrix a)
{
    const toise_mark mark = toise_scratch_mark(context);
    double *point;
    TOISE_SCRATCH(context, point, space->point_size);
    TOISE_TRY(toise_space_project(context, space, a, point));
    return toise_rewind(context, mark, toise_space_matrix(context, space, point, a.data));
}

/* Whether multiples of the manifold's matrices are on it too. */
static toise_status is_cone(toise_context *context, const map_cost *cost, bool *cone)
{
    const int64_t count = cost->p.rows * cost->p.columns;
    toise_matrix twice;
    TOISE_TRY(toise_scratch_copy(context, cost->p, &twice));
    scale_matrix(context, 2, twice);
    TOISE_TRY(project_matrix(context, &cost->space, twice));
    scale_matrix(context, 0.5, twice);
    *cone = toise_distance2(context, count, twice.data, cost->p.data) <=
            1e-12 * toise_dot(context, count, cost->p.data, cost->p.data);
    return TOISE_OK;
}

static toise_status make_room(toise_context *context, const toise_embedding_options *options,
                              toise_matrix x, map_cost *cost)
{
    const int64_t width = toise_embedding_width(options, x);
    if (width > x.columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "dims is %" PRId64 ", but the data have %" PRId64 " columns: lower dims",
                          width, x.columns);
    }
    TOISE_TRY(toise_require_map_memory(context, x.rows, x.columns, width));
    TOISE_TRY(toise_space_of(context, options->manifold, x.columns, width, &cost->space));
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.columns, &cost->x));
    return toise_scratch_matrix(context, x.columns, width, &cost->p);
}

/* Turns the start in p into the learned map. */
static toise_status learn(toise_context *context, map_cost *cost, const toise_part *optimizer,
                          const double *variances, toise_map *report, toise_embedding *learned)
{
    const double variance = toise_sum(context, cost->x.columns, variances);
    if (!isfinite(variance)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the data are too large to square: divide them by a constant first");
    }
    const double unit = variance > 0 ? 1 / sqrt(variance) : 1;
    double gain;
    TOISE_TRY(map_cost_bind(context, cost, optimizer, unit, &gain));
    gain *= unit;
    if (toise_part_is(cost->space.manifold, TOISE_UNCONSTRAINED)) {
        coordinates frame;
        scale_matrix(context, gain, cost->p);
        TOISE_TRY(enter_coordinates(context, cost->data, variances, cost->x, cost->p, &frame));
        TOISE_TRY(map_cost_minimize(context, cost, optimizer, report));
        leave_coordinates(context, &frame, cost->p);
        return TOISE_OK;
    }
    bool cone;
    TOISE_TRY(is_cone(context, cost, &cone));
    scale_matrix(context, gain, cost->x);
    TOISE_TRY(map_cost_minimize(context, cost, optimizer, report));
    if (cone) {
        scale_matrix(context, gain, cost->p);
    } else {
        learned->scale = gain;
    }
    return TOISE_OK;
}

/* Fills all of `learned` but its z. */
static toise_status learn_map(toise_context *context, const toise_embedding_options *options,
                              const toise_part *objective, toise_fitting *fitting,
                              toise_embedding *learned)
{
    map_cost cost = {.objective = objective, .data = fitting->data};
    TOISE_TRY(toise_drop_copies(context, &cost.data, NULL));
    const toise_matrix x = cost.data->x;
    toise_column_moments moments;
    TOISE_TRY(toise_require_classmates(context, fitting->data, toise_part_plugin(objective)->name));
    TOISE_TRY(toise_check_units(context, fitting->data));
    TOISE_TRY(make_room(context, options, x, &cost));
    TOISE_TRY(toise_measure_columns(context, x, &moments));
    toise_subtract_row(x, moments.mean, cost.x);
    TOISE_TRY(write_start(context, x, moments.mean, cost.p));
    TOISE_TRY(project_matrix(context, &cost.space, cost.p));

    *learned = (toise_embedding){.mean = moments.mean, .components = cost.p, .scale = 1};
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(
        context, mark,
        learn(context, &cost, options->optimizer, moments.variance, fitting->report, learned)));
    return toise_map_set(context, fitting->report, "scale", toise_number(learned->scale));
}

toise_status toise_learn_embedding(toise_context *context, const toise_embedding_options *options,
                                   const toise_part *objective, toise_fitting *fitting,
                                   toise_embedding *learned)
{
    TOISE_TRY(learn_map(context, options, objective, fitting, learned));
    const toise_matrix x = fitting->data->x;
    toise_matrix centered;
    TOISE_TRY(toise_scratch_matrix(context, x.rows, learned->components.columns, &learned->z));
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.columns, &centered));
    toise_subtract_row(x, learned->mean, centered);
    toise_multiply_add(context, TOISE_AB, learned->scale, centered, learned->components,
                       learned->z);
    return toise_rewind(context, mark, TOISE_OK);
}

toise_status toise_fit_embedding(toise_context *context, const toise_embedding_options *options,
                                 const toise_part *objective, toise_fitting *fitting)
{
    toise_embedding learned;
    TOISE_TRY(learn_map(context, options, objective, fitting, &learned));
    return toise_add_linear_stage(context, fitting, learned.mean, NULL, &learned.components);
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

toise_status toise_minimize_freely(toise_context *context, const toise_part *optimizer,
                                   const toise_problem *given, toise_matrix matrix,
                                   toise_map *report)
{
    toise_space space;
    TOISE_TRY(euclidean_space(context, matrix.rows, matrix.columns, &space));
    toise_problem problem;
    toise_copy_sized(&problem, sizeof problem, given);
    problem.block_count = 1;
    problem.blocks = &space;
    return toise_minimize(context, optimizer, &problem, matrix.data, report);
}
