/* Calling a generator's slot. */
#include "data/deferred.h"

#include <toise/generator.h>

static toise_status check_points(toise_context *context, const char *name, const toise_data *data,
                                 const toise_array *points)
{
    if (!points || points->matrix.rows != data->x.rows || points->matrix.columns < 1) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "generator %s must give a point for each of the %lld rows, but gave a "
                          "%lld x %lld matrix",
                          name, (long long)data->x.rows,
                          (long long)(points ? points->matrix.rows : 0),
                          (long long)(points ? points->matrix.columns : 0));
    }
    if (!toise_is_finite(points->matrix)) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "generator %s gave a point that is not finite",
                          name);
    }
    return TOISE_OK;
}

toise_status toise_generator_points(toise_context *context, const toise_part *generator,
                                    const toise_data *data, uint64_t seed, toise_array **points)
{
    TOISE_TRY(toise_part_expect(context, generator, "generator"));
    const toise_generator *slots = (const toise_generator *)toise_part_plugin(generator);
    if (data->class_count == 0 || data->x.columns == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "generator %s needs rows with labels",
                          slots->name);
    }
    if (data->has_missing) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "generator %s cannot take missing values: impute them first",
                          slots->name);
    }
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(hold_dense(context, &data));
    const toise_random outer = *toise_stream(context);
    *toise_stream(context) = toise_random_from(seed);
    toise_generation generation = {.size = sizeof generation, .data = data};
    toise_status status = slots->points(toise_part_self(generator), context, &generation);
    *toise_stream(context) = outer;
    if (status == TOISE_OK) {
        status = check_points(context, slots->name, data, generation.points);
    }
    if (status == TOISE_OK) {
        *points = generation.points;
    } else {
        toise_release(generation.points);
    }
    return toise_rewind(context, mark, status);
}
