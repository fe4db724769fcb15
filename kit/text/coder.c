/* Coding texts with a fitted state: the product of their features and its coefficients. */
#include "text/coder.h"

#include "text/vocabulary.h"

#include <inttypes.h>
#include <toise/parallel.h>
#include <toise/random.h>

/* Below this, no text's code overflows a float. */
#define LARGEST_COEFFICIENT 1e30

enum {
    MOST_RANDOM_AXES = 1 << 16,
    AXES_FOR_A_TERM = 4, /* With just one, two rare words would now and then be taken for equal. */
};

struct toise_text_coder {
    const vocabulary *terms;
    int64_t code_count;
    const panel_row
        *panels; /* The coefficients, as a panel for every LANES codes, or NULL for random axes. */
};

static void destroy(void *object)
{
    const toise_text_coder *coder = object;
    toise_release(coder->terms);
    toise_release(coder->panels);
}

static toise_status fill_coder(toise_context *context, const toise_map *state,
                               toise_text_coder *coder)
{
    const vocabulary *terms = NULL;
    toise_matrix coefficients;
    TOISE_TRY(vocabulary_open(context, state, &terms));
    coder->terms = toise_retain(terms);
    if (toise_map_find(state, "random_axes") >= 0) {
        return toise_expect_integer(context, state, "random_axes", 1, MOST_RANDOM_AXES,
                                    &coder->code_count);
    }
    TOISE_TRY(toise_expect_matrix(context, state, "coefficients", terms->count, -1, &coefficients));
    coder->code_count = coefficients.columns;
    const int64_t count = groups_for(coder->code_count, LANES) * terms->count;
    panel_row *panels = toise_object_new(context, count, sizeof *panels, NULL);
    if (!panels) {
        return TOISE_NO_MEMORY;
    }
    coder->panels = panels;
    for (int64_t j = 0; j < terms->count; j++) {
        for (int64_t c = 0; c < coder->code_count; c++) {
            const double coefficient = toise_row(coefficients, j)[c];
            if (fabs(coefficient) > LARGEST_COEFFICIENT) {
                return TOISE_FAIL(context, TOISE_INVALID, "`coefficients` must be within %g",
                                  LARGEST_COEFFICIENT);
            }
            panels[c / LANES * terms->count + j].lane[c % LANES] = (float)coefficient;
        }
    }
    return TOISE_OK;
}

toise_status toise_text_open(toise_context *context, const toise_map *state,
                             toise_text_coder **coder)
{
    toise_text_coder *made = toise_object_new(context, 1, sizeof *made, destroy);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = toise_rewind(context, mark, fill_coder(context, state, made));
    if (status != TOISE_OK) {
        toise_release(made);
        return status;
    }
    *coder = made;
    return TOISE_OK;
}

int64_t toise_text_code_count(const toise_text_coder *coder)
{
    return coder->code_count;
}

/* A sparse random projection (Kane and Nelson, 2014): each feature adds to a few axes, which its
 * bucket's hash chooses, with their signs. Models rely on that hash. */
static void project(sparse_row row, int64_t count, double *codes)
{
    toise_fill(toise_view(codes, 1, count), 0);
    for (int64_t k = 0; k < row.count; k++) {
        const double value = row.entries[k].value / sqrt(AXES_FOR_A_TERM);
        for (uint64_t turn = 0; turn < AXES_FOR_A_TERM; turn++) {
            const uint64_t hash = toise_mix(toise_mix(0, turn), (uint64_t)row.entries[k].column);
            codes[(hash >> 32) * (uint64_t)count >> 32] += hash & 1 ? value : -value;
        }
    }
}

static toise_status code_text(toise_context *context, const toise_text_coder *coder,
                              toise_text text, double *codes)
{
    const sparse_loops *loops = TOISE_SIMD_SELECT(context, sparse_loops);
    sparse_row row;
    TOISE_TRY(terms_count(context, text, &row));
    row.count = vocabulary_weigh(coder->terms, row, !coder->panels, row.entries);
    if (!coder->panels) {
        project(row, coder->code_count, codes);
        return TOISE_OK;
    }
    for (int64_t first = 0; first < coder->code_count; first += LANES) {
        panel_row product;
        loops->multiply_row(row, coder->panels + first / LANES * coder->terms->count, &product);
        for (int l = 0; l < LANES && first + l < coder->code_count; l++) {
            codes[first + l] = product.lane[l];
        }
    }
    return TOISE_OK;
}

typedef struct {
    const toise_text_coder *coder;
    const distinct_texts *distinct;
    toise_matrix codes;
} coding;

static toise_status code_texts(void *state, toise_context *context, int64_t task)
{
    const coding *job = state;
    const distinct_texts *distinct = job->distinct;
    const toise_mark mark = toise_scratch_mark(context);
    for (int64_t t = task * TASK_TEXTS; t < (task + 1) * TASK_TEXTS && t < distinct->count; t++) {
        double *codes = toise_row(job->codes, distinct->first_rows[t]);
        TOISE_TRY(
            toise_rewind(context, mark, code_text(context, job->coder, distinct->texts[t], codes)));
    }
    return TOISE_OK;
}

toise_status coder_apply(toise_context *context, const toise_text_coder *coder,
                         const distinct_texts *distinct, toise_matrix codes)
{
    coding job = {coder, distinct, codes};
    TOISE_TRY(toise_parallel(context, groups_for(distinct->count, TASK_TEXTS),
                             terms_work(distinct->count, distinct->texts), code_texts, &job));
    for (int64_t i = 0; i < codes.rows; i++) {
        const int64_t first = distinct->first_rows[distinct->text_of_row[i]];
        if (first != i) {
            toise_copy(toise_rows(codes, first, 1), toise_rows(codes, i, 1));
        }
    }
    return TOISE_OK;
}

static toise_status transform(toise_context *context, const toise_text_coder *coder,
                              toise_matrix cells, toise_matrix codes)
{
    if (cells.columns != 1 || codes.rows != cells.rows || codes.columns != coder->code_count) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "one column of texts needs room for %" PRId64 " codes in each row",
                          coder->code_count);
    }
    distinct_texts distinct;
    TOISE_TRY(distinct_find(context, cells, &distinct));
    return coder_apply(context, coder, &distinct, codes);
}

toise_status toise_text_transform(toise_context *context, const toise_text_coder *coder,
                                  toise_matrix cells, toise_matrix codes)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, transform(context, coder, cells, codes));
}
