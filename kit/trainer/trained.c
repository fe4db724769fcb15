/* What can be done with a learned map. */
#include <toise/kit/trainer.h>

static void move_toward(int64_t count, const double *goal, double share, double *values)
{
    for (int64_t i = 0; i < count; i++) {
        values[i] += share * (goal[i] - values[i]);
    }
}

void toise_trained_average(toise_trained *mean, const toise_trained *other, double share)
{
    for (int64_t b = 0; b < mean->pass.block_count; b++) {
        const toise_matrix block = mean->pass.blocks[b]->matrix;
        move_toward(block.rows * block.columns, other->pass.blocks[b]->matrix.data, share,
                    block.data);
    }
    move_toward(mean->parameter_count, other->parameters, share, mean->parameters);
    move_toward(1, &other->pass.gain, share, &mean->pass.gain);
}

static const toise_mapping *slots_of(const toise_trained *trained)
{
    return (const toise_mapping *)toise_part_plugin(trained->pass.map);
}

toise_status toise_trained_affine(toise_context *context, const toise_trained *trained,
                                  double **scales, toise_matrix *components)
{
    const toise_mapping *slots = slots_of(trained);
    toise_pass pass = trained->pass;
    if (!slots->affine) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "this needs a linear map, but map.%s lacks the slot \"affine\"",
                          slots->name);
    }
    TOISE_TRY(slots->affine(toise_part_self(pass.map), context, &pass));
    const bool fits = pass.components.data ? pass.components.rows == pass.inputs &&
                                                 pass.components.columns == pass.outputs
                                           : pass.scales && pass.inputs == pass.outputs;
    if (!fits) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "map.%s: affine must give `scales`, or `components` of inputs x outputs",
                          slots->name);
    }
    /* The copy takes the factor, since the map may have pointed at its own block. */
    toise_matrix copy;
    TOISE_TRY(toise_scratch_copy(
        context, pass.scales ? toise_view(pass.scales, 1, pass.inputs) : pass.components, &copy));
    toise_scale(context, copy.rows * copy.columns, pass.unit * pass.gain, copy.data);
    *scales = pass.scales ? copy.data : NULL;
    *components = pass.scales ? pass.components : copy;
    return TOISE_OK;
}

/* Strip by strip, so that the centred rows stay in the cache. */
static toise_status embed_linearly(toise_context *context, const toise_trained *trained,
                                   toise_matrix x, toise_matrix z)
{
    enum { STRIP = 2048 };
    double *scales = NULL;
    toise_matrix components;
    toise_matrix room = {0};
    TOISE_TRY(toise_trained_affine(context, trained, &scales, &components));
    if (components.data) {
        TOISE_TRY(toise_scratch_matrix(context, x.rows < STRIP ? x.rows : STRIP, x.columns, &room));
    }
    for (int64_t first = 0; first < x.rows; first += STRIP) {
        const toise_matrix strip = toise_rows(z, first, STRIP);
        const toise_matrix seen = components.data ? toise_rows(room, 0, strip.rows) : strip;
        toise_subtract_row(toise_rows(x, first, STRIP), trained->pass.center, seen);
        for (int64_t i = 0; scales && i < seen.rows; i++) {
            for (int64_t j = 0; j < seen.columns; j++) {
                toise_row(seen, i)[j] *= scales[j];
            }
        }
        if (components.data) {
            toise_multiply(context, TOISE_AB, seen, components, strip);
        }
    }
    return TOISE_OK;
}

toise_status toise_trained_embed(toise_context *context, const toise_trained *trained,
                                 toise_matrix x, toise_matrix z)
{
    if (x.columns != trained->pass.inputs || z.columns != trained->pass.outputs ||
        x.rows != z.rows) {
        return TOISE_FAIL(context, TOISE_INVALID, "the rows do not have the shape of the map's");
    }
    if (!slots_of(trained)->affine) {
        return toise_mapping_embed(context, &trained->pass, x, z);
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, embed_linearly(context, trained, x, z));
}

toise_status toise_add_trained_stage(toise_context *context, toise_fitting *fitting,
                                     const toise_trained *trained)
{
    if (!slots_of(trained)->affine) {
        return toise_add_mapped_stage(context, fitting, &trained->pass);
    }
    double *scales = NULL;
    toise_matrix components;
    TOISE_TRY(toise_trained_affine(context, trained, &scales, &components));
    return toise_add_linear_stage(context, fitting, trained->pass.center, scales,
                                  components.data ? &components : NULL);
}
