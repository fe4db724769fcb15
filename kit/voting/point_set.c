/* Exact search on a manifold. Where curvature is nowhere positive, the logarithm at any point
 * shortens all distances (Bhatia, 2003), so cheap distances of tangents rule out most rows. */
#include "voting/point_set.h"

#include "neighbors/heap.h"

#include <toise/kit/blocks.h>

enum {
    FEWEST_TANGENTS = 4, /* A query's own tangent costs as much as two distances. */
    BASE_SAMPLE = 64,    /* The base is the mean of at most so many points. */
};

/* A tangent may be off by this share of its length, if its matrix is nearly singular. */
static const double tangent_error = 1e-4;

static void destroy(void *object)
{
    const point_set *self = object;
    toise_release(self->points.data);
    toise_release(self->base);
    toise_release(self->tangents.data);
}

static toise_status new_matrix(toise_context *context, int64_t rows, int64_t columns,
                               toise_matrix *made)
{
    *made = toise_view(toise_object_new(context, rows, (size_t)columns * sizeof(double), NULL),
                       rows, columns);
    return made->data ? TOISE_OK : TOISE_NO_MEMORY;
}

/* Work on the rows of a set from `first` on. */
typedef struct {
    const point_set *set;
    toise_matrix x;
    int64_t first;
} preparation;

static toise_status project_row(void *state, toise_context *context, int64_t index)
{
    const preparation *job = state;
    const toise_space *space = &job->set->space;
    const int64_t row = job->first + index;
    return toise_space_project(context, space,
                               toise_view(toise_row(job->x, row), space->rows, space->columns),
                               toise_row(job->set->points, row));
}

static toise_status find_tangent(void *state, toise_context *context, int64_t index)
{
    const preparation *job = state;
    const point_set *self = job->set;
    const int64_t row = job->first + index;
    return toise_space_log(context, &self->space, self->base, toise_row(self->points, row),
                           toise_row(self->tangents, row));
}

static toise_status find_base(toise_context *context, point_set *self)
{
    const toise_matrix points = self->points;
    const int64_t count = points.rows < BASE_SAMPLE ? points.rows : BASE_SAMPLE;
    toise_matrix sample;
    TOISE_TRY(toise_scratch_matrix(context, count, points.columns, &sample));
    for (int64_t i = 0; i < count; i++) {
        toise_copy(toise_rows(points, i * points.rows / count, 1), toise_rows(sample, i, 1));
    }
    self->base = toise_object_new(context, points.columns, sizeof *self->base, NULL);
    if (!self->base) {
        return TOISE_NO_MEMORY;
    }
    return toise_space_mean(context, &self->space, sample, NULL, NULL, self->base);
}

static toise_status find_tangents(toise_context *context, const point_set *earlier, point_set *self)
{
    const int64_t count = self->points.rows;
    preparation job = {.set = self};
    TOISE_TRY(new_matrix(context, count, self->space.tangent_size, &self->tangents));
    if (earlier && earlier->base) {
        self->base = toise_retain(earlier->base);
        job.first = earlier->tangents.rows;
        toise_copy(earlier->tangents, toise_rows(self->tangents, 0, job.first));
    } else {
        TOISE_TRY(find_base(context, self));
    }
    return toise_space_loop(context, &self->space, count - job.first, 1, find_tangent, &job);
}

toise_status point_set_new(toise_context *context, const toise_opening *opening, toise_matrix x,
                           const point_set *earlier, point_set **set)
{
    point_set *self = *set = toise_object_new(context, 1, sizeof *self, destroy);
    if (!self) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_space_open(context, opening, &self->space));
    if (x.rows == 0) {
        return TOISE_OK;
    }
    preparation job = {self, x, earlier ? earlier->points.rows : 0};
    TOISE_TRY(new_matrix(context, x.rows, self->space.point_size, &self->points));
    if (job.first > 0) {
        toise_copy(earlier->points, toise_rows(self->points, 0, job.first));
    }
    TOISE_TRY(toise_space_loop(context, &self->space, x.rows - job.first, 1, project_row, &job));
    const toise_manifold *slots = (const toise_manifold *)toise_part_plugin(self->space.manifold);
    if (x.rows >= FEWEST_TANGENTS && (slots->flags & TOISE_NONPOSITIVE_CURVATURE) &&
        !slots->inner) {
        return find_tangents(context, earlier, self);
    }
    return TOISE_OK;
}

/* ---- Searching ---- */

static toise_status measure_all(toise_context *context, const point_set *self, const double *point,
                                heap nearest, int64_t k)
{
    double *distances2 = NULL;
    TOISE_SCRATCH(context, distances2, self->points.rows);
    TOISE_TRY(toise_space_distances2(context, &self->space, point, self->points, distances2));
    for (int64_t row = 0; row < self->points.rows; row++) {
        keep_if_nearer(nearest, k, distances2[row], row);
    }
    return TOISE_OK;
}

static toise_status measure_row(toise_context *context, const point_set *self, const double *point,
                                int64_t row, heap nearest, int64_t k)
{
    double distance2 = 0;
    TOISE_TRY(toise_space_distances2(context, &self->space, point, toise_rows(self->points, row, 1),
                                     &distance2));
    keep_if_nearer(nearest, k, distance2, row);
    return TOISE_OK;
}

/* Measures the k rows with the nearest tangents, and then those that could still be nearer. */
static toise_status measure_candidates(toise_context *context, const point_set *self,
                                       const double *point, heap nearest, int64_t k)
{
    const toise_matrix tangents = self->tangents;
    double *tangent = NULL;
    double *bounds = NULL;
    heap likely;
    TOISE_SCRATCH(context, tangent, tangents.columns);
    TOISE_SCRATCH(context, bounds, tangents.rows);
    TOISE_SCRATCH(context, likely.rows, k);
    TOISE_SCRATCH(context, likely.distances2, k);
    TOISE_TRY(toise_space_log(context, &self->space, self->base, point, tangent));
    const double length = sqrt(toise_dot(context, tangents.columns, tangent, tangent));
    empty_heap(likely, k);
    for (int64_t row = 0; row < tangents.rows; row++) {
        const double gap2 =
            toise_distance2(context, tangents.columns, tangent, toise_row(tangents, row));
        if (!isfinite(gap2)) {
            return measure_all(context, self, point, nearest, k);
        }
        keep_if_nearer(likely, k, gap2, row);
        bounds[row] = (1 - tangent_error) * sqrt(gap2) - tangent_error * length;
    }
    for (int64_t i = 0; i < k; i++) {
        TOISE_TRY(measure_row(context, self, point, likely.rows[i], nearest, k));
        bounds[likely.rows[i]] = INFINITY;
    }
    for (int64_t row = 0; row < tangents.rows; row++) {
        if (bounds[row] <= sqrt(nearest.distances2[0])) {
            TOISE_TRY(measure_row(context, self, point, row, nearest, k));
        }
    }
    return TOISE_OK;
}

typedef struct {
    const point_set *set;
    toise_query query;
    const toise_lookup *lookup;
} question;

static toise_status search_one(void *state, toise_context *context, int64_t i)
{
    const question *job = state;
    const point_set *self = job->set;
    const heap nearest = heap_of(job->lookup, i);
    const int64_t k = job->lookup->k;
    double *point = NULL;
    TOISE_SCRATCH(context, point, self->space.point_size);
    TOISE_TRY(toise_query_point(context, &self->space, &job->query, i, point));
    empty_heap(nearest, k);
    if (self->base) {
        TOISE_TRY(measure_candidates(context, self, point, nearest, k));
    } else {
        TOISE_TRY(measure_all(context, self, point, nearest, k));
    }
    sort_heap(nearest, k);
    return TOISE_OK;
}

toise_status point_set_search(toise_context *context, const point_set *self,
                              const toise_lookup *lookup)
{
    return toise_space_loop(context, &self->space, lookup->queries.rows, (double)self->points.rows,
                            search_one, &(question){self, {.x = lookup->queries}, lookup});
}

static toise_status measure_pair(void *state, toise_context *context, int64_t i)
{
    const question *job = state;
    const toise_space *space = &job->set->space;
    const toise_query other = {.x = job->query.other};
    toise_matrix pair;
    double distance2 = 0;
    TOISE_TRY(toise_scratch_matrix(context, 2, space->point_size, &pair));
    TOISE_TRY(toise_query_point(context, space, &job->query, i, toise_row(pair, 0)));
    TOISE_TRY(toise_query_point(context, space, &other, i, toise_row(pair, 1)));
    TOISE_TRY(
        toise_space_distances2(context, space, pair.data, toise_rows(pair, 1, 1), &distance2));
    job->query.distances[i] = sqrt(distance2);
    return TOISE_OK;
}

toise_status point_set_distance(toise_context *context, const point_set *self, toise_query *query)
{
    return toise_space_loop(context, &self->space, query->x.rows, 2, measure_pair,
                            &(question){.set = self, .query = *query});
}

toise_status point_set_add(toise_context *context, const point_set *self, toise_addition *addition)
{
    const toise_query added = {.x = addition->x};
    double *point = NULL;
    TOISE_SCRATCH(context, point, self->space.point_size);
    for (int64_t i = 0; i < added.x.rows; i++) {
        TOISE_TRY(toise_query_point(context, &self->space, &added, i, point));
    }
    if (self->points.rows == 0) {
        return toise_map_set_matrix(context, addition->state, "rows", added.x);
    }
    return toise_append_rows(context, addition->state, "rows", added.x);
}
