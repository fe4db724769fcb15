/* Local Fisher discriminant analysis (Sugiyama, 2007). A pair of classmates counts by its affinity
 * A_ij = exp(-|x_i - x_j|^2 / (s_i s_j)), where s is the distance to the k-th nearest classmate, so
 * a class may keep several clusters.
 *
 * With G = sum over pairs of A_ij (x_i - x_j)^T (x_i - x_j) for a class of m of the n rows, and S
 * its plain scatter, the within-class scatter is sum G / m. The mixture scatter, which is within
 * plus between, is that of all the rows plus sum (G - m S) / n. */
#include <inttypes.h>
#include <string.h>
#include <toise/kit/discriminant.h>
#include <toise/kit/pairs.h>
#include <toise/kit/statistics.h>
#include <toise/kit/voting.h>
#include <toise/learner.h>

typedef struct {
    int64_t dims;
    int64_t k;
    const char *embedding;
} lfda;

static const toise_option options[] = {
    TOISE_OPTIONAL_COUNT(lfda, dims, "The most directions to keep; by default all"),
    TOISE_COUNT(lfda, k, 7, 1, "Which nearest classmate sets the reach of a row's affinity"),
    TOISE_CHOICE(lfda, embedding, "weighted", "weighted plain orthonormalized",
                 "Directions times the roots of their eigenvalues, as they are, or orthonormal"),
    {0},
};

enum { TILE_ROWS = 64, TILE_COLUMNS = 512 };

typedef struct {
    toise_matrix x;    /* The rows of one class, centred. */
    double *inverses;  /* 1 / s */
    toise_matrix pull; /* Row i is sum_j A_ij (x_i - x_j), so that G = x^T pull. */
} affinities;

static toise_status find_reaches(toise_context *context, const toise_array *rows, int64_t k,
                                 double *inverses)
{
    const int64_t count = rows->matrix.rows;
    toise_index *index = NULL;
    TOISE_HOLD(context, index, toise_index_new(context, rows, &index));
    /* Each row finds itself first. */
    toise_lookup lookup;
    TOISE_TRY(toise_lookup_new(context, rows->matrix, k < count ? k + 1 : count, &lookup));
    TOISE_TRY(toise_index_search(context, index, &lookup));
    for (int64_t i = 0; i < count; i++) {
        /* A row whose k nearest are copies of it has no affinity with any other. */
        inverses[i] = fmin(1 / sqrt(lookup.distances2[(i + 1) * lookup.k - 1]), 1e150);
    }
    return TOISE_OK;
}

static toise_status pull_tile(void *state, toise_context *context, int64_t index)
{
    const affinities *class = state;
    const toise_matrix own = toise_rows(class->x, index * TILE_ROWS, TILE_ROWS);
    const toise_matrix pull = toise_rows(class->pull, index * TILE_ROWS, TILE_ROWS);
    toise_matrix room;
    TOISE_TRY(toise_scratch_matrix(context, own.rows, TILE_COLUMNS, &room));
    for (int64_t first = 0; first < class->x.rows; first += TILE_COLUMNS) {
        const toise_matrix others = toise_rows(class->x, first, TILE_COLUMNS);
        const toise_matrix tile = toise_columns(room, 0, others.rows);
        TOISE_TRY(toise_distance_tile(context, own, others, tile));
        for (int64_t i = 0; i < own.rows; i++) {
            const double factor = -class->inverses[index * TILE_ROWS + i];
            double *row = toise_row(tile, i);
#pragma omp simd
            for (int64_t j = 0; j < others.rows; j++) {
                row[j] *= factor * class->inverses[first + j];
            }
            toise_exp(context, others.rows, row);
            toise_add_scaled(context, own.columns, toise_sum(context, others.rows, row),
                             toise_row(own, i), toise_row(pull, i));
        }
        toise_multiply_add(context, TOISE_AB, -1, tile, others, pull);
    }
    return toise_poll(context);
}

static toise_status add_class(toise_context *context, const toise_data *data, int64_t label,
                              int64_t k, toise_matrix within, toise_matrix mixture)
{
    const int64_t size = data->class_sizes[label];
    const double m = (double)size;
    const double n = (double)data->x.rows;
    toise_array *rows = NULL;
    toise_column_moments moments;
    TOISE_HOLD(context, rows, toise_array_new(context, size, data->x.columns, &rows));
    affinities class = {.x = rows->matrix};
    toise_gather(data->x, data->class_rows + data->class_start[label], class.x);
    TOISE_TRY(toise_measure_columns(context, class.x, &moments));
    toise_subtract_row(class.x, moments.mean, class.x);

    TOISE_SCRATCH(context, class.inverses, size);
    TOISE_TRY(toise_scratch_matrix(context, size, class.x.columns, &class.pull));
    TOISE_TRY(find_reaches(context, rows, k, class.inverses));
    TOISE_TRY(toise_parallel(context, (size + TILE_ROWS - 1) / TILE_ROWS,
                             4 * m * m * (double)(class.x.columns + 4), pull_tile, &class));
    toise_multiply_add(context, TOISE_ATB, 1 / m, class.x, class.pull, within);
    toise_add_scaled(context, size * class.x.columns, -m, class.x.data, class.pull.data);
    toise_multiply_add(context, TOISE_ATB, 1 / n, class.x, class.pull, mixture);
    return TOISE_OK;
}

/* Gram-Schmidt keeps the span of each leading few. */
static void orthonormalize_in_order(toise_context *context, toise_matrix axes)
{
    for (int64_t i = 0; i < axes.rows; i++) {
        double *axis = toise_row(axes, i);
        for (int64_t j = 0; j < i; j++) {
            const double along = toise_dot(context, axes.columns, toise_row(axes, j), axis);
            toise_add_scaled(context, axes.columns, -along, toise_row(axes, j), axis);
        }
        const double norm2 = toise_dot(context, axes.columns, axis, axis);
        toise_scale(context, axes.columns, norm2 > 0 ? 1 / sqrt(norm2) : 0, axis);
    }
}

/* The eigenvalue of between against within is the mixture's ratio less 1. */
static toise_status weigh_axes(toise_context *context, const char *embedding, const double *ratios,
                               toise_matrix components)
{
    toise_matrix axes;
    TOISE_TRY(toise_scratch_matrix(context, components.columns, components.rows, &axes));
    toise_transpose(components, axes);
    if (strcmp(embedding, "orthonormalized") == 0) {
        orthonormalize_in_order(context, axes);
    }
    for (int64_t i = 0; strcmp(embedding, "weighted") == 0 && i < axes.rows; i++) {
        toise_scale(context, axes.columns, sqrt(fmax(ratios[i] - 1, 0)), toise_row(axes, i));
    }
    toise_transpose(axes, components);
    return TOISE_OK;
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    TOISE_TRY(toise_require_classmates(context, fitting->data, "lfda"));
    const lfda *given = self;
    const toise_matrix x = fitting->data->x;
    toise_column_moments moments;
    toise_matrix within;
    toise_matrix mixture;
    if (given->k > x.rows) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "k is %" PRId64 ", but there are only %" PRId64 " rows: lower k",
                          given->k, x.rows);
    }
    TOISE_TRY(toise_check_cells(context, fitting->data));
    TOISE_TRY(toise_require_square_memory(context, x, 10, "lfda"));
    TOISE_TRY(toise_measure_columns(context, x, &moments));
    TOISE_TRY(toise_scratch_matrix(context, x.columns, x.columns, &within));
    TOISE_TRY(toise_scratch_matrix(context, x.columns, x.columns, &mixture));
    TOISE_TRY(toise_add_scatter(context, x, x.rows, NULL, moments.mean, mixture));
    const toise_mark mark = toise_scratch_mark(context);
    for (int64_t label = 0; label < fitting->data->class_count; label++) {
        TOISE_TRY(toise_rewind(
            context, mark, add_class(context, fitting->data, label, given->k, within, mixture)));
    }
    toise_matrix components;
    double *ratios = NULL;
    TOISE_TRY(toise_discriminant_axes(context, &moments, mixture, within, x.rows,
                                      given->dims ? given->dims : x.columns, &components, &ratios));
    TOISE_TRY(weigh_axes(context, given->embedding, ratios, components));
    return toise_add_linear_stage(context, fitting, moments.mean, NULL, &components);
}

TOISE_LEARNER(lfda, .help = "Local Fisher discriminant analysis: for classes of several clusters",
              .flags = TOISE_NEEDS_LABELS, .options = options, .fit = fit);
