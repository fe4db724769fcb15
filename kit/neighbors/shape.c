/* The choices that shape an index: its frame, and where the tree splits. They are made on samples,
 * and decide only how fast it is. */
#include "neighbors/index.h"
#include <float.h>
#include <toise/parallel.h>
#include <toise/random.h>

enum { FRAME_SAMPLE = 63, SPLIT_SAMPLE = 32 };

typedef struct {
    double value;
    int64_t item;
} entry;

/* Moves to the front the entries below the pivot, or with `or_equal` those at most it. There is no
 * branch on a comparison, which would be mispredicted half the time. */
static inline int64_t partition(entry *entries, int64_t count, double pivot, bool or_equal)
{
    int64_t front = 0;
    for (int64_t i = 0; i < count; i++) {
        const entry moved = entries[i];
        entries[i] = entries[front];
        entries[front] = moved;
        front += or_equal ? moved.value <= pivot : moved.value < pivot;
    }
    return front;
}

/* Quickselect: returns the value of this rank, with no larger one before it and no smaller after.
 */
static double select_rank(entry *entries, int64_t count, int64_t rank)
{
    for (uint64_t round = 0;; round++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the rank stays below the count. */
        const double pivot = entries[toise_mix(round, (uint64_t)count) % (uint64_t)count].value;
        int64_t passed = partition(entries, count, pivot, false);
        if (rank < passed) {
            count = passed;
            continue;
        }
        if (passed == 0) {
            passed = partition(entries, count, pivot, true);
            if (rank < passed) {
                return pivot;
            }
        }
        entries += passed;
        count -= passed;
        rank -= passed;
    }
}

static void choose_keys(toise_index *index, int64_t columns, entry *spreads)
{
    index->key_count = columns < KEYS ? (int)columns : KEYS;
    select_rank(spreads, columns, columns - index->key_count);
    for (int key = 0; key < index->key_count; key++) {
        index->keys[key] = spreads[columns - 1 - key].item;
    }
}

/* With u = 2^-24, rounding the images moves a squared distance by 4 u (|q|^2 + |r|^2), and the sum
 * of a score's columns + 1 terms is off by ((1 + u)^(columns + 1) - 1) (|q|^2 + 2 |r|^2). The
 * margin covers the roundings of norms and limits. Flushing a value to zero moves it by 2^-60. */
static void bound_errors(image_set *images)
{
    const double columns = (double)images->columns;
    images->error = 2 * expm1((columns + 16) * FLT_EPSILON / 2);
    images->underflow = images->error < 1 ? columns * 0x1p-80 : INFINITY;
}

toise_status index_choose_frame(toise_context *context, toise_index *index, toise_matrix x,
                                image_set *images)
{
    const int64_t most = index->leaf_count < 16 ? FRAME_SAMPLE / 4 : FRAME_SAMPLE;
    const int64_t count = index->distinct < most ? index->distinct : most;
    entry sample[FRAME_SAMPLE];
    entry sizes[FRAME_SAMPLE] = {{0}};
    entry *spreads;
    TOISE_SCRATCH(context, spreads, x.columns);
    for (int64_t j = 0; j < x.columns; j++) {
        for (int64_t i = 0; i < count; i++) {
            const int64_t row = index->order[i * index->distinct / count];
            sample[i] = (entry){toise_row(x, row)[j], i};
        }
        images->center[j] = select_rank(sample, count, count / 2);
        spreads[j].item = j;
        for (int64_t i = 0; i < count; i++) {
            const double deviation = fabs(sample[i].value - images->center[j]);
            spreads[j].value += deviation;
            sizes[sample[i].item].value += deviation;
        }
    }
    /* Within these limits, whatever underflows in double precision is below `underflow` too. */
    const double size = select_rank(sizes, count, count / 2);
    images->scale = size > 0 ? ldexp(1, -ilogb(fmin(fmax(size, 0x1p-400), 0x1p400))) : 1;
    choose_keys(index, x.columns, spreads);
    bound_errors(images);
    return TOISE_OK;
}

static int widest_key(const toise_index *index, toise_matrix x, const int64_t *rows, int64_t count)
{
    const double *origin = toise_row(x, rows[0]);
    double sums[KEYS] = {0};
    double squares[KEYS] = {0};
    for (int64_t i = 0; i < SPLIT_SAMPLE; i++) {
        const double *row = toise_row(x, rows[i * count / SPLIT_SAMPLE]);
        for (int key = 0; key < index->key_count; key++) {
            const double value = row[index->keys[key]] - origin[index->keys[key]];
            sums[key] += value;
            squares[key] += value * value;
        }
    }
    int widest = 0;
    for (int key = 0; key < index->key_count; key++) {
        squares[key] -= sums[key] * sums[key] / SPLIT_SAMPLE;
        widest = squares[key] > squares[widest] ? key : widest;
    }
    return widest;
}

typedef struct {
    toise_index *index;
    toise_matrix x;
    entry *entries; /* One for each place in `order`. */
    branch at;
} splitting;

static toise_status split_branch(toise_context *context, splitting job);

static toise_status split_child(void *state, toise_context *context, int64_t second)
{
    splitting job = *(const splitting *)state;
    job.at = child_of(job.at, second);
    return split_branch(context, job);
}

static toise_status split_branch(toise_context *context, splitting job)
{
    if (is_leaf(job.at)) {
        return TOISE_OK;
    }
    toise_index *index = job.index;
    const int64_t first = job.at.first * LEAF;
    const int64_t count =
        (job.at.end == index->leaf_count ? index->distinct : job.at.end * LEAF) - first;
    int64_t *rows = index->order + first;
    entry *entries = job.entries + first;
    tree_node *node = &index->nodes[job.at.node];
    node->key = widest_key(index, job.x, rows, count);
    for (int64_t i = 0; i < count; i++) {
        entries[i] = (entry){toise_row(job.x, rows[i])[index->keys[node->key]], rows[i]};
    }
    node->cut = select_rank(entries, count, child_of(job.at, false).end * LEAF - first);
    for (int64_t i = 0; i < count; i++) {
        rows[i] = entries[i].item;
    }
    return toise_parallel(context, 2, 200.0 * (double)count, split_child, &job);
}

toise_status index_split(toise_context *context, toise_index *index, toise_matrix x)
{
    splitting job = {.index = index, .x = x, .at = root_of(index)};
    TOISE_SCRATCH(context, job.entries, index->distinct);
    return split_branch(context, job);
}
