/* The stage of a map that is not linear: gain map((x - center) * unit). Its state holds the map and
 * its blocks, so a map has no code for saving. */
#include "model/mapped.h"

#include <toise/mapping.h>

/* A tile's hidden layers stay in the cache. */
enum { TILE_ROWS = 256 };

static const toise_mapping *slots_of(const toise_pass *pass)
{
    return (const toise_mapping *)toise_part_plugin(pass->map);
}

/* Gives the pass its own blocks, with their rounded values, in one new object. */
static toise_status round_blocks(toise_context *context, toise_pass *pass, const void **object)
{
    enum { ALIGNMENT = 64 };
    const size_t count = (size_t)pass->block_count;
    size_t bytes = count * (sizeof(toise_parameter_block) + sizeof(toise_parameter_block *));
    for (size_t b = 0; b < count; b++) {
        const toise_matrix matrix = pass->blocks[b]->matrix;
        bytes += ALIGNMENT + (size_t)(matrix.rows * matrix.columns) * sizeof(float);
    }
    toise_parameter_block *blocks = toise_object_new(context, (int64_t)bytes, 1, NULL);
    if (!blocks) {
        return TOISE_NO_MEMORY;
    }
    toise_parameter_block **pointers = (toise_parameter_block **)(blocks + count);
    char *next = (char *)(pointers + count);
    for (size_t b = 0; b < count; b++) {
        const toise_matrix matrix = pass->blocks[b]->matrix;
        next += -(uintptr_t)next % ALIGNMENT;
        blocks[b] = (toise_parameter_block){
            .name = pass->blocks[b]->name,
            .matrix = matrix,
            .value = toise_floats_view((const void *)next, matrix.rows, matrix.columns)};
        toise_to_floats(context, matrix, blocks[b].value);
        next += (size_t)(matrix.rows * matrix.columns) * sizeof(float);
        pointers[b] = &blocks[b];
    }
    pass->blocks = pointers;
    *object = blocks;
    return TOISE_OK;
}

typedef struct {
    toise_pass pass; /* It knows nothing of the training. */
    const double *center;
    double unit;
} mapped;

static toise_status run_tile(toise_context *context, const mapped *self, toise_matrix x,
                             toise_matrix z)
{
    toise_pass pass = self->pass;
    const toise_mapping *slots = slots_of(&pass);
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.columns, &pass.double_x));
    toise_subtract_row(x, self->center, pass.double_x);
    toise_scale(context, x.rows * x.columns, self->unit, pass.double_x.data);
    if (slots->forward_doubles) {
        TOISE_TRY(toise_scratch_matrix(context, z.rows, z.columns, &pass.double_z));
        TOISE_TRY(slots->forward_doubles(toise_part_self(pass.map), context, &pass));
        toise_copy(pass.double_z, z);
    } else {
        TOISE_TRY(toise_scratch_floats(context, x.rows, x.columns, &pass.x));
        TOISE_TRY(toise_scratch_floats(context, z.rows, z.columns, &pass.z));
        toise_to_floats(context, pass.double_x, pass.x);
        TOISE_TRY(slots->forward(toise_part_self(pass.map), context, &pass));
        toise_from_floats(context, pass.z, z);
    }
    for (int64_t i = 0; i < z.rows; i++) {
        toise_scale(context, z.columns, pass.gain, toise_row(z, i));
    }
    if (!toise_is_finite(z)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "map.%s gives a row that is not finite: is the row far outside the "
                          "training rows?",
                          slots->name);
    }
    return TOISE_OK;
}

typedef struct {
    const mapped *map;
    const toise_query *query;
} tiling;

static toise_status map_tile(void *state, toise_context *context, int64_t index)
{
    const tiling *job = state;
    return run_tile(context, job->map, toise_rows(job->query->x, index * TILE_ROWS, TILE_ROWS),
                    toise_rows(job->query->result, index * TILE_ROWS, TILE_ROWS));
}

static toise_status transform(const void *opened, toise_context *context, toise_query *query)
{
    const mapped *self = opened;
    double row_work = (double)self->pass.inputs;
    for (int64_t b = 0; b < self->pass.block_count; b++) {
        const toise_matrix matrix = self->pass.blocks[b]->matrix;
        row_work += (double)(matrix.rows * matrix.columns);
    }
    const toise_loop loop = {.size = sizeof loop,
                             .count = (query->x.rows + TILE_ROWS - 1) / TILE_ROWS,
                             .work = row_work * (double)query->x.rows,
                             .state = &(tiling){self, query},
                             .task = map_tile,
                             .serial = toise_part_is(self->pass.map, TOISE_SERIAL)};
    return toise_run_loop(context, &loop);
}

static toise_status expect_factor(toise_context *context, const toise_map *state, const char *key,
                                  double *factor)
{
    toise_value value;
    TOISE_TRY(toise_expect(context, state, key, TOISE_NUMBER, &value));
    if (!(value.number > 0) || isinf(value.number)) {
        return TOISE_FAIL(context, TOISE_INVALID, "\"%s\" must be a number above 0", key);
    }
    *factor = value.number;
    return TOISE_OK;
}

/* The map says which blocks it has, and each then points to its stored matrix. */
static toise_status read_blocks(toise_context *context, const toise_map *stored, toise_pass *pass)
{
    TOISE_TRY(toise_mapping_start(context, pass));
    if (toise_map_count(stored) != pass->block_count) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "map.%s has other blocks than the model: has it changed since the fit?",
                          slots_of(pass)->name);
    }
    for (int64_t b = 0; b < pass->block_count; b++) {
        toise_parameter_block *block = pass->blocks[b];
        const toise_matrix shape = block->matrix;
        if (toise_expect_matrix(context, stored, block->name, shape.rows, shape.columns,
                                &block->matrix) != TOISE_OK ||
            block->matrix.stride != shape.columns) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "map.%s needs a finite block \"%s\" of %lld x %lld, which the model "
                              "lacks: has the map changed since the fit?",
                              slots_of(pass)->name, block->name, (long long)shape.rows,
                              (long long)shape.columns);
        }
        block->name = toise_map_key(stored, toise_map_find(stored, block->name));
    }
    return TOISE_OK;
}

static toise_status open_mapped(void *opened, toise_context *context, toise_opening *opening)
{
    mapped *self = opened;
    const toise_map *state = opening->state;
    toise_value map;
    toise_value blocks;
    toise_matrix center;
    TOISE_TRY(toise_expect(context, state, "map", TOISE_PART, &map));
    TOISE_TRY(toise_expect(context, state, "blocks", TOISE_MAP, &blocks));
    TOISE_TRY(toise_expect_matrix(context, state, "center", 1, opening->inputs, &center));
    TOISE_TRY(expect_factor(context, state, "unit", &self->unit));
    self->center = center.data;
    self->pass = (toise_pass){.map = map.part, .inputs = opening->inputs, .dims_are_advice = true};
    TOISE_TRY(toise_expect_integer(context, state, "dims", 0, INT32_MAX, &self->pass.dims));

    /* Opening a model must not use up the caller's random numbers. */
    const toise_random stream = *toise_stream(context);
    const toise_status status = read_blocks(context, blocks.map, &self->pass);
    *toise_stream(context) = stream;
    TOISE_TRY(status);
    TOISE_TRY(expect_factor(context, state, "gain", &self->pass.gain));
    opening->outputs = self->pass.outputs;
    return round_blocks(context, &self->pass, &opening->cache);
}

const toise_learner mapped_slots = {
    .stage_size = sizeof(mapped), .open = open_mapped, .transform = transform};

toise_status toise_add_mapped_stage(toise_context *context, toise_fitting *fitting,
                                    const toise_pass *pass)
{
    toise_map *blocks = NULL;
    toise_map *state = NULL;
    TOISE_HOLD(context, blocks, toise_map_new(context, &blocks));
    for (int64_t b = 0; b < pass->block_count; b++) {
        const toise_parameter_block *block = pass->blocks[b];
        TOISE_TRY(toise_map_set_matrix(context, blocks, block->name, block->matrix));
    }
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_map_set(context, state, "map", toise_part_value(pass->map)));
    TOISE_TRY(toise_map_set(context, state, "blocks", toise_map_value(blocks)));
    TOISE_TRY(
        toise_map_set_matrix(context, state, "center", toise_view(pass->center, 1, pass->inputs)));
    TOISE_TRY(toise_map_set(context, state, "unit", toise_number(pass->unit)));
    TOISE_TRY(toise_map_set(context, state, "gain", toise_number(pass->gain)));
    TOISE_TRY(toise_map_set(context, state, "dims", toise_number((double)pass->dims)));
    return fitting_add_stage(context, fitting, &mapped_slots, state);
}

toise_status toise_mapping_embed(toise_context *context, const toise_pass *pass, toise_matrix x,
                                 toise_matrix z)
{
    mapped self = {.pass = {.size = sizeof self.pass,
                            .map = pass->map,
                            .inputs = pass->inputs,
                            .outputs = pass->outputs,
                            .dims = pass->dims,
                            .block_count = pass->block_count,
                            .blocks = pass->blocks,
                            .gain = pass->gain},
                   .center = pass->center,
                   .unit = pass->unit};
    const void *rounded = NULL;
    TOISE_TRY(round_blocks(context, &self.pass, &rounded));
    const toise_status status = transform(&self, context, &(toise_query){.x = x, .result = z});
    toise_release(rounded);
    return status;
}
