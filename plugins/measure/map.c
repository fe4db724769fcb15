/* Mean average precision at k: the precision at each relevant row among a query's k nearest,
 * summed, and divided by how many rows are relevant, or by k if there are more. */
#include <toise/kit/scoring.h>

typedef struct {
    int64_t k;
} map;

static const toise_option options[] = {
    TOISE_COUNT(map, k, 10, 1, "How many neighbors are retrieved"),
    {0},
};

static double average_precision(const toise_hits *hits)
{
    double found = 0;
    double precisions = 0;
    for (int64_t rank = 0; rank < hits->count; rank++) {
        if (hits->grades[rank] > 0) {
            found++;
            precisions += found / (double)(rank + 1);
        }
    }
    return precisions / fmin((double)hits->relevant, (double)hits->count);
}

static toise_search_rule search_rule(const void *self)
{
    return (toise_search_rule){.k = ((const map *)self)->k, .score = average_precision};
}

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    return toise_score_neighbors(context, scoring, search_rule(self));
}

TOISE_MEASURE(map, .help = "Mean average precision of the nearest training rows",
              .options = options, .flags = TOISE_TAKES_WEIGHTS | TOISE_OF_NEIGHBORS, .score = score,
              .search_rule = search_rule);
