/* Refuses pairs and triplets that cannot be meant. */
#include "supervision/partners.h"

#include <inttypes.h>
#include <toise/kit/supervision.h>

static toise_status check_repeats(toise_context *context, const char *what, int64_t count,
                                  int64_t size, const int64_t *rows)
{
    for (int64_t i = 0; i < count; i++) {
        const int64_t *tuple = rows + i * size;
        for (int64_t k = 0; k < size; k++) {
            if (tuple[k] == tuple[(k + 1) % size]) {
                return TOISE_FAIL(context, TOISE_INVALID,
                                  "%s %" PRId64 " pairs row %" PRId64 " with itself", what, i + 1,
                                  tuple[k] + 1);
            }
        }
    }
    return TOISE_OK;
}

static int64_t find_pair(toise_pairs pairs, int64_t a, int64_t b)
{
    int64_t i = 0;
    while (!(pairs.rows[2 * i] == a && pairs.rows[2 * i + 1] == b) &&
           !(pairs.rows[2 * i] == b && pairs.rows[2 * i + 1] == a)) {
        i++;
    }
    return i;
}

static toise_status check_contradictions(toise_context *context, const toise_data *data)
{
    enum { MOST_LISTED = 10 }; /* What a message has room for. */
    const toise_triplets none = {0};
    const char *list = "";
    int64_t count = 0;
    partners similar;
    partners dissimilar;
    int64_t *similar_to = NULL; /* For each row, the last one that it matches, from 1. */
    TOISE_TRY(list_pairs(context, data->x.rows, data->similar, none, 0, &similar));
    TOISE_TRY(list_pairs(context, data->x.rows, data->dissimilar, none, 0, &dissimilar));
    TOISE_SCRATCH(context, similar_to, data->x.rows);
    for (int64_t row = 0; row < data->x.rows; row++) {
        for (int64_t i = similar.start[row]; i < similar.start[row + 1]; i++) {
            similar_to[similar.rows[i]] = row + 1;
        }
        for (int64_t i = dissimilar.start[row]; i < dissimilar.start[row + 1]; i++) {
            const int64_t other = dissimilar.rows[i];
            if (other > row && similar_to[other] == row + 1 && ++count <= MOST_LISTED) {
                TOISE_TRY(toise_sprintf(
                    context, &list,
                    "%s%sdissimilar pair %" PRId64 " contradicts similar pair %" PRId64
                    ": both are rows %" PRId64 " and %" PRId64,
                    list, count > 1 ? "; " : "", find_pair(data->dissimilar, row, other) + 1,
                    find_pair(data->similar, row, other) + 1, row + 1, other + 1));
            }
        }
    }
    if (count > MOST_LISTED) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s; and so do %" PRId64 " more", list,
                          count - MOST_LISTED);
    }
    return count > 0 ? TOISE_FAIL(context, TOISE_INVALID, "%s", list) : TOISE_OK;
}

toise_status toise_check_supervision(toise_context *context, const toise_data *data)
{
    const toise_triplets triplets = data->triplets;
    TOISE_TRY(check_repeats(context, "similar pair", data->similar.count, 2, data->similar.rows));
    TOISE_TRY(check_repeats(context, "dissimilar pair", data->dissimilar.count, 2,
                            data->dissimilar.rows));
    TOISE_TRY(check_repeats(context, "triplet", triplets.count, 3, triplets.rows));
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, check_contradictions(context, data));
}
