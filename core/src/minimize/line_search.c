/* Brackets a step that meets the Wolfe conditions. The weak ones are enough, as a cost with kinks
 * needs (Lewis and Overton, 2013). Where the change in cost is lost in rounding, the slopes at both
 * ends estimate it (Hager and Zhang, 2005). */
#include "line_search.h"

#include <string.h>

enum { MOST_TRIALS = 40 };

static const double sufficient_share = 1e-4; /* Armijo's constant. */
static const double rounding = 1e-12;        /* The cost's relative rounding error. */
static const double loosest_curvature = 0.9;
/* The search ends when the lower end of its bracket reaches this share of the upper. */
static const double closed_bracket = 0.95;

typedef struct {
    double length;
    double change; /* In cost; NaN outside the domain. */
    double slope;
    bool estimated; /* `change` was estimated from the slopes, as rounding hides it in the costs. */
} trial;

static toise_status visit(toise_context *context, line *search, double length, double *slope)
{
    const product *space = search->space;
    const double *from = search->from->point;
    iterate *to = search->to;
    TOISE_TRY(product_retract(context, space, from, search->direction, length, to->point));
    TOISE_TRY(product_evaluate(context, space, to));
    memcpy(search->carried, search->direction, (size_t)space->tangent_size * sizeof(double));
    TOISE_TRY(product_transport(context, space, from, to->point, search->carried));
    return product_inner(context, space, to->point, to->gradient, search->carried, slope);
}

static toise_status try_length(toise_context *context, line *search, double length, trial *tried)
{
    *tried = (trial){length, NAN, NAN, false};
    const toise_status status = visit(context, search, length, &tried->slope);
    if (status != TOISE_OK) {
        return status == TOISE_DOMAIN ? TOISE_OK : status;
    }
    tried->change = search->to->cost - search->from->cost;
    tried->estimated = fabs(tried->change) <= rounding * fabs(search->from->cost);
    if (tried->estimated) {
        tried->change = length * (search->slope + tried->slope) / 2;
    }
    return TOISE_OK;
}

/* The minimum of the cubic through both trials, kept well inside them. */
static double interpolate(trial low, trial high)
{
    const double width = high.length - low.length;
    if (isnan(high.change)) {
        return low.length + width / 4;
    }
    const double bend = low.slope + high.slope - 3 * (high.change - low.change) / width;
    const double root = sqrt(bend * bend - low.slope * high.slope);
    const double share = 1 - (high.slope + root - bend) / (high.slope - low.slope + 2 * root);
    return low.length + width * (isfinite(share) ? toise_clamp(share, 0.1, 0.9) : 0.5);
}

/* Where the slope would reach 0 if it went on rising as it has. */
static double extrapolate(const line *search, trial low)
{
    const double risen = 1 - low.slope / search->slope;
    return low.length / toise_clamp(risen, 0.125, 0.9);
}

static void accept(line *search, double length)
{
    search->outcome = LINE_MOVED;
    search->length = length;
    /* If only rounding made the cost rise, the slopes have shown that it fell: keep the lower. */
    search->to->cost = fmin(search->to->cost, search->from->cost);
}

/* Under a wrong gradient, a far shorter step changes the cost far less. Noise does not shrink, or
 * is a tiny jump that the search has closed in on, far steeper than any slope. */
static toise_status is_noise(toise_context *context, line *search, trial high, bool *noise)
{
    const double steep = 1e8; /* Times the slope. */
    const double tiny = 1e-6; /* Of the cost. */
    const double shortening = 1000;
    const double least_shrinking = 30; /* Of the change, over a step that is so much shorter. */
    *noise = *noise || (high.change > -steep * search->slope * high.length &&
                        high.change < tiny * fmax(1, fabs(search->from->cost)));
    for (int i = 1; i <= 2 && !*noise; i++) {
        trial shorter;
        TOISE_TRY(try_length(context, search, high.length / (shortening * i), &shorter));
        *noise = !(fabs(search->to->cost - search->from->cost) <= high.change / least_shrinking);
    }
    return TOISE_OK;
}

/* After a search that met no good step: falls back on one that did lower the cost, or says why
 * there is none. */
static toise_status settle(toise_context *context, line *search, trial low, trial high)
{
    if (low.length > 0 && !low.estimated) {
        TOISE_TRY(try_length(context, search, low.length, &low));
        if (low.change < 0) {
            accept(search, low.length);
            return TOISE_OK;
        }
    }
    if (isnan(high.change)) {
        search->outcome = LINE_UNDEFINED;
    } else {
        bool innocent = !(high.change > 0 && high.slope < search->slope / 2);
        TOISE_TRY(is_noise(context, search, high, &innocent));
        search->outcome = innocent ? LINE_NO_GAIN : LINE_MISMATCHED;
    }
    return TOISE_OK;
}

toise_status line_search(toise_context *context, line *search)
{
    trial low = {0, 0, search->slope, false};
    trial high = {INFINITY, 0, 0, false};
    double length = search->length;
    for (int i = 0; i < MOST_TRIALS && low.length < closed_bracket * high.length; i++) {
        trial tried;
        TOISE_TRY(try_length(context, search, length, &tried));
        const bool lower = tried.change <= sufficient_share * length * search->slope;
        /* A gain that was estimated from slopes counts only if the slope has also flattened, since
         * a wrong gradient would promise a gain at every step. */
        const bool checks_slope = tried.estimated || (search->curvature > 0 && !isnan(high.change));
        const double allowed =
            -search->slope * (search->curvature > 0 ? search->curvature : loosest_curvature);
        /* Only until there is a bracket: at a kink, no step has a small slope. */
        const bool overshot = checks_slope && isinf(high.length) && tried.slope > allowed;

        if (!lower || overshot) {
            high = tried;
        } else if (checks_slope && tried.slope < -allowed) {
            low = tried;
        } else {
            accept(search, length);
            return TOISE_OK;
        }
        length = isinf(high.length) ? extrapolate(search, low) : interpolate(low, high);
    }
    return settle(context, search, low, high);
}
