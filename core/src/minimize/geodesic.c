/* Logarithms, exponentials and distances: by a manifold's own slots, or else from its `distance2`.
 */
#include "minimize/space.h"

#include <string.h>

toise_status require_distance(toise_context *context, const toise_space *space, const char *wanted)
{
    const toise_manifold *slots = slots_of(space);
    if (slots->distance2 || slots->log) {
        return TOISE_OK;
    }
    return TOISE_FAIL(context, TOISE_INVALID, "manifold.%s has no `distance2`, and so no %s",
                      slots->name, wanted);
}

/* Formulas for a distance often divide 0 by 0 between a point and itself, so they are not asked. */
static bool is_same(const toise_space *space, const double *a, const double *b)
{
    return memcmp(a, b, (size_t)space->point_size * sizeof(double)) == 0;
}

static toise_status find_log(toise_context *context, const toise_space *space, const double *from,
                             const double *to, double *tangent)
{
    if (is_same(space, from, to)) {
        toise_fill(toise_view(tangent, 1, space->tangent_size), 0);
        return TOISE_OK;
    }
    if (slots_of(space)->log) {
        toise_manifold_call call = {.point = from, .other_point = to, .result = tangent};
        return invoke(context, space, slots_of(space)->log, &call);
    }
    double distance2 = 0;
    double *unused = NULL;
    TOISE_SCRATCH(context, unused, space->tangent_size);
    TOISE_TRY(toise_space_distance2(context, space, from, to, &distance2, tangent, unused));
    toise_scale(context, space->tangent_size, -0.5, tangent);
    if (distance2 == 0 && !toise_is_finite(toise_view(tangent, 1, space->tangent_size))) {
        toise_fill(toise_view(tangent, 1, space->tangent_size), 0);
    }
    return TOISE_OK;
}

toise_status toise_space_log(toise_context *context, const toise_space *space, const double *from,
                             const double *to, double *tangent)
{
    TOISE_TRY(require_distance(context, space, "logarithm"));
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, find_log(context, space, from, to, tangent)));
    if (!toise_is_finite(toise_view(tangent, 1, space->tangent_size))) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "manifold.%s gave a logarithm that is not finite",
                          slots_of(space)->name);
    }
    return TOISE_OK;
}

/* ---- Distances ---- */

static toise_status measure_each(toise_context *context, const toise_space *space,
                                 const double *point, toise_matrix points, double *distances2)
{
    double *tangent = NULL;
    double *unused = NULL;
    TOISE_TRY(require_distance(context, space, "distances"));
    TOISE_SCRATCH(context, tangent, space->tangent_size);
    TOISE_SCRATCH(context, unused, space->tangent_size);
    for (int64_t i = 0; i < points.rows; i++) {
        const double *other = toise_row(points, i);
        if (is_same(space, point, other)) {
            distances2[i] = 0;
        } else if (slots_of(space)->distance2) {
            TOISE_TRY(toise_space_distance2(context, space, point, other, &distances2[i], tangent,
                                            unused));
        } else {
            TOISE_TRY(toise_space_log(context, space, point, other, tangent));
            TOISE_TRY(toise_space_inner(context, space, point, tangent, tangent, &distances2[i]));
        }
    }
    return TOISE_OK;
}

toise_status toise_space_distances2(toise_context *context, const toise_space *space,
                                    const double *point, toise_matrix points, double *distances2)
{
    const toise_manifold_slot slot = slots_of(space)->distances2;
    if (slot) {
        toise_manifold_call call = {.point = point, .points = points, .result = distances2};
        TOISE_TRY(invoke(context, space, slot, &call));
    } else {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(
            toise_rewind(context, mark, measure_each(context, space, point, points, distances2)));
    }
    if (!toise_is_finite(toise_view(distances2, 1, points.rows))) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "manifold.%s gave a distance that is not finite",
                          slots_of(space)->name);
    }
    return TOISE_OK;
}

/* ---- The exponential ----
 *
 * A geodesic is cut into pieces. Each ends where a retraction leads, corrected until the logarithm
 * of that end is the piece's tangent. Corrections converge only if the pieces are short enough. */

enum { MOST_PIECES = 1024 };

/* The relative error in a piece's tangent that is near enough to rounding. */
static const double small_error = 1e-12;

typedef struct {
    const toise_space *space;
    double *start;
    double *tangent;
    double *end;
    double *trial;
    double *miss;
} piece;

/* Finds the piece's end, and the relative error that is left when corrections stop helping. */
static toise_status aim(toise_context *context, const piece *at, double *error)
{
    const toise_space *space = at->space;
    double length2 = 0;
    TOISE_TRY(toise_space_inner(context, space, at->start, at->tangent, at->tangent, &length2));
    TOISE_TRY(toise_space_retract(context, space, at->start, at->tangent, 1, at->trial));
    copy_point(space, at->trial, at->end);
    for (*error = INFINITY; *error > small_error;) {
        double miss2 = 0;
        TOISE_TRY(toise_space_log(context, space, at->start, at->trial, at->miss));
        toise_add_scaled(context, space->tangent_size, -1, at->tangent, at->miss);
        TOISE_TRY(toise_space_inner(context, space, at->start, at->miss, at->miss, &miss2));
        const double left = length2 > 0 ? sqrt(fabs(miss2) / length2) : 0;
        if (!(left < *error / 2)) {
            break;
        }
        *error = left;
        copy_point(space, at->trial, at->end);
        TOISE_TRY(toise_space_transport(context, space, at->start, at->end, at->miss));
        TOISE_TRY(toise_space_retract(context, space, at->end, at->miss, -1, at->trial));
    }
    return TOISE_OK;
}

/* Follows `count` pieces and gives their worst error, but gives up when that reaches `limit`. */
static toise_status follow(toise_context *context, const piece *at, int count, double limit,
                           double *worst)
{
    TOISE_TRY(aim(context, at, worst));
    for (int i = 1; i < count && *worst < limit; i++) {
        double error = 0;
        TOISE_TRY(toise_space_log(context, at->space, at->end, at->start, at->tangent));
        toise_scale(context, at->space->tangent_size, -1, at->tangent);
        copy_point(at->space, at->end, at->start);
        TOISE_TRY(aim(context, at, &error));
        *worst = fmax(*worst, error);
    }
    return TOISE_OK;
}

static toise_status derive_exp(toise_context *context, const toise_space *space,
                               const toise_manifold_call *call)
{
    piece at = {.space = space};
    TOISE_TRY(require_distance(context, space, "exponential"));
    TOISE_SCRATCH(context, at.start, space->point_size);
    TOISE_SCRATCH(context, at.end, space->point_size);
    TOISE_SCRATCH(context, at.trial, space->point_size);
    TOISE_SCRATCH(context, at.tangent, space->tangent_size);
    TOISE_SCRATCH(context, at.miss, space->tangent_size);
    double least = INFINITY;
    for (int count = 1; count <= MOST_PIECES && least > small_error; count *= 2) {
        double error = 0;
        copy_point(space, call->point, at.start);
        for (int64_t i = 0; i < space->tangent_size; i++) {
            at.tangent[i] = call->step / count * call->tangent[i];
        }
        const toise_status status = follow(context, &at, count, least, &error);
        if (status == TOISE_DOMAIN && count < MOST_PIECES) {
            continue; /* A retraction may leave the manifold where the geodesic does not. */
        }
        TOISE_TRY(status);
        if (error < least) {
            least = error;
            copy_point(space, at.end, call->result);
        }
    }
    if (!isfinite(least)) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "manifold.%s cannot follow so long a tangent",
                          slots_of(space)->name);
    }
    return TOISE_OK;
}

toise_status toise_space_exp(toise_context *context, const toise_space *space, const double *point,
                             const double *tangent, double step, double *result)
{
    toise_manifold_call call = {.point = point, .tangent = tangent, .step = step, .result = result};
    if (slots_of(space)->exp) {
        return invoke(context, space, slots_of(space)->exp, &call);
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, derive_exp(context, space, &call));
}
