/* Data sets whose labels are integers. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <toise/rows.h>
#include <toise/sort.h>

/* Sets the description's labels and classes, in scratch. */
static toise_status number_classes(toise_context *context, const int64_t *labels,
                                   toise_data *description)
{
    const int64_t rows = description->array->matrix.rows;
    int64_t *distinct = NULL;
    int32_t *codes = NULL;
    toise_list *names = NULL;
    size_t count = 0;
    TOISE_SCRATCH(context, distinct, rows);
    TOISE_SCRATCH(context, codes, rows);
    TOISE_HOLD(context, names, toise_list_new(context, &names));
    memcpy(distinct, labels, (size_t)rows * sizeof *labels);
    qsort(distinct, (size_t)rows, sizeof *distinct, toise_compare_integers);
    for (int64_t i = 0; i < rows; i++) {
        if (count == 0 || distinct[i] != distinct[count - 1]) {
            char name[24];
            snprintf(name, sizeof name, "%" PRId64, distinct[i]);
            TOISE_TRY(toise_list_add(context, names, toise_string(name)));
            distinct[count++] = distinct[i];
        }
    }
    for (int64_t i = 0; i < rows; i++) {
        const int64_t *found =
            bsearch(labels + i, distinct, count, sizeof *distinct, toise_compare_integers);
        codes[i] = (int32_t)(found - distinct);
    }
    description->labels = codes;
    description->classes = names;
    return TOISE_OK;
}

toise_status toise_data_from_integers(toise_context *context, const toise_array *array,
                                      const int64_t *labels, toise_data **data)
{
    toise_data description = {.size = sizeof description, .array = array};
    const toise_mark mark = toise_scratch_mark(context);
    toise_status status =
        labels && array ? number_classes(context, labels, &description) : TOISE_OK;
    if (status == TOISE_OK) {
        status = toise_data_new(context, &description, data);
    }
    return toise_rewind(context, mark, status);
}
