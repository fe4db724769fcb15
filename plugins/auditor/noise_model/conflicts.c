/* Copies whose labels disagree. Each label has been judged by the other rows alone.
 *
 * If the copies are one thing, with one true class, at most one of their labels is right. But they
 * may be different things that the columns do not tell apart. Both start as equally likely, and
 * Bayes' rule weighs them by how well they explain the labels. */
#include "steps.h"

#include <float.h>

/* Sums over the judged observations of one original. */
typedef struct {
    int64_t labels;
    double rows;
    double expected; /* The probability that the true class is among the labels. */
    double support;  /* The same, with each label weighted by its rows. */
    double apart;    /* The probability of the labels, if they are of different things. */
} conflict;

toise_status audit_weigh_conflicts(toise_context *context, const toise_observations *found,
                                   const bool *judged, const audit_posterior *posterior)
{
    const double right = 1 - posterior->rate;
    const double mistake = posterior->rate / (double)(found->data->class_count - 1);
    conflict *conflicts = NULL;
    TOISE_SCRATCH(context, conflicts, found->sets.count);
    for (int64_t i = 0; i < found->sets.count; i++) {
        conflict *sums = &conflicts[found->originals[i]];
        const double expected = posterior->expected[i];
        if (judged[i]) {
            const double chance = expected * right + (1 - expected) * mistake;
            sums->apart = sums->labels++ == 0 ? chance : sums->apart * chance;
            sums->rows += (double)found->sets.sizes[i];
            sums->expected += expected;
            sums->support += expected * (double)found->sets.sizes[i];
        }
    }
    for (int64_t i = 0; i < found->sets.count; i++) {
        const conflict *sums = &conflicts[found->originals[i]];
        if (!judged[i] || sums->labels < 2) {
            continue;
        }
        const double labels = (double)sums->labels;
        const double mean_rows = sums->rows / labels;
        const double own =
            posterior->expected[i] * right * (double)found->sets.sizes[i] / mean_rows;
        const double total =
            sums->support * right / mean_rows + fmax(1 - sums->expected, 0) * mistake;
        const double together = total * pow(mistake, labels - 1);
        const double one_thing = together / fmax(together + sums->apart, DBL_MIN);
        posterior->wrong[i] += one_thing * (1 - own / total - posterior->wrong[i]);
    }
    return TOISE_OK;
}
