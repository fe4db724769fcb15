/* The choices that shape an index: its frame, and where the tree splits. They are made on samples,
 * and decide only how fast it is. */
#include "neighbors/index.h"
#include <float.h>

/* Up to FEW_ROWS, a whole sample would be a large part of the work, and a quarter of it serves. */
enum { FRAME_SAMPLE = 63, FEW_ROWS = 15 * LEAF, SPLIT_SAMPLE = 32 };

static void choose_keys(toise_index *index, int64_t columns, toise_keyed_row *spreads)
{
    index->key_count = columns < KEYS ? (int)columns : KEYS;
    toise_select(columns, spreads, columns - index->key_count);
    for (int key = 0; key < index->key_count; key++) {
        index->keys[key] = spreads[columns - 1 - key].row;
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

toise_status index_choose_frame(toise_context *context, toise_index *index, row_view x,
                                image_set *images)
{
    const int64_t rows = index ? index->distinct : x.rows;
    const int64_t most = rows <= FEW_ROWS ? FRAME_SAMPLE / 4 : FRAME_SAMPLE;
    const int64_t count = rows < most ? rows : most;
    toise_keyed_row sample[FRAME_SAMPLE];
    toise_keyed_row sizes[FRAME_SAMPLE] = {{0}};
    toise_keyed_row *spreads;
    TOISE_SCRATCH(context, spreads, x.columns);
    for (int64_t j = 0; j < x.columns; j++) {
        for (int64_t i = 0; i < count; i++) {
            const int64_t place = i * rows / count;
            sample[i] = (toise_keyed_row){entry_at(x, index ? index->order[place] : place, j), i};
        }
        images->center[j] = toise_select(count, sample, count / 2);
        spreads[j].row = j;
        for (int64_t i = 0; i < count; i++) {
            const double deviation = fabs(sample[i].key - images->center[j]);
            spreads[j].key += deviation;
            sizes[sample[i].row].key += deviation;
        }
    }
    /* Within these limits, whatever underflows in double precision is below `underflow` too. */
    const double size = toise_select(count, sizes, count / 2);
    images->scale = size > 0 ? ldexp(1, -ilogb(toise_clamp(size, 0x1p-400, 0x1p400))) : 1;
    if (index) {
        choose_keys(index, x.columns, spreads);
    }
    bound_errors(images);
    return TOISE_OK;
}

static int widest_key(const toise_index *index, row_view x, const toise_bisection_cut *cut)
{
    double origin[KEYS];
    for (int key = 0; key < index->key_count; key++) {
        origin[key] = entry_at(x, cut->rows[0].row, index->keys[key]);
    }
    double sums[KEYS] = {0};
    double squares[KEYS] = {0};
    for (int64_t i = 0; i < SPLIT_SAMPLE; i++) {
        const int64_t row = cut->rows[i * cut->count / SPLIT_SAMPLE].row;
        for (int key = 0; key < index->key_count; key++) {
            const double value = entry_at(x, row, index->keys[key]) - origin[key];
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
    const toise_index *index;
    row_view x;
} splitting;

static toise_status set_keys(const void *state, toise_context *context, toise_bisection_cut *cut)
{
    const splitting *job = state;
    tree_node *node = &job->index->nodes[cut->at.node];
    node->key = widest_key(job->index, job->x, cut);
    const row_view x = job->x;
    const int64_t column = job->index->keys[node->key];
    for (int64_t i = 0; i < cut->count; i++) {
        cut->rows[i].key = entry_at(x, cut->rows[i].row, column);
    }
    cut->threshold = &node->cut;
    return TOISE_OK;
}

toise_status index_split(toise_context *context, toise_index *index, row_view x)
{
    int64_t *starts = NULL;
    TOISE_SCRATCH(context, starts, index->leaf_count + 1);
    for (int64_t leaf = 0; leaf < index->leaf_count; leaf++) {
        starts[leaf] = leaf * LEAF;
    }
    starts[index->leaf_count] = index->distinct;
    const toise_bisection bisection = {.size = sizeof bisection,
                                       .leaf_count = index->leaf_count,
                                       .starts = starts,
                                       .set_keys = set_keys,
                                       .state = &(splitting){index, x},
                                       .work_per_row = 200};
    return toise_bisect(context, &bisection, index->order);
}
