#include <toise/kit/cross_validation.h>

toise_status toise_adopt_model(toise_context *context, toise_fitting *fitting,
                               const toise_model *model)
{
    const toise_map *inner = toise_model_report(model);
    for (int64_t i = 0; i < toise_map_count(inner); i++) {
        TOISE_TRY(toise_map_set(context, fitting->report, toise_map_key(inner, i),
                                toise_map_at(inner, i)));
    }
    return toise_add_model(context, fitting, model);
}
