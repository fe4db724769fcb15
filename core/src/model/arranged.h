/* The rows that a learner is fitted on, where they are not the rows that it was given: those of
 * weight 0 are left out, and its slot `arrange` may merge and reorder the others. */
#ifndef MODEL_ARRANGED_H
#define MODEL_ARRANGED_H

#include <toise/learner.h>

typedef struct {
    const toise_data *given;
    const toise_data *weighty; /* Without the rows of weight 0. */
    const toise_data *fitted;
    /* For each given row, the fitted row that stands for it, or -1. NULL if they are the same. */
    const int64_t *positions;
} arranged_rows;

/* Refuses weights, unless a learner or a measure takes them, and so do those among its options. */
toise_status check_weights(toise_context *context, const toise_part *part, const toise_data *data);

/* In scratch. */
toise_status arrange_rows(toise_context *context, const toise_part *learner, const toise_data *data,
                          arranged_rows *rows);

/* After the fit, makes the model's neighbours, its training codes and its report's `left_out` speak
 * of the given rows. Unless it has no data, `left_out` is filled from `of_fitted`. */
toise_status restore_rows(toise_context *context, const arranged_rows *rows, toise_model *model,
                          toise_matrix of_fitted, toise_matrix left_out);

/* Asks the last stage for neighbours, as rows of its own. */
typedef toise_status (*neighbor_search)(toise_context *context, const toise_model *model,
                                        toise_query *query);

/* Finds the neighbours of a model whose `kept_rows` has two rows. */
toise_status find_given_neighbors(toise_context *context, const toise_model *model,
                                  neighbor_search search, toise_query *query);

#endif
