#include "choose.h"

#include <string.h>
#include <toise/fingerprints.h>
#include <toise/sort.h>

enum {
    /* So many rows give a correlation to within about 0.04. */
    SAMPLE_ROWS = 512,
    /* Of a wider table only the first columns are paired, as the work grows with their square. */
    MOST_COLUMNS = 256,
    /* A tree reaches every combination of columns with fewer values in a few cuts. */
    FEWEST_VALUES = 5,
    /* Otherwise one cluster of columns would take all the pairs. */
    MOST_PARTNERS = 6,
};

/* Weaker correlations give pairs that are no better than random ones. */
static const double least_correlation = 0.3;
/* At this one, each column is a function of the other but for rounding. */
static const double perfect_correlation = 1 - 1e-9;
/* A column's spread and size ignore this share of its values at each end. */
static const double tail = 0.1;
/* Columns whose spreads are within this factor are taken to have one unit, such as the start and
 * the end of a period. Their plain difference then has a meaning. */
static const double same_unit = 1.6;

/* ---- The sample ---- */

typedef struct {
    uint64_t hash;
    int64_t row;
} hashed_row;

static int by_hash(const void *left, const void *right)
{
    const uint64_t a = ((const hashed_row *)left)->hash;
    const uint64_t b = ((const hashed_row *)right)->hash;
    return (a > b) - (a < b);
}

/* Moves the distinct rows with the lowest hashes to the front, and returns their count. */
static int64_t keep_lowest(int64_t count, hashed_row *rows)
{
    qsort(rows, (size_t)count, sizeof *rows, by_hash);
    int64_t kept = 0;
    for (int64_t i = 0; i < count && kept < SAMPLE_ROWS; i++) {
        if (kept == 0 || rows[i].hash != rows[kept - 1].hash) {
            rows[kept++] = rows[i];
        }
    }
    return kept;
}

typedef struct {
    toise_matrix x;
    int64_t count;
    hashed_row rows[2 * SAMPLE_ROWS];
} sample;

/* Rows are drawn by their hashes, so their order, their copies and their weights change nothing. */
static void draw_sample(const toise_context *context, toise_matrix x, sample *self)
{
    uint64_t limit = UINT64_MAX;
    self->x = x;
    for (int64_t i = 0; i < x.rows; i++) {
        const uint64_t hash = toise_hash_row(context, x, i);
        if (hash <= limit) {
            self->rows[self->count++] = (hashed_row){hash, i};
        }
        if (self->count == 2 * (int64_t)SAMPLE_ROWS) {
            self->count = keep_lowest(self->count, self->rows);
            limit = self->count == SAMPLE_ROWS ? self->rows[SAMPLE_ROWS - 1].hash : UINT64_MAX;
        }
    }
    self->count = keep_lowest(self->count, self->rows);
}

/* ---- The columns ---- */

typedef struct {
    int64_t column;
    double spread;
    double size;
    int64_t partners;
} candidate;

/* Lists a column's cells in the sample, but for its gaps, and returns their count. */
static int64_t read_cells(const sample *drawn, int64_t column, toise_keyed_row *cells)
{
    int64_t count = 0;
    for (int64_t i = 0; i < drawn->count; i++) {
        const double value = toise_row(drawn->x, drawn->rows[i].row)[column];
        if (!isnan(value)) {
            cells[count++] = (toise_keyed_row){value, i};
        }
    }
    return count;
}

static bool has_many_values(int64_t count, const toise_keyed_row *cells)
{
    double seen[FEWEST_VALUES];
    int distinct = 0;
    for (int64_t i = 0; i < count && distinct < FEWEST_VALUES; i++) {
        int k = 0;
        while (k < distinct && seen[k] != cells[i].key) {
            k++;
        }
        if (k == distinct) {
            seen[distinct++] = cells[i].key;
        }
    }
    return distinct == FEWEST_VALUES;
}

/* The ranks get mean 0 and length 1, so that the dot product of two columns is Spearman's
 * correlation. Ties share their mean rank, and gaps stay at 0. */
static void write_ranks(int64_t count, const toise_keyed_row *sorted, double *ranks)
{
    double squares = 0;
    for (int64_t start = 0, end = 0; start < count; start = end) {
        end = toise_end_of_ties(count, sorted, start);
        const double rank = (double)(start + end - count);
        for (int64_t i = start; i < end; i++) {
            ranks[sorted[i].row] = rank;
            squares += rank * rank;
        }
    }
    for (int64_t i = 0; i < count; i++) {
        ranks[sorted[i].row] /= sqrt(squares);
    }
}

static candidate describe_column(int64_t column, int64_t count, const toise_keyed_row *sorted)
{
    int64_t skipped = (int64_t)(tail * (double)count);
    if (sorted[skipped].key == sorted[count - 1 - skipped].key) {
        skipped = 0;
    }
    const double low = sorted[skipped].key;
    const double high = sorted[count - 1 - skipped].key;
    return (candidate){.column = column, .spread = high - low, .size = fmax(fabs(low), fabs(high))};
}

/* One of several codes, as `encode` gives to a category, a date or a text, is no amount. */
static bool shares_its_column(const toise_data *data, int64_t j)
{
    const int64_t *columns = data->code_columns;
    return columns && ((j > 0 && columns[j - 1] == columns[j]) ||
                       (j + 1 < data->x.columns && columns[j + 1] == columns[j]));
}

/* Fills a candidate and a row of `ranks` for each column that can be paired. */
static toise_status rank_columns(toise_context *context, const toise_data *data,
                                 candidate *candidates, toise_matrix *ranks)
{
    sample *drawn = NULL;
    toise_keyed_row *cells = NULL;
    TOISE_SCRATCH(context, drawn, 1);
    TOISE_SCRATCH(context, cells, SAMPLE_ROWS);
    draw_sample(context, data->x, drawn);
    const int64_t most = data->x.columns < MOST_COLUMNS ? data->x.columns : MOST_COLUMNS;
    TOISE_TRY(toise_scratch_matrix(context, most, drawn->count, ranks));
    int64_t found = 0;
    for (int64_t j = 0; j < data->x.columns && found < most; j++) {
        const int64_t count = shares_its_column(data, j) ? 0 : read_cells(drawn, j, cells);
        if (has_many_values(count, cells)) {
            toise_sort_rows(count, cells);
            candidates[found] = describe_column(j, count, cells);
            write_ranks(count, cells, toise_row(*ranks, found++));
        }
    }
    ranks->rows = found;
    return toise_poll(context);
}

/* ---- The pairs ---- */

typedef struct {
    double correlation;
    candidate *first;
    candidate *second;
} relation;

static int by_falling_strength(const void *left, const void *right)
{
    const relation *a = left;
    const relation *b = right;
    if (fabs(a->correlation) != fabs(b->correlation)) {
        return fabs(a->correlation) > fabs(b->correlation) ? -1 : 1;
    }
    if (a->first != b->first) {
        return a->first < b->first ? -1 : 1;
    }
    return (a->second > b->second) - (a->second < b->second);
}

/* Lists the pairs that are correlated enough, in scratch, the strongest first. */
static toise_status link_columns(toise_context *context, candidate *candidates, toise_matrix ranks,
                                 relation **links, int64_t *count)
{
    toise_matrix correlations;
    TOISE_TRY(toise_scratch_matrix(context, ranks.rows, ranks.rows, &correlations));
    TOISE_SCRATCH(context, *links, ranks.rows * (ranks.rows - 1) / 2);
    toise_gram(context, TOISE_ABT, ranks, correlations);
    for (int64_t a = 0; a < ranks.rows; a++) {
        for (int64_t b = a + 1; b < ranks.rows; b++) {
            const double correlation = toise_row(correlations, a)[b];
            if (fabs(correlation) > least_correlation && fabs(correlation) < perfect_correlation) {
                (*links)[(*count)++] = (relation){correlation, &candidates[a], &candidates[b]};
            }
        }
    }
    qsort(*links, (size_t)*count, sizeof **links, by_falling_strength);
    return TOISE_OK;
}

static column_pair make_pair(relation linked)
{
    const candidate *a = linked.first;
    const candidate *b = linked.second;
    const double factor = a->spread / b->spread;
    const bool has_one_unit = factor < same_unit && factor > 1 / same_unit;
    return (column_pair){.first = (double)a->column,
                         .second = (double)b->column,
                         .slope = copysign(has_one_unit ? 1 : factor, linked.correlation),
                         .first_size = a->size,
                         .second_size = b->size,
                         .spread = a->spread};
}

toise_status choose_pairs(toise_context *context, const toise_data *data, double most,
                          double per_column, toise_matrix *pairs)
{
    candidate *candidates = NULL;
    toise_matrix ranks;
    *pairs = (toise_matrix){0};
    TOISE_SCRATCH(context, candidates, MOST_COLUMNS);
    TOISE_TRY(rank_columns(context, data, candidates, &ranks));
    if (ranks.rows < 2) {
        return TOISE_OK;
    }
    relation *links = NULL;
    int64_t link_count = 0;
    column_pair *chosen = NULL;
    TOISE_TRY(link_columns(context, candidates, ranks, &links, &link_count));
    TOISE_SCRATCH(context, chosen, ranks.rows * MOST_PARTNERS / 2);
    const double wanted = fmin(most, per_column * (double)ranks.rows);
    int64_t count = 0;
    for (int64_t i = 0; i < link_count && (double)count < wanted; i++) {
        const column_pair pair = make_pair(links[i]);
        /* The slope overflows or vanishes if the columns' units are absurdly far apart. */
        if (links[i].first->partners < MOST_PARTNERS && links[i].second->partners < MOST_PARTNERS &&
            isnormal(pair.slope)) {
            links[i].first->partners++;
            links[i].second->partners++;
            chosen[count++] = pair;
        }
    }
    *pairs = toise_view((double *)chosen, count, PAIR_FIELDS);
    return TOISE_OK;
}
