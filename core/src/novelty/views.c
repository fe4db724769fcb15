/* Scoring a row in each view of a profile. */
#include "novelty/profile.h"

#include <stdlib.h>
#include <toise/linalg.h>
#include <toise/vector.h>

/* A number is far out once it misses its column's range by this many times the range's width. Even
 * a heavy tail rarely jumps so far. */
#define FAR_WIDTHS 1.5
/* A range is at least this wide beside its values, so that rounding to floats stays inside it. */
#define LEAST_WIDTH 1e-6
/* Standardised values stop here, or a few rows in heavy tails would set the scale of distances. */
#define MOST_DEVIATIONS 4.0
/* Most rows score 0 for their range, gaps and categories. A score that is below this share of the
 * high ones is an everyday event too, and leaves the ranking to the other views. */
#define NOTABLE_SHARE 0.5
/* Added to a text's count of words, so that one odd word alone is not the oddest of texts. */
#define PRIOR_WORDS 3.0

bool is_gap(const profile *self, int64_t input, double cell)
{
    return isnan(cell) ||
           (summary(self, INPUT_KIND)[input] >= KIND_HASH && cell == toise_cell_hash("", 0));
}

bool lacks_level(table_column column, const double *row)
{
    for (int64_t j = column.first; j < column.first + column.width; j++) {
        if (row[j] != 0) {
            return false;
        }
    }
    return true;
}

double key_of(int64_t input, uint64_t hash)
{
    return (double)(uint32_t)toise_mix(hash, (uint64_t)input);
}

int64_t count_below(toise_matrix rising, double value)
{
    int64_t low = 0;
    for (int64_t high = rising.columns; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (rising.data[middle] < value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool is_known(const profile *self, double key, int64_t times)
{
    const int64_t last = count_below(self->keys, key) + (self->leaves_out ? times : 0);
    return last < self->keys.columns && self->keys.data[last] == key;
}

/* A word is a run of letters. Scripts from U+3000 on have no spaces, so there each character starts
 * one. */
toise_status find_words(toise_context *context, bool is_training, int64_t input, double cell,
                        double *keys, int64_t *count)
{
    enum { FIRST_BYTE_OF_U3000 = 0xE3, LOWER_CASE_BIT = 0x20, MULTIPLIER = 257 };
    const toise_mark mark = toise_scratch_mark(context);
    toise_text text;
    const toise_status status = toise_texts_find(context, toise_view(&cell, 1, 1), &text);
    if (status == TOISE_INVALID && is_training) {
        text.length = 0; /* The learner did without this text, so its fit must not fail here. */
    } else {
        TOISE_TRY(status);
    }
    uint64_t word = 0;
    *count = 0;
    for (int64_t i = 0; i <= text.length && *count < MOST_WORDS; i++) {
        const unsigned byte = i < text.length ? (unsigned char)text.bytes[i] : ' ';
        const unsigned letter = byte > INT8_MAX ? byte : byte | LOWER_CASE_BIT;
        const bool is_letter = byte > INT8_MAX || (letter >= 'a' && letter <= 'z');
        if (word && (!is_letter || byte >= FIRST_BYTE_OF_U3000)) {
            keys[*count] = key_of(input, word);
            int64_t first = 0;
            while (keys[first] != keys[*count]) {
                first++;
            }
            *count += first == *count;
            word = 0;
        }
        word = is_letter ? word * MULTIPLIER + letter : 0;
    }
    return toise_rewind(context, mark, TOISE_OK);
}

void standardize(const profile *self, toise_matrix x, toise_matrix z)
{
    const double *means = summary(self, INPUT_MEAN);
    const double *scales = summary(self, INPUT_SCALE);
    for (int64_t i = 0; i < x.rows; i++) {
        const double *from = toise_row(x, i);
        double *to = toise_row(z, i);
        for (int64_t j = 0; j < x.columns; j++) {
            const double value = (from[j] - means[j]) * scales[j];
            const double kept = isnan(value) ? 0 : value;
            to[j] = fabs(kept) > MOST_DEVIATIONS ? copysign(MOST_DEVIATIONS, kept) : kept;
        }
    }
}

void center_distances(toise_context *context, toise_matrix z, toise_matrix centers,
                      toise_matrix distances)
{
    double *lengths = distances.data; /* The first row, which is therefore finished last. */
    for (int64_t c = 0; c < centers.rows; c++) {
        lengths[c] = toise_dot(context, z.columns, toise_row(centers, c), toise_row(centers, c));
    }
    for (int64_t i = z.rows - 1; i >= 0; i--) {
        const double length = toise_dot(context, z.columns, toise_row(z, i), toise_row(z, i));
        for (int64_t c = 0; c < centers.rows; c++) {
            toise_row(distances, i)[c] = length + lengths[c];
        }
    }
    toise_multiply_add(context, TOISE_ABT, -2, z, centers, distances);
}

/* By how many widths a number misses its input's range. */
static double excess(const profile *self, int64_t input, double value)
{
    double least = summary(self, INPUT_LEAST)[input];
    double greatest = summary(self, INPUT_GREATEST)[input];
    if (value > least && value < greatest) {
        return 0;
    }
    if (self->leaves_out && value == least) {
        least = toise_row(self->runners_up, 0)[input];
    } else if (self->leaves_out) {
        greatest = toise_row(self->runners_up, 1)[input];
    }
    const bool may_rise = summary(self, INPUT_KIND)[input] == KIND_CLOCK;
    const double miss = value > greatest && !may_rise ? value - greatest : least - value;
    const double rounding = LEAST_WIDTH * fabs(greatest);
    if (miss <= 0 || (greatest == least && miss <= rounding)) {
        return 0;
    }
    return greatest > least ? miss / (greatest - least) : INFINITY;
}

/* Minus the logarithm of the chance of something that `count` training rows had. */
static double surprise(const profile *self, double count)
{
    return log((self->row_count + 1) / (fmax(count - self->leaves_out, 0) + 0.5));
}

/* `largest` has the largest part of each view so far. Gaps and categories add up over the columns,
 * and the other views take their worst column. */
static void add_part(row_views *views, double *largest, view which, int64_t input, double part)
{
    if (part > largest[which]) {
        largest[which] = part;
        views->inputs[which] = input;
    }
    const bool adds_up = which == VIEW_GAPS || which == VIEW_CATEGORIES;
    views->scores[which] = adds_up ? views->scores[which] + part : largest[which];
}

static toise_status unfamiliar_share(toise_context *context, const profile *self, int64_t input,
                                     double cell, double *share)
{
    double keys[MOST_WORDS];
    int64_t count = 0;
    TOISE_TRY(find_words(context, self->leaves_out, input, cell, keys, &count));
    for (int64_t i = 0; i < count; i++) {
        *share += !is_known(self, keys[i], FAMILIAR_TEXTS) / ((double)count + PRIOR_WORDS);
    }
    return TOISE_OK;
}

toise_status view_columns(toise_context *context, const profile *self, const double *row,
                          row_views *views)
{
    double largest[VIEWS] = {0};
    *views = (row_views){0};
    for (int64_t c = 0; c < self->columns.count; c++) {
        const table_column column = self->columns.items[c];
        const int64_t j = column.first;
        const double kind = summary(self, INPUT_KIND)[j];
        if (is_gap(self, j, row[j])) {
            add_part(views, largest, VIEW_GAPS, j, surprise(self, summary(self, INPUT_GAPS)[j]));
        } else if (kind == KIND_TEXT) {
            double share = 0;
            TOISE_TRY(unfamiliar_share(context, self, j, row[j], &share));
            add_part(views, largest, VIEW_WORDS, j, share);
        } else if (kind == KIND_NUMBER || kind == KIND_CLOCK) {
            const double widths = excess(self, j, row[j]);
            if (widths > 0) {
                views->is_far |= widths > FAR_WIDTHS;
                add_part(views, largest, VIEW_RANGE, j, widths);
            }
        } else if (kind == KIND_HASH ? !is_known(self, key_of(j, hash_in(row[j])), 1)
                                     : lacks_level(column, row)) {
            add_part(views, largest, VIEW_CATEGORIES, j,
                     surprise(self, summary(self, INPUT_UNSEEN)[j]));
        }
    }
    views->scores[VIEW_RANGE] = fmin(views->scores[VIEW_RANGE], FAR_WIDTHS);
    return TOISE_OK;
}

double worst_view(const profile *self, const row_views *views, view *worst)
{
    /* Finite, as model files need. */
    const double beyond_all = 1e9;
    double highest = -beyond_all;
    *worst = VIEW_CENTERS;
    for (view v = 0; v < VIEWS; v++) {
        const double usual = toise_row(self->scales, SCALE_USUAL)[v];
        const double spread = toise_row(self->scales, SCALE_HIGH)[v] - usual;
        const double rise = views->scores[v] - usual;
        const double score = rise / fmax(spread, 1 / beyond_all);
        const bool counts = v < VIEW_WORDS ? score >= NOTABLE_SHARE : spread > 0 || rise > 0;
        if (counts && score > highest) {
            highest = score;
            *worst = v;
        }
    }
    return highest;
}
