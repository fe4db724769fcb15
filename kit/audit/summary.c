/* The summary of an audit's findings. */
#include "summary.h"

#include <stdlib.h>

/* The suspects that have one label, and are given one other. */
typedef struct {
    int32_t label;
    int32_t suggested;
    int64_t rows;
} confusion;

static int largest_first(const void *left, const void *right)
{
    const confusion *a = left;
    const confusion *b = right;
    if (a->rows != b->rows) {
        return a->rows > b->rows ? -1 : 1;
    }
    return a->label != b->label ? a->label - b->label : a->suggested - b->suggested;
}

static toise_status list_confusions(toise_context *context, const toise_data *data,
                                    const toise_findings *findings, toise_list *list)
{
    confusion *all = NULL;
    int64_t *latest = NULL; /* One more than the place of each suggested class's latest entry. */
    int64_t count = 0;
    TOISE_SCRATCH(context, all, findings->rows);
    TOISE_SCRATCH(context, latest, data->class_count);
    for (int64_t i = 0; i < findings->rows; i++) {
        const int64_t row = data->class_rows[i];
        if (findings->suspect[row]) {
            int64_t *place = &latest[findings->suggested[row]];
            if (*place == 0 || all[*place - 1].label != data->labels[row]) {
                all[count] = (confusion){data->labels[row], findings->suggested[row], 0};
                *place = ++count;
            }
            all[*place - 1].rows++;
        }
    }
    qsort(all, (size_t)count, sizeof *all, largest_first);
    for (const confusion *next = all; next < all + count; next++) {
        toise_map *map = NULL;
        TOISE_HOLD(context, map, toise_map_new(context, &map));
        TOISE_TRY(toise_map_set(context, map, "label", toise_list_get(data->classes, next->label)));
        TOISE_TRY(toise_map_set(context, map, "suggested",
                                toise_list_get(data->classes, next->suggested)));
        TOISE_TRY(toise_map_set(context, map, "rows", toise_number((double)next->rows)));
        TOISE_TRY(toise_list_add(context, list, toise_map_value(map)));
    }
    return TOISE_OK;
}

toise_status audit_summarize(toise_context *context, const toise_data *data,
                             const toise_findings *findings, toise_map *summary)
{
    enum { ROWS, JUDGED, SUSPECTS, DUPLICATES, CONFLICTS, OUTLIERS, WRONG, FOUND, COUNTS };
    static const char *const names[COUNTS] = {"rows",      "judged",   "suspects", "duplicates",
                                              "conflicts", "outliers", "wrong",    "found"};
    double counts[COUNTS] = {0};
    for (int64_t row = 0; row < findings->rows; row++) {
        counts[ROWS]++;
        counts[JUDGED] += findings->judged[row];
        counts[SUSPECTS] += findings->suspect[row];
        counts[DUPLICATES] += findings->duplicate_of[row] >= 0;
        counts[CONFLICTS] += findings->conflict[row];
        counts[OUTLIERS] += findings->outlier[row];
        counts[WRONG] += findings->score[row];
        counts[FOUND] += findings->suspect[row] ? findings->score[row] : 0;
    }
    for (int i = 0; i < (counts[JUDGED] > 0 ? COUNTS : WRONG); i++) {
        TOISE_TRY(toise_map_set(context, summary, names[i], toise_number(counts[i])));
    }
    toise_list *confusions = NULL;
    TOISE_HOLD(context, confusions, toise_list_new(context, &confusions));
    TOISE_TRY(list_confusions(context, data, findings, confusions));
    return toise_map_set(context, summary, "confusions", toise_list_value(confusions));
}
