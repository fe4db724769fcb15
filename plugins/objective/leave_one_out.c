/* The leave-one-out error of kernel ridge regression on the embedded rows.
 *
 * V holds the centred unit vectors of the classes, or the standardised targets. With
 * P = (K + ridge I)^-1 and A = P V, the residual of row i when it is left out is R_i = A_i / P_ii.
 * The value is the log-loss of the soft-max of the left-out predictions, or for targets n times the
 * logarithm of their squared error. If S_i is its gradient in R_i, over P_ii, its gradient in K is
 *
 *     P diag(S_i . R_i) P - (P S A^T + A S^T P) / 2. */
#include <string.h>
#include <toise/kit/kernels.h>
#include <toise/kit/statistics.h>
#include <toise/neighbors.h>
#include <toise/objective.h>

typedef struct {
    const char *kernel;
    double ridge;
    double sharpness;
} leave_one_out;

static const toise_option options[] = {
    TOISE_CHOICE(leave_one_out, kernel, "matern", "matern laplacian",
                 "(1 + d) exp(-d), or exp(-d)"),
    TOISE_RANGE(leave_one_out, ridge, 0.03, 1e-6, 1e6, "Where the ridge starts; it is learned"),
    TOISE_RANGE(leave_one_out, sharpness, 5, 1e-6, 1e6,
                "What multiplies the predictions before the soft-max, at first; it is learned"),
    {0},
};

enum { LOG_RIDGE, LOG_SHARPNESS };
static const char *const parameter_names[] = {"log_ridge", "log_sharpness"};

/* Below this the ridge is not learned, as the kernel matrix could not be factored. */
static const double least_ridge = 1e-7;
/* The Laplacian kernel has a kink at 0. Its slope is taken as 0 below this distance. */
static const double kink = 1e-3;

typedef struct {
    toise_matrix inverse;   /* P */
    toise_matrix slopes;    /* -k'(d) / d, in the lower triangle. */
    toise_matrix solved;    /* A */
    toise_matrix residuals; /* R */
    toise_matrix by_residuals;
} workspace;

static toise_status bind(const void *self, toise_context *context, toise_binding *binding)
{
    const leave_one_out *chosen = self;
    const toise_data *data = binding->data;
    const double *targets = data->targets;
    const double count = (double)data->x.rows;
    TOISE_TRY(toise_require_memory(context, 4 * sizeof(double) * count * count, "leave_one_out",
                                   "use optimizer.adam, which works on batches of rows"));
    toise_matrix *points;
    TOISE_SCRATCH(context, points, 1);
    TOISE_TRY(toise_scratch_matrix(context, data->x.rows, targets ? 1 : data->class_count, points));
    for (int64_t i = 0; i < points->rows; i++) {
        toise_row(*points, i)[targets ? 0 : data->labels[i]] = targets ? targets[i] : 1;
    }
    toise_column_moments moments;
    TOISE_TRY(toise_measure_columns(context, *points, &moments));
    toise_subtract_row(*points, moments.mean, *points);
    if (targets && moments.variance[0] > 0) {
        toise_scale(context, points->rows, 1 / sqrt(moments.variance[0]), points->data);
    }
    binding->state = points;
    binding->parameter_count = targets ? 1 : 2;
    binding->parameter_names = parameter_names;
    TOISE_SCRATCH(context, binding->parameters, 2);
    binding->parameters[LOG_RIDGE] = log(chosen->ridge);
    binding->parameters[LOG_SHARPNESS] = log(chosen->sharpness);
    return TOISE_OK;
}

static toise_status invert_kernel(toise_context *context, bool matern, toise_matrix z, double ridge,
                                  workspace *work)
{
    TOISE_TRY(toise_scratch_matrix(context, z.rows, z.rows, &work->inverse));
    TOISE_TRY(toise_scratch_matrix(context, z.rows, z.rows, &work->slopes));
    TOISE_TRY(toise_distance_tile(context, z, z, work->inverse));
    for (int64_t i = 0; i < z.rows; i++) {
        double *row = toise_row(work->inverse, i);
        double *decay = toise_row(work->slopes, i);
        toise_sqrt(context, i, row);
        toise_add_scaled(context, i, -1, row, decay);
        toise_exp(context, i, decay);
        for (int64_t j = 0; j < i; j++) {
            const double distance = row[j];
            row[j] = matern ? (1 + distance) * decay[j] : decay[j];
            decay[j] = matern ? decay[j] : distance > kink ? decay[j] / distance : 0;
        }
        row[i] = 1 + ridge;
    }
    TOISE_TRY(toise_cholesky(context, work->inverse));
    return toise_invert_cholesky(context, work->inverse);
}

static void squared_error(const toise_context *context, toise_binding *binding,
                          const workspace *work)
{
    const int64_t count = work->residuals.rows;
    const double *residuals = work->residuals.data;
    const double total = toise_dot(context, count, residuals, residuals) + 1e-300;
    binding->value = (double)count * log(total);
    toise_add_scaled(context, count, 2 * (double)count / fmax(total, 1e-150), residuals,
                     work->by_residuals.data);
}

/* A left-out prediction is the class's unit vector less the residual: that puts back the classes'
 * shares, without which rare classes would vanish. */
static void log_loss(const toise_context *context, toise_binding *binding, const workspace *work)
{
    const int64_t classes = work->residuals.columns;
    const double sharpness = exp(binding->parameters[LOG_SHARPNESS]);
    binding->value = 0;
    for (int64_t i = 0; i < work->residuals.rows; i++) {
        const double *residual = toise_row(work->residuals, i);
        double *slope = toise_row(work->by_residuals, i);
        const int32_t label = binding->data->labels[i];
        double largest = -INFINITY;
        for (int64_t k = 0; k < classes; k++) {
            slope[k] = sharpness * ((k == label) - residual[k]);
            largest = fmax(largest, slope[k]);
        }
        for (int64_t k = 0; k < classes; k++) {
            slope[k] -= largest;
        }
        binding->value -= slope[label];
        toise_exp(context, classes, slope);
        const double total = toise_sum(context, classes, slope);
        binding->value += log(total);
        for (int64_t k = 0; k < classes; k++) {
            slope[k] = sharpness * ((k == label) - slope[k] / total);
            binding->parameter_gradient[LOG_SHARPNESS] -= slope[k] * ((k == label) - residual[k]);
        }
    }
}

/* Fills the lower triangle of by_kernel. The product with the diagonal is two Gram matrices, of
 * the rows of P whose weight is positive and of the others. */
static toise_status differentiate_kernel(toise_context *context, const workspace *work,
                                         toise_matrix by_kernel)
{
    const int64_t count = by_kernel.rows;
    const int64_t width = work->solved.columns;
    toise_matrix weighted;
    toise_matrix pulled;
    TOISE_TRY(toise_scratch_matrix(context, count, count, &weighted));
    TOISE_TRY(toise_scratch_matrix(context, count, width, &pulled));
    int64_t positive = 0;
    for (int64_t i = 0; i < count; i++) {
        double *slope = toise_row(work->by_residuals, i);
        toise_scale(context, width, 1 / toise_row(work->inverse, i)[i], slope);
        const double weight = toise_dot(context, width, slope, toise_row(work->residuals, i));
        const int64_t place = weight > 0 ? positive++ : count - 1 - (i - positive);
        toise_add_scaled(context, count, sqrt(fabs(weight)), toise_row(work->inverse, i),
                         toise_row(weighted, place));
    }
    toise_gram_add(context, TOISE_ATB, 1, toise_rows(weighted, 0, positive), by_kernel);
    toise_gram_add(context, TOISE_ATB, -1, toise_rows(weighted, positive, count), by_kernel);
    toise_multiply(context, TOISE_AB, work->inverse, work->by_residuals, pulled);
    toise_multiply_add(context, TOISE_ABT, -0.5, pulled, work->solved, by_kernel);
    toise_multiply_add(context, TOISE_ABT, -0.5, work->solved, pulled, by_kernel);
    return TOISE_OK;
}

static toise_status evaluate(const void *self, toise_context *context, toise_binding *binding)
{
    const bool matern = strcmp(((const leave_one_out *)self)->kernel, "matern") == 0;
    const toise_matrix points = *(const toise_matrix *)binding->state;
    const double ridge = fmax(exp(binding->parameters[LOG_RIDGE]), least_ridge);
    workspace work;
    TOISE_TRY(invert_kernel(context, matern, binding->z, ridge, &work));
    TOISE_TRY(toise_scratch_matrix(context, points.rows, points.columns, &work.solved));
    TOISE_TRY(toise_scratch_matrix(context, points.rows, points.columns, &work.by_residuals));
    toise_multiply(context, TOISE_AB, work.inverse, points, work.solved);
    TOISE_TRY(toise_scratch_copy(context, work.solved, &work.residuals));
    for (int64_t i = 0; i < points.rows; i++) {
        toise_scale(context, points.columns, 1 / toise_row(work.inverse, i)[i],
                    toise_row(work.residuals, i));
    }
    (binding->data->targets ? squared_error : log_loss)(context, binding, &work);

    /* Each pair pulls by the gradient in its kernel value, times the kernel's slope. */
    toise_matrix pulls;
    TOISE_TRY(toise_scratch_matrix(context, points.rows, points.rows, &pulls));
    TOISE_TRY(differentiate_kernel(context, &work, pulls));
    binding->parameter_gradient[LOG_RIDGE] = ridge > least_ridge ? ridge * toise_trace(pulls) : 0;
    for (int64_t i = 0; i < pulls.rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            toise_row(pulls, i)[j] *= 2 * toise_row(work.slopes, i)[j];
        }
    }
    toise_mirror(pulls);
    for (int64_t i = 0; i < pulls.rows; i++) {
        toise_row(pulls, i)[i] = -toise_sum(context, pulls.columns, toise_row(pulls, i));
    }
    toise_multiply(context, TOISE_AB, pulls, binding->z, binding->gradient);
    return TOISE_OK;
}

static toise_status start_scale(const void *self, toise_context *context, toise_binding *binding)
{
    double mean = 0;
    TOISE_TRY(toise_mean_distance(context, binding->z, &mean));
    binding->scale = mean > 0 ? 1.5 / mean : 1;
    return TOISE_OK;
}

TOISE_OBJECTIVE(leave_one_out, .help = "The leave-one-out error of kernel ridge regression",
                .flags = TOISE_USES_TARGETS, .options = options, .bind = bind, .evaluate = evaluate,
                .start_scale = start_scale);
