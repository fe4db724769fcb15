/* The area under the precision-recall curve: the mean, over a class's rows, of the precision among
 * the rows that are ranked at least as high. */
#include <toise/kit/scoring.h>

static double mean_precision(int64_t count, const toise_rank *ranks, toise_rank total)
{
    double found = 0;
    double seen = 0;
    double precisions = 0;
    for (int64_t i = 0; i < count; i++) {
        found += ranks[i].positives;
        seen += ranks[i].positives + ranks[i].negatives;
        precisions += ranks[i].positives * found / seen;
    }
    return precisions / total.positives;
}

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    return toise_score_rankings(context, scoring, mean_precision);
}

TOISE_MEASURE(
    average_precision,
    .help = "The area under the precision-recall curve; of two classes, that of the rarer",
    .flags = TOISE_TAKES_WEIGHTS | TOISE_OF_PROBABILITIES, .score = score);
