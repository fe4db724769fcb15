#include "linalg/panel.h"

static void solve(toise_context *context, const panel *turn, int64_t first)
{
    toise_solve_lower(context, TOISE_BLT, turn->corner,
                      toise_rows(turn->below, first, PANEL_STRIP));
}

static toise_status update(toise_context *context, const panel *turn, int64_t first)
{
    const toise_matrix strip = toise_rows(turn->below, first, PANEL_STRIP);
    const toise_matrix rows = toise_rows(turn->rest, first, PANEL_STRIP);
    if (first > 0) {
        toise_multiply_add(context, TOISE_ABT, -1, strip, toise_rows(turn->below, 0, first),
                           toise_columns(rows, 0, first));
    }
    toise_gram_add(context, TOISE_ABT, -1, strip, toise_columns(rows, first, PANEL_STRIP));
    return TOISE_OK;
}

const panel_steps panel_reference = {solve, update};
