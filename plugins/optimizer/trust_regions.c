/* Riemannian trust regions (Absil, Baker and Gallivan, 2007). Truncated conjugate gradients
 * minimise the model m(s) = <g, s> + <s, H s> / 2 inside a radius. A step that the cost does not
 * confirm is shortened, which saves solving for it again (Nocedal and Yuan, 1998). */
#include <toise/optimizer.h>

typedef struct {
    double radius;
    int64_t inner_iterations;
} trust_regions;

static const toise_option options[] = {
    TOISE_STOPPING_OPTIONS,
    TOISE_POSITIVE(trust_regions, radius, 1, "The longest first step; it then adapts"),
    TOISE_COUNT(trust_regions, inner_iterations, 100, 1, "The most Hessian products for one step"),
    {0},
};

enum { MOST_SHORTENINGS = 30 };

static const double rounding = 1e-12; /* Of the cost. */

typedef struct {
    double radius;
    double first_norm; /* Of the gradient. */
    double
        blind_norm; /* The gradient's norm before a step whose gain was lost in rounding, or 0. */
} region;

/* The step is `search->direction`. */
typedef struct {
    double norm2;
    double slope;     /* <g, s> */
    double curvature; /* <s, H s> */
    bool at_edge;
} model_step;

static toise_status start(const void *self, toise_context *context, toise_search *search)
{
    search->state = toise_scratch(context, 1, sizeof(region));
    return search->state ? TOISE_OK : TOISE_NO_MEMORY;
}

/* Just outside the domain nothing is known of the curvature, so the model is taken as flat. */
static toise_status apply_hessian(toise_context *context, toise_search *search, const double *way,
                                  double *product, double *curvature)
{
    const toise_status status = toise_search_hessian(context, search, way, product);
    *curvature = 0;
    if (status != TOISE_OK) {
        return status == TOISE_DOMAIN ? TOISE_OK : status;
    }
    return toise_search_inner(context, search, way, product, curvature);
}

/* Steihaug's method. It ends at the edge, or once the residual g + H s is at most `goal`. */
static toise_status solve_model(toise_context *context, toise_search *search, int64_t most,
                                double radius, double goal, model_step *step)
{
    const int64_t size = search->dimension;
    toise_matrix residual;
    double *way = NULL;
    double *product = NULL;
    double residual2 = 0;
    TOISE_TRY(toise_scratch_copy(context, toise_view(search->gradient, 1, size), &residual));
    TOISE_SCRATCH(context, way, size);
    TOISE_SCRATCH(context, product, size);
    TOISE_TRY(toise_search_inner(context, search, residual.data, residual.data, &residual2));
    toise_fill(toise_view(search->direction, 1, size), 0);
    *step = (model_step){0};

    for (int64_t i = 0; i < most && i < size && residual2 > goal * goal; i++) {
        double curvature = 0;
        double overlap = 0;
        double way2 = 0;
        toise_add_scaled(context, size, -1, residual.data, way);
        TOISE_TRY(apply_hessian(context, search, way, product, &curvature));
        TOISE_TRY(toise_search_inner(context, search, search->direction, way, &overlap));
        TOISE_TRY(toise_search_inner(context, search, way, way, &way2));
        const double room = radius * radius - step->norm2;
        const double to_edge = room / (overlap + sqrt(overlap * overlap + way2 * room));
        step->at_edge = !(curvature * to_edge > residual2);
        const double length = step->at_edge ? to_edge : residual2 / curvature;
        toise_add_scaled(context, size, length, way, search->direction);
        step->norm2 += length * (2 * overlap + length * way2);
        step->slope -= length * residual2;
        step->curvature += length * length * curvature;
        if (step->at_edge) {
            break;
        }
        const double last2 = residual2;
        toise_add_scaled(context, size, length, product, residual.data);
        TOISE_TRY(toise_search_inner(context, search, residual.data, residual.data, &residual2));
        toise_scale(context, size, residual2 / last2, way);
    }
    return TOISE_OK;
}

/* Accepts the longest part of the step that gains a tenth of what the model promises. */
static toise_status take_step(toise_context *context, toise_search *search, region *kept,
                              model_step step, double gradient_norm)
{
    const double noise = rounding * fabs(search->cost);
    toise_status status = TOISE_OK;
    for (int i = 0; i < MOST_SHORTENINGS; i++) {
        const double length = ldexp(1, -2 * i);
        const double promised = -length * (step.slope + length * step.curvature / 2);
        if (i > 0 && promised < 10 * noise) {
            break;
        }
        double cost = INFINITY;
        status = toise_search_try(context, search, search->direction, length, &cost);
        if (status != TOISE_OK && status != TOISE_DOMAIN) {
            return status;
        }
        const double ratio = (search->cost - cost + noise) / (promised + noise);
        if (ratio > 0.1) {
            if (i > 0 || ratio < 0.25) {
                kept->radius = length * sqrt(step.norm2) * (ratio < 0.25 ? 0.5 : 1);
            } else if (step.at_edge && ratio > 0.75) {
                kept->radius *= ratio > 0.9 ? 4 : 2;
            }
            kept->blind_norm = promised < noise && !step.at_edge ? gradient_norm : 0;
            return toise_search_accept(context, search);
        }
    }
    return status;
}

static toise_status advance(const void *self, toise_context *context, toise_search *search)
{
    const trust_regions *given = self;
    region *kept = search->state;
    double norm = 0;
    TOISE_TRY(toise_search_inner(context, search, search->gradient, search->gradient, &norm));
    norm = sqrt(norm);
    if (search->iteration == 0) {
        *kept = (region){.radius = given->radius, .first_norm = norm};
    }
    /* Neither the cost nor the gradient shows a gain any longer. */
    if (kept->blind_norm > 0 && norm >= kept->blind_norm) {
        return TOISE_OK;
    }
    /* The goal tightens as the gradient falls, which makes convergence quadratic, but never past
     * the tolerance or the precision of a difference of gradients. */
    const double tolerance =
        toise_map_get(toise_part_options(toise_self_part(self)), "tolerance").number;
    const double share = fmax(fmin(0.1, norm / kept->first_norm), 1e-4);
    model_step step;
    TOISE_TRY(solve_model(context, search, given->inner_iterations, kept->radius,
                          fmax(share * norm, fmin(tolerance, norm) / 2), &step));
    return take_step(context, search, kept, step, norm);
}

TOISE_OPTIMIZER(trust_regions, .help = "Newton steps inside a trust region: few steps, many digits",
                .options = options, .start = start, .advance = advance);
