/* The maximisation steps of the noise model. */
#include "noise.h"

#include <string.h>
#include <toise/learner.h>
#include <toise/vector.h>

enum { FEATURES = AUDIT_MOST_FEATURES };

static const double usual_rate_rows = 60; /* The rows of evidence that AUDIT_USUAL_RATE is worth. */

/* In a class of this size, the prior of its bias is twice as firm as in a large class. */
static const double small_class_rows = 50;

void noise_count_mistakes(noise_model *model)
{
    const audit_evidence *evidence = model->evidence;
    const toise_data *data = evidence->data;
    memset(model->pair_rows, 0, (size_t)model->pair_count * sizeof(double));
    memset(model->class_rows, 0, (size_t)data->class_count * sizeof(double));
    memset(model->class_mistakes, 0, (size_t)data->class_count * sizeof(double));
    double rows = usual_rate_rows;
    double mistakes = usual_rate_rows * AUDIT_USUAL_RATE;
    for (int64_t first = 0; first < data->x.rows * evidence->width; first += evidence->width) {
        model->class_rows[evidence->classes[first]] += model->posterior[first];
        rows += model->posterior[first];
        for (int64_t at = first + 1; at < first + evidence->width; at++) {
            model->class_rows[evidence->classes[at]] += model->posterior[at];
            model->class_mistakes[evidence->classes[at]] += model->posterior[at];
            model->pair_rows[model->pairs[at]] += model->posterior[at];
            rows += model->posterior[at];
            mistakes += model->posterior[at];
        }
    }
    model->rate = mistakes / rows;
}

/* Newton's step, bounded in length. No feature may get a negative weight:
 * leaving a row out always counts a little against its own class, which is no signal. */
toise_status noise_update_weights(toise_context *context, noise_model *model, noise_sums *sums)
{
    const int64_t count = model->evidence->feature_count;
    const toise_matrix hessian = {&sums->hessian[0][0], count, count, FEATURES};
    double *step = sums->gradient;
    for (int64_t m = 0; m < count; m++) {
        step[m] -= (model->weights[m] - model->usual_weights[m]) / model->weight_variance;
        sums->hessian[m][m] += 1 / model->weight_variance + 1e-6 * sums->hessian[m][m];
    }
    double solved[FEATURES];
    double factor[FEATURES * FEATURES];
    for (bool blocked = true; blocked;) {
        toise_copy(hessian, toise_view(factor, count, count));
        memcpy(solved, step, sizeof solved);
        TOISE_TRY(toise_solve_definite(context, toise_view(factor, count, count), 0,
                                       toise_view(solved, count, 1)));
        /* A weight that would pass zero stops there, and the others are solved again. */
        blocked = false;
        for (int64_t m = 0; m < count && !blocked; m++) {
            blocked = model->weights[m] + solved[m] < 0;
            for (int64_t l = 0; l < count && blocked; l++) {
                double *entry = l < m ? &sums->hessian[m][l] : &sums->hessian[l][m];
                step[l] = l == m ? -model->weights[m] : step[l] + *entry * model->weights[m];
                *entry = l == m;
            }
        }
    }
    const double longest = fmax(1, toise_largest_size(count, solved));
    toise_add_scaled(context, count, 1 / longest, solved, model->weights);
    return TOISE_OK;
}

/* Half of Newton's step for each bias alone, since they all move at once. The prior keeps the
 * bias of a small class at the logarithm of its size. */
toise_status noise_update_biases(toise_context *context, noise_model *model)
{
    const audit_evidence *evidence = model->evidence;
    const toise_data *data = evidence->data;
    double *slopes = NULL;
    double *curvatures = NULL;
    TOISE_SCRATCH(context, slopes, data->class_count);
    TOISE_SCRATCH(context, curvatures, data->class_count);
    for (int64_t at = 0; at < data->x.rows * evidence->width; at++) {
        slopes[evidence->classes[at]] += model->posterior[at] - model->prior[at];
        curvatures[evidence->classes[at]] += model->prior[at] * (1 - model->prior[at]);
    }
    for (int64_t k = 0; k < data->class_count; k++) {
        const double size = (double)data->class_sizes[k];
        const double precision = 1 + small_class_rows / size;
        const double step =
            (slopes[k] - precision * (model->biases[k] - log(size))) / (curvatures[k] + precision);
        model->biases[k] += toise_clamp(step / 2, -1, 1);
    }
    return TOISE_OK;
}
