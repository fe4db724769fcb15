/* Stretches the axes along which the class means differ. With B the covariance of those means,
 * L = (weight p B / tr B + (1 - weight) I)^(1/2). */
#include <float.h>
#include <toise/kit/statistics.h>
#include <toise/learner.h>

typedef struct {
    double weight;
    int64_t dims;
} discriminant;

static const toise_option options[] = {
    TOISE_RANGE(discriminant, weight, 0.5, 0, 1,
                "The share of the distance that goes to the axes between the class means"),
    TOISE_OPTIONAL_COUNT(discriminant, dims,
                         "How many axes to keep: those between the means, then by variance"),
    {0},
};

/* Removing an axis from the rows leaves at most this share of their variance along it. */
static const double left_by_rounding = 1e-24;

/* The axes of B; none if the means differ only by rounding. */
static toise_status between_axes(toise_context *context, const toise_data *data,
                                 const toise_column_moments *columns, toise_axes *found)
{
    const int64_t width = data->x.columns;
    toise_matrix means;
    double *zeros = NULL;
    TOISE_TRY(toise_class_means(context, data, &means));
    TOISE_SCRATCH(context, zeros, width);
    for (int64_t k = 0; k < means.rows; k++) {
        const double share = (double)data->class_sizes[k] / (double)data->x.rows;
        double *row = toise_row(means, k);
        for (int64_t j = 0; j < width; j++) {
            const double gap = row[j] - columns->mean[j];
            const double size = fabs(columns->mean[j]) + sqrt(columns->variance[j]);
            row[j] = fabs(gap) > 4 * DBL_EPSILON * size ? sqrt(share) * gap : 0;
        }
    }
    return toise_principal_axes(context, means, zeros, means.rows - 1, found);
}

/* The factor by which L stretches each axis of B. */
static toise_status stretches(toise_context *context, double weight, const toise_axes *between,
                              double **factors)
{
    const int64_t rank = between->vectors.rows;
    const double unit =
        toise_sum(context, rank, between->values) / (double)between->vectors.columns;
    TOISE_SCRATCH(context, *factors, rank);
    for (int64_t i = 0; i < rank; i++) {
        (*factors)[i] = sqrt(weight * between->values[i] / unit + 1 - weight);
    }
    return TOISE_OK;
}

static toise_status all_axes(toise_context *context, double weight, const toise_axes *between,
                             toise_matrix *l)
{
    const int64_t width = between->vectors.columns;
    double *factors = NULL;
    TOISE_TRY(toise_require_memory(context, 2.0 * sizeof(double) * (double)width * (double)width,
                                   "discriminant", "set dims, or put pca first"));
    TOISE_TRY(stretches(context, weight, between, &factors));
    for (int64_t i = 0; i < between->vectors.rows; i++) {
        factors[i] -= sqrt(1 - weight);
    }
    TOISE_TRY(toise_scratch_matrix(context, width, width, l));
    TOISE_TRY(toise_compose(context, factors, between->vectors, *l));
    toise_add_diagonal(*l, sqrt(1 - weight));
    return TOISE_OK;
}

/* The leading principal axes of what the axes of B leave of the rows. */
static toise_status other_axes(toise_context *context, toise_matrix x,
                               const toise_column_moments *columns, toise_matrix between,
                               int64_t most, toise_axes *found)
{
    toise_matrix rest;
    toise_matrix along;
    double *zeros = NULL;
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.columns, &rest));
    TOISE_TRY(toise_scratch_matrix(context, x.rows, between.rows, &along));
    TOISE_SCRATCH(context, zeros, x.columns);
    toise_subtract_row(x, columns->mean, rest);
    toise_multiply(context, TOISE_ABT, rest, between, along);
    toise_multiply_add(context, TOISE_AB, -1, along, between, rest);
    TOISE_TRY(toise_principal_axes(context, rest, zeros, most, found));
    const double rounding = left_by_rounding * toise_sum(context, x.columns, columns->variance);
    while (found->vectors.rows > 0 && found->values[found->vectors.rows - 1] <= rounding) {
        found->vectors.rows--;
    }
    return TOISE_OK;
}

static toise_status some_axes(toise_context *context, const discriminant *learner, toise_matrix x,
                              const toise_column_moments *columns, const toise_axes *between,
                              toise_matrix *l)
{
    const toise_matrix first = toise_rows(between->vectors, 0, learner->dims);
    double *factors = NULL;
    toise_axes others = {0};
    TOISE_TRY(stretches(context, learner->weight, between, &factors));
    if (learner->dims > first.rows) {
        TOISE_TRY(other_axes(context, x, columns, first, learner->dims - first.rows, &others));
    }
    TOISE_TRY(toise_scratch_matrix(context, x.columns, first.rows + others.vectors.rows, l));
    for (int64_t i = 0; i < l->columns; i++) {
        const bool of_b = i < first.rows;
        const double *axis = of_b ? toise_row(first, i) : toise_row(others.vectors, i - first.rows);
        const double factor = of_b ? factors[i] : sqrt(1 - learner->weight);
        for (int64_t j = 0; j < x.columns; j++) {
            toise_row(*l, j)[i] = factor * axis[j];
        }
    }
    return l->columns == learner->dims
               ? TOISE_OK
               : toise_warn(context,
                            "discriminant: dims is %lld, but the rows vary along only %lld axes",
                            (long long)learner->dims, (long long)l->columns);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const discriminant *learner = self;
    const toise_data *data = fitting->data;
    toise_column_moments columns;
    toise_axes between;
    toise_matrix l;
    TOISE_TRY(toise_check_units(context, fitting->data));
    TOISE_TRY(toise_measure_columns(context, data->x, &columns));
    TOISE_TRY(between_axes(context, data, &columns, &between));
    if (between.vectors.rows == 0) {
        TOISE_TRY(toise_warn(context, "discriminant did nothing: all classes have the same mean"));
        return toise_add_linear_stage(context, fitting, NULL, NULL, NULL);
    }
    if (learner->dims) {
        TOISE_TRY(some_axes(context, learner, data->x, &columns, &between, &l));
    } else {
        TOISE_TRY(all_axes(context, learner->weight, &between, &l));
    }
    return toise_add_linear_stage(context, fitting, columns.mean, NULL, &l);
}

TOISE_LEARNER(discriminant, .help = "Stretches the axes along which the class means differ",
              .flags = TOISE_NEEDS_LABELS, .options = options, .fit = fit);
