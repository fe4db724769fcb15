/* Drawing similar and dissimilar pairs from labels. */
#include <toise/kit/pairs.h>

#include <toise/random.h>

/* How many rows a row of this class can be paired with. */
static int64_t partner_count(const toise_data *data, int64_t label, bool similar)
{
    return similar ? data->class_sizes[label] - 1 : data->x.rows - data->class_sizes[label];
}

/* The first class whose running total is above `draw`. */
static int64_t class_at(const int64_t *totals, int64_t count, int64_t draw)
{
    int64_t low = 0;
    int64_t high = count - 1;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (totals[middle] > draw) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

static void draw_pair(toise_random *random, const toise_data *data, int64_t label, bool similar,
                      int64_t *pair)
{
    const int64_t start = data->class_start[label];
    const int64_t first = start + toise_random_below(random, data->class_sizes[label]);
    int64_t second = toise_random_below(random, partner_count(data, label, similar));
    if (similar) {
        second += start + (start + second >= first);
    } else if (second >= start) {
        second += data->class_sizes[label];
    }
    pair[0] = data->class_rows[first];
    pair[1] = data->class_rows[second];
}

static toise_status draw_pairs(toise_context *context, const toise_data *data, int64_t count,
                               bool similar, toise_pairs *pairs)
{
    if (data->class_count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the data have no labels, so `%s` must list some pairs of rows",
                          similar ? "similar" : "dissimilar");
    }
    int64_t *totals = NULL;
    TOISE_SCRATCH(context, totals, data->class_count);
    int64_t total = 0;
    for (int64_t label = 0; label < data->class_count; label++) {
        total += data->class_sizes[label] * partner_count(data, label, similar);
        totals[label] = total;
    }
    if (total == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s",
                          similar ? "there are no similar pairs: no class has two rows"
                                  : "there are no dissimilar pairs: the data have one class");
    }

    int64_t *rows = NULL;
    TOISE_TRY(toise_require_memory(context, 2.0 * sizeof(int64_t) * (double)count,
                                   "drawing the pairs", "lower `pairs`"));
    TOISE_SCRATCH(context, rows, 2 * count);
    toise_random *random = toise_stream(context);
    for (int64_t i = 0; i < count; i++) {
        if (i % 65536 == 0) {
            TOISE_TRY(toise_poll(context));
        }
        const int64_t draw = toise_random_below(random, total);
        draw_pair(random, data, class_at(totals, data->class_count, draw), similar, rows + 2 * i);
    }
    *pairs = (toise_pairs){count, rows};
    return TOISE_OK;
}

toise_status toise_similar_pairs(toise_context *context, const toise_data *data, int64_t count,
                                 toise_pairs *pairs)
{
    *pairs = data->similar;
    return pairs->count > 0 ? TOISE_OK : draw_pairs(context, data, count, true, pairs);
}

toise_status toise_dissimilar_pairs(toise_context *context, const toise_data *data, int64_t count,
                                    toise_pairs *pairs)
{
    *pairs = data->dissimilar;
    return pairs->count > 0 ? TOISE_OK : draw_pairs(context, data, count, false, pairs);
}
