/* Building an index. */
#include "neighbors/index.h"
#include <toise/fingerprints.h>
#include <toise/parallel.h>
#include <toise/row_source.h>

enum { HASH_BLOCK = 1024, LEAF_BLOCK = 16, AHEAD = 12 };

static void destroy(void *object)
{
    const toise_index *index = object;
    toise_release(index->array);
    toise_release(index->full.center);
    toise_release(index->full.leaves);
    toise_release(index->axes);
    toise_release(index->projected.center);
    toise_release(index->projected.leaves);
    toise_release(index->next_copy);
    toise_release(index->order);
    toise_release(index->nodes);
}

typedef struct {
    row_view x;
    uint64_t *hashes;
} hashing;

static toise_status hash_rows(void *state, toise_context *context, int64_t block)
{
    const hashing *job = state;
    const row_view x = some_rows(job->x, block * HASH_BLOCK, HASH_BLOCK);
    double *room;
    TOISE_SCRATCH(context, room, x.columns);
    if (!x.in_floats && /* Floats have been checked. */
        !toise_is_finite((toise_matrix){(double *)x.data, x.rows, x.columns, x.stride})) {
        return TOISE_FAIL(context, TOISE_INVALID, "neighbors need rows of finite numbers");
    }
    for (int64_t i = 0; i < x.rows; i++) {
        double *row = (double *)row_in_doubles(context, x, i, room);
        job->hashes[block * HASH_BLOCK + i] =
            toise_hash_row(context, toise_view(row, 1, x.columns), 0);
    }
    return TOISE_OK;
}

/* Chains equal rows, so that a thousand copies cost a search no more than one. */
static toise_status find_copies(toise_context *context, toise_index *index)
{
    const row_view x = index->x;
    hashing job = {.x = x};
    TOISE_SCRATCH(context, job.hashes, x.rows);
    TOISE_TRY(toise_parallel(context, (x.rows + HASH_BLOCK - 1) / HASH_BLOCK,
                             10.0 * (double)x.rows * (double)x.columns, hash_rows, &job));
    uint64_t slots = 1;
    while (slots < 2 * (uint64_t)x.rows) {
        slots *= 2;
    }
    int64_t *latest; /* One more than the latest row seen of each kind. */
    TOISE_SCRATCH(context, latest, (int64_t)slots);
    for (int64_t row = 0; row < x.rows; row++) {
        uint64_t slot = job.hashes[row] & (slots - 1);
        while (latest[slot] && (job.hashes[latest[slot] - 1] != job.hashes[row] ||
                                memcmp(row_start(x, latest[slot] - 1), row_start(x, row),
                                       (size_t)(x.columns * entry_size(x))) != 0)) {
            slot = (slot + 1) & (slots - 1);
        }
        if (latest[slot]) {
            index->next_copy[latest[slot] - 1] = row;
        } else {
            index->order[index->distinct++] = row;
        }
        index->next_copy[row] = -1;
        latest[slot] = row + 1;
    }
    return TOISE_OK;
}

double index_image(const toise_context *context, const image_set *images, const double *row,
                   float *image)
{
    const neighbor_loops *loops = TOISE_SIMD_SELECT(context, neighbor_loops);
    return (1 - images->error) *
           loops->image(images->columns, row, images->center, images->scale, image);
}

void index_place_row(const toise_context *context, const image_set *images, const double *row,
                     float *image, float *place)
{
    const int64_t columns = images->columns;
    place[0] = row ? (float)index_image(context, images, row, image) : INFINITY;
    for (int64_t j = 0; j < columns; j++) {
        place[(j + 1) * PANEL] = image[j];
    }
}

typedef struct {
    const toise_index *index;
    row_view x;
    const image_set *images;
} filling;

static toise_status fill_leaves(void *state, toise_context *context, int64_t block)
{
    const filling *job = state;
    const toise_index *index = job->index;
    const int64_t columns = job->x.columns;
    float *image;
    double *room;
    TOISE_SCRATCH(context, image, columns);
    TOISE_SCRATCH(context, room, columns);
    const int64_t first = block * LEAF_BLOCK * LEAF;
    for (int64_t i = first; i < first + LEAF_BLOCK * LEAF && i < index->leaf_count * LEAF; i++) {
        if (i + AHEAD < index->distinct) {
            fetch_row(job->x, index->order[i + AHEAD]);
        }
        float *place = leaf_at(job->images, i / LEAF) + place_in_leaf(columns, (int)(i % LEAF));
        /* The last leaf is padded with the last image, which leaves its box as it is. */
        const double *row =
            i < index->distinct ? row_in_doubles(context, job->x, index->order[i], room) : NULL;
        index_place_row(context, job->images, row, image, place);
    }
    return TOISE_OK;
}

static void widen(box *bounds, int key, float low, float high)
{
    bounds->low[key] = low < bounds->low[key] ? low : bounds->low[key];
    bounds->high[key] = high > bounds->high[key] ? high : bounds->high[key];
}

static box bound_leaf(const toise_index *index, const float *leaf)
{
    box bounds = {{0}, {0}};
    for (int key = 0; key < index->key_count; key++) {
        bounds.low[key] = INFINITY;
        bounds.high[key] = -INFINITY;
    }
    for (int row = 0; row < LEAF; row++) {
        const float *image = leaf + place_in_leaf(tree_images(index)->columns, row) + PANEL;
        for (int key = 0; key < index->key_count; key++) {
            const float value = image[index->keys[key] * PANEL];
            widen(&bounds, key, value, value);
        }
    }
    return bounds;
}

static const box *bound_branch(const toise_index *index, toise_branch at)
{
    box *bounds = &index->nodes[at.node].bounds;
    if (is_leaf(at)) {
        *bounds = bound_leaf(index, leaf_at(tree_images(index), at.first));
        return bounds;
    }
    *bounds = *bound_branch(index, toise_branch_child(at, false));
    const box *second = bound_branch(index, toise_branch_child(at, true));
    for (int key = 0; key < KEYS; key++) {
        widen(bounds, key, second->low[key], second->high[key]);
    }
    return bounds;
}

/* Points a field of the index at a new block, or returns from the calling function. */
#define ALLOCATE(context, field, count)                                                            \
    TOISE_TRY(((field) = toise_object_new(context, count, sizeof *(field), NULL))                  \
                  ? TOISE_OK                                                                       \
                  : TOISE_NO_MEMORY)

static toise_status frame_images(toise_context *context, toise_index *index, row_view x,
                                 image_set *images)
{
    images->columns = x.columns;
    ALLOCATE(context, images->center, x.columns);
    return index_choose_frame(context, index, x, images);
}

static toise_status fill_images(toise_context *context, const toise_index *index, row_view x,
                                image_set *images)
{
    ALLOCATE(context, images->leaves, index->leaf_count * LEAF * (x.columns + 1));
    return toise_parallel(context, (index->leaf_count + LEAF_BLOCK - 1) / LEAF_BLOCK,
                          20.0 * (double)x.rows * (double)x.columns, fill_leaves,
                          &(filling){index, x, images});
}

/* Unless `always`, it stops before the leaves if the rows are wide and have no axes. */
static toise_status build(toise_context *context, toise_index *index, bool always)
{
    const row_view x = index->x;
    TOISE_TRY(toise_require_memory(context, (double)x.rows * (4 * (double)x.columns + 80),
                                   "the search for neighbors",
                                   "use fewer rows, or fewer columns with pca"));
    ALLOCATE(context, index->next_copy, x.rows);
    ALLOCATE(context, index->order, x.rows);
    TOISE_TRY(find_copies(context, index));
    index->leaf_count = (index->distinct + LEAF - 1) / LEAF;
    ALLOCATE(context, index->nodes, 4 * index->leaf_count);
    TOISE_TRY(frame_images(context, index, x, &index->full));
    TOISE_TRY(index_choose_axes(context, index));
    if (!always && !index->axes && x.columns >= FEWEST_PROJECTED_COLUMNS) {
        return TOISE_OK;
    }
    row_view projections;
    TOISE_TRY(index_project(context, index, x, &projections));
    if (index->axes) {
        TOISE_TRY(frame_images(context, index, projections, &index->projected));
    }
    TOISE_TRY(index_split(context, index, projections));
    if (index->axes) {
        TOISE_TRY(fill_images(context, index, projections, &index->projected));
    }
    TOISE_TRY(fill_images(context, index, x, &index->full));
    bound_branch(index, root_of(index));
    return TOISE_OK;
}

static toise_status make(toise_context *context, const toise_array *array, row_view x, bool always,
                         toise_index **index)
{
    toise_index *made = toise_object_new(context, 1, sizeof *made, destroy);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    made->array = toise_retain(array);
    made->x = x;
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = toise_rewind(context, mark, build(context, made, always));
    if (status == TOISE_OK && made->full.leaves) {
        *index = made;
    } else {
        toise_release(made);
    }
    return status;
}

toise_status index_new_if_useful(toise_context *context, const toise_array *array, row_view x,
                                 toise_index **index)
{
    *index = NULL;
    if (x.columns >= FEWEST_PROJECTED_COLUMNS && !index_may_project(x.rows, x.columns)) {
        return TOISE_OK;
    }
    return make(context, array, x, false, index);
}

toise_status toise_index_new(toise_context *context, const toise_array *rows, toise_index **index)
{
    *index = NULL;
    if (!rows || rows->matrix.rows < 1 || rows->matrix.columns < 1) {
        return TOISE_FAIL(context, TOISE_INVALID, "neighbors need at least a row and a column");
    }
    toise_array *dense = NULL;
    TOISE_TRY(toise_array_dense(context, rows, &dense));
    const toise_status status = make(context, dense, view_of(dense->matrix), true, index);
    toise_release(dense);
    return status;
}
