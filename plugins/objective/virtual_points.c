/* The cost of regressive metric learning (Perrot and Habrard, 2015), for any map:
 *
 *     sum_i tau rho(|z_i + b - v_i|^2 / tau) / spread^2.
 *
 * v_i is a row's virtual point, or its target, and b a learned intercept. The points' spread makes
 * the cost free of units, and tau puts the median squared residual in the loss's units. */
#include <toise/generator.h>
#include <toise/kit/statistics.h>
#include <toise/loss.h>
#include <toise/objective.h>

typedef struct {
    const toise_part *generator;
    const toise_part *loss;
} virtual_points;

static const toise_option options[] = {
    TOISE_SUBPART(virtual_points, generator, "generator", "classes",
                  "What gives each row its point; targets are their own points"),
    TOISE_SUBPART(virtual_points, loss, "loss", "gaussian", "What weighs the residuals"),
    {0},
};

/* A map that fits most rows exactly would drive tau to 0. This is its least share of the start. */
static const double least_tau = 1e-4;
/* A new tau restarts the optimizer, so it must differ by this factor. */
static const double tau_step = 1.5;

typedef struct {
    toise_matrix points; /* Centred, and as wide as z. */
    double spread;       /* Their root mean square length. */
    int64_t dimension;   /* How many of their columns are not padding. */
    double tau;
} regression;

static toise_status find_points(toise_context *context, const virtual_points *self,
                                const toise_data *data, uint64_t seed, toise_matrix *points)
{
    if (data->targets) {
        *points = toise_view(data->targets, data->x.rows, 1);
        return TOISE_OK;
    }
    toise_array *made = NULL;
    TOISE_HOLD(context, made, toise_generator_points(context, self->generator, data, seed, &made));
    *points = made->matrix;
    return TOISE_OK;
}

static toise_status width(const void *self, toise_context *context, toise_binding *binding)
{
    toise_matrix points;
    TOISE_TRY(find_points(context, self, binding->data, 0, &points));
    binding->width = points.columns;
    return TOISE_OK;
}

/* Centres the points. For a narrower z they keep their leading axes; for a wider, they get zeros.
 */
static toise_status fit_points(toise_context *context, toise_matrix given, regression *made)
{
    toise_column_moments moments;
    TOISE_TRY(toise_measure_columns(context, given, &moments));
    if (given.columns <= made->points.columns) {
        toise_subtract_row(given, moments.mean, toise_columns(made->points, 0, given.columns));
        return TOISE_OK;
    }
    toise_axes axes;
    toise_matrix centered;
    TOISE_TRY(toise_principal_axes(context, given, moments.mean, made->points.columns, &axes));
    TOISE_TRY(toise_scratch_copy(context, given, &centered));
    toise_subtract_row(centered, moments.mean, centered);
    toise_multiply(context, TOISE_ABT, centered, axes.vectors,
                   toise_columns(made->points, 0, axes.vectors.rows));
    return TOISE_OK;
}

static double mean_square_length(const toise_context *context, toise_matrix a)
{
    double sum = 0;
    for (int64_t i = 0; i < a.rows; i++) {
        sum += toise_dot(context, a.columns, toise_row(a, i), toise_row(a, i));
    }
    return sum / (double)a.rows;
}

static double first_tau(const regression *state)
{
    return state->spread * state->spread / (double)state->dimension;
}

static toise_status bind(const void *self, toise_context *context, toise_binding *binding)
{
    const int64_t columns = binding->z.columns;
    regression *made = NULL;
    toise_matrix given;
    TOISE_SCRATCH(context, made, 1);
    TOISE_SCRATCH(context, binding->parameters, columns);
    TOISE_TRY(toise_scratch_matrix(context, binding->data->x.rows, columns, &made->points));
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(find_points(context, self, binding->data, toise_random_bits(toise_stream(context)),
                          &given));
    TOISE_TRY(toise_rewind(context, mark, fit_points(context, given, made)));
    const double spread = sqrt(mean_square_length(context, made->points));
    made->spread = spread > 0 ? spread : 1;
    made->dimension = given.columns < columns ? given.columns : columns;
    made->tau = first_tau(made);
    binding->parameter_count = columns;
    binding->state = made;
    return TOISE_OK;
}

/* The parameters are the intercept over this, so that a change of 1 is a large one. */
static double intercept_unit(const toise_binding *binding)
{
    return ((const regression *)binding->state)->spread / sqrt((double)binding->z.columns);
}

/* Writes each z + b - v to `residuals`, and its squared length to `lengths2`. */
static void find_residuals(const toise_context *context, const toise_binding *binding,
                           toise_matrix residuals, double *lengths2)
{
    const regression *state = binding->state;
    const double unit = intercept_unit(binding);
    for (int64_t i = 0; i < residuals.rows; i++) {
        const double *point = toise_row(state->points, binding->rows ? binding->rows[i] : i);
        const double *z = toise_row(binding->z, i);
        double *residual = toise_row(residuals, i);
        for (int64_t j = 0; j < residuals.columns; j++) {
            residual[j] = z[j] + unit * binding->parameters[j] - point[j];
        }
        lengths2[i] = toise_dot(context, residuals.columns, residual, residual);
    }
}

static toise_status find_tau(toise_context *context, const regression *state, int64_t count,
                             const double *lengths2, double *tau)
{
    toise_matrix copy;
    TOISE_TRY(toise_scratch_copy(context, toise_view(lengths2, 1, count), &copy));
    *tau = fmax(toise_median(count, copy.data) / (double)state->dimension,
                least_tau * first_tau(state));
    return TOISE_OK;
}

/* Batches are never refreshed, so each finds its own tau. */
static toise_status evaluate(const void *self, toise_context *context, toise_binding *binding)
{
    const regression *state = binding->state;
    const toise_matrix gradient = binding->gradient;
    double *lengths2 = NULL;
    toise_loss_block block = {
        .size = sizeof block, .count = gradient.rows, .dimension = state->dimension};
    TOISE_SCRATCH(context, lengths2, block.count);
    TOISE_SCRATCH(context, block.value, block.count);
    TOISE_SCRATCH(context, block.slope, block.count);
    find_residuals(context, binding, gradient, lengths2);
    if (!toise_is_finite(toise_view(lengths2, 1, block.count))) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "the residuals are not finite");
    }
    double tau = state->tau;
    if (binding->rows && !toise_part_is(((const virtual_points *)self)->loss, TOISE_LINEAR)) {
        TOISE_TRY(find_tau(context, state, block.count, lengths2, &tau));
    }
    toise_scale(context, block.count, 1 / tau, lengths2);
    block.distance2 = lengths2;
    TOISE_TRY(toise_loss_evaluate(context, ((const virtual_points *)self)->loss, &block));

    const double weight = 1 / (state->spread * state->spread);
    binding->value = weight * tau * toise_sum(context, block.count, block.value);
    for (int64_t i = 0; i < block.count; i++) {
        toise_scale(context, gradient.columns, 2 * weight * block.slope[i], toise_row(gradient, i));
        toise_add_scaled(context, gradient.columns, intercept_unit(binding), toise_row(gradient, i),
                         binding->parameter_gradient);
    }
    return TOISE_OK;
}

static toise_status start_scale(const void *self, toise_context *context, toise_binding *binding)
{
    const double length = sqrt(mean_square_length(context, binding->z));
    binding->scale = ((const regression *)binding->state)->spread / (length > 0 ? length : 1);
    return TOISE_OK;
}

static toise_status refresh(const void *self, toise_context *context, toise_binding *binding)
{
    regression *state = binding->state;
    if (toise_part_is(((const virtual_points *)self)->loss, TOISE_LINEAR) || binding->rows) {
        return TOISE_OK;
    }
    toise_matrix residuals;
    double *lengths2 = NULL;
    double tau = 0;
    TOISE_TRY(toise_scratch_matrix(context, binding->z.rows, binding->z.columns, &residuals));
    TOISE_SCRATCH(context, lengths2, residuals.rows);
    find_residuals(context, binding, residuals, lengths2);
    TOISE_TRY(find_tau(context, state, residuals.rows, lengths2, &tau));
    binding->changed = tau > tau_step * state->tau || tau_step * tau < state->tau;
    if (binding->changed) {
        state->tau = tau;
    }
    return TOISE_OK;
}

TOISE_OBJECTIVE(virtual_points, .help = "The loss of each row's distance to its virtual point",
                .flags = TOISE_USES_TARGETS | TOISE_BINDS_ONCE, .options = options, .bind = bind,
                .evaluate = evaluate, .start_scale = start_scale, .refresh = refresh,
                .width = width);
