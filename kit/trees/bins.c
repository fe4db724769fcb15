/* Cuts each column at its quantiles, and gives each cell the number of its bin. */
#include <math.h>
#include <string.h>
#include <toise/kit/trees.h>
#include <toise/parallel.h>

enum {
    MOST_SORTED = 1 << 15, /* Rows. A bin still has over a hundred of them. */
    BLOCK = 256,           /* Rows that stay in the cache while their columns are binned. */
    COLUMNS_A_TASK = 8,    /* They share a line of the cache. */
    SEARCHES = 8,          /* Rows that look for their bins together. */
};

static const uint64_t sign_bit = (uint64_t)1 << 63;

/* An integer that sorts as the number does. */
static uint64_t key_of(double number)
{
    uint64_t bits;
    number += 0.0; /* -0 becomes 0. */
    memcpy(&bits, &number, sizeof bits);
    return bits & sign_bit ? ~bits : bits | sign_bit;
}

static double number_of(uint64_t key)
{
    double number;
    key = key & sign_bit ? key ^ sign_bit : ~key;
    memcpy(&number, &key, sizeof number);
    return number;
}

/* A radix sort, which skips the bytes that all keys share. Returns the array with the result. */
static const uint64_t *sort_keys(int64_t count, uint64_t *keys, uint64_t *spare)
{
    uint64_t varying = 0;
    for (int64_t i = 0; i < count; i++) {
        varying |= keys[i] ^ keys[0];
    }
    for (int shift = 0; shift < 64; shift += 8) {
        if ((uint8_t)(varying >> shift) == 0) {
            continue;
        }
        int32_t starts[UINT8_MAX + 2] = {0};
        for (int64_t i = 0; i < count; i++) {
            starts[(uint8_t)(keys[i] >> shift) + 1]++;
        }
        for (int byte = 0; byte < UINT8_MAX; byte++) {
            starts[byte + 1] += starts[byte];
        }
        for (int64_t i = 0; i < count; i++) {
            spare[starts[(uint8_t)(keys[i] >> shift)]++] = keys[i];
        }
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

static double between(double low, double high)
{
    const double middle = low / 2 + high / 2;
    return middle >= low && middle < high ? middle : low;
}

/* A bin ends once it has its share of the rows that are left, or before a value that fills a bin
 * alone. Returns the count of edges. */
static int64_t place_edges(int64_t count, const uint64_t *sorted, int64_t most_bins, double *edges)
{
    int64_t changes = 0;
    for (int64_t i = 1; i < count; i++) {
        changes += sorted[i] != sorted[i - 1];
    }
    int64_t placed = 0;
    for (int64_t i = 1, first = 0; i < count && placed < most_bins - 1; i++) {
        if (sorted[i] == sorted[i - 1]) {
            continue;
        }
        const int64_t bins_left = most_bins - placed;
        const int64_t share = (count - first + bins_left - 1) / bins_left;
        const bool fills_a_bin = i + share < count && sorted[i + share] == sorted[i];
        if (changes < bins_left || i - first >= share || fills_a_bin) {
            edges[placed++] = between(number_of(sorted[i - 1]), number_of(sorted[i]));
            first = i;
        }
        changes--;
    }
    return placed;
}

typedef struct {
    toise_matrix x;
    int64_t most_bins;
    int64_t sample_size;
    int64_t *sample;
    int64_t *counts;
    double *values; /* `most_bins` places for each column. */
} edge_search;

static toise_status search_columns(void *state, toise_context *context, int64_t task)
{
    const edge_search *job = state;
    const int64_t first = task * COLUMNS_A_TASK;
    const toise_matrix x = toise_columns(job->x, first, COLUMNS_A_TASK);
    const int64_t size = job->sample_size;
    int64_t counts[COLUMNS_A_TASK] = {0};
    uint64_t *keys;
    TOISE_SCRATCH(context, keys, (x.columns + 1) * size);
    for (int64_t i = 0; i < size; i++) {
        const double *row = toise_row(x, job->sample[i]);
        for (int64_t c = 0; c < x.columns; c++) {
            keys[c * size + counts[c]] = key_of(row[c]);
            counts[c] += !isnan(row[c]);
        }
    }
    for (int64_t c = 0; c < x.columns; c++) {
        const uint64_t *sorted = sort_keys(counts[c], keys + c * size, keys + x.columns * size);
        job->counts[first + c] = place_edges(counts[c], sorted, job->most_bins,
                                             job->values + (first + c) * job->most_bins);
    }
    return TOISE_OK;
}

toise_status toise_find_edges(toise_context *context, toise_matrix x, int64_t most_bins,
                              toise_edges *edges)
{
    if (most_bins < 2 || most_bins > TOISE_MOST_BINS) {
        return TOISE_FAIL(context, TOISE_INVALID, "a column takes from 2 to %d bins, not %lld",
                          TOISE_MOST_BINS, (long long)most_bins);
    }
    edge_search job = {
        .x = x, .most_bins = most_bins, .sample_size = x.rows < MOST_SORTED ? x.rows : MOST_SORTED};
    int64_t *starts;
    TOISE_SCRATCH(context, starts, x.columns + 1);
    TOISE_SCRATCH(context, job.values, x.columns * most_bins);
    TOISE_SCRATCH(context, job.sample, job.sample_size);
    job.counts = starts + 1;
    toise_random random = toise_random_from(0);
    toise_sample(&random, x.rows, job.sample_size, job.sample);
    TOISE_TRY(toise_parallel(context, (x.columns + COLUMNS_A_TASK - 1) / COLUMNS_A_TASK,
                             30 * (double)job.sample_size * (double)x.columns, search_columns,
                             &job));
    for (int64_t c = 0; c < x.columns; c++) {
        memmove(job.values + starts[c], job.values + c * most_bins,
                (size_t)job.counts[c] * sizeof *job.values);
        starts[c + 1] += starts[c];
    }
    *edges = (toise_edges){x.columns, starts, job.values};
    return TOISE_OK;
}

/* A binary search, whose steps `count` rows take together so that none waits for a load. With a
 * constant count, they stay in registers. */
static inline void search_edges(toise_matrix column, int64_t first, int count, int64_t edge_count,
                                const double *edges, uint8_t *bins)
{
    double values[SEARCHES];
    int64_t below[SEARCHES] = {0};
    for (int i = 0; i < count; i++) {
        values[i] = *toise_row(column, first + i);
    }
    for (int64_t range = edge_count + 1; range > 1; range -= range / 2) {
        const int64_t half = range / 2;
        for (int i = 0; i < count; i++) {
            below[i] += half & -(int64_t)(values[i] > edges[below[i] + half - 1]);
        }
    }
    for (int i = 0; i < count; i++) {
        bins[first + i] = (uint8_t)(below[i] + !isnan(values[i]));
    }
}

static void bin_column(toise_matrix column, int64_t edge_count, const double *edges, uint8_t *bins)
{
    int64_t row = 0;
    for (; row + SEARCHES <= column.rows; row += SEARCHES) {
        search_edges(column, row, SEARCHES, edge_count, edges, bins);
    }
    for (; row < column.rows; row++) {
        search_edges(column, row, 1, edge_count, edges, bins);
    }
}

typedef struct {
    toise_matrix x;
    const toise_bins *bins;
} binning;

static toise_status bin_block(void *state, toise_context *context, int64_t block)
{
    const binning *job = state;
    const toise_edges edges = job->bins->edges;
    const toise_matrix x = toise_rows(job->x, block * BLOCK, BLOCK);
    for (int64_t c = 0; c < edges.columns; c++) {
        bin_column(toise_columns(x, c, 1), edges.starts[c + 1] - edges.starts[c],
                   edges.values + edges.starts[c],
                   job->bins->bins + c * job->bins->stride + block * BLOCK);
    }
    return TOISE_OK;
}

toise_status toise_bin_rows(toise_context *context, toise_edges edges, toise_matrix x,
                            toise_bins *bins)
{
    const int64_t stride = toise_padded_rows(x.rows);
    *bins = (toise_bins){.edges = edges, .rows = x.rows, .stride = stride};
    TOISE_SCRATCH(context, bins->bins, edges.columns * stride);
    return toise_parallel(context, (x.rows + BLOCK - 1) / BLOCK,
                          20 * (double)x.rows * (double)x.columns, bin_block, &(binning){x, bins});
}
