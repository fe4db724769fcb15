#include "text/vocabulary.h"

#include <toise/sort.h>

/* No fit gives more: it is above the logarithm of the largest double. */
#define LARGEST_IDF 1000.0

static void keep(vocabulary *terms, int32_t bucket)
{
    terms->groups[bucket / GROUP_BUCKETS].kept |= 1U << (bucket % GROUP_BUCKETS);
}

static void number_columns(vocabulary *terms)
{
    for (int64_t g = 0; g < BUCKETS / GROUP_BUCKETS; g++) {
        terms->groups[g].first_column = (int32_t)terms->count;
        terms->count += __builtin_popcount(terms->groups[g].kept);
    }
}

/* -1 for a bucket that is not kept. */
static int32_t column_of(const vocabulary *terms, uint32_t bucket)
{
    const uint32_t kept = terms->groups[bucket / GROUP_BUCKETS].kept;
    const uint32_t bit = 1U << (bucket % GROUP_BUCKETS);
    const int32_t before = __builtin_popcount(kept & (bit - 1));
    return kept & bit ? terms->groups[bucket / GROUP_BUCKETS].first_column + before : -1;
}

/* The buckets that occur, in rising order, and the weight of the texts that have each. */
typedef struct {
    int64_t count;
    double *buckets;
    double *frequencies;
} census;

static toise_status take_census(toise_context *context, const sparse_matrix *counts,
                                const double *weights, census *found)
{
    vocabulary *all = NULL;
    TOISE_SCRATCH(context, all, 1);
    for (int64_t k = 0; k < counts->starts[counts->rows]; k++) {
        keep(all, counts->entries[k].column);
    }
    number_columns(all);
    /* Arrays cannot be empty, so texts without any term get bucket 0, which none of them has. */
    found->count = all->count > 0 ? all->count : 1;
    TOISE_SCRATCH(context, found->buckets, found->count);
    TOISE_SCRATCH(context, found->frequencies, found->count);
    for (int64_t i = 0; i < counts->rows; i++) {
        const sparse_row row = sparse_row_of(counts, i);
        for (int64_t k = 0; k < row.count; k++) {
            const int32_t column = column_of(all, (uint32_t)row.entries[k].column);
            found->buckets[column] = row.entries[k].column;
            found->frequencies[column] += weights[i];
        }
    }
    return TOISE_OK;
}

static toise_status keep_most_frequent(toise_context *context, int64_t limit, census *found)
{
    toise_matrix sorted;
    TOISE_TRY(
        toise_scratch_copy(context, toise_view(found->frequencies, 1, found->count), &sorted));
    toise_sort_rising(found->count, sorted.data);
    const double *best = sorted.data + found->count - limit;
    int64_t ties = 0; /* The places left for buckets as rare as the rarest that is kept. */
    while (ties < limit && best[ties] == best[0]) {
        ties++;
    }
    int64_t kept = 0;
    for (int64_t j = 0; j < found->count; j++) {
        const double frequency = found->frequencies[j];
        if (frequency > best[0] || (frequency == best[0] && ties > 0)) {
            ties -= frequency == best[0];
            found->buckets[kept] = found->buckets[j];
            found->frequencies[kept++] = frequency;
        }
    }
    found->count = kept;
    return TOISE_OK;
}

static toise_status learn(toise_context *context, const sparse_matrix *counts,
                          const double *weights, int64_t limit, toise_map *state)
{
    census found;
    TOISE_TRY(take_census(context, counts, weights, &found));
    if (found.count > limit) {
        TOISE_TRY(keep_most_frequent(context, limit, &found));
    }
    double total = 0;
    for (int64_t i = 0; i < counts->rows; i++) {
        total += weights[i];
    }
    double *idf = NULL;
    TOISE_SCRATCH(context, idf, found.count);
    for (int64_t j = 0; j < found.count; j++) {
        idf[j] = 1 + log((1 + total) / (1 + found.frequencies[j]));
    }
    TOISE_TRY(
        toise_map_set_matrix(context, state, "buckets", toise_view(found.buckets, 1, found.count)));
    return toise_map_set_matrix(context, state, "idf", toise_view(idf, 1, found.count));
}

toise_status vocabulary_learn(toise_context *context, const sparse_matrix *counts,
                              const double *weights, int64_t limit, toise_map *state)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, learn(context, counts, weights, limit, state));
}

toise_status vocabulary_open(toise_context *context, const toise_map *state,
                             const vocabulary **opened)
{
    toise_matrix buckets;
    toise_matrix idf;
    TOISE_TRY(toise_expect_matrix(context, state, "buckets", 1, -1, &buckets));
    TOISE_TRY(toise_expect_matrix(context, state, "idf", 1, buckets.columns, &idf));
    vocabulary *terms =
        toise_object_new(context, 1, sizeof *terms + (size_t)idf.columns * sizeof(float), NULL);
    if (!terms) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, terms));
    for (int64_t j = 0; j < buckets.columns; j++) {
        const double bucket = buckets.data[j];
        const double least = j > 0 ? buckets.data[j - 1] + 1 : 0;
        if (bucket < least || bucket >= BUCKETS || bucket != floor(bucket)) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "`buckets` must be rising whole numbers from 0 to %d", BUCKETS - 1);
        }
        if (idf.data[j] < 1 || idf.data[j] > LARGEST_IDF) {
            return TOISE_FAIL(context, TOISE_INVALID, "`idf` must be from 1 to %g", LARGEST_IDF);
        }
        keep(terms, (int32_t)bucket);
        terms->idf[j] = (float)idf.data[j];
        terms->rarest_idf = fmaxf(terms->rarest_idf, terms->idf[j]);
    }
    number_columns(terms);
    *opened = terms;
    return TOISE_OK;
}

/* Weighs terms of one kind, words or n-grams. */
static int64_t weigh_kind(const vocabulary *terms, sparse_row counts, bool by_bucket,
                          sparse_entry *features)
{
    int64_t kept = 0;
    double length2 = 0;
    for (int64_t k = 0; k < counts.count; k++) {
        const float count = counts.entries[k].value;
        const int32_t column = column_of(terms, (uint32_t)counts.entries[k].column);
        const float idf = column >= 0 ? terms->idf[column] : terms->rarest_idf;
        const float value = count > 1 ? (1 + logf(count)) * idf : idf;
        length2 += (double)(value * value);
        features[kept] = (sparse_entry){by_bucket ? counts.entries[k].column : column, value};
        kept += by_bucket || column >= 0;
    }
    const float scale = kept > 0 ? (float)(1 / sqrt(length2)) : 0;
    for (int64_t k = 0; k < kept; k++) {
        features[k].value *= scale;
    }
    return kept;
}

int64_t vocabulary_weigh(const vocabulary *terms, sparse_row counts, bool by_bucket,
                         sparse_entry *features)
{
    sparse_row words = {0, counts.entries};
    while (words.count < counts.count && counts.entries[words.count].column < FIRST_GRAM) {
        words.count++;
    }
    const sparse_row grams = {counts.count - words.count, counts.entries + words.count};
    const int64_t kept = weigh_kind(terms, words, by_bucket, features);
    return kept + weigh_kind(terms, grams, by_bucket, features + kept);
}
