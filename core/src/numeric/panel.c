#include "numeric/panel.h"

static void solve(toise_context *context, const panel *turn, int64_t first)
{
    toise_solve_lower(context, TOISE_BLT, turn->corner,
                      toise_rows(turn->below, first, PANEL_STRIP));
}

static void update(toise_context *context, const panel *turn, int64_t first)
{
    const toise_matrix strip = toise_rows(turn->below, first, PANEL_STRIP);
    const toise_matrix columns = toise_columns(turn->rest, first, PANEL_STRIP);
    const int64_t end = first + strip.rows;
    toise_gram_add(context, TOISE_ABT, -1, strip, toise_rows(columns, first, PANEL_STRIP));
    if (end < columns.rows) {
        toise_multiply_add(context, TOISE_ABT, -1, toise_rows(turn->below, end, columns.rows),
                           strip, toise_rows(columns, end, columns.rows));
    }
}

const panel_steps panel_reference = {solve, update};
