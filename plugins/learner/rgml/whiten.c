/* Whitening keeps every matrix well conditioned, and frees any manifold of the data's units. */
#include "rgml.h"

enum { SLAB_ROWS = 1024 };

/* T is at least this share of a column's variance, for a column that no class varies in. */
static const double least_target = 1e-6;

/* A column that those before it explain to within this share of its scatter depends on them. */
static const double least_pivot = 1e-12;

/* Shrinks each class's scatter, and writes their mean. `target` becomes the root of T. */
static toise_status shrink(toise_context *context, rgml_fit *fit, toise_matrix pooled)
{
    const int64_t area = fit->order * fit->order;
    double *diagonal = NULL;
    TOISE_SCRATCH(context, diagonal, fit->order);
    for (int64_t j = 0; j < fit->order; j++) {
        for (int64_t k = 0; k < fit->class_count; k++) {
            diagonal[j] += fit->classes[k].share * toise_row(fit->classes[k].scatter, j)[j];
        }
        const double variance = fit->columns.variance[fit->columns.varying[j]];
        if (!isfinite(diagonal[j]) || !isnormal(least_target * variance)) {
            return TOISE_FAIL(
                context, TOISE_INVALID,
                "rgml cannot square the values of column %lld, which are too large or "
                "too small: rescale it",
                (long long)fit->columns.varying[j] + 1);
        }
        diagonal[j] = fmax(diagonal[j], least_target * variance);
        toise_row(fit->target, j)[j] = sqrt(diagonal[j]);
    }
    for (int64_t k = 0; k < fit->class_count; k++) {
        const rgml_class *class = &fit->classes[k];
        toise_scale(context, area, 1 - class->delta, class->scatter.data);
        for (int64_t j = 0; j < fit->order; j++) {
            toise_row(class->scatter, j)[j] += class->delta * diagonal[j];
        }
        toise_add_scaled(context, area, class->share, class->scatter.data, pooled.data);
    }
    return TOISE_OK;
}

static toise_status find_whitener(toise_context *context, rgml_fit *fit, toise_matrix pooled)
{
    const toise_matrix lower = fit->whitener;
    for (int64_t i = 0; i < fit->order; i++) {
        memcpy(toise_row(lower, i), toise_row(pooled, i), (size_t)(i + 1) * sizeof(double));
    }
    toise_status status = toise_cholesky(context, lower);
    for (int64_t i = 0; status == TOISE_OK && i < fit->order; i++) {
        const double pivot = toise_row(lower, i)[i];
        status = pivot * pivot > least_pivot * toise_row(pooled, i)[i] ? TOISE_OK : TOISE_DOMAIN;
    }
    if (status == TOISE_DOMAIN) {
        return TOISE_FAIL(
            context, TOISE_INVALID,
            "rgml: the scatter inside the classes is singular, from dependent columns "
            "or too few pairs: raise `shrinkage`, or leave it \"auto\"");
    }
    TOISE_TRY(status);
    return toise_invert_lower(context, lower);
}

static toise_status whiten_class(void *state, toise_context *context, int64_t index)
{
    const rgml_fit *fit = state;
    const rgml_class *class = &fit->classes[index];
    TOISE_TRY(map_symmetric(context, fit, fit->whitener, class->scatter));
    /* A linear loss needs the scatter alone. */
    if (toise_part_is(fit->options->loss, TOISE_LINEAR)) {
        return TOISE_OK;
    }
    /* A triangle halves the work, but only a large one runs at the speed of a full product. */
    if (fit->wide && !fit->diagonal) {
        for (int64_t first = 0; first < class->rows.rows; first += SLAB_ROWS) {
            toise_multiply_lower(
                context, TOISE_BLT, fit->whitener,
                toise_columns(toise_rows(class->rows, first, SLAB_ROWS), 0, fit->order));
            TOISE_TRY(toise_poll(context));
        }
        return TOISE_OK;
    }
    toise_matrix whitened;
    TOISE_TRY(map_rows(context, fit, class->rows, fit->whitener, &whitened));
    toise_copy(whitened, class->rows);
    return TOISE_OK;
}

toise_status whiten_classes(toise_context *context, rgml_fit *fit)
{
    toise_matrix pooled;
    TOISE_TRY(toise_scratch_matrix(context, fit->order, fit->order, &pooled));
    TOISE_TRY(toise_scratch_matrix(context, fit->order, fit->order, &fit->whitener));
    TOISE_TRY(toise_scratch_matrix(context, fit->order, fit->order, &fit->target));
    TOISE_TRY(shrink(context, fit, pooled));
    TOISE_TRY(find_whitener(context, fit, pooled));
    TOISE_TRY(map_rows(context, fit, fit->target, fit->whitener, &fit->target));
    return run_pass(context, fit, fit->class_count, whiten_class, fit);
}
