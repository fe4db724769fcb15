#include "pairs/small_classes.h"

#include <inttypes.h>
#include <toise/kit/pairs.h>
#include <toise/kit/supervision.h>
#include <toise/runtime.h>

toise_status toise_require_classmates(toise_context *context, const toise_data *data,
                                      const char *name)
{
    if (data->class_count < data->x.rows || toise_has_tuples(data)) {
        return TOISE_OK;
    }
    return TOISE_FAIL(context, TOISE_INVALID,
                      "%s has no pair to learn from: no class has two rows. Are the labels ids, "
                      "or numbers to predict?",
                      name);
}

toise_status warn_of_small_classes(toise_context *context, const toise_data *data, int64_t most,
                                   const char *consequence)
{
    int64_t count = 0;
    int64_t smallest = 0;
    for (int64_t k = 0; k < data->class_count; k++) {
        count += data->class_sizes[k] <= most;
        smallest = data->class_sizes[k] < data->class_sizes[smallest] ? k : smallest;
    }
    if (count == 0) {
        return TOISE_OK;
    }
    const char *others = "";
    if (count > 1) {
        TOISE_TRY(toise_sprintf(context, &others, " (%" PRId64 " classes are too small)", count));
    }
    const int64_t size = data->class_sizes[smallest];
    return toise_warn(context, "class \"%s\" has only %" PRId64 " row%s, so it %s%s",
                      toise_list_get(data->classes, smallest).string, size, size == 1 ? "" : "s",
                      consequence, others);
}
