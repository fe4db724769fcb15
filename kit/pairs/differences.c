/* The differences between the rows of pairs. */
#include <toise/kit/pairs.h>

#include <math.h>

enum { FEWEST_DRAWN = 1000, MOST_DRAWN = 20000 };

static void subtract(toise_matrix x, int64_t first, int64_t second, toise_matrix differences,
                     int64_t row)
{
    toise_subtract_row(toise_rows(x, first, 1), toise_row(x, second),
                       toise_rows(differences, row, 1));
}

static toise_status list_differences(toise_context *context, const toise_data *data, int64_t count,
                                     bool similar, toise_matrix *differences)
{
    const toise_triplets triplets = data->triplets;
    toise_pairs pairs = similar ? data->similar : data->dissimilar;
    if (triplets.count == 0) {
        TOISE_TRY(
            (similar ? toise_similar_pairs : toise_dissimilar_pairs)(context, data, count, &pairs));
    }
    const int64_t total = triplets.count + pairs.count;
    TOISE_TRY(toise_require_memory(context, 32 * (double)total * (double)data->x.columns,
                                   "keeping the pairs' differences", "use fewer pairs"));
    TOISE_TRY(toise_scratch_matrix(context, total, data->x.columns, differences));
    for (int64_t i = 0; i < triplets.count; i++) {
        const int64_t *triplet = triplets.rows + 3 * i;
        subtract(data->x, triplet[0], triplet[similar ? 1 : 2], *differences, i);
    }
    for (int64_t i = 0; i < pairs.count; i++) {
        subtract(data->x, pairs.rows[2 * i], pairs.rows[2 * i + 1], *differences,
                 triplets.count + i);
    }
    return TOISE_OK;
}

toise_status toise_pair_differences(toise_context *context, const toise_data *data, int64_t count,
                                    toise_matrix *similar, toise_matrix *dissimilar)
{
    if (count == 0) {
        const double classes = (double)data->class_count;
        const double wanted = 20 * fmax(classes * classes, (double)data->x.columns);
        count = (int64_t)toise_clamp(wanted, FEWEST_DRAWN, MOST_DRAWN);
    }
    TOISE_TRY(list_differences(context, data, count, true, similar));
    return list_differences(context, data, count, false, dissimilar);
}
