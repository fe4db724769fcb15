/* Recall at k, as image and text retrieval use the word: the share of rows that have a classmate
 * among their k nearest neighbours. */
#include <toise/kit/scoring.h>

typedef struct {
    int64_t k;
} recall;

static const toise_option options[] = {
    TOISE_COUNT(recall, k, 1, 1, "How many neighbors are retrieved"),
    {0},
};

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    int64_t k = ((const recall *)self)->k;
    bool *hits = NULL;
    TOISE_TRY(toise_retrieve(context, scoring, &k, &hits, NULL));
    for (int64_t i = 0; i < scoring->x.rows; i++) {
        bool found = false;
        for (int64_t rank = 0; rank < k; rank++) {
            found = found || hits[i * k + rank];
        }
        scoring->value += found ? toise_row_weight(scoring->data, i) : 0;
    }
    scoring->value /= toise_total_weight(scoring->data);
    return TOISE_OK;
}

static toise_status score_pairs(const void *self, toise_context *context, toise_scoring *scoring)
{
    return toise_score_tuples(context, scoring, TOISE_TUPLE_RECALL, ((const recall *)self)->k);
}

TOISE_MEASURE(recall,
              .help = "The share of rows with a classmate among their k nearest training rows",
              .options = options, .flags = TOISE_TAKES_WEIGHTS | TOISE_OF_NEIGHBORS, .score = score,
              .score_pairs = score_pairs);
