/* Gradient-boosted LMNN (Kedem, Tyree, Weinberger, Sha and Lanckriet, 2012): LMNN's linear map,
 * plus regression trees that are each fitted to the gradient of LMNN's objective. */
#include "forest.h"
#include "tree.h"
#include <toise/kit/copies.h>
#include <toise/kit/embedding.h>
#include <toise/kit/margins.h>

#include <toise/objective.h>

typedef struct {
    toise_embedding_options embedding;
    int64_t k;
    double push;
    toise_value passes;
    int64_t trees;
    int64_t depth;
    double rate;
} gb_lmnn;

static const toise_option options[] = {
    TOISE_MARGIN_OPTIONS(gb_lmnn),
    TOISE_PASSES_OPTION(gb_lmnn),
    TOISE_COUNT(gb_lmnn, trees, 200, 0, "The most trees to add"),
    TOISE_RANGE(gb_lmnn, depth, 4, 1, MAX_DEPTH, "The depth of each tree"),
    TOISE_POSITIVE(gb_lmnn, rate, 0.01, "How far a tree moves a typical row at most, in margins"),
    TOISE_EMBEDDING_OPTIONS,
    {0},
};

/* A tree that does not help at this fraction of the rate ends the boosting. */
static const double SHORTEST_STEP = 1.0 / 256;

typedef struct {
    toise_matrix z;
    toise_matrix gradient;
    double value;
} position;

typedef struct {
    toise_binding *binding;
    grower *grower;
    position now;
    position trial;
    toise_matrix predictions;
} boosting;

/* Moves against the predictions by the longest of rate, rate / 2... that lowers the objective.
 * `step` is their multiple that was added, or 0. */
static toise_status descend(toise_context *context, boosting *self, double rate, double *step)
{
    const toise_matrix z = self->trial.z;
    const int64_t count = z.rows * z.columns;
    const double *direction = self->predictions.data;
    const double typical = sqrt(toise_dot(context, count, direction, direction) / (double)z.rows);
    for (double share = 1; typical > 0 && share >= SHORTEST_STEP; share /= 2) {
        *step = -share * rate / typical;
        toise_copy(self->now.z, z);
        toise_add_scaled(context, count, *step, direction, z.data);
        TOISE_TRY(toise_objective_evaluate(context, self->binding, z, &self->trial.value,
                                           self->trial.gradient));
        if (self->trial.value < self->now.value) {
            const position before = self->now;
            self->now = self->trial;
            self->trial = before;
            return TOISE_OK;
        }
    }
    *step = 0;
    return TOISE_OK;
}

/* Grows the forest's trees, and cuts it to those that helped. `costs` gets the start's first. */
static toise_status boost(toise_context *context, const gb_lmnn *given, boosting *self,
                          forest *grown, toise_list *costs)
{
    const int64_t leaves = (int64_t)1 << given->depth;
    const double rows = (double)self->now.z.rows;
    TOISE_TRY(toise_objective_evaluate(context, self->binding, self->now.z, &self->now.value,
                                       self->now.gradient));
    TOISE_TRY(toise_list_add(context, costs, toise_number(self->now.value / rows)));
    int64_t count = 0;
    for (; count < given->trees; count++) {
        TOISE_TRY(toise_progress(context, "trees", count, given->trees));
        const tree next = {toise_row(grown->columns, count), toise_row(grown->thresholds, count),
                           toise_rows(grown->leaves, count * leaves, leaves)};
        TOISE_TRY(grow_tree(context, self->grower, self->now.gradient, next, self->predictions));
        double step;
        TOISE_TRY(descend(context, self, given->rate, &step));
        if (step == 0) {
            break;
        }
        toise_scale(context, leaves * next.leaves.columns, step, next.leaves.data);
        TOISE_TRY(toise_list_add(context, costs, toise_number(self->now.value / rows)));
    }
    grown->columns.rows = count;
    grown->thresholds.rows = count;
    grown->leaves.rows = count * leaves;
    return TOISE_OK;
}

static toise_status prepare(toise_context *context, const gb_lmnn *given, const toise_data *data,
                            const toise_part *objective, toise_matrix z, boosting *self)
{
    *self = (boosting){.now.z = z};
    TOISE_TRY(toise_scratch_copy(context, z, &self->now.gradient));
    TOISE_TRY(toise_scratch_copy(context, z, &self->trial.z));
    TOISE_TRY(toise_scratch_copy(context, z, &self->trial.gradient));
    TOISE_TRY(toise_scratch_copy(context, z, &self->predictions));
    /* The targets are chosen again, under the linear map. */
    toise_array *rows;
    toise_data *embedded;
    TOISE_HOLD(context, rows, toise_array_copy(context, z, &rows));
    TOISE_HOLD(context, embedded, toise_data_embed(context, data, rows, &embedded));
    TOISE_TRY(toise_objective_bind(context, objective, embedded, z, &self->binding));
    return grower_new(context, data->x, given->depth, &self->grower);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const gb_lmnn *given = self;
    const toise_matrix x = fitting->data->x;
    const int64_t leaves = (int64_t)1 << given->depth;
    const int64_t widest = given->embedding.dims ? given->embedding.dims : x.columns;
    TOISE_TRY(toise_require_memory(context,
                                   16 * (double)(given->trees * leaves) * (double)(widest + 2),
                                   "the forest of gb_lmnn", "lower trees, depth or dims"));
    const toise_part *objective;
    toise_embedding linear;
    TOISE_TRY(toise_objective_of(context, self, "lmnn", &objective));
    TOISE_TRY(toise_learn_embedding(context, &given->embedding, objective, fitting, &linear));
    const int64_t width = linear.z.columns;
    toise_scale(context, x.columns * width, linear.scale, linear.components.data);

    forest grown = {.depth = given->depth,
                    .mean = toise_view(linear.mean, 1, x.columns),
                    .components = linear.components};
    TOISE_TRY(toise_scratch_matrix(context, given->trees, leaves - 1, &grown.columns));
    TOISE_TRY(toise_scratch_matrix(context, given->trees, leaves - 1, &grown.thresholds));
    TOISE_TRY(toise_scratch_matrix(context, given->trees * leaves, width, &grown.leaves));
    boosting state;
    toise_list *costs;
    TOISE_HOLD(context, costs, toise_list_new(context, &costs));
    const toise_data *data = fitting->data;
    TOISE_TRY(toise_drop_copies(context, &data, &linear.z));
    TOISE_TRY(prepare(context, given, data, objective, linear.z, &state));
    TOISE_TRY(boost(context, given, &state, &grown, costs));
    const int64_t count = grown.columns.rows;
    TOISE_TRY(toise_map_set(context, fitting->report, "trees", toise_number((double)count)));
    TOISE_TRY(toise_map_set(context, fitting->report, "tree_costs", toise_list_value(costs)));
    return count > 0
               ? forest_add_stage(context, fitting, &grown)
               : toise_add_linear_stage(context, fitting, linear.mean, NULL, &linear.components);
}

TOISE_LEARNER(gb_lmnn, .help = "LMNN's map, bent by gradient-boosted regression trees",
              .flags = TOISE_NEEDS_LABELS, .options = options, .fit = fit,
              .stage_size = sizeof(forest), .open = forest_open, .transform = forest_transform);
