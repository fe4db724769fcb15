/* Proxy-NCA (Movshovitz-Attias et al., 2017), with every class in the soft-max: each class has a
 * learned point p_k, and a row of class c costs |z - p_c|^2 + log sum_k exp(-|z - p_k|^2). Rows are
 * compared with the classes and not with each other, so the time is linear in them. */
#include <toise/linalg.h>
#include <toise/objective.h>

enum { TILE_ROWS = 256 };

/* The parameters are the points over this, so that a change of 1 in each is a step of length 1. */
static double unit_of(const toise_binding *binding)
{
    return 1 / sqrt((double)binding->z.columns);
}

static int32_t label_of(const toise_binding *binding, int64_t i)
{
    return binding->data->labels[binding->rows ? binding->rows[i] : i];
}

/* Each point starts at the mean of its class's rows, or at 0 if the first batch has none. */
static toise_status bind(const void *self, toise_context *context, toise_binding *binding)
{
    const toise_matrix z = binding->z;
    toise_matrix points;
    double *counts = NULL;
    TOISE_TRY(toise_scratch_matrix(context, binding->data->class_count, z.columns, &points));
    TOISE_SCRATCH(context, counts, points.rows);
    for (int64_t i = 0; i < z.rows; i++) {
        counts[label_of(binding, i)]++;
    }
    for (int64_t i = 0; i < z.rows; i++) {
        const int32_t label = label_of(binding, i);
        toise_add_scaled(context, z.columns, 1 / (counts[label] * unit_of(binding)),
                         toise_row(z, i), toise_row(points, label));
    }
    binding->parameter_count = points.rows * points.columns;
    binding->parameters = points.data;
    return TOISE_OK;
}

/* Returns a row's cost, and replaces its products z . p_k by the cost's slopes in the logits
 * 2 z . p_k - |p_k|^2. The term -|z|^2 is the same for every class, and cancels. */
static double evaluate_row(const toise_context *context, int64_t classes, const double *lengths2,
                           int32_t label, double *values)
{
    double largest = -INFINITY;
    for (int64_t k = 0; k < classes; k++) {
        values[k] = 2 * values[k] - lengths2[k];
        largest = values[k] > largest ? values[k] : largest;
    }
    for (int64_t k = 0; k < classes; k++) {
        values[k] -= largest;
    }
    const double own = values[label];
    toise_exp(context, classes, values);
    const double total = toise_sum(context, classes, values);
    toise_scale(context, classes, 1 / total, values);
    values[label] -= 1;
    return log(total) - own;
}

static toise_status evaluate(const void *self, toise_context *context, toise_binding *binding)
{
    const toise_matrix z = binding->z;
    const int64_t classes = binding->data->class_count;
    const toise_matrix by_points = toise_view(binding->parameter_gradient, classes, z.columns);
    toise_matrix points;
    toise_matrix room;
    double *lengths2 = NULL;
    double *slope_sums = NULL;
    TOISE_TRY(
        toise_scratch_copy(context, toise_view(binding->parameters, classes, z.columns), &points));
    TOISE_TRY(toise_scratch_matrix(context, TILE_ROWS, classes, &room));
    TOISE_SCRATCH(context, lengths2, classes);
    TOISE_SCRATCH(context, slope_sums, classes);
    toise_scale(context, binding->parameter_count, unit_of(binding), points.data);
    for (int64_t k = 0; k < classes; k++) {
        lengths2[k] = toise_dot(context, z.columns, toise_row(points, k), toise_row(points, k));
    }
    for (int64_t first = 0; first < z.rows; first += TILE_ROWS) {
        const toise_matrix rows = toise_rows(z, first, TILE_ROWS);
        const toise_matrix slopes = toise_rows(room, 0, rows.rows);
        toise_multiply(context, TOISE_ABT, rows, points, slopes);
        for (int64_t i = 0; i < rows.rows; i++) {
            binding->value += evaluate_row(context, classes, lengths2, label_of(binding, first + i),
                                           toise_row(slopes, i));
            toise_add_scaled(context, classes, 1, toise_row(slopes, i), slope_sums);
        }
        toise_multiply_add(context, TOISE_AB, 2, slopes, points,
                           toise_rows(binding->gradient, first, TILE_ROWS));
        toise_multiply_add(context, TOISE_ATB, 2, slopes, rows, by_points);
        TOISE_TRY(toise_poll(context));
    }
    for (int64_t k = 0; k < classes; k++) {
        toise_add_scaled(context, z.columns, -2 * slope_sums[k], toise_row(points, k),
                         toise_row(by_points, k));
    }
    toise_scale(context, binding->parameter_count, unit_of(binding), by_points.data);
    return TOISE_OK;
}

TOISE_OBJECTIVE(proxy, .help = "The log-loss of a soft-max over a learned point for each class",
                .flags = TOISE_BINDS_ONCE, .bind = bind, .evaluate = evaluate);
