/* Maximally collapsing metric learning (Globerson and Roweis, 2005): the sum over rows of the
 * Kullback-Leibler divergence from the uniform law on its m classmates to its soft-max, which is
 *
 *     log sum_j exp(-d_ij^2) - log m + the mean of d_ij^2 over classmates. */
#include <toise/kit/softmax.h>

static toise_softmax_term rule(toise_softmax_row row)
{
    return (toise_softmax_term){.value = row.log_total - log((double)row.classmates),
                                .classmate_slope = -1,
                                .other_slope = -1};
}

/* Each row less the mean of its class, in scratch. */
static toise_status find_offsets(toise_context *context, const toise_binding *binding,
                                 toise_matrix *offsets)
{
    const toise_data *data = binding->data;
    const toise_matrix z = binding->z;
    toise_matrix means;
    TOISE_TRY(toise_scratch_matrix(context, data->class_count, z.columns, &means));
    TOISE_TRY(toise_scratch_copy(context, z, offsets));
    for (int64_t i = 0; i < z.rows; i++) {
        const int64_t label = data->labels[i];
        toise_add_scaled(context, z.columns, 1 / (double)data->class_sizes[label], toise_row(z, i),
                         toise_row(means, label));
    }
    for (int64_t i = 0; i < z.rows; i++) {
        toise_add_scaled(context, z.columns, -1, toise_row(means, data->labels[i]),
                         toise_row(*offsets, i));
    }
    return TOISE_OK;
}

/* The last term, for a class of n rows, is 2 n / (n - 1) times its scatter about its mean. */
static toise_status evaluate(const void *self, toise_context *context, toise_binding *binding)
{
    toise_matrix offsets;
    TOISE_TRY(find_offsets(context, binding, &offsets));
    for (int64_t i = 0; i < offsets.rows; i++) {
        const double size = (double)binding->data->class_sizes[binding->data->labels[i]];
        const double weight = size > 1 ? 2 * size / (size - 1) : 0;
        const double *offset = toise_row(offsets, i);
        binding->value += weight * toise_dot(context, offsets.columns, offset, offset);
        toise_add_scaled(context, offsets.columns, 2 * weight, offset,
                         toise_row(binding->gradient, i));
    }
    return toise_softmax_add(context, binding, rule);
}

/* Puts a typical row 1 away from the mean of its class. */
static toise_status start_scale(const void *self, toise_context *context, toise_binding *binding)
{
    toise_matrix offsets;
    TOISE_TRY(find_offsets(context, binding, &offsets));
    const double scatter =
        toise_dot(context, offsets.rows * offsets.columns, offsets.data, offsets.data);
    binding->scale = toise_unit_scale(scatter / (double)offsets.rows);
    return TOISE_OK;
}

TOISE_OBJECTIVE(mcml, .help = "How far each class is from collapsing to a point of its own",
                .bind = toise_softmax_bind, .evaluate = evaluate, .start_scale = start_scale);
