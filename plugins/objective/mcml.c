/* Maximally collapsing metric learning (Globerson and Roweis, 2005): the sum over rows of the
 * Kullback-Leibler divergence from the uniform law on its m classmates to its soft-max, which is
 *
 *     log sum_j exp(-d_ij^2) - log m + the mean of d_ij^2 over classmates. */
#include "support/softmax/softmax.h"

static softmax_term rule(softmax_row row)
{
    return (softmax_term){.value = row.log_total - log((double)row.classmates),
                          .classmate_slope = -1,
                          .other_slope = -1};
}

/* The last term, for a class of n rows, is 2 n / (n - 1) times its scatter about its mean. */
static void add_class(const toise_context *context, toise_binding *binding, const int64_t *rows,
                      int64_t count, double *mean)
{
    const toise_matrix z = binding->z;
    const double weight = 2 * (double)count / (double)(count - 1);
    toise_fill(toise_view(mean, 1, z.columns), 0);
    for (int64_t i = 0; i < count; i++) {
        toise_add_scaled(context, z.columns, 1 / (double)count, toise_row(z, rows[i]), mean);
    }
    for (int64_t i = 0; i < count; i++) {
        const double *row = toise_row(z, rows[i]);
        double *gradient = toise_row(binding->gradient, rows[i]);
        binding->value += weight * toise_distance2(context, z.columns, row, mean);
        for (int64_t c = 0; c < z.columns; c++) {
            gradient[c] += 2 * weight * (row[c] - mean[c]);
        }
    }
}

static toise_status evaluate(const void *self, toise_context *context, toise_binding *binding)
{
    const toise_data *data = binding->data;
    double *mean;
    TOISE_SCRATCH(context, mean, binding->z.columns);
    for (int64_t k = 0; k < data->class_count; k++) {
        if (data->class_sizes[k] > 1) {
            add_class(context, binding, data->class_rows + data->class_start[k],
                      data->class_sizes[k], mean);
        }
    }
    return softmax_add(context, binding, rule);
}

TOISE_OBJECTIVE(mcml, .help = "How far each class is from collapsing to a point of its own",
                .bind = softmax_bind, .evaluate = evaluate);
