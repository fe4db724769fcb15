/* Calls a map's slots, and holds both sides to the contract in mapping.h. */
#include <inttypes.h>
#include <string.h>
#include <toise/manifold.h>
#include <toise/mapping.h>

static const toise_mapping *slots_of(const toise_pass *pass)
{
    return (const toise_mapping *)toise_part_plugin(pass->map);
}

static toise_status check_name(toise_context *context, const toise_pass *pass, const char *name)
{
    bool is_new = name && name[0];
    for (int64_t b = 0; is_new && b < pass->block_count; b++) {
        is_new = strcmp(pass->blocks[b]->name, name) != 0;
    }
    if (!is_new) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "map.%s: each block needs a name of its own",
                          slots_of(pass)->name);
    }
    return TOISE_OK;
}

toise_status toise_add_block(toise_context *context, toise_pass *pass, const char *name,
                             int64_t rows, int64_t columns, toise_parameter_block **block)
{
    TOISE_TRY(check_name(context, pass, name));
    if (rows < 1 || columns < 1) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "map.%s: the block \"%s\" cannot be %" PRId64 " x %" PRId64,
                          slots_of(pass)->name, name, rows, columns);
    }
    toise_parameter_block **blocks =
        toise_scratch(context, pass->block_count + 1, sizeof(toise_parameter_block *));
    if (!blocks) {
        return TOISE_NO_MEMORY;
    }
    for (int64_t b = 0; b < pass->block_count; b++) {
        blocks[b] = pass->blocks[b];
    }
    TOISE_SCRATCH(context, *block, 1);
    (*block)->rate = 1;
    TOISE_TRY(toise_sprintf(context, &(*block)->name, "%s", name));
    TOISE_TRY(toise_scratch_matrix(context, rows, columns, &(*block)->matrix));
    blocks[pass->block_count++] = *block;
    pass->blocks = blocks;
    return TOISE_OK;
}

static toise_status check_slots(toise_context *context, const toise_mapping *slots)
{
    const char *missing = NULL;
    if (!slots->forward != !slots->backward) {
        missing = slots->forward ? "backward" : "forward";
    } else if (!slots->forward_doubles != !slots->backward_doubles) {
        missing = slots->forward_doubles ? "backward_doubles" : "forward_doubles";
    } else if (slots->precondition && !slots->affine) {
        missing = "affine";
    }
    if (missing) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "the map %s is missing its slot \"%s\"",
                          slots->name, missing);
    }
    return TOISE_OK;
}

static toise_status check_start(toise_context *context, const toise_pass *pass)
{
    const char *name = slots_of(pass)->name;
    if (pass->outputs < 1 || pass->outputs > INT32_MAX || !(pass->gain > 0) || isinf(pass->gain)) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "map.%s: start must leave `outputs` and `gain` above 0", name);
    }
    if (pass->dims > 0 && !pass->dims_are_advice && pass->outputs != pass->dims) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "dims is %" PRId64 ", but map.%s gives %" PRId64
                          " columns: leave dims out, or use another map",
                          pass->dims, name, pass->outputs);
    }
    for (int64_t b = 0; b < pass->block_count; b++) {
        const toise_parameter_block *block = pass->blocks[b];
        if (!toise_is_finite(block->matrix) || !(block->rate >= 0) || isinf(block->rate)) {
            return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                              "map.%s: the block \"%s\" needs a finite start, and a rate from 0",
                              name, block->name);
        }
    }
    return TOISE_OK;
}

toise_status toise_mapping_start(toise_context *context, toise_pass *pass)
{
    TOISE_TRY(toise_part_expect(context, pass->map, "map"));
    const toise_mapping *slots = slots_of(pass);
    TOISE_TRY(check_slots(context, slots));
    if (pass->manifold && !toise_part_is(pass->manifold, TOISE_UNCONSTRAINED) &&
        !toise_part_is(pass->map, TOISE_TAKES_MANIFOLD)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "map.%s cannot lie on manifold.%s: leave manifold out, or use a map "
                          "with the flag takes_manifold",
                          slots->name, toise_part_plugin(pass->manifold)->name);
    }
    pass->size = sizeof *pass;
    pass->gain = 1;
    pass->outputs = pass->dims > 0 ? pass->dims : pass->inputs;
    TOISE_TRY(slots->start(toise_part_self(pass->map), context, pass));
    return check_start(context, pass);
}
