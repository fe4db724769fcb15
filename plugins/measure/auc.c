/* The area under the ROC curve: the chance that a row of a class is ranked above a row of another.
 * A tie counts half. */
#include <toise/kit/scoring.h>

static double area(int64_t count, const toise_rank *ranks, toise_rank total)
{
    double above = 0;
    double ordered_pairs = 0;
    for (int64_t i = 0; i < count; i++) {
        ordered_pairs += ranks[i].negatives * (above + ranks[i].positives / 2);
        above += ranks[i].positives;
    }
    return ordered_pairs / (total.positives * total.negatives);
}

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    return toise_score_rankings(context, scoring, area);
}

static toise_status score_pairs(const void *self, toise_context *context, toise_scoring *scoring)
{
    return toise_score_tuples(context, scoring, TOISE_TUPLE_ORDER);
}

TOISE_MEASURE(auc, .help = "The area under the ROC curve, each class against the rest",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_OF_PROBABILITIES, .score = score,
              .score_pairs = score_pairs);
