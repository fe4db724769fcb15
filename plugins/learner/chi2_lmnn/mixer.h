/* The stage of chi2_lmnn: rows become histograms, a stochastic matrix mixes their bins, and the
 * training rows that are nearest in the chi-squared distance vote. */
#ifndef CHI2_LMNN_MIXER_H
#define CHI2_LMNN_MIXER_H

#include <toise/kit/voting.h>

typedef struct {
    const toise_voters *voters;
    toise_matrix rows;   /* The training rows, mixed. */
    toise_matrix ranges; /* See histograms.h. */
    toise_matrix components;
} mixer;

/* The voters need not be set. */
toise_status mixer_add_stage(toise_context *context, toise_fitting *fitting, const mixer *self,
                             int64_t k);

/* The learner's slots. */
toise_status mixer_open(void *stage, toise_context *context, toise_opening *opening);
toise_status mixer_transform(const void *stage, toise_context *context, toise_query *query);
toise_status mixer_distance(const void *stage, toise_context *context, toise_query *query);

#endif
