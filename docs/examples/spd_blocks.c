/* A variant of spd: positive definite matrices of two diagonal blocks, for rows whose first `first`
 * columns must not be mixed with the rest. Geodesics of spd stay among them, so only the start and
 * the gradients change: each loses its entries between the blocks. */
#include <toise/kit/geometry.h>

typedef struct {
    int64_t first;
} blocks;

static const toise_option options[] = {
    TOISE_COUNT(blocks, first, 2, 1, "How many columns the first block has"),
    {0},
};

/* Replaces the call's matrix by a copy that has only the two blocks. */
static toise_status keep_blocks(const blocks *self, toise_context *context,
                                toise_manifold_call *call)
{
    TOISE_TRY(toise_scratch_copy(context, call->matrix, &call->matrix));
    for (int64_t i = 0; i < call->rows; i++) {
        for (int64_t j = 0; j < call->rows; j++) {
            toise_row(call->matrix, i)[j] *= (i < self->first) == (j < self->first);
        }
    }
    return TOISE_OK;
}

static toise_status project(const void *self, toise_context *context, toise_manifold_call *call)
{
    TOISE_TRY(keep_blocks(self, context, call));
    return toise_spd_project(self, context, call);
}

static toise_status gradient(const void *self, toise_context *context, toise_manifold_call *call)
{
    TOISE_TRY(keep_blocks(self, context, call));
    return toise_spd_gradient(self, context, call);
}

TOISE_MANIFOLD(spd_blocks, .help = "Positive definite matrices of two diagonal blocks",
               .flags = TOISE_POSITIVE_DEFINITE, .options = options, .sizes = toise_spd_sizes,
               .project = project, .retract = toise_spd_retract, .gradient = gradient,
               .matrix = toise_spd_matrix, .factor = toise_spd_factor,
               .distance2 = toise_spd_distance2);
