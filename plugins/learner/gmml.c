/* Geometric mean metric learning (Zadeh, Hosseini and Sra, 2016): M = S^-1 #_t D, the point at t on
 * the geodesic from S^-1 to D. S and D are the mean s s^T of similar and of dissimilar pairs. */
#include <toise/kit/discriminant.h>
#include <toise/kit/pairs.h>
#include <toise/kit/statistics.h>
#include <toise/learner.h>

typedef struct {
    toise_value pairs;
    double t;
    toise_value shrinkage;
} gmml;

static const toise_option options[] = {
    {TOISE_FIELD(gmml, pairs), .types = TOISE_NUMBER | TOISE_STRING, TOISE_DEFAULT_WORD("all"),
     .words = "all", .rules = TOISE_WHOLE, .minimum = 1, .maximum = INT32_MAX,
     .help = "How many similar pairs to draw, and as many dissimilar ones"},
    TOISE_RANGE(gmml, t, 0.5, 0, 1, "From similar pairs alone (0) to dissimilar pairs alone (1)"),
    {TOISE_FIELD(gmml, shrinkage), .types = TOISE_NUMBER | TOISE_STRING, TOISE_DEFAULT_WORD("auto"),
     .words = "auto", .maximum = 1,
     .help = "How far each scatter moves to its diagonal; \"auto\" is p / (p + n)"},
    {0},
};

enum { TILE_ROWS = 256 };

typedef struct {
    const gmml *options;
    const toise_data *data;
    toise_column_moments columns;
} problem;

static toise_status listed_scatter(toise_context *context, toise_matrix x, toise_pairs pairs,
                                   toise_matrix mean)
{
    toise_matrix room;
    TOISE_TRY(toise_scratch_matrix(context, TILE_ROWS, x.columns, &room));
    for (int64_t first = 0; first < pairs.count; first += TILE_ROWS) {
        const toise_matrix tile = toise_rows(room, 0, pairs.count - first);
        for (int64_t i = 0; i < tile.rows; i++) {
            const int64_t *pair = pairs.rows + 2 * (first + i);
            toise_subtract_row(toise_rows(x, pair[0], 1), toise_row(x, pair[1]),
                               toise_rows(tile, i, 1));
        }
        toise_gram_add(context, TOISE_ATB, 1 / (double)pairs.count, tile, mean);
        TOISE_TRY(toise_poll(context));
    }
    toise_mirror(mean);
    return TOISE_OK;
}

/* Over all pairs of a kind. A class's scatter counts once for each partner of one of its rows, and
 * dissimilar pairs add n times the scatter of the class means. */
static toise_status complete_scatter(toise_context *context, const problem *fit, bool similar,
                                     toise_matrix mean)
{
    const toise_data *data = fit->data;
    const double n = (double)data->x.rows;
    toise_matrix means;
    toise_matrix own;
    TOISE_TRY(toise_class_means(context, data, &means));
    TOISE_TRY(toise_scratch_matrix(context, mean.rows, mean.rows, &own));
    double count = 0;
    for (int64_t k = 0; k < data->class_count; k++) {
        const double size = (double)data->class_sizes[k];
        const toise_matrix center = toise_rows(means, k, 1);
        toise_fill(own, 0);
        TOISE_TRY(toise_add_scatter(context, data->x, data->class_sizes[k],
                                    data->class_rows + data->class_start[k], center.data, own));
        toise_add_scaled(context, own.rows * own.rows, similar ? size : n - size, own.data,
                         mean.data);
        toise_subtract_row(center, fit->columns.mean, center);
        toise_scale(context, center.columns, sqrt(size), center.data);
        count += size * (similar ? size - 1 : n - size) / 2;
    }
    if (count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "there are no similar pairs: no class has two rows");
    }
    if (!similar) {
        toise_multiply_add(context, TOISE_ATB, n, means, means, mean);
    }
    toise_scale(context, mean.rows * mean.rows, 1 / count, mean.data);
    return TOISE_OK;
}

static void shrink(const toise_context *context, const problem *fit, toise_matrix scatter)
{
    const toise_value given = fit->options->shrinkage;
    const double p = (double)scatter.rows;
    const double delta =
        given.type == TOISE_NUMBER ? given.number : p / (p + (double)fit->data->x.rows);
    for (int64_t j = 0; j < scatter.rows; j++) {
        double *row = toise_row(scatter, j);
        const double target = fmax(row[j], 1e-6 * fit->columns.variance[fit->columns.varying[j]]);
        toise_scale(context, scatter.columns, 1 - delta, row);
        row[j] += delta * target;
    }
}

/* The rows and columns of a square matrix that belong to varying columns, in scratch. */
static toise_status keep_varying(toise_context *context, const toise_column_moments *moments,
                                 toise_matrix square, toise_matrix *kept)
{
    const int64_t count = moments->varying_count;
    TOISE_TRY(toise_scratch_matrix(context, count, count, kept));
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = 0; j < count; j++) {
            toise_row(*kept, i)[j] = toise_row(square, moments->varying[i])[moments->varying[j]];
        }
    }
    return TOISE_OK;
}

/* S or D over the varying columns, in scratch. */
static toise_status pair_scatter(toise_context *context, const problem *fit, bool similar,
                                 toise_matrix *scatter)
{
    const toise_data *data = fit->data;
    const toise_value count = fit->options->pairs;
    toise_pairs pairs = similar ? data->similar : data->dissimilar;
    toise_matrix whole;
    TOISE_TRY(toise_scratch_matrix(context, data->x.columns, data->x.columns, &whole));
    if (count.type == TOISE_STRING && pairs.count == 0 && data->class_count >= 2) {
        TOISE_TRY(complete_scatter(context, fit, similar, whole));
    } else {
        const int64_t drawn = count.type == TOISE_NUMBER ? (int64_t)count.number : 1;
        TOISE_TRY(
            (similar ? toise_similar_pairs : toise_dissimilar_pairs)(context, data, drawn, &pairs));
        TOISE_TRY(listed_scatter(context, data->x, pairs, whole));
    }
    TOISE_TRY(keep_varying(context, &fit->columns, whole, scatter));
    shrink(context, fit, *scatter);
    return TOISE_OK;
}

/* The lower triangle F with S = F F^T. */
static toise_status similar_factor(toise_context *context, const problem *fit, toise_matrix *f)
{
    toise_matrix s;
    TOISE_TRY(pair_scatter(context, fit, true, &s));
    TOISE_TRY(toise_scratch_copy(context, s, f));
    toise_status status = toise_cholesky(context, *f);
    for (int64_t j = 0; status == TOISE_OK && j < s.rows; j++) {
        const double pivot = toise_row(*f, j)[j];
        status = pivot * pivot > 1e-13 * toise_row(s, j)[j] ? TOISE_OK : TOISE_DOMAIN;
    }
    return status != TOISE_DOMAIN
               ? status
               : TOISE_FAIL(context, TOISE_INVALID,
                            "gmml: the similar pairs do not span the columns, so their scatter is "
                            "singular: raise shrinkage, or leave it \"auto\"");
}

/* A square G with D = G G^T, from the root of D's correlations. D may be singular. */
static toise_status dissimilar_factor(toise_context *context, const problem *fit, toise_matrix *g)
{
    double *deviations = NULL;
    TOISE_TRY(pair_scatter(context, fit, false, g));
    TOISE_SCRATCH(context, deviations, g->rows);
    for (int64_t j = 0; j < g->rows; j++) {
        deviations[j] = sqrt(fit->columns.variance[fit->columns.varying[j]]);
    }
    for (int64_t i = 0; i < g->rows; i++) {
        for (int64_t j = 0; j < g->rows; j++) {
            toise_row(*g, i)[j] /= deviations[i] * deviations[j];
        }
    }
    TOISE_TRY(toise_symmetric_power(context, *g, 0.5, *g));
    for (int64_t i = 0; i < g->rows; i++) {
        toise_scale(context, g->rows, deviations[i], toise_row(*g, i));
    }
    return TOISE_OK;
}

/* L = F^-T U diag(sigma^t), where F^T G = U diag(sigma) V^T. The eigenvalues of F^T D F would span
 * the fourth power of the columns' units, and lose the small ones. */
static toise_status geodesic_point(toise_context *context, const problem *fit, toise_matrix *l)
{
    toise_matrix f;
    TOISE_TRY(similar_factor(context, fit, &f));
    TOISE_TRY(toise_scratch_matrix(context, f.rows, f.rows, l));
    toise_set_identity(*l);
    if (fit->options->t > 0) {
        toise_matrix g;
        toise_matrix vt;
        double *sigma = NULL;
        TOISE_TRY(dissimilar_factor(context, fit, &g));
        TOISE_TRY(toise_scratch_matrix(context, f.rows, f.rows, &vt));
        TOISE_SCRATCH(context, sigma, f.rows);
        toise_multiply_lower(context, TOISE_LTB, f, g);
        TOISE_TRY(toise_svd(context, g, *l, sigma, vt));
        for (int64_t j = 0; j < f.rows; j++) {
            const double factor = pow(sigma[j], fit->options->t);
            for (int64_t i = 0; i < f.rows; i++) {
                toise_row(*l, i)[j] *= factor;
            }
        }
    }
    toise_solve_lower(context, TOISE_LTB, f, *l);
    return TOISE_OK;
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    problem state = {.options = self, .data = fitting->data};
    const int64_t width = fitting->data->x.columns;
    toise_matrix l = {.columns = 1};
    toise_matrix components;
    TOISE_TRY(toise_require_square_memory(context, fitting->data->x, 14, "gmml"));
    if (state.options->t > 0) {
        TOISE_TRY(toise_check_units(context, fitting->data));
    } else {
        TOISE_TRY(toise_check_cells(context, fitting->data));
    }
    TOISE_TRY(toise_measure_columns(context, fitting->data->x, &state.columns));
    if (state.columns.varying_count > 0) {
        TOISE_TRY(geodesic_point(context, &state, &l));
    }
    TOISE_TRY(toise_restore_constant(context, &state.columns, width, l, &components));
    return toise_add_linear_stage(context, fitting, state.columns.mean, NULL, &components);
}

TOISE_LEARNER(gmml, .help = "The geometric mean of the similar and the dissimilar pairs' metrics",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_PAIRS, .options = options, .fit = fit);
