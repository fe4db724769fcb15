/* The stage that embeds a row by its kernel values against landmarks. */
#include <toise/kit/kernels.h>

#include <toise/kernel.h>

enum { TILE_SIDE = 512 };

typedef struct {
    const toise_expansion *map;
    toise_matrix x;
    toise_matrix z;
    int64_t block_rows;
} embedding;

static toise_status expand_block(void *state, toise_context *context, int64_t index)
{
    const embedding *job = state;
    const toise_expansion *map = job->map;
    const toise_matrix x = toise_rows(job->x, index * job->block_rows, job->block_rows);
    const toise_matrix z = toise_rows(job->z, index * job->block_rows, job->block_rows);
    const int64_t step = toise_rows(map->landmarks, 0, TILE_SIDE).rows;
    double *room = toise_scratch_raw(context, x.rows * step, sizeof *room);
    if (!room) {
        return TOISE_NO_MEMORY;
    }
    toise_fill(z, 0);
    for (int64_t first = 0; first < map->landmarks.rows; first += step) {
        const toise_matrix landmarks = toise_rows(map->landmarks, first, step);
        const toise_matrix values = toise_view(room, x.rows, landmarks.rows);
        TOISE_TRY(toise_kernel_fill(context, map->kernel, x, landmarks, values));
        toise_multiply_add(context, TOISE_AB, 1, values, toise_rows(map->coefficients, first, step),
                           z);
    }
    if (map->offset) {
        toise_subtract_row(z, map->offset, z);
    }
    return TOISE_OK;
}

toise_status toise_expansion_apply(toise_context *context, const toise_expansion *map,
                                   toise_matrix x, toise_matrix z)
{
    /* Narrow rows gain more from the cache than from large products. */
    embedding job = {map, x, z, x.columns < 128 ? TILE_SIDE / 4 : TILE_SIDE};
    const double entries = (double)x.rows * (double)map->landmarks.rows;
    const toise_loop loop = {.size = sizeof loop,
                             .count = (x.rows + job.block_rows - 1) / job.block_rows,
                             .work = entries * (double)(2 * (x.columns + z.columns) + 30),
                             .state = &job,
                             .task = expand_block,
                             .serial = toise_part_is(map->kernel, TOISE_SERIAL)};
    return toise_run_loop(context, &loop);
}

toise_status toise_add_expansion_stage(toise_context *context, toise_fitting *fitting,
                                       const toise_expansion *map)
{
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_map_set(context, state, "kernel", toise_part_value(map->kernel)));
    TOISE_TRY(toise_map_set_matrix(context, state, "landmarks", map->landmarks));
    TOISE_TRY(toise_map_set_matrix(context, state, "coefficients", map->coefficients));
    if (map->offset) {
        TOISE_TRY(toise_map_set_matrix(context, state, "offset",
                                       toise_view(map->offset, 1, map->coefficients.columns)));
    }
    return toise_add_stage(context, fitting, state);
}

toise_status toise_expansion_open(void *stage, toise_context *context, toise_opening *opening)
{
    toise_expansion *map = stage;
    const toise_map *state = opening->state;
    toise_value kernel;
    TOISE_TRY(toise_expect(context, state, "kernel", TOISE_PART, &kernel));
    TOISE_TRY(toise_part_expect(context, kernel.part, "kernel"));
    map->kernel = kernel.part;
    TOISE_TRY(
        toise_expect_matrix(context, state, "landmarks", -1, opening->inputs, &map->landmarks));
    TOISE_TRY(toise_expect_matrix(context, state, "coefficients", map->landmarks.rows, -1,
                                  &map->coefficients));
    opening->outputs = map->coefficients.columns;
    opening->holds_rows = true;
    if (toise_map_find(state, "offset") >= 0) {
        toise_matrix offset;
        TOISE_TRY(toise_expect_matrix(context, state, "offset", 1, opening->outputs, &offset));
        map->offset = offset.data;
    }
    /* A kernel that still needs resolving would fail at every query. One in Lua may be slow, or
     * belong to another thread. */
    double value = 0;
    const toise_matrix first = toise_rows(map->landmarks, 0, 1);
    if (toise_part_is(map->kernel, TOISE_SERIAL)) {
        return TOISE_OK;
    }
    return toise_kernel_fill(context, map->kernel, first, first, toise_view(&value, 1, 1));
}

toise_status toise_expansion_transform(const void *stage, toise_context *context,
                                       toise_query *query)
{
    return toise_expansion_apply(context, stage, query->x, query->result);
}
