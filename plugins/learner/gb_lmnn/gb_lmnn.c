/* Gradient-boosted LMNN (Kedem, Tyree, Weinberger, Sha and Lanckriet, 2012): LMNN's linear map,
 * plus regression trees that are each fitted to the gradient of LMNN's objective. */
#include "forest.h"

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

enum { BINS = 64, SMALLEST_LEAF = 5 };

/* A tree that does not help at this fraction of the rate ends the boosting. */
static const double shortest_step = 1.0 / 256;

typedef struct {
    toise_matrix z;
    toise_matrix gradient;
    double value;
} position;

typedef struct {
    toise_binding *binding;
    toise_bins bins;
    toise_grower *grower;
    toise_growth growth;
    position now;
    position trial;
    toise_matrix predictions;
} boosting;

/* Fits a tree to the gradient by least squares, adds it to the forest, and predicts the rows. */
static toise_status fit_tree(toise_context *context, boosting *self, const forest *grown,
                             int64_t number)
{
    const toise_matrix gradient = self->now.gradient;
    for (int64_t i = 0; i < gradient.rows; i++) {
        for (int64_t c = 0; c < gradient.columns; c++) {
            toise_floats_row(self->growth.gradients, c)[i] = (float)toise_row(gradient, i)[c];
        }
    }
    TOISE_TRY(toise_grow_tree(context, self->grower, &self->growth));
    int64_t *places;
    TOISE_SCRATCH(context, places, self->growth.tree.cut_count + 1);
    forest_set_tree(grown, number, self->bins.edges, self->growth.tree, places);
    for (int64_t l = 0; l <= self->growth.tree.cut_count; l++) {
        const toise_leaf leaf = self->growth.leaves[l];
        const toise_matrix mean = toise_rows(grown->leaves, places[l], 1);
        for (int64_t i = 0; i < leaf.count; i++) {
            toise_add_scaled(context, mean.columns, 1 / (double)leaf.count,
                             toise_row(gradient, leaf.rows[i]), mean.data);
        }
        for (int64_t i = 0; i < leaf.count; i++) {
            toise_copy(mean, toise_rows(self->predictions, leaf.rows[i], 1));
        }
    }
    return TOISE_OK;
}

/* Moves against the predictions by the longest of rate, rate / 2... that lowers the objective.
 * `step` is their multiple that was added, or 0. */
static toise_status descend(toise_context *context, boosting *self, double rate, double *step)
{
    const toise_matrix z = self->trial.z;
    const int64_t count = z.rows * z.columns;
    const double *direction = self->predictions.data;
    const double typical = sqrt(toise_dot(context, count, direction, direction) / (double)z.rows);
    for (double share = 1; typical > 0 && share >= shortest_step; share /= 2) {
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
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, fit_tree(context, self, grown, count)));
        double step;
        TOISE_TRY(descend(context, self, given->rate, &step));
        if (step == 0) {
            break;
        }
        toise_scale(context, leaves * grown->leaves.columns, step,
                    toise_row(grown->leaves, count * leaves));
        TOISE_TRY(toise_list_add(context, costs, toise_number(self->now.value / rows)));
    }
    grown->columns.rows = count;
    grown->thresholds.rows = count;
    grown->leaves.rows = count * leaves;
    return TOISE_OK;
}

static toise_status prepare_grower(toise_context *context, toise_matrix x, int64_t depth,
                                   boosting *self)
{
    const toise_tree_rules rules = {.outputs = self->now.z.columns,
                                    .searched_outputs = TOISE_MOST_SEARCHED,
                                    .leaves = (int64_t)1 << depth,
                                    .depth = depth,
                                    .least_weight = SMALLEST_LEAF};
    toise_edges edges;
    const toise_histogram_layout *layout = NULL;
    float *weights;
    TOISE_TRY(toise_find_edges(context, x, BINS, &edges));
    TOISE_TRY(toise_bin_rows(context, edges, x, &self->bins));
    TOISE_TRY(toise_lay_out_bins(context, &self->bins, &layout));
    TOISE_TRY(toise_grower_new(context, layout, &rules, &self->grower));
    TOISE_SCRATCH(context, weights, self->bins.stride);
    for (int64_t i = 0; i < x.rows; i++) {
        weights[i] = 1;
    }
    self->growth = (toise_growth){.weights = weights, .random = toise_stream(context)};
    return toise_scratch_floats(context, rules.outputs, self->bins.stride, &self->growth.gradients);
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
    return prepare_grower(context, data->x, given->depth, self);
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
