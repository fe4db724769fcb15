/* What the tests of text codes share. All that they return lives until the test ends. */
#ifndef TESTS_TEXTS_H
#define TESTS_TEXTS_H

#include "support/harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <toise/kit/text_codes.h>
#include <toise/linalg.h>
#include <toise/random.h>
#include <toise/vector.h>

typedef struct {
    toise_matrix codes; /* Of the training rows. */
    toise_map *state;
    toise_text_coder *coder;
} fitted;

static inline void *scratch(int64_t count, size_t size)
{
    void *room = toise_scratch(context, count, size);
    assert_ok(room ? TOISE_OK : TOISE_NO_MEMORY);
    return room;
}

static inline toise_matrix cells_of(int64_t count, const char *const *texts)
{
    const toise_matrix cells = zeros(count, 1);
    toise_texts *store = NULL;
    assert_ok(toise_texts_new(context, &store));
    assert_ok(toise_hold(context, store));
    for (int64_t i = 0; i < count; i++) {
        assert_ok(toise_texts_add(context, store, texts[i], strlen(texts[i]), &cells.data[i]));
    }
    toise_texts_share(store);
    return cells;
}

static inline fitted fit(toise_text_problem problem)
{
    fitted result = {.codes = zeros(problem.cells.rows, problem.points.columns + problem.axes)};
    assert_ok(toise_text_fit(context, &problem, result.codes, &result.state));
    assert_ok(toise_text_open(context, result.state, &result.coder));
    assert_ok(toise_hold_both(context, result.state, result.coder));
    return result;
}

static inline toise_matrix transform(fitted model, toise_matrix cells)
{
    const toise_matrix codes = zeros(cells.rows, toise_text_code_count(model.coder));
    assert_ok(toise_text_transform(context, model.coder, cells, codes));
    return codes;
}

#endif
