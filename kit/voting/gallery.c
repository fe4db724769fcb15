/* The rows of a gallery. Its state has the first block as "rows", and the others as "added_rows".
 */
#include "voting/gallery.h"

#include "voting/voters.h"

#include <inttypes.h>
#include <toise/rows.h>

enum {
    /* Fewer cells stay doubles: half a megabyte is not worth saving. */
    FEWEST_COMPACT_CELLS = 1 << 16,
    /* New rows are merged with the last blocks while those are tiny, or at most twice as many. So
     * blocks stay few, and a row is copied only a few times. */
    TINY_CELLS = 1 << 12,
    /* No larger block is made by merging, so that no addition takes much over a millisecond. */
    MOST_MERGED_CELLS = 1 << 18,
};

void round_rows(toise_matrix x)
{
    for (int64_t i = 0; i < x.rows; i++) {
        double *row = toise_row(x, i);
        for (int64_t j = 0; j < x.columns; j++) {
            row[j] = rounded(row[j]);
        }
    }
}

static bool is_large(const toise_array *rows)
{
    return rows->matrix.rows * rows->matrix.columns >= FEWEST_COMPACT_CELLS;
}

toise_status toise_gallery_save(toise_context *context, toise_map *state, const toise_data *data)
{
    toise_array *copy = NULL;
    toise_list *added = NULL;
    if (is_large(data->array) && !toise_array_is_sparse(data->array)) {
        TOISE_HOLD(context, copy, copy_compactly(context, data->array, data->from_floats, &copy));
        TOISE_TRY(toise_map_set(context, state, "rounds", toise_boolean(data->from_floats)));
    }
    TOISE_HOLD(context, added, toise_list_new(context, &added));
    TOISE_TRY(toise_map_set(context, state, "rows", toise_array_value(copy ? copy : data->array)));
    return toise_map_set(context, state, TOISE_ADDED_ROWS, toise_list_value(added));
}

static void destroy_block(void *object)
{
    gallery_block *block = object;
    toise_release(block->array);
    toise_release(atomic_load(&block->tree));
}

static void destroy(void *object)
{
    const toise_gallery *self = object;
    toise_release(self->points);
    for (int64_t i = 0; i < self->block_count; i++) {
        toise_release(self->blocks[i]);
    }
}

/* Lent rows are known to be finite. */
static toise_status open_block(toise_context *context, toise_value given, int64_t columns,
                               gallery_block **block)
{
    const toise_matrix x = given.type == TOISE_ARRAY ? given.array->matrix : (toise_matrix){0};
    const toise_lent_rows *lent = x.rows > 0 ? toise_array_lent(given.array) : NULL;
    const bool readable = lent ? lent->type != TOISE_FLOAT16 : x.data && toise_is_finite(x);
    if (!readable || x.rows < 1 || x.columns != columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "\"rows\" and \"" TOISE_ADDED_ROWS "\" must be finite arrays with the "
                          "shape of at least one row of %" PRId64 " columns",
                          columns);
    }
    *block = toise_object_new(context, 1, sizeof **block, destroy_block);
    if (!*block) {
        return TOISE_NO_MEMORY;
    }
    (*block)->array = toise_retain(given.array);
    (*block)->x = view_of(x);
    if (lent) {
        (*block)->x =
            (row_view){lent->values, x.rows, columns, lent->stride, lent->type == TOISE_FLOAT32};
    }
    return TOISE_OK;
}

toise_status gallery_new(toise_context *context, const toise_map *state, int64_t columns,
                         const toise_gallery *earlier, toise_gallery **gallery)
{
    toise_value added = toise_list_value(NULL);
    if (toise_map_find(state, TOISE_ADDED_ROWS) >= 0) {
        TOISE_TRY(toise_expect(context, state, TOISE_ADDED_ROWS, TOISE_LIST, &added));
    }
    const int64_t count = 1 + toise_list_count(added.list);
    toise_gallery *self = *gallery = toise_object_new(
        context, 1, sizeof *self + (size_t)count * sizeof(gallery_block *), destroy);
    if (!self) {
        return TOISE_NO_MEMORY;
    }
    const toise_value rounds = toise_map_get(state, "rounds");
    self->rounds = rounds.type == TOISE_BOOLEAN && rounds.boolean;
    self->columns = columns;
    self->block_count = count;
    for (int64_t i = 0; i < count; i++) {
        const toise_value rows =
            i == 0 ? toise_map_get(state, "rows") : toise_list_get(added.list, i - 1);
        if (earlier && i < earlier->block_count && earlier->blocks[i]->array == rows.array) {
            self->blocks[i] = toise_retain(earlier->blocks[i]);
        } else {
            TOISE_TRY(open_block(context, rows, columns, &self->blocks[i]));
        }
        self->count += self->blocks[i]->x.rows;
    }
    return TOISE_OK;
}

static toise_status measure_points(const void *stage, toise_context *context, toise_query *query)
{
    return point_set_distance(context, (*(const toise_gallery *const *)stage)->points, query);
}

/* There are no rows in what toise_model_without_classifier leaves. */
static toise_status open_points(toise_context *context, toise_opening *opening,
                                const point_set *earlier, toise_gallery **gallery)
{
    toise_matrix rows = {0};
    opening->holds_rows = toise_map_find(opening->state, "rows") >= 0;
    if (opening->holds_rows) {
        TOISE_TRY(toise_expect_matrix(context, opening->state, "rows", -1, opening->inputs, &rows));
    }
    toise_gallery *self = toise_object_new(context, 1, sizeof *self, destroy);
    if (!self) {
        return TOISE_NO_MEMORY;
    }
    opening->cache = *gallery = self;
    opening->distance = measure_points;
    self->count = rows.rows;
    return point_set_new(context, opening, rows, earlier, &self->points);
}

void gallery_take_distance(toise_gallery *self, toise_opening *opening)
{
    self->given_stage = opening->given_stage;
    self->given_distance = opening->given_distance;
    opening->takes_given_distance = opening->given_distance != NULL;
}

toise_status toise_gallery_open(void *stage, toise_context *context, toise_opening *opening)
{
    toise_gallery **self = stage;
    const toise_gallery *const *earlier = opening->earlier;
    if (has_space(opening)) {
        return open_points(context, opening, earlier ? (*earlier)->points : NULL, self);
    }
    const toise_status status =
        gallery_new(context, opening->state, opening->inputs, earlier ? *earlier : NULL, self);
    opening->cache = *self;
    TOISE_TRY(status);
    gallery_take_distance(*self, opening);
    return TOISE_OK;
}

static bool should_merge(row_view last, int64_t new_rows)
{
    const int64_t cells = (last.rows + new_rows) * last.columns;
    return cells <= TINY_CELLS || (last.rows <= 2 * new_rows && cells <= MOST_MERGED_CELLS);
}

/* The rows of the blocks from `first` on and then x, `count` in all, held in scratch. */
static toise_status merge(toise_context *context, const toise_gallery *self, int64_t first,
                          toise_matrix x, int64_t count, toise_array **merged)
{
    TOISE_HOLD(context, *merged, toise_array_new(context, count, x.columns, merged));
    toise_matrix rest = (*merged)->matrix;
    for (int64_t i = first; i < self->block_count; i++) {
        const gallery_block *block = self->blocks[i];
        TOISE_TRY(toise_array_read(context, block->array, 0, toise_rows(rest, 0, block->x.rows)));
        rest = toise_rows(rest, block->x.rows, count);
    }
    toise_copy(x, rest);
    if (self->rounds) {
        round_rows(rest);
    }
    if (is_large(*merged)) {
        TOISE_HOLD(context, *merged, copy_compactly(context, *merged, false, merged));
    }
    return TOISE_OK;
}

toise_status gallery_add(toise_context *context, const toise_gallery *self, toise_matrix x,
                         toise_map *state)
{
    int64_t kept = self->block_count;
    int64_t count = x.rows;
    while (kept > 0 && should_merge(self->blocks[kept - 1]->x, count)) {
        count += self->blocks[--kept]->x.rows;
    }
    toise_array *merged = NULL;
    toise_list *added = NULL;
    TOISE_TRY(merge(context, self, kept, x, count, &merged));
    TOISE_HOLD(context, added, toise_list_new(context, &added));
    for (int64_t i = 1; i <= kept; i++) {
        const toise_array *rows = i < kept ? self->blocks[i]->array : merged;
        TOISE_TRY(toise_list_add(context, added, toise_array_value(rows)));
    }
    if (kept == 0) {
        TOISE_TRY(toise_map_set(context, state, "rows", toise_array_value(merged)));
    }
    return toise_map_set(context, state, TOISE_ADDED_ROWS, toise_list_value(added));
}

toise_status toise_gallery_add_rows(const void *stage, toise_context *context,
                                    toise_addition *addition)
{
    const toise_gallery *self = *(const toise_gallery *const *)stage;
    addition->earlier_rows = self->count;
    if (self->points) {
        return point_set_add(context, self->points, addition);
    }
    return gallery_add(context, self, addition->x, addition->state);
}
