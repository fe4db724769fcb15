/* The option `storage`: leaving a file's rows as they came, where the format can and they need no
 * change. */
#include "load/batches.h"

#include <math.h>

/* With "auto", rows are copied up to this size, or to an eighth of the memory limit. */
static const double most_copied_bytes = 32e6;

static bool is_wanted(const toise_context *context, const table *file)
{
    const toise_value storage = table_option(file, "storage");
    const double bytes = (double)file->reading.rows * (double)file->feature_count * sizeof(double);
    const double most = fmin(most_copied_bytes, (double)toise_memory_limit(context) / 8);
    return toise_is_word(storage, "original") || (toise_is_word(storage, "auto") && bytes > most);
}

/* Whether the features are the file's first columns, all numbers, and in their order. */
static bool is_plain(const table *file)
{
    bool plain = file->reading.rows > 0 && file->feature_count > 0;
    for (int64_t i = 0; plain && i < file->input_count; i++) {
        plain = file->inputs[i].column == i && file->roles[i] == ROLE_NUMBER;
    }
    return plain;
}

toise_status keep_rows(toise_context *context, toise_batches *batches)
{
    table *file = batches->file;
    if (!file->reading.whole || !file->slots->keep || !is_wanted(context, file) ||
        !is_plain(file)) {
        return TOISE_OK;
    }
    toise_keeping keeping = {.size = sizeof keeping,
                             .reading = &file->reading,
                             .columns = file->feature_count,
                             .path = file->path};
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status =
        toise_rewind(context, mark, file->slots->keep(file->self, context, &keeping));
    batches->kept = keeping.rows;
    if (status != TOISE_DOMAIN) {
        return status;
    }
    /* A value is missing. That is for the option `missing` to settle, if a dense copy fits. */
    const char *fault = NULL;
    TOISE_TRY(toise_sprintf(context, &fault, "%s", toise_error(context)));
    if (toise_require_rows(context, file->reading.rows, file->feature_count) != TOISE_OK) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s; correct it, since %s", fault,
                          toise_error(context));
    }
    return table_restart(context, file, toise_nil());
}
