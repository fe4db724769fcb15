/* How laws judge numbers: fenced results, near equality, and the Taylor test of a gradient. */
#include "check.h"

#include <float.h>
#include <toise/vector.h>

enum { FENCE_LENGTH = 32 };

/* The Taylor test takes steps of 1e-1 to 1e-7. Its message quotes the rate at that of 1e-5. */
enum { STEPS = 7, QUOTED_STEP = 4 };

/* A derivative is right if the remainder, as a share of the linear term, is negligible at some
 * step; or if it is small, and falls with nearly the slope 2. */
static const double negligible_share = 1e-5;
static const double small_share = 3e-3;
static const double least_slope = 1.7;

static const double fence = -0x1.2345p+678;

toise_status check_room(toise_context *context, int64_t count, double **room)
{
    TOISE_SCRATCH(context, *room, count + FENCE_LENGTH);
    for (int64_t i = 0; i < count + FENCE_LENGTH; i++) {
        (*room)[i] = i < count ? NAN : fence;
    }
    return TOISE_OK;
}

toise_status check_fence(toise_context *context, const char *what, const double *room,
                         int64_t count)
{
    for (int64_t i = count; i < count + FENCE_LENGTH; i++) {
        CHECK_THAT(context, room[i] == fence, "%s has room for %lld numbers, and more were written",
                   what, (long long)count);
    }
    return TOISE_OK;
}

toise_status check_filled(toise_context *context, const char *what, const double *room,
                          int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        CHECK_THAT(context, isfinite(room[i]),
                   "%s is not finite at item %lld of %lld: write every item, and do not add to "
                   "what is there",
                   what, (long long)i + 1, (long long)count);
    }
    return check_fence(context, what, room, count);
}

toise_status check_same(toise_context *context, const char *what, const double *actual,
                        const double *expected, int64_t count)
{
    return check_near(context, what, actual, expected, count, 1e-6);
}

toise_status check_near(toise_context *context, const char *what, const double *actual,
                        const double *expected, int64_t count, double share)
{
    const double largest = toise_largest_size(count, expected);
    for (int64_t i = 0; i < count; i++) {
        CHECK_THAT(context, fabs(actual[i] - expected[i]) <= share * largest + 1e-12,
                   "%s (%.8g where %.8g was due)", what, actual[i], expected[i]);
    }
    return TOISE_OK;
}

/* The remainder |f(t) - f(0) - t f'(0)| at one length of step. */
typedef struct {
    double share; /* Of the linear term; infinite outside the domain. */
    double rate;  /* The derivative that the two ends suggest. */
} remainder_at;

/* Steps both ways, so that the curvature cannot cancel an error in the derivative. */
static toise_status measure(toise_context *context, const check_curve *curve, double start,
                            double step, remainder_at *result)
{
    double ends[2] = {0, 0};
    double remainder = 0;
    *result = (remainder_at){INFINITY, NAN};
    for (int side = 0; side < 2; side++) {
        const double t = side == 0 ? step : -step;
        const toise_status status = curve->value(curve->state, context, t, &ends[side]);
        if (status != TOISE_OK || !isfinite(ends[side])) {
            return status == TOISE_DOMAIN ? TOISE_OK : status;
        }
        const double rounding = 16 * DBL_EPSILON * fabs(start);
        remainder = fmax(remainder, fabs(ends[side] - start - t * curve->derivative) - rounding);
    }
    const double linear = step * fmax(fabs(curve->derivative), curve->typical);
    *result =
        (remainder_at){remainder > 0 ? remainder / linear : 0, (ends[0] - ends[1]) / (2 * step)};
    return TOISE_OK;
}

static const char *advice_for(double derivative, double rate, double tolerance)
{
    return fabs(derivative / rate + 1) < tolerance ? "so its sign is wrong"
                                                   : "so look for a lost factor or term";
}

/* Floats leave too few digits for the remainder's slope. Some step between those that curvature
 * spoils and those that rounding does must give the derivative instead. */
static toise_status compare_rates(toise_context *context, const char *what,
                                  const check_curve *curve)
{
    enum { HALVINGS = 12 };
    const double longest_step = 0.02;
    const double tolerance = 1e-2;
    const double size = fmax(fabs(curve->derivative), curve->typical);
    double rate = NAN;
    for (int i = 0; i < HALVINGS; i++) {
        remainder_at at;
        TOISE_TRY(measure(context, curve, 0, ldexp(longest_step, -i), &at));
        if (fabs(at.rate - curve->derivative) <= tolerance * size) {
            return TOISE_OK;
        }
        rate = i <= HALVINGS / 3 ? at.rate : rate;
    }
    return TOISE_FAIL(
        context, TOISE_BAD_PLUGIN,
        "%s: it gives the derivative %.4g where the values change at the rate %.4g, %s", what,
        curve->derivative, rate, advice_for(curve->derivative, rate, tolerance));
}

/* On log scales, the remainder falls with slope 2 if the derivative is right, and with slope 1 if
 * it is wrong. */
toise_status check_taylor(toise_context *context, const char *what, const check_curve *curve)
{
    if (curve->rounded) {
        return compare_rates(context, what, curve);
    }
    double start = 0;
    remainder_at steps[STEPS];
    int best = STEPS - 1;
    TOISE_TRY(curve->value(curve->state, context, 0, &start));
    for (int i = STEPS - 1; i >= 0; i--) {
        TOISE_TRY(measure(context, curve, start, pow(10, -1 - i), &steps[i]));
        best = steps[i].share <= steps[best].share ? i : best;
    }
    /* Past the best step, the function's own rounding hides the slope. */
    const int last = best < 2 ? 2 : best;
    const double share = steps[last].share;
    const double slope = isfinite(share) ? 1 + log10(steps[last - 2].share / share) / 2 : 1;
    if (steps[best].share <= negligible_share || (slope >= least_slope && share <= small_share)) {
        return TOISE_OK;
    }
    /* On the author's rows, rounding may hide the slope at every step. Agreeing rates then suffice.
     */
    for (int i = 0; check_is_on_own_rows(context) && i < STEPS; i++) {
        if (fabs(steps[i].rate - curve->derivative) <= negligible_share * fabs(curve->derivative)) {
            return TOISE_OK;
        }
    }
    const double rate = steps[QUOTED_STEP].rate;
    CHECK_THAT(context, isfinite(rate), "%s: steps of 1e-5 leave the domain, or are not finite",
               what);
    return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                      "%s: it gives the derivative %.6g where the values change at the rate %.6g, "
                      "%s (the Taylor remainder has slope %.1f, not 2)",
                      what, curve->derivative, rate, advice_for(curve->derivative, rate, 1e-3),
                      slope);
}
