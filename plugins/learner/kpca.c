/* Kernel principal component analysis (Schoelkopf, Smola and Mueller, 1997). */
#include <toise/kit/kernels.h>
#include <toise/kit/statistics.h>

#include <toise/kernel.h>

typedef struct {
    int64_t dims;
    bool whiten;
    const toise_part *kernel;
    toise_value landmarks;
} kpca;

static const toise_option options[] = {
    TOISE_OPTIONAL_COUNT(kpca, dims, "The most axes to keep; by default, all that have variance"),
    TOISE_SWITCH(kpca, whiten, false, "Gives each axis a variance of 1"),
    TOISE_SUBPART(kpca, kernel, "kernel", "rbf", "The similarity between rows"),
    {TOISE_FIELD(kpca, landmarks), .types = TOISE_NUMBER | TOISE_LIST, .rules = TOISE_ABOVE_MINIMUM,
     .maximum = INFINITY,
     .help = "Approximates the kernel from these rows (Nystroem): a share, a count or a list"},
    {0},
};

static toise_status validate(const void *self, toise_context *context)
{
    return toise_check_landmarks(context, ((const kpca *)self)->landmarks);
}

/* The leading axes of a centred Gram or scatter matrix, as the columns of `directions`, each
 * multiplied by its eigenvalue to this power. Whitening divides by the standard deviation too.
 * `size` is the trace before centring, which sets what is only rounding. */
static toise_status find_directions(toise_context *context, const kpca *learner,
                                    toise_matrix square, double size, int64_t rows, double power,
                                    toise_matrix *directions)
{
    const int64_t most =
        learner->dims > 0 && learner->dims < square.rows ? learner->dims : square.rows;
    toise_axes found;
    TOISE_TRY(toise_leading_axes(context, square, most, &found));
    while (found.vectors.rows > 0 && found.values[found.vectors.rows - 1] <= 1e-14 * size) {
        found.vectors.rows--;
    }
    if (found.vectors.rows == 0) {
        return TOISE_FAIL(
            context, TOISE_INVALID,
            "kpca found no axis with any variance: the kernel sees all rows as alike");
    }
    for (int64_t k = 0; k < found.vectors.rows; k++) {
        const double deviation = learner->whiten ? sqrt(found.values[k] / (double)rows) : 1;
        toise_scale(context, square.rows, pow(found.values[k], power) / deviation,
                    toise_row(found.vectors, k));
    }
    TOISE_TRY(toise_scratch_matrix(context, square.rows, found.vectors.rows, directions));
    toise_transpose(found.vectors, *directions);
    return TOISE_OK;
}

/* Sets the offset to mean coefficients: where the mean of the training rows would otherwise go. */
static toise_status center_at(toise_context *context, const double *mean, toise_expansion *map)
{
    toise_matrix offset;
    TOISE_TRY(toise_scratch_matrix(context, 1, map->coefficients.columns, &offset));
    toise_multiply(context, TOISE_AB, toise_view(mean, 1, map->coefficients.rows),
                   map->coefficients, offset);
    map->offset = offset.data;
    return TOISE_OK;
}

/* Subtracts from each column its mean, and writes those to the zeroed `means`. */
static void center_columns(toise_context *context, toise_matrix a, double *means)
{
    for (int64_t i = 0; i < a.rows; i++) {
        toise_add_scaled(context, a.columns, 1 / (double)a.rows, toise_row(a, i), means);
    }
    toise_subtract_row(a, means, a);
}

static toise_status fit_exact(toise_context *context, const kpca *learner, toise_matrix x,
                              toise_expansion *map)
{
    toise_matrix gram;
    double *means;
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.rows, &gram));
    TOISE_SCRATCH(context, means, x.rows);
    TOISE_TRY(toise_kernel_gram(context, map->kernel, x, gram));
    toise_mirror(gram);
    const double size = toise_trace(gram);
    center_columns(context, gram, means);
    for (int64_t i = 0; i < x.rows; i++) {
        double *row = toise_row(gram, i);
        const double mean = toise_sum(context, x.rows, row) / (double)x.rows;
        for (int64_t j = 0; j < x.rows; j++) {
            row[j] -= mean;
        }
    }
    map->landmarks = x;
    TOISE_TRY(find_directions(context, learner, gram, size, x.rows, -0.5, &map->coefficients));
    /* Coefficients that sum to zero take off a new row's own mean similarity. */
    double *drift;
    TOISE_SCRATCH(context, drift, map->coefficients.columns);
    center_columns(context, map->coefficients, drift);
    return center_at(context, means, map);
}

static toise_status fit_nystroem(toise_context *context, const kpca *learner, toise_matrix x,
                                 toise_expansion *map)
{
    const toise_array *landmarks = NULL;
    TOISE_TRY(toise_choose_landmarks(context, learner->landmarks, x, &landmarks));
    map->landmarks = landmarks->matrix;
    const int64_t count = map->landmarks.rows;
    toise_nystroem basis = {.kernel = map->kernel, .landmarks = map->landmarks};
    toise_sums total;
    TOISE_TRY(toise_scratch_matrix(context, count, count, &basis.factor));
    TOISE_TRY(toise_factor_landmarks(context, &basis));
    TOISE_TRY(toise_gather_nystroem_sums(
        context, &basis,
        &(toise_regression_rows){
            .size = sizeof(toise_regression_rows), .x = x, .targets = toise_columns(x, 0, 0)},
        &total));
    toise_add_scaled(context, count, 1, total.shift, total.origin);
    toise_mirror(total.scatter);
    const double size = toise_trace(total.scatter) +
                        total.weight * toise_dot(context, count, total.origin, total.origin);
    TOISE_TRY(
        find_directions(context, learner, total.scatter, size, x.rows, 0, &map->coefficients));
    TOISE_TRY(center_at(context, total.origin, map));
    toise_solve_lower(context, TOISE_LTB, basis.factor, map->coefficients);
    return TOISE_OK;
}

static toise_status require_memory(toise_context *context, const kpca *learner, int64_t rows)
{
    if (learner->landmarks.type != TOISE_NIL) {
        return toise_require_nystroem_memory(context,
                                             toise_count_landmarks(learner->landmarks, rows), 3);
    }
    const double kept = (double)(learner->dims > 0 && learner->dims < rows ? learner->dims : rows);
    const char *job = NULL;
    TOISE_TRY(toise_sprintf(context, &job, "kpca on %lld rows", (long long)rows));
    return toise_require_memory(context, (double)rows * ((double)rows + 3 * kept) * sizeof(double),
                                job, "approximate the kernel, as with landmarks = 2000");
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const kpca *learner = self;
    const toise_matrix x = fitting->data->x;
    TOISE_TRY(toise_check_units(context, fitting->data));
    TOISE_TRY(require_memory(context, learner, x.rows));
    toise_part *kernel = NULL;
    TOISE_HOLD(context, kernel,
               toise_kernel_resolve(context, learner->kernel, x, fitting->seed, &kernel));
    toise_expansion map = {.kernel = kernel};
    if (learner->landmarks.type == TOISE_NIL) {
        TOISE_TRY(fit_exact(context, learner, x, &map));
    } else {
        TOISE_TRY(fit_nystroem(context, learner, x, &map));
    }
    return toise_add_expansion_stage(context, fitting, &map);
}

TOISE_LEARNER(kpca, .help = "Principal components in a kernel's space", .options = options,
              .validate = validate, .flags = TOISE_UNSUPERVISED, .fit = fit, TOISE_EXPANSION_SLOTS);
