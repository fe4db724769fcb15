/* The minimiser works on a matrix P with entries near 1, and on the objective's value for each row,
 * so that neither its steps nor its tolerance depend on the data's units or size. */
#include <toise/kit/embedding.h>

#include "embedding/coordinates.h"
#include <toise/kit/statistics.h>

#include <inttypes.h>
#include <string.h>
#include <toise/objective.h>

typedef struct {
    toise_space space;
    toise_binding *binding;
    toise_matrix x; /* Centred, and in the coordinates in which Z = X P. */
    toise_matrix p;
    toise_matrix z;
    toise_matrix z_gradient;
    toise_matrix p_gradient;
    double *point;
    double *embedded; /* The point at which z was last computed. */
} descent;

static toise_status embed(toise_context *context, descent *self, const double *point)
{
    memcpy(self->embedded, point, (size_t)self->space.point_size * sizeof *point);
    TOISE_TRY(toise_space_matrix(context, &self->space, point, self->p.data));
    toise_multiply(context, TOISE_AB, self->x, self->p, self->z);
    return TOISE_OK;
}

static toise_status evaluate(void *state, toise_context *context, const double *point, double *cost,
                             double *gradient)
{
    descent *self = state;
    const double rows = (double)self->x.rows;
    TOISE_TRY(embed(context, self, point));
    TOISE_TRY(toise_objective_evaluate(context, self->binding, self->z, cost, self->z_gradient));
    *cost /= rows;
    toise_fill(self->p_gradient, 0);
    toise_multiply_add(context, TOISE_ATB, 1 / rows, self->x, self->z_gradient, self->p_gradient);
    return toise_space_gradient(context, &self->space, point, self->p_gradient, gradient);
}

static toise_status refresh(void *state, toise_context *context, const double *point, bool last,
                            bool *changed)
{
    descent *self = state;
    if (memcmp(self->embedded, point, (size_t)self->space.point_size * sizeof *point) != 0) {
        TOISE_TRY(embed(context, self, point));
    }
    return toise_objective_refresh(context, self->binding, self->z, last, changed);
}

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

/* Binds the objective at the start, and finds the multiple of x that it likes best. */
static toise_status bind(toise_context *context, descent *self, const toise_part *objective,
                         const toise_data *data, const double *variances, double *gain)
{
    const double variance = toise_sum(context, self->x.columns, variances);
    if (!isfinite(variance)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the data are too large to square: divide them by a constant first");
    }
    const double unit = variance > 0 ? 1 / sqrt(variance) : 1;
    scale_matrix(context, unit, self->z);
    double scale;
    TOISE_TRY(toise_objective_bind(context, objective, data, self->z, &self->binding));
    TOISE_TRY(toise_objective_start_scale(context, self->binding, self->z, &scale));
    *gain = unit * scale;
    return TOISE_OK;
}

/* Whether multiples of the manifold's matrices are on it too. */
static toise_status is_cone(toise_context *context, const descent *self, bool *cone)
{
    toise_matrix twice;
    toise_matrix nearest;
    double *point;
    TOISE_TRY(toise_scratch_copy(context, self->p, &twice));
    TOISE_TRY(toise_scratch_copy(context, self->p, &nearest));
    TOISE_SCRATCH(context, point, self->space.point_size);
    scale_matrix(context, 2, twice);
    TOISE_TRY(toise_space_project(context, &self->space, twice, point));
    TOISE_TRY(toise_space_matrix(context, &self->space, point, nearest.data));
    const int64_t count = twice.rows * twice.columns;
    *cone = toise_distance2(context, count, twice.data, nearest.data) <=
            1e-12 * toise_dot(context, count, twice.data, twice.data);
    return TOISE_OK;
}

static toise_status make_room(toise_context *context, const toise_embedding_options *options,
                              toise_matrix x, descent *self)
{
    const int64_t width = toise_embedding_width(options, x);
    if (width > x.columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "dims is %" PRId64 ", but the data have %" PRId64 " columns: lower dims",
                          width, x.columns);
    }
    TOISE_TRY(toise_require_map_memory(context, x.rows, x.columns, width));
    TOISE_TRY(toise_space_of(context, options->manifold, x.columns, width, &self->space));
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.columns, &self->x));
    TOISE_TRY(toise_scratch_matrix(context, x.columns, width, &self->p));
    TOISE_TRY(toise_scratch_matrix(context, x.columns, width, &self->p_gradient));
    TOISE_TRY(toise_scratch_matrix(context, x.rows, width, &self->z));
    TOISE_TRY(toise_scratch_matrix(context, x.rows, width, &self->z_gradient));
    TOISE_SCRATCH(context, self->point, self->space.point_size);
    TOISE_SCRATCH(context, self->embedded, self->space.point_size);
    return TOISE_OK;
}

/* Minimises from the point nearest to p, and leaves the result in p and z. */
static toise_status descend(toise_context *context, descent *self, const toise_part *optimizer,
                            toise_map *report)
{
    const toise_problem problem = {.size = sizeof problem,
                                   .block_count = 1,
                                   .blocks = &self->space,
                                   .state = self,
                                   .evaluate = evaluate,
                                   .refresh = refresh,
                                   .kinked = toise_part_is(self->binding->objective, TOISE_KINKED)};
    TOISE_TRY(toise_space_project(context, &self->space, self->p, self->point));
    TOISE_TRY(toise_minimize(context, optimizer, &problem, self->point, report));
    return embed(context, self, self->point);
}

/* Turns the start in p into the learned map. */
static toise_status learn(toise_context *context, descent *self,
                          const toise_embedding_options *options, const toise_part *objective,
                          toise_fitting *fitting, const double *variances, double *scale)
{
    double gain;
    TOISE_TRY(bind(context, self, objective, fitting->data, variances, &gain));
    *scale = 1;
    if (toise_part_is(options->manifold, TOISE_UNCONSTRAINED)) {
        coordinates frame;
        scale_matrix(context, gain, self->p);
        TOISE_TRY(enter_coordinates(context, fitting->data, variances, self->x, self->p, &frame));
        TOISE_TRY(descend(context, self, options->optimizer, fitting->report));
        leave_coordinates(context, &frame, self->p);
        return TOISE_OK;
    }
    bool cone;
    TOISE_TRY(is_cone(context, self, &cone));
    scale_matrix(context, gain, self->x);
    TOISE_TRY(descend(context, self, options->optimizer, fitting->report));
    if (cone) {
        scale_matrix(context, gain, self->p);
    } else {
        *scale = gain;
    }
    return TOISE_OK;
}

toise_status toise_learn_embedding(toise_context *context, const toise_embedding_options *options,
                                   const toise_part *objective, toise_fitting *fitting,
                                   toise_embedding *learned)
{
    const toise_matrix x = fitting->data->x;
    descent self;
    toise_column_moments moments;
    TOISE_TRY(toise_check_units(context, fitting->data));
    TOISE_TRY(make_room(context, options, x, &self));
    TOISE_TRY(toise_measure_columns(context, x, &moments));
    toise_subtract_row(x, moments.mean, self.x);
    TOISE_TRY(write_start(context, x, moments.mean, self.p));
    TOISE_TRY(toise_space_project(context, &self.space, self.p, self.point));
    TOISE_TRY(embed(context, &self, self.point));

    *learned = (toise_embedding){.mean = moments.mean, .components = self.p, .z = self.z};
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(
        context, mark,
        learn(context, &self, options, objective, fitting, moments.variance, &learned->scale)));
    return toise_map_set(context, fitting->report, "scale", toise_number(learned->scale));
}

toise_status toise_fit_embedding(toise_context *context, const toise_embedding_options *options,
                                 const toise_part *objective, toise_fitting *fitting)
{
    toise_embedding learned;
    TOISE_TRY(toise_learn_embedding(context, options, objective, fitting, &learned));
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
                                   toise_problem problem, toise_matrix matrix, toise_map *report)
{
    toise_part *euclidean;
    toise_space space;
    TOISE_HOLD(context, euclidean,
               toise_part_new(context, "manifold", "euclidean", toise_nil(), &euclidean));
    TOISE_TRY(toise_space_of(context, euclidean, matrix.rows, matrix.columns, &space));
    problem.size = sizeof problem;
    problem.block_count = 1;
    problem.blocks = &space;
    return toise_minimize(context, optimizer, &problem, matrix.data, report);
}
