#include "stored_sums.h"

toise_status store_sums(toise_context *context, const toise_sums *total, toise_map *map)
{
    const int64_t width = total->cross.rows;
    TOISE_TRY(toise_map_set(context, map, "weight", toise_number(total->weight)));
    TOISE_TRY(toise_map_set_matrix(context, map, "origin", toise_view(total->origin, 1, width)));
    TOISE_TRY(toise_map_set_matrix(context, map, "shift", toise_view(total->shift, 1, width)));
    TOISE_TRY(toise_map_set_matrix(context, map, "target_mean",
                                   toise_view(total->target_mean, 1, total->cross.columns)));
    TOISE_TRY(toise_map_set_matrix(context, map, "scatter", total->scatter));
    TOISE_TRY(toise_map_set_matrix(context, map, "cross", total->cross));
    return toise_map_set(context, map, "target_scatter", toise_number(total->target_scatter));
}

toise_status view_sums(toise_context *context, const toise_map *map, int64_t width, int64_t targets,
                       toise_sums *total)
{
    int64_t count = 0;
    toise_matrix origin;
    toise_matrix shift;
    toise_matrix target_mean;
    toise_value target_scatter;
    TOISE_TRY(toise_expect_integer(context, map, "weight", 1, INT64_C(1) << 53, &count));
    TOISE_TRY(toise_expect_matrix(context, map, "origin", 1, width, &origin));
    TOISE_TRY(toise_expect_matrix(context, map, "shift", 1, width, &shift));
    TOISE_TRY(toise_expect_matrix(context, map, "target_mean", 1, targets, &target_mean));
    TOISE_TRY(toise_expect(context, map, "target_scatter", TOISE_NUMBER, &target_scatter));
    *total = (toise_sums){.weight = (double)count,
                          .origin = origin.data,
                          .shift = shift.data,
                          .target_mean = target_mean.data,
                          .target_scatter = target_scatter.number};
    TOISE_TRY(toise_expect_matrix(context, map, "scatter", width, width, &total->scatter));
    return toise_expect_matrix(context, map, "cross", width, targets, &total->cross);
}
