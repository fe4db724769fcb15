/* Mean reciprocal rank, as trec_eval's recip_rank: 1 over the rank of the first relevant result. */
#include <toise/kit/scoring.h>

typedef struct {
    int64_t k;
} mrr;

static const toise_option options[] = {
    TOISE_OPTIONAL_COUNT(mrr, k, "A later rank scores 0; by default every rank counts"),
    {0},
};

static double reciprocal_rank(const toise_hits *hits)
{
    for (int64_t rank = 0; rank < hits->count; rank++) {
        if (hits->grades[rank] > 0) {
            return 1 / (double)(rank + 1);
        }
    }
    return 0;
}

static toise_search_rule search_rule(const void *self)
{
    const int64_t k = ((const mrr *)self)->k;
    return (toise_search_rule){
        .k = k > 0 ? k : INT32_MAX, .first_only = true, .score = reciprocal_rank};
}

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    return toise_score_neighbors(context, scoring, search_rule(self));
}

TOISE_MEASURE(mrr, .help = "Mean reciprocal rank of the nearest relevant row", .options = options,
              .flags = TOISE_TAKES_WEIGHTS | TOISE_OF_NEIGHBORS, .score = score,
              .search_rule = search_rule);
