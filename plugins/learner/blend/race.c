#include "race.h"

#include "weights.h"

enum { FEWEST_JUDGED_ROWS = 1500 }; /* On fewer, the weights of a trial are mostly chance. */

static const double trial_share = 1.0 / 6;

/* A member's share of the effort, from its weight in units of an even one. The steps are few, so
 * that a rounding error in the weight seldom changes the model. */
static double earned_share(double weight)
{
    return weight < 0.4 ? trial_share : weight < 0.8 ? 0.5 : weight < 2.5 ? 1 : 2;
}

toise_status race_members(toise_context *context, ensemble *all)
{
    if (all->count == 1 || all->plan->judged->x.rows < FEWEST_JUDGED_ROWS) {
        return fit_members(context, all);
    }
    const double effort = toise_effort(context);
    for (int64_t m = 0; m < all->count; m++) {
        if (toise_learner_can(all->members[m].learner, TOISE_CAN_TAKE_EFFORT)) {
            all->members[m].effort = effort * trial_share;
        }
    }
    weighting trial;
    TOISE_TRY(fit_members(context, all));
    TOISE_TRY(weigh_members(context, all, &trial));
    for (int64_t m = 0; m < all->count; m++) {
        member *next = &all->members[m];
        const double earned = effort * earned_share(trial.weights[m] * (double)all->count);
        if (toise_learner_can(next->learner, TOISE_CAN_TAKE_EFFORT) && earned > next->effort) {
            next->effort = earned;
            next->is_due = true;
        }
    }
    return fit_members(context, all);
}
