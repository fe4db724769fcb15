#include "plugins/part.h"

#include <toise/loss.h>

toise_status toise_loss_evaluate(toise_context *context, const toise_part *loss,
                                 toise_loss_block *block)
{
    TOISE_TRY(toise_part_expect(context, loss, "loss"));
    const toise_plugin *plugin = toise_part_plugin(loss);
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status =
        ((const toise_loss *)plugin)->evaluate(toise_part_self(loss), context, block);
    return toise_rewind(context, mark, blame(context, plugin, status));
}

toise_status toise_check_residual_loss(toise_context *context, const toise_part *loss)
{
    if (toise_part_is(loss, TOISE_SCALE_INVARIANT)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "loss %s is scale-invariant, so it has no minimum in the residuals: use "
                          "student",
                          toise_part_plugin(loss)->name);
    }
    return TOISE_OK;
}
