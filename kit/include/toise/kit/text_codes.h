/* Turns one column of text into a few columns of numbers, its codes.
 *
 * A text's features are the TF-IDF of its words, their pairs and their character 3- and 4-grams,
 * all hashed. Its codes are a ridge regression's prediction of the virtual points from those
 * features, and then its coordinates on their leading axes. */
#ifndef TOISE_KIT_TEXT_CODES_H
#define TOISE_KIT_TEXT_CODES_H

#include <toise/texts.h>

typedef struct {
    toise_matrix cells;    /* The training rows' cells, as one column. */
    toise_matrix points;   /* Each row's virtual point. Without outcomes it has no columns. */
    const double *weights; /* NULL is 1 for all. */
    /* Each row's fold, below `fold_count`, which is at most 16. Only read if there are points. Each
     * fold costs a regression, so five are a good number. */
    const int32_t *folds;
    int32_t fold_count;
    int64_t axes; /* Those beyond the rank of the features give codes of 0. */
    /* Only without points: the axes are random, and not the leading ones. Those keep what many
     * texts share. These keep the cosine of any two texts, to within 1 / sqrt(axes), also where it
     * comes from terms that are rare or new. */
    bool random_axes;
} toise_text_problem;

/* Learns the codes. `state` is a new map of arrays, which holds no word. `codes` receives those of
 * the training rows, each predicted without the points of its own fold: it has a column for each
 * of the points' and then one for each axis. */
TOISE_API toise_status toise_text_fit(toise_context *context, const toise_text_problem *problem,
                                      toise_matrix codes, toise_map **state);

/* An object that codes new texts, on any thread. */
typedef struct toise_text_coder toise_text_coder;

/* Checks a state, which may come from a file, and builds its coder. */
TOISE_API toise_status toise_text_open(toise_context *context, const toise_map *state,
                                       toise_text_coder **coder);

TOISE_API int64_t toise_text_code_count(const toise_text_coder *coder);

/* Writes the codes of a column of cells. Only random axes use the features that the fit did not
 * see. */
TOISE_API toise_status toise_text_transform(toise_context *context, const toise_text_coder *coder,
                                            toise_matrix cells, toise_matrix codes);

#endif
