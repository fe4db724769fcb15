/* Recall at k. As image retrieval uses the word, it is the share of queries that have a relevant
 * row among their k nearest. With `all` it is trec_eval's: the share of a query's relevant rows
 * that are among them. */
#include <toise/kit/scoring.h>

typedef struct {
    int64_t k;
    bool all;
} recall;

static const toise_option options[] = {
    TOISE_COUNT(recall, k, 1, 1, "How many neighbors are retrieved"),
    TOISE_SWITCH(recall, all, false, "Score the share of all relevant rows that are found"),
    {0},
};

static double count_found(const toise_hits *hits)
{
    double found = 0;
    for (int64_t rank = 0; rank < hits->count; rank++) {
        found += hits->grades[rank] > 0;
    }
    return found;
}

static double any_found(const toise_hits *hits)
{
    return count_found(hits) > 0;
}

static double share_found(const toise_hits *hits)
{
    return count_found(hits) / (double)hits->relevant;
}

static toise_search_rule search_rule(const void *self)
{
    const recall *given = self;
    return (toise_search_rule){
        .k = given->k, .first_only = !given->all, .score = given->all ? share_found : any_found};
}

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    return toise_score_neighbors(context, scoring, search_rule(self));
}

TOISE_MEASURE(recall, .help = "The share of queries with a relevant row among their k nearest",
              .options = options, .flags = TOISE_TAKES_WEIGHTS | TOISE_OF_NEIGHBORS, .score = score,
              .search_rule = search_rule);
