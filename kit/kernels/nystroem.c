#include <toise/kit/kernels.h>

#include <float.h>
#include <toise/kernel.h>
#include <toise/linalg.h>

enum { JITTER_TRIES = 4, POWER_STEPS = 6, STRIP = 512 };

/* K_mm is often singular to rounding. This share of its mean diagonal is added to the diagonal. */
static const double least_jitter = 1e-11;

/* Whitening the sums, and not each row, is worth its rounding only if it saves this many operations
 * and errs by at most this share in the weakest direction of the features. */
static const double notable_work = 1e10;
static const double allowed_error = 1e-4;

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

static toise_status raw_features(const void *state, toise_context *context, toise_matrix x,
                                 toise_matrix features)
{
    const toise_nystroem *map = state;
    return toise_kernel_fill(context, map->kernel, x, map->landmarks, features);
}

static toise_status white_features(const void *state, toise_context *context, toise_matrix x,
                                   toise_matrix features)
{
    const toise_nystroem *map = state;
    TOISE_TRY(raw_features(state, context, x, features));
    toise_solve_lower(context, TOISE_BLT, map->factor, features);
    return toise_poll(context);
}

/* The least eigenvalue of L L^T, roughly, by inverse iteration. */
static toise_status least_eigenvalue(toise_context *context, toise_matrix factor, double *least)
{
    const int64_t size = factor.rows;
    double *vector;
    TOISE_SCRATCH(context, vector, size);
    toise_random random = toise_random_from(0);
    for (int64_t j = 0; j < size; j++) {
        vector[j] = toise_random_normal(&random);
    }
    for (int step = 0; step < POWER_STEPS; step++) {
        toise_solve_cholesky(context, factor, toise_view(vector, size, 1));
        *least = 1 / sqrt(toise_dot(context, size, vector, vector));
        toise_scale(context, size, *least, vector);
    }
    return TOISE_OK;
}

/* Whether the sums may be whitened once, which halves the work.
 *
 * With k the kernel's mean diagonal, rounding leaves the raw scatter wrong by at most about
 * epsilon n k^2 in any direction, and whitening divides that by K_mm's least eigenvalue u. The
 * weakest direction of the whitened scatter holds about (n / m) u. So its relative error is
 * epsilon m (k / u)^2, whatever lambda is. */
static toise_status can_whiten_last(toise_context *context, const toise_nystroem *map, int64_t rows,
                                    bool *can)
{
    const double size = (double)map->factor.rows;
    *can = ((double)rows - 2 * size) * size * size > notable_work;
    if (!*can) {
        return TOISE_OK;
    }
    double diagonal = 0;
    for (int64_t j = 0; j < map->factor.rows; j++) {
        const double *row = toise_row(map->factor, j);
        diagonal += toise_dot(context, j + 1, row, row) / size;
    }
    double least = 0;
    TOISE_TRY(least_eigenvalue(context, map->factor, &least));
    *can = DBL_EPSILON * size * (diagonal / least) * (diagonal / least) <= allowed_error;
    return TOISE_OK;
}

/* The scatter S becomes L^-1 S L^-T, in strips so that it can be cancelled. */
static toise_status whiten_sums(toise_context *context, toise_matrix factor, toise_sums *total)
{
    const int64_t size = factor.rows;
    toise_solve_lower(context, TOISE_LB, factor, toise_view(total->origin, size, 1));
    toise_solve_lower(context, TOISE_LB, factor, toise_view(total->shift, size, 1));
    toise_solve_lower(context, TOISE_LB, factor, total->cross);
    toise_mirror(total->scatter);
    for (int64_t first = 0; first < size; first += STRIP) {
        toise_solve_lower(context, TOISE_LB, factor, toise_columns(total->scatter, first, STRIP));
        TOISE_TRY(toise_poll(context));
    }
    for (int64_t first = 0; first < size; first += STRIP) {
        const int64_t end = first + STRIP;
        toise_solve_lower(context, TOISE_BLT, toise_columns(toise_rows(factor, 0, end), 0, end),
                          toise_columns(toise_rows(total->scatter, first, STRIP), 0, end));
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

toise_status toise_gather_nystroem_sums(toise_context *context, const toise_nystroem *map,
                                        toise_regression_rows rows, toise_sums *total)
{
    bool last = false;
    TOISE_TRY(can_whiten_last(context, map, rows.x.rows, &last));
    rows.map = last ? raw_features : white_features;
    rows.state = map;
    rows.width = map->landmarks.rows;
    rows.serial = toise_part_is(map->kernel, TOISE_SERIAL);
    TOISE_TRY(toise_gather_sums(context, &rows, total));
    return last ? whiten_sums(context, map->factor, total) : TOISE_OK;
}
