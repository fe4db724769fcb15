/* The options of rml, and the problem that they pose on a data set. */
#include "rml.h"

#include "triangle.h"
#include <toise/kit/copies.h>
#include <toise/kit/kernels.h>
#include <toise/kit/weights.h>

#include <toise/generator.h>
#include <toise/kernel.h>
#include <toise/loss.h>
#include <toise/row_source.h>

static const toise_option options[] = {
    TOISE_SUBPART(rml, generator, "generator", "classes",
                  "Gives each labelled row its virtual point"),
    TOISE_SUBPART(rml, loss, "loss", "gaussian",
                  "The loss of a row's squared distance to its point"),
    {TOISE_FIELD(rml, lambda), .types = TOISE_NUMBER | TOISE_STRING, TOISE_DEFAULT_WORD("auto"),
     .words = "auto", .maximum = INFINITY,
     .help = "The weight of |L|^2; \"auto\" chooses it by cross-validation in closed form"},
    TOISE_SUBPART(rml, kernel, "kernel", NULL, "Makes the map non-linear"),
    {TOISE_FIELD(rml, landmarks), .types = TOISE_NUMBER | TOISE_LIST, .rules = TOISE_ABOVE_MINIMUM,
     .maximum = INFINITY,
     .help = "Approximates the kernel from these rows (Nystroem): a share, a count or a list"},
    TOISE_OPTIONAL_COUNT(
        rml, dims, "The most columns of the embedding; by default, those of the virtual points"),
    {0},
};

/* With so many rows for each column, a linear map cannot overfit, whatever lambda is. */
enum { AMPLE_ROWS = 50 };

/* Fewer copies than a tenth of the originals do not move the choice of lambda. */
static const double least_weight_of_copies = 1.1;

/* Sparse rows of so many cells may become dense, as weights need. */
static const double most_copied_cells = 1e6;

/* What a key in the memo stands for. */
enum { MEMO_POINTS = 1, MEMO_KERNEL, MEMO_GRAM, MEMO_LANDMARK_FACTOR };

static toise_status validate(const void *self, toise_context *context)
{
    const rml *learner = self;
    if (toise_part_is(learner->loss, TOISE_SCALE_INVARIANT)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "rml cannot use loss %s: a scale-invariant loss has no minimum once a "
                          "row meets its point; try student or huber",
                          toise_part_plugin(learner->loss)->name);
    }
    if (learner->landmarks.type != TOISE_NIL && !learner->kernel) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "rml's landmarks approximate a kernel: add one, as in kernel = \"rbf\"");
    }
    return toise_check_landmarks(context, learner->landmarks);
}

static rml_form form_of(const rml *learner, toise_matrix x)
{
    if (learner->kernel) {
        return learner->landmarks.type == TOISE_NIL ? EXACT_KERNEL : NYSTROEM;
    }
    return x.columns > x.rows ? DUAL : PRIMAL;
}

static toise_status require_memory(toise_context *context, const rml *learner, const problem *task)
{
    if (task->form == NYSTROEM) {
        return toise_require_nystroem_memory(
            context, toise_count_landmarks(learner->landmarks, task->x.rows), 2);
    }
    const double rows = (double)task->x.rows;
    const double columns = (double)task->x.columns;
    /* Leaving one out takes a second square matrix. */
    const double squares = task->form == EXACT_KERNEL && task->lambda < 0 ? 2 : 1;
    const double doubles =
        task->form == PRIMAL ? columns * columns : squares * rows * rows + rows * columns;
    const char *job = NULL;
    TOISE_TRY(toise_sprintf(context, &job, "rml%s on %.0f rows of %.0f columns",
                            learner->kernel ? " with an exact kernel" : "", rows, columns));
    return toise_require_memory(context, doubles * sizeof(double), job,
                                learner->kernel
                                    ? "approximate the kernel, as with landmarks = 2000"
                                    : "use fewer columns (pca), or a kernel with landmarks");
}

/* The key of something that depends on `base` and a value; 0 if the base is. */
static uint64_t derive_key(uint64_t base, uint64_t what, toise_value value)
{
    return base != 0 ? toise_value_hash(value, toise_mix(base, what)) : 0;
}

static toise_status find_points(toise_context *context, const rml *learner,
                                const toise_fitting *fitting, uint64_t key, toise_matrix *points)
{
    const toise_value kept = toise_memo_get(context, key);
    if (kept.type == TOISE_ARRAY) {
        *points = kept.array->matrix;
        return TOISE_OK;
    }
    toise_array *made = NULL;
    TOISE_HOLD(
        context, made,
        toise_generator_points(context, learner->generator, fitting->data, fitting->seed, &made));
    *points = made->matrix;
    return toise_memo_put(context, key, toise_array_value(made));
}

static toise_status find_kernel(toise_context *context, const rml *learner,
                                const toise_fitting *fitting, uint64_t key,
                                const toise_part **kernel)
{
    toise_value kept = toise_memo_get(context, key);
    if (kept.type != TOISE_PART) {
        toise_part *made = NULL;
        TOISE_HOLD(
            context, made,
            toise_kernel_resolve(context, learner->kernel, fitting->data->x, fitting->seed, &made));
        kept = toise_part_value(made);
        TOISE_TRY(toise_memo_put(context, key, kept));
    }
    *kernel = kept.part;
    return TOISE_OK;
}

/* Completes a basis that has its kernel. */
static toise_status find_landmarks(toise_context *context, const rml *learner, toise_matrix x,
                                   uint64_t key, toise_nystroem *basis)
{
    const toise_array *landmarks = NULL;
    TOISE_TRY(toise_choose_landmarks(context, learner->landmarks, x, &landmarks));
    basis->landmarks = landmarks->matrix;
    const toise_value kept = toise_memo_get(context, key);
    if (kept.type == TOISE_ARRAY) {
        basis->factor = kept.array->matrix;
        return TOISE_OK;
    }
    const int64_t count = basis->landmarks.rows;
    toise_array *factor = NULL;
    TOISE_HOLD(context, factor, new_triangle(context, count, &factor));
    basis->factor = factor->matrix;
    TOISE_TRY(toise_factor_landmarks(context, basis));
    return toise_memo_put(context, key, toise_array_value(factor));
}

/* The points become the targets about their middle, where a kernel's prediction ends up far from
 * the rows. Under a robust loss that is the median. */
static toise_status take_targets(toise_context *context, const rml *learner, problem *task)
{
    if (!toise_part_is(learner->generator, TOISE_BY_LABEL)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "generator %s needs labels: on targets, rml takes those as its points",
                          toise_part_plugin(learner->generator)->name);
    }
    const toise_matrix targets = toise_view(task->data->targets, task->x.rows, 1);
    toise_column_moments moments;
    const toise_status status =
        toise_measure_weighted(context, targets, task->data->weights, &moments);
    if (status == TOISE_INVALID) {
        return TOISE_FAIL(context, status,
                          "the targets are too large or too small to square: change their unit");
    }
    TOISE_TRY(status);
    TOISE_TRY(toise_scratch_copy(context, targets, &task->points));
    task->offset = toise_part_is(learner->loss, TOISE_LINEAR)
                       ? moments.mean[0]
                       : toise_median(targets.rows, task->points.data);
    toise_subtract_row(targets, &task->offset, task->points);
    return TOISE_OK;
}

static toise_status pose(toise_context *context, const rml *learner, const toise_fitting *fitting,
                         problem *task)
{
    const toise_matrix x = fitting->data->x;
    *task = (problem){.form = form_of(learner, x),
                      .data = fitting->data,
                      .x = x,
                      .has_targets = fitting->data->class_count == 0,
                      .lambda = given_lambda(learner)};
    TOISE_TRY(require_memory(context, learner, task));
    /* solve_problem checks the primal form's rows, if their sums give it cause. */
    if (task->form != PRIMAL) {
        TOISE_TRY(toise_check_units(context, fitting->data));
    }
    if (task->has_targets) {
        TOISE_TRY(take_targets(context, learner, task));
    }

    const uint64_t data_key =
        toise_memo_is_open(context) ? toise_data_hash(fitting->data, fitting->seed) : 0;
    const toise_value generator = toise_part_value(learner->generator);
    const uint64_t kernel_key =
        derive_key(data_key, MEMO_KERNEL, toise_part_value(learner->kernel));
    task->gram_key = derive_key(kernel_key, MEMO_GRAM, learner->landmarks);
    task->sums_key = derive_key(task->gram_key, MEMO_POINTS, generator);
    /* A factor serves again only where candidates differ in their generators' options. */
    if (task->lambda >= 0 && toise_map_count(toise_part_options(learner->generator)) > 0) {
        task->factor_key = derive_key(task->gram_key, MEMO_GRAM, learner->lambda);
    }

    if (learner->kernel) {
        task->basis.landmarks = x;
        TOISE_TRY(find_kernel(context, learner, fitting, kernel_key, &task->basis.kernel));
    }
    if (task->form == NYSTROEM) {
        const uint64_t key = derive_key(task->gram_key, MEMO_LANDMARK_FACTOR, toise_nil());
        TOISE_TRY(find_landmarks(context, learner, x, key, &task->basis));
    }
    return task->has_targets
               ? TOISE_OK
               : find_points(context, learner, fitting,
                             derive_key(data_key, MEMO_POINTS, generator), &task->points);
}

static toise_status fit_by_blocks(toise_context *context, const rml *learner,
                                  toise_fitting *fitting)
{
    const toise_data *data = fitting->data;
    problem task = {.form = PRIMAL,
                    .data = data,
                    .x = data->x,
                    .has_targets = data->class_count == 0,
                    .lambda = given_lambda(learner),
                    .dims = learner->dims};
    solution found;
    if (task.has_targets) {
        TOISE_TRY(take_targets(context, learner, &task));
    } else {
        TOISE_TRY(class_points(context, learner, data->classes, data->x.columns, fitting->seed,
                               &task.points));
    }
    TOISE_TRY(solve_by_blocks(context, &task, &found));
    return add_solution(context, fitting, &task, &found);
}

static bool is_overdetermined(const rml *learner, const toise_data *data)
{
    return !learner->kernel && data->x.rows > AMPLE_ROWS * data->x.columns;
}

/* Cross-validation would predict each row from its copies, and choose no regularisation. So where
 * copies are common, lambda is that of the originals, raised by the weight that the copies add. */
static toise_status discount_copies(toise_context *context, const toise_fitting *fitting,
                                    const void *self, rml *learner)
{
    const toise_data *data = fitting->data;
    if (given_lambda(learner) >= 0 || is_overdetermined(learner, data) ||
        learner->landmarks.type == TOISE_LIST) {
        return TOISE_OK;
    }
    toise_copies copies;
    TOISE_TRY(toise_find_copies(context, data, &copies));
    if ((double)data->x.rows < least_weight_of_copies * (double)copies.count) {
        return TOISE_OK;
    }
    const toise_data *originals = NULL;
    toise_model *model = NULL;
    TOISE_TRY(toise_without_copies(context, data, &copies, &originals));
    if (originals->class_count < data->class_count) {
        return TOISE_OK;
    }
    TOISE_HOLD(context, model,
               toise_fit(context, toise_self_part(self), originals, fitting->seed, &model));
    const double weight = toise_total_weight(data) / toise_total_weight(originals);
    learner->lambda =
        toise_number(weight * toise_map_get(toise_model_report(model), "lambda").number);
    return TOISE_OK;
}

/* Why these options cannot honour weights, or NULL. */
static const char *obstacle_to_weights(const rml *learner)
{
    if (!toise_part_is(learner->loss, TOISE_LINEAR)) {
        return "a robust loss";
    }
    if (!toise_part_is(learner->generator, TOISE_BY_LABEL)) {
        return "a generator that reads the rows";
    }
    return learner->landmarks.type == TOISE_LIST ? "a list of landmarks" : NULL;
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    rml chosen = *(const rml *)self;
    const rml *learner = &chosen;
    if (fitting->data->weights && obstacle_to_weights(learner)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the rows have weights, which rml cannot honour with %s",
                          obstacle_to_weights(learner));
    }
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, discount_copies(context, fitting, self, &chosen)));
    if (toise_array_source(fitting->data->array, NULL) && !learner->kernel &&
        !fitting->data->weights && toise_part_is(learner->generator, TOISE_BY_LABEL) &&
        toise_part_is(learner->loss, TOISE_LINEAR)) {
        return fit_by_blocks(context, learner, fitting);
    }
    toise_data *dense = NULL;
    TOISE_HOLD(context, dense, toise_data_dense(context, fitting->data, &dense));
    toise_fitting given = *fitting;
    given.data = dense;
    problem task;
    const double *weights = NULL;
    solution found;
    TOISE_TRY(pose(context, learner, &given, &task));
    TOISE_TRY(find_weights(context, learner->loss, &task, fitting->report, &weights));
    task.dims = learner->dims; /* Only now: reweighting needs the whole residuals. */
    TOISE_TRY(solve_problem(context, &task, weights ? weights : dense->weights, &found));
    return add_solution(context, fitting, &task, &found);
}

static uint32_t abilities(const void *self)
{
    return obstacle_to_weights(self) ? 0 : TOISE_CAN_TAKE_WEIGHTS;
}

/* Copies matter only to the choice of lambda and to a kernel, and many sparse rows must not become
 * dense for their sake. */
static toise_status arrange(const void *self, toise_context *context, toise_arrangement *rows)
{
    const rml *learner = self;
    const toise_data *data = rows->data;
    const bool stays_in_source = !learner->kernel && toise_array_source(data->array, NULL) &&
                                 (double)data->x.rows * (double)data->x.columns > most_copied_cells;
    const bool is_settled =
        (!learner->kernel && given_lambda(learner) >= 0) || is_overdetermined(learner, data);
    if (!data->weights && (stays_in_source || is_settled)) {
        return TOISE_OK;
    }
    return toise_merge_copies(self, context, rows);
}

TOISE_LEARNER(rml, .help = "Regressive metric learning: moves each row toward its virtual point",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_NEEDS_LABELS | TOISE_TAKES_TARGETS |
                       TOISE_READS_BLOCKS,
              .options = options, .validate = validate, .abilities = abilities, .arrange = arrange,
              .fit = fit, .stage_size = sizeof(rml_stage), .open = open_stage,
              .transform = transform_stage, .affine = affine_stage,
              .predict_numbers = predict_numbers, .start = start_online, .update = update_online,
              .merge = merge_online, .finish = finish_online);
