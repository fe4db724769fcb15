/* Normalised discounted cumulative gain at k, as trec_eval's ndcg_cut: the sum of each result's
 * grade over log2(1 + its rank), divided by that sum for the best possible results. */
#include <toise/kit/scoring.h>

typedef struct {
    int64_t k;
} ndcg;

static const toise_option options[] = {
    TOISE_COUNT(ndcg, k, 10, 1, "How many neighbors are retrieved"),
    {0},
};

static double normalized_gain(const toise_hits *hits)
{
    /* Grades are divided by the highest, so that no sum overflows. */
    const double highest = hits->ideal ? hits->ideal[0] : 1;
    double gain = 0;
    double ideal_gain = 0;
    for (int64_t rank = 0; rank < hits->count; rank++) {
        const double discount = log2((double)rank + 2);
        gain += hits->grades[rank] / highest / discount;
        if (rank < hits->relevant) {
            ideal_gain += (hits->ideal ? hits->ideal[rank] / highest : 1) / discount;
        }
    }
    return gain / ideal_gain;
}

static toise_search_rule search_rule(const void *self)
{
    return (toise_search_rule){.k = ((const ndcg *)self)->k, .score = normalized_gain};
}

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    return toise_score_neighbors(context, scoring, search_rule(self));
}

TOISE_MEASURE(ndcg, .help = "Normalized discounted cumulative gain of the k nearest rows",
              .options = options, .flags = TOISE_TAKES_WEIGHTS | TOISE_OF_NEIGHBORS, .score = score,
              .search_rule = search_rule);
