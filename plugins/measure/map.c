/* Mean average precision at k: the precision at each of a row's k nearest neighbours that has its
 * class, summed, and divided by how many such rows there are, or by k if there are more. */
#include <toise/kit/scoring.h>

typedef struct {
    int64_t k;
} map;

static const toise_option options[] = {
    TOISE_COUNT(map, k, 10, 1, "How many neighbors are retrieved"),
    {0},
};

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    int64_t k = ((const map *)self)->k;
    bool *hits = NULL;
    int64_t *relevant = NULL;
    TOISE_TRY(toise_retrieve(context, scoring, &k, &hits, &relevant));
    for (int64_t i = 0; i < scoring->x.rows; i++) {
        double found = 0;
        double precisions = 0;
        for (int64_t rank = 0; rank < k; rank++) {
            precisions += hits[i * k + rank] ? ++found / (double)(rank + 1) : 0;
        }
        scoring->value += found > 0 ? toise_row_weight(scoring->data, i) * precisions /
                                          fmin((double)relevant[i], (double)k)
                                    : 0;
    }
    scoring->value /= toise_total_weight(scoring->data);
    return TOISE_OK;
}

static toise_status score_pairs(const void *self, toise_context *context, toise_scoring *scoring)
{
    return toise_score_tuples(context, scoring, TOISE_TUPLE_PRECISION, ((const map *)self)->k);
}

TOISE_MEASURE(map, .help = "Mean average precision of the nearest training rows",
              .options = options, .flags = TOISE_TAKES_WEIGHTS | TOISE_OF_NEIGHBORS, .score = score,
              .score_pairs = score_pairs);
