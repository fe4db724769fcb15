/* k-means, the best of several runs. Labels play no part in the clustering: if there are any, they
 * name the clusters afterwards. */
#include "curved.h"
#include <inttypes.h>
#include <toise/kit/statistics.h>
#include <toise/kit/voting.h>
#include <toise/loss.h>
#include <toise/policy.h>

typedef struct {
    int64_t k;
    int64_t restarts;
    int64_t max_iterations;
    const toise_part *manifold;
    const toise_part *loss;
} kmeans;

static const toise_option options[] = {
    TOISE_OPTIONAL_COUNT(kmeans, k,
                         "How many clusters; by default one a class, or 8 without labels"),
    TOISE_COUNT(kmeans, restarts, 10, 1, "How many runs to take the best of"),
    TOISE_COUNT(kmeans, max_iterations, 300, 1, "The most steps of a run"),
    TOISE_MANIFOLD_OF_ROWS(kmeans),
    TOISE_SUBPART(kmeans, loss, "loss", NULL, "A robust loss, for means that withstand outliers"),
    {0},
};

enum { UNLABELLED_CLUSTERS = 8 };

/* The rough work of a run, for each entry of each row and each centre. */
enum { FLAT_WORK = 30, CURVED_WORK = 3000 };

typedef struct {
    const kmeans *options;
    uint64_t seed;
    toise_matrix x;
    const toise_points *given; /* The rows of x as points, or NULL for plain vectors. */
    clustering *runs;
} restarts;

static toise_status restart(void *state, toise_context *context, int64_t index)
{
    const restarts *job = state;
    *toise_stream(context) = toise_random_from(toise_mix(job->seed, (uint64_t)index));
    if (job->given) {
        return run_curved(context, job->given, job->options->loss, (toise_matrix){0},
                          job->options->max_iterations, &job->runs[index]);
    }
    return run_lloyd(context, job->x, job->options->max_iterations, &job->runs[index]);
}

static toise_status best_run(toise_context *context, restarts job, int64_t k, clustering *best)
{
    const kmeans *self = job.options;
    const toise_points *given = job.given;
    const toise_matrix x = job.x;
    const double numbers = (double)self->restarts * (double)k * (double)x.columns;
    TOISE_TRY(toise_require_memory(context, numbers * sizeof(double), "kmeans",
                                   "use a smaller k, or fewer restarts"));
    TOISE_SCRATCH(context, job.runs, self->restarts);
    for (int64_t i = 0; i < self->restarts; i++) {
        TOISE_TRY(toise_scratch_matrix(context, k, x.columns, &job.runs[i].centers));
        TOISE_SCRATCH(context, job.runs[i].clusters, given ? x.rows : 0);
    }
    const toise_loop loop = {.size = sizeof loop,
                             .count = self->restarts,
                             .work = (given ? CURVED_WORK : FLAT_WORK) * numbers * (double)x.rows,
                             .state = &job,
                             .task = restart,
                             .name = "kmeans"};
    TOISE_TRY(toise_run_loop(context, &loop));
    *best = job.runs[0];
    for (int64_t i = 1; i < self->restarts; i++) {
        *best = job.runs[i].cost < best->cost ? job.runs[i] : *best;
    }
    if (!isfinite(best->inertia)) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "the rows are too large for kmeans: scale them");
    }
    return TOISE_OK;
}

/* A distance between positive definite matrices costs a decomposition. Where curvature is nowhere
 * positive, their tangents at the mean lie almost as they do, and cost next to nothing. */
static bool starts_among_tangents(const kmeans *self)
{
    return self->manifold && toise_part_is(self->manifold, TOISE_POSITIVE_DEFINITE) &&
           toise_part_is(self->manifold, TOISE_NONPOSITIVE_CURVATURE) &&
           !((const toise_manifold *)toise_part_plugin(self->manifold))->inner &&
           (!self->loss || toise_part_is(self->loss, TOISE_LINEAR));
}

typedef struct {
    const toise_points *given;
    double *mean;
    toise_matrix tangents;
} flattening;

static toise_status find_tangent(void *state, toise_context *context, int64_t row)
{
    const flattening *job = state;
    return toise_space_log(context, &job->given->space, job->mean,
                           toise_row(job->given->points, row), toise_row(job->tangents, row));
}

/* The restarts cluster the tangents, and only the best of them goes on among the points. */
static toise_status run_from_tangents(toise_context *context, restarts job, int64_t k,
                                      clustering *best)
{
    const toise_space *space = &job.given->space;
    flattening flat = {.given = job.given};
    TOISE_SCRATCH(context, flat.mean, space->point_size);
    TOISE_TRY(toise_scratch_matrix(context, job.x.rows, space->tangent_size, &flat.tangents));
    TOISE_TRY(toise_space_mean(context, space, job.given->points, NULL, NULL, flat.mean));
    TOISE_TRY(toise_space_loop(context, space, job.x.rows, 1, find_tangent, &flat));
    clustering start;
    const restarts of_tangents = {.options = job.options, .seed = job.seed, .x = flat.tangents};
    TOISE_TRY(best_run(context, of_tangents, k, &start));
    toise_matrix seeds;
    TOISE_TRY(toise_scratch_matrix(context, start.centers.rows, space->point_size, &seeds));
    for (int64_t i = 0; i < seeds.rows; i++) {
        TOISE_TRY(toise_space_exp(context, space, flat.mean, toise_row(start.centers, i), 1,
                                  toise_row(seeds, i)));
    }
    *best = (clustering){0};
    TOISE_TRY(toise_scratch_matrix(context, seeds.rows, job.x.columns, &best->centers));
    TOISE_SCRATCH(context, best->clusters, job.x.rows);
    return run_curved(context, job.given, NULL, seeds, job.options->max_iterations, best);
}

/* Gives each row to its nearest centre, by Euclidean distance. */
static toise_status find_clusters(toise_context *context, toise_matrix x, clustering *run)
{
    toise_array *array = NULL;
    toise_index *index = NULL;
    toise_lookup found;
    TOISE_HOLD(context, array, toise_array_copy(context, run->centers, &array));
    TOISE_HOLD(context, index, toise_index_new(context, array, &index));
    TOISE_TRY(toise_lookup_new(context, x, 1, &found));
    TOISE_TRY(toise_index_search(context, index, &found));
    TOISE_SCRATCH(context, run->clusters, x.rows);
    for (int64_t i = 0; i < x.rows; i++) {
        run->clusters[i] = (int32_t)found.rows[i];
    }
    return TOISE_OK;
}

/* Each class's share of the rows of each cluster. */
static toise_status share_classes(toise_context *context, const toise_data *data,
                                  const clustering *run, toise_matrix *shares)
{
    TOISE_TRY(toise_scratch_matrix(context, run->centers.rows, data->class_count, shares));
    for (int64_t i = 0; i < data->x.rows; i++) {
        toise_row(*shares, run->clusters[i])[data->labels[i]]++;
    }
    for (int64_t center = 0; center < shares->rows; center++) {
        double *row = toise_row(*shares, center);
        const double size = toise_sum(context, shares->columns, row);
        for (int64_t label = 0; label < shares->columns; label++) {
            row[label] = size > 0 ? row[label] / size : 1 / (double)shares->columns;
        }
    }
    return TOISE_OK;
}

static toise_status number_clusters(toise_context *context, toise_fitting *fitting, int64_t count)
{
    toise_list *names = NULL;
    TOISE_HOLD(context, names, toise_list_new(context, &names));
    for (int64_t i = 0; i < count; i++) {
        const char *name;
        TOISE_TRY(toise_sprintf(context, &name, "%" PRId64, i + 1));
        TOISE_TRY(toise_list_add(context, names, toise_string(name)));
    }
    toise_set_classes(fitting, names);
    return TOISE_OK;
}

static toise_status choose_k(toise_context *context, const kmeans *self, const toise_data *data,
                             int64_t *k)
{
    if (self->k > data->x.rows) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "k is %" PRId64 ", but there are only %" PRId64
                          " rows to cluster: use a smaller k",
                          self->k, data->x.rows);
    }
    if (self->k == 0 && data->class_count == 1) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "kmeans makes a cluster for each class, but the data have only one "
                          "class: give k");
    }
    *k = self->k ? self->k : data->class_count ? data->class_count : UNLABELLED_CLUSTERS;
    return TOISE_OK;
}

static toise_status report_run(toise_context *context, const clustering *best, int64_t k,
                               toise_map *report)
{
    if (best->centers.rows < k) {
        TOISE_TRY(toise_warn(context,
                             "kmeans made %" PRId64 " clusters, not %" PRId64
                             ": there are no more distinct rows",
                             best->centers.rows, k));
    }
    const char *stop = best->converged ? "converged" : "max_iterations";
    TOISE_TRY(toise_map_set(context, report, "iterations", toise_number((double)best->iterations)));
    TOISE_TRY(toise_map_set(context, report, "stop", toise_string(stop)));
    TOISE_TRY(toise_map_set(context, report, "inertia", toise_number(best->inertia)));
    return toise_map_set_matrix(context, report, "centers", best->centers);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const kmeans *learner = self;
    const toise_data *data = fitting->data;
    const toise_part *manifold = learner->manifold;
    int64_t k;
    toise_points given;
    clustering best;
    if (!manifold && learner->loss) {
        TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_FLAT_MANIFOLD, NULL, &manifold));
    }
    if (manifold) {
        TOISE_TRY(toise_data_points(context, manifold, data, &given));
    } else {
        TOISE_TRY(toise_check_units(context, data));
    }
    TOISE_TRY(choose_k(context, learner, data, &k));
    const restarts job = {learner, fitting->seed, data->x, manifold ? &given : NULL, NULL};
    if (starts_among_tangents(learner)) {
        TOISE_TRY(run_from_tangents(context, job, k, &best));
    } else {
        TOISE_TRY(best_run(context, job, k, &best));
    }
    TOISE_TRY(report_run(context, &best, k, fitting->report));
    const toise_space *space = learner->manifold ? &given.space : NULL;
    if (data->class_count < 2) {
        TOISE_TRY(number_clusters(context, fitting, best.centers.rows));
        return toise_add_centers_in(context, fitting, space, best.centers, NULL);
    }
    toise_matrix shares;
    if (!manifold) {
        TOISE_TRY(find_clusters(context, data->x, &best));
    }
    TOISE_TRY(share_classes(context, data, &best, &shares));
    return toise_add_centers_in(context, fitting, space, best.centers, &shares);
}

TOISE_LEARNER(kmeans,
              .help = "Clusters the rows; with labels, a cluster predicts its largest class",
              .flags = TOISE_FINDS_CENTERS, .options = options, .fit = fit, TOISE_CENTERS_SLOTS);
