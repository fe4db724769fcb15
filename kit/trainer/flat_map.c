/* A map whose blocks lie end to end in an array of floats. */
#include "trainer/flat_map.h"

struct toise_flat_map {
    toise_pass pass; /* Without blocks. */
    int64_t size;
    toise_floats shapes[]; /* Of the blocks. */
};

static const toise_mapping *slots_of(const toise_pass *pass)
{
    return (const toise_mapping *)toise_part_plugin(pass->map);
}

toise_status start_flat_map(toise_context *context, toise_pass *pass, int64_t *size)
{
    TOISE_TRY(toise_mapping_start(context, pass));
    bool is_flat = slots_of(pass)->forward != NULL;
    *size = 0;
    for (int64_t b = 0; b < pass->block_count; b++) {
        is_flat = is_flat && !pass->blocks[b]->manifold;
        *size += pass->blocks[b]->matrix.rows * pass->blocks[b]->matrix.columns;
    }
    if (!is_flat) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "map.%s lacks the slot \"forward\", or has a block on a manifold",
                          slots_of(pass)->name);
    }
    return TOISE_OK;
}

static void destroy(void *object)
{
    toise_release(((toise_flat_map *)object)->pass.map);
}

static toise_status make_flat_map(toise_context *context, toise_pass pass, toise_flat_map **flat)
{
    int64_t size = 0;
    TOISE_TRY(start_flat_map(context, &pass, &size));
    toise_flat_map *made = toise_object_new(
        context, 1, sizeof *made + (size_t)pass.block_count * sizeof(toise_floats), destroy);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    for (int64_t b = 0; b < pass.block_count; b++) {
        const toise_matrix shape = pass.blocks[b]->matrix;
        made->shapes[b] = toise_floats_view(NULL, shape.rows, shape.columns);
    }
    made->size = size;
    made->pass = pass;
    made->pass.map = toise_retain(pass.map);
    made->pass.blocks = NULL;
    *flat = made;
    return TOISE_OK;
}

toise_status toise_flat_map_new(toise_context *context, const toise_part *map, int64_t inputs,
                                int64_t dims, toise_flat_map **flat)
{
    /* Opening a model must not use up the caller's random numbers. */
    const toise_random stream = *toise_stream(context);
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status =
        make_flat_map(context, (toise_pass){.map = map, .inputs = inputs, .dims = dims}, flat);
    *toise_stream(context) = stream;
    return toise_rewind(context, mark, status);
}

int64_t toise_flat_map_size(const toise_flat_map *flat)
{
    return flat->size;
}

static toise_status embed(toise_context *context, const toise_flat_map *flat, const float *values,
                          toise_floats x, toise_matrix z)
{
    toise_pass pass = flat->pass;
    toise_parameter_block *blocks = NULL;
    TOISE_SCRATCH(context, blocks, pass.block_count);
    TOISE_SCRATCH(context, pass.blocks, pass.block_count);
    for (int64_t b = 0; b < pass.block_count; b++) {
        const toise_floats shape = flat->shapes[b];
        blocks[b].value = toise_floats_view(values, shape.rows, shape.columns);
        pass.blocks[b] = &blocks[b];
        values += shape.rows * shape.columns;
    }
    pass.x = x;
    TOISE_TRY(toise_scratch_floats(context, x.rows, pass.outputs, &pass.z));
    TOISE_TRY(slots_of(&pass)->forward(toise_part_self(pass.map), context, &pass));
    for (int64_t i = 0; i < z.rows; i++) {
        for (int64_t j = 0; j < z.columns; j++) {
            toise_row(z, i)[j] = pass.gain * toise_floats_row(pass.z, i)[j];
        }
    }
    return TOISE_OK;
}

toise_status toise_flat_map_embed(toise_context *context, const toise_flat_map *flat,
                                  const float *parameters, toise_floats x, toise_matrix z)
{
    if (x.columns != flat->pass.inputs || z.columns != flat->pass.outputs || x.rows != z.rows) {
        return TOISE_FAIL(context, TOISE_INVALID, "the rows do not have the shape of the map's");
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, embed(context, flat, parameters, x, z));
}
