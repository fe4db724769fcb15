/* The space in which the rows of a data set lie: finding it, keeping it, and means in it. */
#include <toise/kit/spaces.h>

#include <float.h>
#include <inttypes.h>
#include <toise/kit/points.h>
#include <toise/kit/statistics.h>
#include <toise/rows.h>

/* A slot is taken to cost as much as this many products of the manifold's matrices. */
enum { PRODUCTS_PER_CALL = 50 };

/* A mean calls the manifold about this many times for each point. */
enum { CALLS_PER_MEAN = 10 };

static const char *name_of(const toise_part *manifold)
{
    return toise_part_plugin(manifold)->name;
}

toise_status toise_space_loop(toise_context *context, const toise_space *space, int64_t count,
                              double calls, toise_task task, void *state)
{
    const double rows = (double)space->rows;
    const double columns = (double)space->columns;
    const double product = rows * columns * fmin(rows, columns);
    toise_loop loop = {.size = sizeof loop,
                       .count = count,
                       .work = (double)count * calls * PRODUCTS_PER_CALL * product,
                       .state = state,
                       .task = task,
                       .serial = toise_part_is(space->manifold, TOISE_SERIAL)};
    const toise_status status = toise_run_loop(context, &loop);
    if (status != TOISE_DOMAIN || loop.serial || toise_lanes(context, loop.work) == 1) {
        return status;
    }
    loop.serial = true;
    return toise_run_loop(context, &loop);
}

/* ---- The shape of a row ---- */

/* Whether a status is the manifold's answer, and not an accident such as a lack of memory. */
static bool is_refusal(toise_status status)
{
    return status == TOISE_DOMAIN || status == TOISE_INVALID || status == TOISE_BAD_PLUGIN;
}

/* Refuses a shape in which some point has no tangent, or a short step leads far away. A manifold
 * that was written for columns may accept one row, and then make nonsense of it. */
static toise_status try_shape(toise_context *context, const toise_part *manifold, int64_t rows,
                              int64_t columns)
{
    static const double short_step = 1e-3;
    static const double far_away = 10 * short_step;
    toise_space space;
    toise_matrix entries;
    toise_matrix points;
    double *tangent = NULL;
    TOISE_TRY(toise_space_of(context, manifold, rows, columns, &space));
    TOISE_TRY(toise_scratch_matrix(context, rows, columns, &entries));
    TOISE_TRY(toise_scratch_matrix(context, 2, space.point_size, &points));
    TOISE_SCRATCH(context, tangent, space.tangent_size);
    for (int64_t i = 0; i < rows * columns; i++) {
        entries.data[i] = 1 / pow((double)i + 2, 2); /* Small, positive and unequal. */
    }
    TOISE_TRY(toise_space_project(context, &space, entries, points.data));
    toise_sqrt(context, rows * columns, entries.data); /* Another direction. */
    TOISE_TRY(toise_space_gradient(context, &space, points.data, entries, tangent));
    double length2 = 0;
    double distance2 = INFINITY;
    TOISE_TRY(toise_space_inner(context, &space, points.data, tangent, tangent, &length2));
    if (length2 > DBL_EPSILON) {
        TOISE_TRY(toise_space_retract(context, &space, points.data, tangent,
                                      short_step / sqrt(length2), toise_row(points, 1)));
        TOISE_TRY(toise_space_distances2(context, &space, points.data, toise_rows(points, 1, 1),
                                         &distance2));
    }
    return distance2 < far_away * far_away
               ? TOISE_OK
               : TOISE_FAIL(context, TOISE_INVALID, "the shape does not serve");
}

/* One row, unless only one column serves. */
static toise_status find_vector_space(toise_context *context, const toise_part *manifold,
                                      int64_t width, toise_space *space)
{
    toise_status status = try_shape(context, manifold, 1, width);
    if (is_refusal(status)) {
        status = try_shape(context, manifold, width, 1);
        if (status == TOISE_OK) {
            return toise_space_of(context, manifold, width, 1, space);
        }
    }
    if (!is_refusal(status)) {
        TOISE_TRY(status);
    }
    status = toise_space_of(context, manifold, 1, width, space);
    return is_refusal(status) ? toise_space_of(context, manifold, width, 1, space) : status;
}

static toise_status find_space(toise_context *context, const toise_part *manifold,
                               const toise_data *data, toise_space *space)
{
    const toise_row_shape shape = data->row_shape;
    if (shape.rows > 0) {
        return toise_space_of(context, manifold, shape.rows, shape.columns, space);
    }
    if (!toise_part_is(manifold, TOISE_POSITIVE_DEFINITE) &&
        !toise_part_is(manifold, TOISE_AXIS_ALIGNED)) {
        return find_vector_space(context, manifold, data->x.columns, space);
    }
    const int64_t order = llround(sqrt((double)data->x.columns));
    if (order * order != data->x.columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the points of manifold.%s are square matrices, but a row has %" PRId64
                          " numbers, which is no square: give each matrix whole, row after row",
                          name_of(manifold), data->x.columns);
    }
    return toise_space_of(context, manifold, order, order, space);
}

/* ---- Rows as points ---- */

/* Reads row i of x. `data` is NULL for a query, or the data set whose rows those are. */
static toise_status read_point(toise_context *context, const toise_space *space,
                               const toise_data *data, toise_matrix x, int64_t i, double *point)
{
    const toise_status status = toise_space_point(context, space, toise_row(x, i), point);
    if (status != TOISE_DOMAIN) {
        return status;
    }
    const uint32_t flags = toise_part_plugin(space->manifold)->flags;
    const bool takes_covariances = (flags & TOISE_POSITIVE_DEFINITE) &&
                                   !(flags & (TOISE_UNIT_DETERMINANT | TOISE_AXIS_ALIGNED));
    return TOISE_FAIL(context, status, "row %" PRId64 " is not a point of manifold.%s: %s%s",
                      data ? toise_source_row(data, i) + 1 : toise_row_number(context, x, i),
                      name_of(space->manifold), toise_error(context),
                      takes_covariances ? ". For all rows, start the pipeline with shrink" : "");
}

toise_status toise_query_point(toise_context *context, const toise_space *space,
                               const toise_query *query, int64_t i, double *point)
{
    return read_point(context, space, NULL, query->x, i, point);
}

typedef struct {
    const toise_data *data;
    const toise_points *found;
} reading;

static toise_status read_data_point(void *state, toise_context *context, int64_t i)
{
    const reading *job = state;
    return read_point(context, &job->found->space, job->data, job->data->x, i,
                      toise_row(job->found->points, i));
}

toise_status toise_read_points(toise_context *context, const toise_part *manifold,
                               const toise_data *data, toise_points *found)
{
    const toise_space *space = &found->space;
    TOISE_TRY(find_space(context, manifold, data, &found->space));
    TOISE_TRY(toise_scratch_matrix(context, data->x.rows, space->point_size, &found->points));
    return toise_space_loop(context, space, data->x.rows, 1, read_data_point,
                            &(reading){data, found});
}

toise_status toise_data_points(toise_context *context, const toise_part *manifold,
                               const toise_data *data, toise_points *found)
{
    const toise_manifold *slots = (const toise_manifold *)toise_part_plugin(manifold);
    if (!slots->distance2 && !slots->log && !slots->distances2) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "manifold.%s has no `distance2`, so it cannot be the space of the rows",
                          slots->name);
    }
    if (slots->flags & TOISE_UNCONSTRAINED) {
        TOISE_TRY(toise_check_units(context, data));
    }
    return toise_read_points(context, manifold, data, found);
}

/* ---- Means ---- */

typedef struct {
    const toise_points *given;
    const int32_t *groups;
    const double *weights;
    const toise_part *loss;
    toise_matrix means;
} averaging;

static toise_status average_group(void *state, toise_context *context, int64_t group)
{
    const averaging *job = state;
    const toise_space *space = &job->given->space;
    toise_matrix points = job->given->points;
    int64_t *members = NULL;
    double *weights = NULL;
    double *mean = NULL;
    TOISE_SCRATCH(context, members, points.rows);
    TOISE_SCRATCH(context, weights, points.rows);
    TOISE_SCRATCH(context, mean, space->point_size);
    int64_t count = 0;
    for (int64_t i = 0; i < points.rows; i++) {
        if (!job->groups || job->groups[i] == group) {
            weights[count] = job->weights ? job->weights[i] : 1;
            members[count++] = i;
        }
    }
    if (count == 0) {
        return TOISE_OK;
    }
    if (count < points.rows) {
        TOISE_TRY(toise_scratch_matrix(context, count, space->point_size, &points));
        toise_gather(job->given->points, members, points);
    }
    TOISE_TRY(toise_space_mean(context, space, points, weights, job->loss, mean));
    return toise_space_matrix(context, space, mean, toise_row(job->means, group));
}

toise_status toise_group_means(toise_context *context, const toise_points *given,
                               const int32_t *groups, const double *weights, const toise_part *loss,
                               toise_matrix means)
{
    averaging job = {given, groups, weights, loss, means};
    const double calls = CALLS_PER_MEAN * (double)given->points.rows / (double)means.rows;
    /* A loss in Lua keeps the work on this thread, as work of no size does. */
    const bool is_serial = loss && toise_part_is(loss, TOISE_SERIAL);
    return toise_space_loop(context, &given->space, means.rows, is_serial ? 0 : calls,
                            average_group, &job);
}

/* ---- In a stage's state ---- */

toise_status toise_space_save(toise_context *context, toise_map *state, const toise_space *space)
{
    toise_map *saved = NULL;
    TOISE_HOLD(context, saved, toise_map_new(context, &saved));
    TOISE_TRY(toise_map_set(context, saved, "manifold", toise_part_value(space->manifold)));
    TOISE_TRY(toise_map_set(context, saved, "rows", toise_number((double)space->rows)));
    TOISE_TRY(toise_map_set(context, saved, "columns", toise_number((double)space->columns)));
    return toise_map_set(context, state, TOISE_SPACE, toise_map_value(saved));
}

toise_status toise_save_space_of(toise_context *context, toise_map *state,
                                 const toise_part *manifold, const toise_data **data)
{
    toise_data *dense = NULL;
    toise_points given = {0};
    TOISE_HOLD(context, dense, toise_data_dense(context, *data, &dense));
    *data = dense;
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, toise_data_points(context, manifold, dense, &given)));
    return toise_space_save(context, state, &given.space);
}

toise_status toise_space_open(toise_context *context, const toise_opening *opening,
                              toise_space *space)
{
    toise_value saved;
    toise_value manifold;
    int64_t rows = 0;
    int64_t columns = 0;
    TOISE_TRY(toise_expect(context, opening->state, TOISE_SPACE, TOISE_MAP, &saved));
    TOISE_TRY(toise_expect(context, saved.map, "manifold", TOISE_PART, &manifold));
    TOISE_TRY(toise_expect_integer(context, saved.map, "rows", 1, INT32_MAX, &rows));
    TOISE_TRY(toise_expect_integer(context, saved.map, "columns", 1, INT32_MAX, &columns));
    if (rows * columns != opening->inputs) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the matrices of `" TOISE_SPACE "` must have %" PRId64 " entries",
                          opening->inputs);
    }
    return toise_space_of(context, manifold.part, rows, columns, space);
}
