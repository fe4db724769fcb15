/* The learner's options, and the steps of a fit. rgml.h states the method. */
#include "rgml.h"

static const toise_option options[] = {
    TOISE_SUBPART(rgml, loss, "loss", "tyler", "How much a pair counts, by its squared length"),
    TOISE_SUBPART(rgml, manifold, "manifold", NULL,
                  "The geometry of the matrices: by default spd_unit for a scale-invariant loss, "
                  "and otherwise spd"),
    TOISE_SUBPART(rgml, optimizer, "optimizer", "lbfgs", "What minimises the cost"),
    TOISE_POSITIVE(rgml, lambda, 0.05, "How strongly each class's matrix is tied to the centre"),
    {TOISE_FIELD(rgml, pairs), .types = TOISE_NUMBER | TOISE_STRING, TOISE_DEFAULT_WORD("auto"),
     .words = "auto all", .rules = TOISE_WHOLE, .minimum = 1, .maximum = INT32_MAX,
     .help = "Pairs to draw, shared equally by the classes; \"auto\" is 5 a row, and at least 500 "
             "a class"},
    {TOISE_FIELD(rgml, shrinkage), .types = TOISE_NUMBER | TOISE_STRING, TOISE_DEFAULT_WORD("auto"),
     .words = "auto", .minimum = 0, .maximum = 1,
     .help = "The pull towards a diagonal matrix; \"auto\" is p / (p + the class's rows)"},
    {0},
};

static toise_status validate(const void *self, toise_context *context)
{
    const rgml *chosen = self;
    if (!chosen->manifold) {
        return TOISE_OK;
    }
    const toise_manifold *manifold = (const toise_manifold *)toise_part_plugin(chosen->manifold);
    if (!toise_part_is(chosen->manifold, TOISE_POSITIVE_DEFINITE)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "rgml needs a manifold of positive definite matrices, such as spd, and "
                          "%s is not one",
                          manifold->name);
    }
    if (!manifold->distance2) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "rgml ties the classes together by a distance, but manifold.%s has no "
                          "`distance2`",
                          manifold->name);
    }
    if (toise_part_is(chosen->loss, TOISE_SCALE_INVARIANT) &&
        toise_part_is(chosen->manifold, TOISE_BOUNDED_CONE) &&
        !toise_part_is(chosen->manifold, TOISE_UNIT_DETERMINANT)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "rgml: loss.%s is scale-invariant, so on manifold.%s every matrix "
                          "collapses to zero: use spd_unit, or another loss such as student",
                          toise_part_plugin(chosen->loss)->name, manifold->name);
    }
    return TOISE_OK;
}

static toise_status open_space(toise_context *context, rgml_fit *fit)
{
    const toise_part *manifold = fit->options->manifold;
    if (!manifold) {
        const bool shapes = toise_part_is(fit->options->loss, TOISE_SCALE_INVARIANT);
        toise_part *made = NULL;
        TOISE_HOLD(
            context, made,
            toise_part_new(context, "manifold", shapes ? "spd_unit" : "spd", toise_nil(), &made));
        manifold = made;
    }
    TOISE_TRY(toise_measure_columns(context, fit->data->x, &fit->columns));
    const int64_t width = TOISE_SIMD_SELECT(context, differences)->width;
    fit->order = fit->columns.varying_count;
    fit->padded = (fit->order + width - 1) / width * width;
    fit->diagonal = toise_part_is(manifold, TOISE_AXIS_ALIGNED);
    return toise_space_of(context, manifold, fit->order, fit->order, &fit->space);
}

/* With A = F F^T in whitened coordinates, the components are (F^-1 whitener)^T. */
static toise_status add_components(toise_context *context, const rgml_fit *fit,
                                   const double *center, toise_fitting *fitting)
{
    toise_matrix inverse;
    toise_matrix transposed;
    toise_matrix components;
    TOISE_TRY(toise_scratch_matrix(context, fit->order, fit->order, &inverse));
    TOISE_TRY(toise_scratch_matrix(context, fit->order, fit->order, &transposed));
    TOISE_TRY(toise_space_factor(context, &fit->space, center, NULL, inverse.data, NULL));
    if (toise_part_is(fit->space.manifold, TOISE_UNIT_DETERMINANT)) {
        double mean_log = 0;
        for (int64_t j = 0; j < fit->order; j++) {
            mean_log += log(toise_row(fit->whitener, j)[j]) / (double)fit->order;
        }
        toise_scale(context, fit->order * fit->order, exp(-mean_log), inverse.data);
    }
    toise_transpose(fit->whitener, transposed);
    TOISE_TRY(map_rows(context, fit, transposed, inverse, &components));
    TOISE_TRY(toise_restore_constant(context, &fit->columns, fit->data->x.columns,
                                     toise_columns(components, 0, fit->order), &components));
    return toise_add_linear_stage(context, fitting, fit->columns.mean, NULL, &components);
}

static double last_gradient(const toise_map *report)
{
    const toise_list *history = toise_map_get(report, "history").list;
    const toise_value last = toise_list_get(history, toise_list_count(history) - 1);
    return toise_map_get(last.map, "gradient").number;
}

/* Whether some class's differences cannot span the columns. */
static bool has_short_class(const rgml_fit *fit)
{
    for (int64_t k = 0; k < fit->class_count; k++) {
        if (fit->classes[k].rows.rows <= fit->order) {
            return true;
        }
    }
    return false;
}

static toise_status finish_report(toise_context *context, const rgml_fit *fit, toise_map *report)
{
    double pairs = 0;
    for (int64_t k = 0; k < fit->class_count; k++) {
        pairs += (double)fit->classes[k].pairs.count;
    }
    TOISE_TRY(toise_map_set(context, report, "pairs", toise_number(pairs)));
    const toise_value stop = toise_map_get(report, "stop");
    const bool shrunk = fit->classes[0].delta > 0;
    if (toise_is_word(stop, "max_iterations")) {
        return toise_warn(context,
                          "rgml has not converged: raise the optimizer's `max_iterations`%s",
                          shrunk ? "" : ", or `shrinkage`");
    }
    /* Not for a tolerance that only rounding keeps out of reach. */
    if (toise_is_word(stop, "stalled") && !shrunk && last_gradient(report) > 1e-4) {
        return toise_warn(context, "rgml has stalled, as it can when a class has too few rows or a "
                                   "column that hardly varies: raise `shrinkage`");
    }
    if (!shrunk && has_short_class(fit)) {
        return toise_warn(context, "a class has too few rows for rgml to estimate its matrix: "
                                   "raise `shrinkage`");
    }
    return TOISE_OK;
}

static toise_status fit_rgml(const void *self, toise_context *context, toise_fitting *fitting)
{
    rgml_fit fit = {.options = self, .data = fitting->data};
    TOISE_TRY(toise_check_cells(context, fitting->data));
    if (fitting->data->dissimilar.count > 0) {
        TOISE_TRY(toise_warn(context, "rgml learns from similar pairs alone, and ignores "
                                      "`dissimilar`: gmml and itml use both"));
    }
    TOISE_TRY(choose_classes(context, &fit));
    TOISE_TRY(open_space(context, &fit));
    TOISE_TRY(gather_classes(context, &fit));
    TOISE_TRY(whiten_classes(context, &fit));

    double *point = NULL;
    TOISE_SCRATCH(context, point, (fit.class_count + 1) * fit.space.point_size);
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, choose_start(context, &fit, point)));
    TOISE_TRY(toise_rewind(context, mark, minimize_cost(context, &fit, point, fitting->report)));
    TOISE_TRY(finish_report(context, &fit, fitting->report));
    return add_components(context, &fit, point, fitting);
}

TOISE_LEARNER(rgml, .help = "Robust geometric metric learning: the centre of the classes' scatters",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_PAIRS, .options = options,
              .validate = validate, .fit = fit_rgml);
