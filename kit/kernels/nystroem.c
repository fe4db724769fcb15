/* Sums and ridge regression over Nystroem's features, with a choice of how to whiten them. */
#include <toise/kit/kernels.h>

#include "kernels/single_precision.h"

#include <float.h>
#include <toise/linalg.h>

enum {
    JITTER_TRIES = 4,
    POWER_STEPS = 6,
    STRIP = 512,
    SAMPLED_ROWS = 64,
    FEWEST_WHITENED = 64,
    SUMMED_RUN = 384
};

/* K_mm is often singular to rounding. This share of its mean diagonal is added to the diagonal. */
static const double least_jitter = 1e-11;

/* Whitening the sums, and not each row, is worth its rounding only if it saves this many operations
 * and errs by at most this share in the weakest direction of the features. */
static const double notable_work = 1e10;
static const double allowed_error = 1e-4;

/* On this much work, single precision is allowed where the bounds on its errors, in that direction,
 * are below these shares. They are far from tight: the embedding then moves by about a thousandth.
 */
static const double least_work_for_floats = 3e10;
static const double allowed_in_kernel = 0.1;
static const double allowed_in_sums = 0.5;

toise_status toise_require_nystroem_memory(toise_context *context, int64_t landmarks, int matrices)
{
    const char *job = NULL;
    TOISE_TRY(toise_sprintf(context, &job, "a kernel on %lld landmarks", (long long)landmarks));
    return toise_require_memory(context,
                                (double)landmarks * (double)landmarks * sizeof(double) * matrices,
                                job, "use fewer landmarks");
}

toise_status toise_factor_landmarks(toise_context *context, const toise_nystroem *map)
{
    double jitter = least_jitter;
    for (int tries = 0; tries < JITTER_TRIES; tries++) {
        TOISE_TRY(toise_kernel_gram(context, map->kernel, map->landmarks, map->factor));
        const double mean = toise_trace(map->factor) / (double)map->factor.rows;
        toise_add_diagonal(map->factor, mean > 0 ? jitter * mean : 1);
        const toise_status status = toise_cholesky(context, map->factor);
        if (status != TOISE_DOMAIN) {
            return status;
        }
        jitter *= 100;
    }
    return TOISE_FAIL(context, TOISE_INVALID,
                      "kernel %s is not positive semi-definite on these landmarks",
                      toise_part_plugin(map->kernel)->name);
}

/* How a pass makes its features: it whitens the first few of each row, and leaves the others to be
 * whitened once, in the sums. */
typedef struct {
    const toise_nystroem *map;
    int64_t whitened;
    bool float_kernel;
    bool float_sums;
} plan;

/* The part of a square matrix from this row and column on. */
static toise_matrix from_corner(toise_matrix a, int64_t first)
{
    return toise_columns(toise_rows(a, first, a.rows), first, a.columns);
}

/* Takes the substitution that whitens the features on from one column to another. The later
 * columns lose what those explain of them. */
static void whiten_columns(toise_context *context, toise_matrix factor, int64_t first, int64_t end,
                           toise_matrix features)
{
    const toise_matrix panel = toise_columns(factor, first, end - first);
    const toise_matrix white = toise_columns(features, first, end - first);
    toise_solve_lower(context, TOISE_BLT, toise_rows(panel, first, end - first), white);
    if (end < factor.rows) {
        toise_multiply_add(context, TOISE_ABT, -1, white, toise_rows(panel, end, factor.rows),
                           toise_columns(features, end, factor.rows));
    }
}

static toise_status fill_features(const void *state, toise_context *context, toise_matrix x,
                                  toise_matrix features)
{
    const plan *how = state;
    const toise_nystroem *map = how->map;
    TOISE_TRY((how->float_kernel ? fill_in_single_precision : toise_kernel_fill)(
        context, map->kernel, x, map->landmarks, features));
    if (how->whitened > 0) {
        whiten_columns(context, map->factor, 0, how->whitened, features);
    }
    return toise_poll(context);
}

/* What decides how much whitening magnifies an error. */
typedef struct {
    double diagonal; /* The mean of K_mm's. */
    double least;    /* Its least eigenvalue. */
    double inverse;  /* The Frobenius norm of its inverse. */
} conditioning;

/* Roughly, by inverse iteration from a random vector. */
static toise_status measure_conditioning(toise_context *context, toise_matrix factor,
                                         conditioning *found)
{
    const int64_t size = factor.rows;
    double *vector;
    TOISE_SCRATCH(context, vector, size);
    toise_random random = toise_random_from(0);
    *found = (conditioning){0};
    for (int64_t j = 0; j < size; j++) {
        const double *row = toise_row(factor, j);
        found->diagonal += toise_dot(context, j + 1, row, row) / (double)size;
        vector[j] = toise_random_normal(&random);
    }
    for (int step = 0; step < POWER_STEPS; step++) {
        toise_solve_cholesky(context, factor, toise_view(vector, size, 1));
        const double length = sqrt(toise_dot(context, size, vector, vector));
        found->inverse = step == 0 ? length : found->inverse;
        found->least = 1 / length;
        toise_scale(context, size, found->least, vector);
    }
    found->inverse = fmax(found->inverse, 1 / found->least);
    return TOISE_OK;
}

static double mean_square(toise_context *context, toise_matrix a)
{
    double sum = 0;
    for (int64_t i = 0; i < a.rows; i++) {
        sum += toise_dot(context, a.columns, toise_row(a, i), toise_row(a, i));
    }
    return sum / (double)(a.rows * a.columns);
}

/* Decides on single precision, from a few of the rows.
 *
 * The landmarks are rows, so the raw scatter is at least K_mm^2. Errors of size e in the kernel
 * move its weakest direction by a share of about e sqrt(n) / u. Products in single precision, of
 * features with a mean square v, leave errors of about epsilon v sqrt(n r) in the scatter, where r
 * is the length of a run that BLAS sums; their share is that times |K_mm^-1| / u. Most of v lies in
 * a few strong directions, which whitening the first features takes out of the others. */
static toise_status plan_rounding(toise_context *context, toise_matrix x, conditioning limits,
                                  plan *how)
{
    const toise_nystroem *map = how->map;
    const int64_t size = map->factor.rows;
    const double rows = (double)x.rows;
    x.stride *= x.rows / SAMPLED_ROWS;
    x.rows = SAMPLED_ROWS;
    toise_matrix features;
    toise_matrix errors;
    TOISE_TRY(toise_scratch_matrix(context, x.rows, size, &features));
    TOISE_TRY(toise_scratch_matrix(context, x.rows, size, &errors));
    TOISE_TRY(toise_kernel_fill(context, map->kernel, x, map->landmarks, features));
    TOISE_TRY(fill_in_single_precision(context, map->kernel, x, map->landmarks, errors));
    toise_add_scaled(context, x.rows * size, -1, features.data, errors.data);
    how->float_kernel =
        sqrt(mean_square(context, errors) * rows) <= allowed_in_kernel * limits.least;

    const double magnified =
        FLT_EPSILON / 4 * sqrt(rows * SUMMED_RUN) * limits.inverse / limits.least;
    const bool in_range = limits.diagonal > 1e-6 && limits.diagonal < 1e6;
    for (int64_t done = 0, next = FEWEST_WHITENED; in_range && !how->float_sums && next <= size / 6;
         done = next, next *= 2) {
        whiten_columns(context, map->factor, done, next, features);
        const double share = magnified * mean_square(context, toise_columns(features, next, size));
        how->float_sums = share <= allowed_in_sums;
        how->whitened = how->float_sums ? next : 0;
    }
    return TOISE_OK;
}

/* Whitening the sums, and not each row, halves the work.
 *
 * With k the kernel's mean diagonal, rounding leaves the raw scatter wrong by at most about
 * epsilon n k^2 in any direction, and whitening divides that by K_mm's least eigenvalue u. The
 * weakest direction of the whitened scatter holds about (n / m) u. So its relative error is
 * epsilon m (k / u)^2, whatever lambda is. */
static toise_status make_plan(toise_context *context, const toise_regression_rows *rows, plan *how)
{
    const double size = (double)how->map->factor.rows;
    const double saved = ((double)rows->x.rows - 2 * size) * size * size;
    how->whitened = how->map->factor.rows;
    if (saved <= notable_work) {
        return TOISE_OK;
    }
    conditioning limits;
    TOISE_TRY(measure_conditioning(context, how->map->factor, &limits));
    if (!(DBL_EPSILON * size * pow(limits.diagonal / limits.least, 2) <= allowed_error)) {
        return TOISE_OK;
    }
    how->whitened = 0;
    const bool may_round = saved > least_work_for_floats && rows->single_precision &&
                           !rows->weights && toise_instruction_set(context) != TOISE_ISA_REFERENCE;
    return may_round ? plan_rounding(context, rows->x, limits, how) : TOISE_OK;
}

/* Whitens the features from `first` on, by their own corner L of the factor. Their scatter S
 * becomes L^-1 S L^-T, in strips so that it can be cancelled. */
static toise_status whiten_sums(toise_context *context, toise_matrix factor, int64_t first,
                                toise_sums *total)
{
    const toise_matrix lower = from_corner(factor, first);
    const toise_matrix own = from_corner(total->scatter, first);
    const int64_t size = lower.rows;
    toise_solve_lower(context, TOISE_LB, lower, toise_view(total->origin + first, size, 1));
    toise_solve_lower(context, TOISE_LB, lower, toise_view(total->shift + first, size, 1));
    toise_solve_lower(context, TOISE_LB, lower, toise_rows(total->cross, first, size));
    toise_solve_lower(context, TOISE_LB, lower,
                      toise_columns(toise_rows(total->scatter, first, size), 0, first));
    toise_mirror(own);
    for (int64_t start = 0; start < size; start += STRIP) {
        toise_solve_lower(context, TOISE_LB, lower, toise_columns(own, start, STRIP));
        TOISE_TRY(toise_poll(context));
    }
    for (int64_t start = 0; start < size; start += STRIP) {
        const int64_t end = start + STRIP;
        toise_solve_lower(context, TOISE_BLT, toise_columns(toise_rows(lower, 0, end), 0, end),
                          toise_columns(toise_rows(own, start, STRIP), 0, end));
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

/* The sums of features of which only the first `*whitened` are white. */
static toise_status gather_as_planned(toise_context *context, const toise_nystroem *map,
                                      const toise_regression_rows *given, toise_sums *total,
                                      int64_t *whitened)
{
    toise_regression_rows rows;
    toise_copy_sized(&rows, sizeof rows, given);
    plan how = {.map = map};
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, make_plan(context, &rows, &how)));
    rows.map = fill_features;
    rows.state = &how;
    rows.width = map->landmarks.rows;
    rows.serial = toise_part_is(map->kernel, TOISE_SERIAL);
    rows.single_precision = how.float_sums;
    *whitened = how.whitened;
    return toise_gather_sums(context, &rows, total);
}

toise_status toise_gather_nystroem_sums(toise_context *context, const toise_nystroem *map,
                                        const toise_regression_rows *rows, toise_sums *total)
{
    int64_t whitened = 0;
    TOISE_TRY(gather_as_planned(context, map, rows, total, &whitened));
    return whitened < map->factor.rows ? whiten_sums(context, map->factor, whitened, total)
                                       : TOISE_OK;
}

/* Adds lambda times K_mm as the features see it: the identity for the first, which are white, and
 * for the others what those leave of K_mm. */
static toise_status add_penalty(toise_context *context, const toise_nystroem *map, int64_t whitened,
                                double lambda, toise_matrix scatter)
{
    const toise_matrix others = toise_rows(map->landmarks, whitened, scatter.rows);
    const toise_matrix own = from_corner(scatter, whitened);
    toise_matrix room;
    TOISE_TRY(toise_scratch_matrix(context, toise_rows(others, 0, STRIP).rows, others.rows, &room));
    for (int64_t first = 0; first < others.rows; first += STRIP) {
        const toise_matrix strip = toise_rows(others, first, STRIP);
        const toise_matrix values = toise_view(room.data, strip.rows, first + strip.rows);
        TOISE_TRY(toise_kernel_fill(context, map->kernel, strip,
                                    toise_rows(others, 0, values.columns), values));
        for (int64_t i = 0; i < strip.rows; i++) {
            toise_add_scaled(context, first + i + 1, lambda, toise_row(values, i),
                             toise_row(own, first + i));
        }
    }
    if (whitened > 0 && others.rows > 0) {
        toise_gram_add(context, TOISE_ABT, -lambda,
                       toise_columns(toise_rows(map->factor, whitened, others.rows), 0, whitened),
                       own);
    }
    toise_add_diagonal(toise_columns(toise_rows(scatter, 0, whitened), 0, whitened), lambda);
    return TOISE_OK;
}

static toise_status solve_ridge(toise_context *context, const toise_nystroem *map,
                                const toise_regression_rows *rows, double lambda,
                                toise_matrix coefficients)
{
    toise_sums total;
    int64_t whitened = 0;
    TOISE_TRY(gather_as_planned(context, map, rows, &total, &whitened));
    toise_uncenter_sums(context, &total);
    TOISE_TRY(add_penalty(context, map, whitened, lambda, total.scatter));
    TOISE_TRY(toise_cholesky(context, total.scatter));
    toise_copy(total.cross, coefficients);
    toise_solve_cholesky(context, total.scatter, coefficients);
    if (whitened > 0) {
        /* Back from the features to the kernel's values: whiten_columns, transposed. */
        const toise_matrix panel = toise_columns(map->factor, 0, whitened);
        const toise_matrix white = toise_rows(coefficients, 0, whitened);
        toise_multiply_add(context, TOISE_ATB, -1, toise_rows(panel, whitened, panel.rows),
                           toise_rows(coefficients, whitened, panel.rows), white);
        toise_solve_lower(context, TOISE_LTB, toise_rows(panel, 0, whitened), white);
    }
    return toise_is_finite(coefficients)
               ? TOISE_OK
               : TOISE_FAIL(context, TOISE_DOMAIN, "a ridge system's solution is not finite");
}

toise_status toise_nystroem_ridge(toise_context *context, const toise_nystroem *map,
                                  const toise_regression_rows *rows, double lambda,
                                  toise_matrix coefficients)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, solve_ridge(context, map, rows, lambda, coefficients));
}
