/* Poincaré's ball, at curvature -1 (Ganea, Bécigneul and Hofmann, 2018). Each row of the matrix is
 * a vector x of norm below 1, and squared distances add up over the rows.
 *
 * A point is its matrix, and then each row's depth 1 - |x|^2. A tangent is the velocity times
 * 2 / depth, which is an orthonormal frame. The formulas use depths and differences of rows, so
 * that nothing cancels near the rim. */
#include <toise/kit/geometry.h>

/* The ball has no point nearest to a row outside it. Such a row is brought in to this norm. */
static const double inside = 0.999;

typedef struct {
    const double *x;
    double depth;
} ball_point;

static ball_point row_of(const toise_manifold_call *call, const double *point, int64_t row)
{
    return (ball_point){point + row * call->columns, point[call->tangent_size + row]};
}

/* 1 - |x|^2, with the rounding of each square and each subtraction added back. */
static double depth_of(int64_t count, const double *x)
{
    double depth = 1;
    double lost = 0;
    for (int64_t j = 0; j < count; j++) {
        const double next = fma(-x[j], x[j], depth);
        const double taken = depth - next;
        lost += fma(-x[j], x[j], taken) + ((depth - taken) - next);
        depth = next;
    }
    return depth + lost;
}

static toise_status sizes(const void *self, toise_context *context, toise_manifold_call *call)
{
    call->point_size = call->rows * (call->columns + 1);
    return TOISE_OK;
}

static toise_status project(const void *self, toise_context *context, toise_manifold_call *call)
{
    toise_copy(call->matrix, toise_shaped(call, call->result));
    for (int64_t i = 0; i < call->rows; i++) {
        double *x = call->result + i * call->columns;
        double *depth = &call->result[call->tangent_size + i];
        *depth = depth_of(call->columns, x);
        if (!(*depth > 0)) {
            double norm = 0;
            for (int64_t j = 0; j < call->columns; j++) {
                norm = hypot(norm, x[j]);
            }
            toise_scale(context, call->columns, inside / norm, x);
            *depth = depth_of(call->columns, x);
        }
    }
    return TOISE_OK;
}

/* Along the unit vector e for a distance s, x moves by depth t w / |w|^2, where t = tanh(s / 2) and
 * w = e + t x. */
static toise_status exponential(const void *self, toise_context *context, toise_manifold_call *call)
{
    const int64_t width = call->columns;
    for (int64_t i = 0; i < call->rows; i++) {
        const ball_point from = row_of(call, call->point, i);
        const double *tangent = call->tangent + i * width;
        double *to = call->result + i * width;
        const double norm = sqrt(toise_dot(context, width, tangent, tangent));
        const double t = tanh(call->step * norm / 2);
        for (int64_t j = 0; j < width; j++) {
            to[j] = norm > 0 ? tangent[j] / norm + t * from.x[j] : 1;
        }
        toise_scale(context, width, from.depth * t / toise_dot(context, width, to, to), to);
        toise_add_scaled(context, width, 1, from.x, to);
        const double depth = depth_of(width, to);
        if (!(depth > 0) || fabs(t) == 1) {
            return TOISE_FAIL(context, TOISE_DOMAIN,
                              "the step ends nearer to the rim than a double can tell");
        }
        call->result[call->tangent_size + i] = depth;
    }
    return TOISE_OK;
}

static void scale_by_depth(const toise_context *context, toise_manifold_call *call,
                           const double *matrix)
{
    toise_copy(toise_shaped(call, matrix), toise_shaped(call, call->result));
    for (int64_t i = 0; i < call->rows; i++) {
        toise_scale(context, call->columns, row_of(call, call->point, i).depth / 2,
                    call->result + i * call->columns);
    }
}

static toise_status gradient(const void *self, toise_context *context, toise_manifold_call *call)
{
    scale_by_depth(context, call, call->matrix.data);
    return TOISE_OK;
}

static toise_status velocity(const void *self, toise_context *context, toise_manifold_call *call)
{
    scale_by_depth(context, call, call->tangent);
    return TOISE_OK;
}

/* `gap2` is the squared Euclidean distance. */
static double distance(ball_point a, ball_point b, double gap2)
{
    return 2 * asinh(sqrt(gap2 / (a.depth * b.depth)));
}

/* Writes the unit tangent at a that heads for b, or zeros if they are one, and gives the distance.
 */
static double head_for(const toise_context *context, int64_t width, ball_point a, ball_point b,
                       double *heading)
{
    const double gap2 = toise_distance2(context, width, a.x, b.x);
    const double norm = sqrt(gap2) * sqrt(a.depth * b.depth + gap2);
    for (int64_t j = 0; j < width; j++) {
        heading[j] = gap2 > 0 ? (a.depth * (b.x[j] - a.x[j]) - gap2 * a.x[j]) / norm : 0;
    }
    return distance(a, b, gap2);
}

/* Writes `factor` times the logarithm, and gives the squared distance. */
static double write_log(const toise_context *context, const toise_manifold_call *call,
                        const double *from, const double *to, double factor, double *result)
{
    double sum = 0;
    for (int64_t i = 0; i < call->rows; i++) {
        double *row = result + i * call->columns;
        const double length =
            head_for(context, call->columns, row_of(call, from, i), row_of(call, to, i), row);
        toise_scale(context, call->columns, factor * length, row);
        sum += length * length;
    }
    return sum;
}

static toise_status logarithm(const void *self, toise_context *context, toise_manifold_call *call)
{
    write_log(context, call, call->point, call->other_point, 1, call->result);
    return TOISE_OK;
}

static toise_status distance2(const void *self, toise_context *context, toise_manifold_call *call)
{
    call->value = write_log(context, call, call->point, call->other_point, -2, call->result);
    write_log(context, call, call->other_point, call->point, -2, call->other_result);
    return TOISE_OK;
}

static toise_status distances2(const void *self, toise_context *context, toise_manifold_call *call)
{
    for (int64_t k = 0; k < call->points.rows; k++) {
        call->result[k] = 0;
        for (int64_t i = 0; i < call->rows; i++) {
            const ball_point a = row_of(call, call->point, i);
            const ball_point b = row_of(call, toise_row(call->points, k), i);
            const double length = distance(a, b, toise_distance2(context, call->columns, a.x, b.x));
            call->result[k] += length * length;
        }
    }
    return TOISE_OK;
}

/* In place: v is mirrored in the plane that is orthogonal to `normal`, unless that is zero. */
static void reflect(const toise_context *context, int64_t width, const double *normal, double *v)
{
    const double norm2 = toise_dot(context, width, normal, normal);
    if (norm2 > 0) {
        toise_add_scaled(context, width, -2 * toise_dot(context, width, normal, v) / norm2, normal,
                         v);
    }
}

/* Parallel transport turns a tangent as the geodesic's own direction turns. A geodesic is an arc of
 * a circle, so that is a reflection across its first direction, and then one across its chord. */
static toise_status transport(const void *self, toise_context *context, toise_manifold_call *call)
{
    const int64_t width = call->columns;
    double *normal = NULL;
    TOISE_SCRATCH(context, normal, width);
    toise_copy(toise_shaped(call, call->tangent), toise_shaped(call, call->result));
    for (int64_t i = 0; i < call->rows; i++) {
        const ball_point from = row_of(call, call->point, i);
        const ball_point to = row_of(call, call->other_point, i);
        head_for(context, width, from, to, normal);
        reflect(context, width, normal, call->result + i * width);
        for (int64_t j = 0; j < width; j++) {
            normal[j] = to.x[j] - from.x[j];
        }
        reflect(context, width, normal, call->result + i * width);
    }
    return TOISE_OK;
}

TOISE_MANIFOLD(poincare, .help = "Hyperbolic space: each row is a point inside the unit ball",
               .flags = TOISE_NONPOSITIVE_CURVATURE, .sizes = sizes, .project = project,
               .retract = exponential, .gradient = gradient, .transport = transport,
               .distance2 = distance2, .velocity = velocity, .log = logarithm, .exp = exponential,
               .distances2 = distances2);
