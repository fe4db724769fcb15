/* Codes one row. It is plain C, compiled once for each instruction set. */
#ifndef NETWORK_CODING_H
#define NETWORK_CODING_H

#include "ramps.h"

#include <toise/simd.h>

/* No score is larger than this. */
static const double score_limit = 3;

/* NaN for a gap. */
static inline double score_of(double value, double median, double spread)
{
    const double far = 1e6;
    const double distance = (value - median) / spread;
    const double least = distance < -far ? -far : distance;
    const double score = least > far ? far : least;
    return score / sqrt(1 + score * score * (1 / (score_limit * score_limit)));
}

/* `sources` are the coder's, as integers. `scores` has room for two numbers for each column. */
static inline void code_row(const ramp_coder *coder, const int32_t *sources, const double *row,
                            double *scores, float *codes)
{
    const int64_t columns = coder->columns.columns;
    const int64_t count = coder->codes.columns;
    const double *medians = toise_row(coder->columns, MEDIAN);
    const double *spreads = toise_row(coder->columns, SPREAD);
    const double *slopes = toise_row(coder->codes, SLOPE);
    const double *offsets = toise_row(coder->codes, OFFSET);
    const double *lowest = toise_row(coder->codes, LOWEST);
    const double *highest = toise_row(coder->codes, HIGHEST);
#pragma omp simd
    for (int64_t j = 0; j < columns; j++) {
        const double score = score_of(row[j], medians[j], spreads[j]);
        scores[j] = isnan(score) ? 0 : score;
        scores[columns + j] = isnan(score) ? 1 : 0;
    }
#pragma omp simd
    for (int64_t c = 0; c < count; c++) {
        const double line = scores[sources[c]] * slopes[c] + offsets[c];
        const double raised = line > lowest[c] ? line : lowest[c];
        codes[c] = (float)(raised < highest[c] ? raised : highest[c]);
    }
}

typedef struct {
    __typeof__(code_row) *code_row;
} coding_loop_table;

TOISE_SIMD_DECLARE(coding_loop_table, coding_loops);

#endif
