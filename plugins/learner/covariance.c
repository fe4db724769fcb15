/* The Mahalanobis distance: M is the pseudo-inverse of the population covariance. Its rank is
 * judged on the correlations, so that a column in small units is not taken for rounding. */
#include <toise/kit/statistics.h>
#include <toise/learner.h>

/* The principal axes of the varying columns, each divided by its standard deviation. */
static toise_status correlation_axes(toise_context *context, toise_matrix x,
                                     const toise_column_moments *columns, const double *deviations,
                                     toise_axes *found)
{
    toise_matrix standard;
    double *zeros = NULL;
    TOISE_TRY(toise_scratch_matrix(context, x.rows, columns->varying_count, &standard));
    TOISE_SCRATCH(context, zeros, standard.columns);
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t k = 0; k < standard.columns; k++) {
            const int64_t j = columns->varying[k];
            toise_row(standard, i)[k] = (toise_row(x, i)[j] - columns->mean[j]) / deviations[k];
        }
    }
    return toise_principal_axes(context, standard, zeros, standard.columns, found);
}

/* Projects L on the span of the rows, which is the axes in the data's own units. That makes the
 * pseudo-inverse out of a generalised inverse. */
static toise_status keep_span(toise_context *context, const toise_axes *found,
                              const double *deviations, toise_matrix l)
{
    toise_matrix span;
    toise_matrix basis;
    toise_matrix square;
    double *values = NULL;
    TOISE_TRY(toise_axes_components(context, found, false, &span));
    TOISE_TRY(toise_scratch_matrix(context, l.rows, l.columns, &basis));
    TOISE_TRY(toise_scratch_matrix(context, l.columns, l.columns, &square));
    TOISE_SCRATCH(context, values, l.columns);
    for (int64_t j = 0; j < l.rows; j++) {
        toise_scale(context, l.columns, deviations[j], toise_row(span, j));
    }
    TOISE_TRY(toise_svd(context, span, basis, values, square));
    toise_multiply(context, TOISE_ATB, basis, l, square);
    toise_multiply(context, TOISE_AB, basis, square, l);
    return TOISE_OK;
}

static toise_status whitening(toise_context *context, toise_matrix x,
                              const toise_column_moments *columns, toise_matrix *l)
{
    double *deviations = NULL;
    toise_axes found;
    TOISE_SCRATCH(context, deviations, columns->varying_count);
    for (int64_t k = 0; k < columns->varying_count; k++) {
        deviations[k] = sqrt(columns->variance[columns->varying[k]]);
    }
    TOISE_TRY(correlation_axes(context, x, columns, deviations, &found));
    TOISE_TRY(toise_axes_components(context, &found, true, l));
    for (int64_t k = 0; k < l->rows; k++) {
        toise_scale(context, l->columns, 1 / deviations[k], toise_row(*l, k));
    }
    return l->columns < l->rows ? keep_span(context, &found, deviations, *l) : TOISE_OK;
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_matrix x = fitting->data->x;
    toise_column_moments columns;
    toise_matrix l = {.columns = 1};
    toise_matrix components;
    TOISE_TRY(toise_check_cells(context, fitting->data));
    TOISE_TRY(toise_measure_columns(context, x, &columns));
    if (columns.varying_count > 0) {
        TOISE_TRY(whitening(context, x, &columns, &l));
    }
    TOISE_TRY(toise_restore_constant(context, &columns, x.columns, l, &components));
    return toise_add_linear_stage(context, fitting, columns.mean, NULL, &components);
}

TOISE_LEARNER(covariance, .help = "The Mahalanobis distance of the covariance; it needs no labels",
              .flags = TOISE_UNSUPERVISED, .fit = fit);
