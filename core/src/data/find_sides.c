/* Telling pairs of a query and its document from matches between rows of one kind.
 *
 * In both, it may be that no row is first in one pair and second in another. But the two rows of a
 * match could as well be swapped, so it takes some evidence that first rows differ from second
 * ones: in how the rows were stacked, or in what they hold. */
#include "data/retrieval.h"

#include <toise/row_source.h>

enum { UNPAIRED, QUERY, DOCUMENT };

enum {
    TESTED_PAIRS = 400, /* Half of them give a direction, and the others test it. */
    FEWEST_TESTS = 16,  /* Swappable rows pass so many tests once in 4,000 times. */
};

/* Of the tests. Rows that only tend to differ, as an older and a newer copy may, are one kind. */
static const double least_share_passed = 0.9;

/* False if some row has both sides. */
static bool assign_sides(toise_pairs pairs, char *sides)
{
    for (int64_t i = 0; i < 2 * pairs.count; i++) {
        const char side = i % 2 == 0 ? QUERY : DOCUMENT;
        if (sides[pairs.rows[i]] != UNPAIRED && sides[pairs.rows[i]] != side) {
            return false;
        }
        sides[pairs.rows[i]] = side;
    }
    return true;
}

/* Whether the first rows are one block at an end of the data, and on average two or more of them
 * share a second row. Among matches, those would be paired with each other too. */
static bool queries_are_stacked(const toise_data *data, const char *sides)
{
    int64_t changes = 0;
    int64_t documents = 0;
    for (int64_t i = 0; i < data->x.rows; i++) {
        changes += i > 0 && (sides[i] == QUERY) != (sides[i - 1] == QUERY);
        documents += sides[i] == DOCUMENT;
    }
    return changes == 1 && data->similar.count >= 2 * documents;
}

/* A sign test: whether the mean difference of some pairs tells which row is first in others. No row
 * is used twice, so that the tests are independent. */
static toise_status test_direction(toise_context *context, const toise_data *data, bool *differ)
{
    const toise_pairs pairs = data->similar;
    const int64_t width = data->x.columns;
    const int64_t step = 1 + pairs.count / (4 * (int64_t)TESTED_PAIRS);
    bool *used = NULL;
    int64_t *chosen = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, used, data->x.rows);
    TOISE_SCRATCH(context, chosen, TESTED_PAIRS);
    for (int64_t i = 0; i < pairs.count && count < TESTED_PAIRS; i += step) {
        if (!used[pairs.rows[2 * i]] && !used[pairs.rows[2 * i + 1]]) {
            used[pairs.rows[2 * i]] = used[pairs.rows[2 * i + 1]] = true;
            chosen[count++] = i;
        }
    }
    toise_matrix both;
    double *direction = NULL;
    TOISE_TRY(toise_scratch_matrix(context, 2, width, &both));
    TOISE_SCRATCH(context, direction, width);
    int64_t passed = 0;
    for (int testing = 0; testing < 2; testing++) {
        for (int64_t i = testing; i < count; i += 2) {
            const int64_t *pair = pairs.rows + 2 * chosen[i];
            TOISE_TRY(toise_array_read(context, data->array, pair[0], toise_rows(both, 0, 1)));
            TOISE_TRY(toise_array_read(context, data->array, pair[1], toise_rows(both, 1, 1)));
            toise_add_scaled(context, width, -1, toise_row(both, 1), both.data);
            if (testing) {
                passed += toise_dot(context, width, direction, both.data) > 0;
            } else {
                toise_add_scaled(context, width, 1, both.data, direction);
            }
        }
    }
    const int64_t tests = count / 2;
    *differ = tests >= FEWEST_TESTS && (double)passed >= least_share_passed * (double)tests;
    return TOISE_OK;
}

/* Rows in no pair stay searchable, as documents. */
static toise_status put_documents_first(toise_context *context, const char *sides,
                                        const toise_data **data, const int64_t **order)
{
    const int64_t count = (*data)->x.rows;
    int64_t *rows = NULL;
    int64_t documents = 0;
    TOISE_SCRATCH(context, rows, count);
    for (int64_t i = 0; i < count; i++) {
        if (sides[i] != QUERY) {
            rows[documents++] = i;
        }
    }
    for (int64_t i = 0, next = documents; i < count; i++) {
        if (sides[i] == QUERY) {
            rows[next++] = i;
        }
    }
    toise_data *sorted = NULL;
    TOISE_HOLD(context, sorted, toise_data_rows(context, *data, count, rows, &sorted));
    toise_data description = *sorted;
    description.document_count = documents;
    TOISE_HOLD(context, sorted, toise_data_new(context, &description, &sorted));
    *data = sorted;
    *order = rows;
    return TOISE_OK;
}

toise_status find_sides(toise_context *context, const toise_data **data, const int64_t **order)
{
    const toise_data *given = *data;
    if (given->similar.count == 0 || given->document_count > 0 || given->labels || given->targets ||
        given->weights || given->triplets.count > 0) {
        return TOISE_OK;
    }
    char *sides = NULL;
    TOISE_SCRATCH(context, sides, given->x.rows);
    if (!assign_sides(given->similar, sides) || !assign_sides(given->dissimilar, sides)) {
        return TOISE_OK;
    }
    bool differ = queries_are_stacked(given, sides);
    if (!differ) {
        TOISE_TRY(test_direction(context, given, &differ));
    }
    return differ ? put_documents_first(context, sides, data, order) : TOISE_OK;
}

toise_status toise_find_sides(toise_context *context, const toise_data **data)
{
    const int64_t *order = NULL;
    return find_sides(context, data, &order);
}
