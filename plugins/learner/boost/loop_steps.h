/* The loops of loops.h in plain C, which loops.simd.c compiles for each instruction set. */
#ifndef BOOST_LOOP_STEPS_H
#define BOOST_LOOP_STEPS_H

#include "loops.h"

enum { RUN = TOISE_ROW_PADDING };

/* Even a sure row has this Hessian, so that it still takes part in a tree. */
static const float least_hessian = 1e-6F;
static const float largest_logit = 60;

typedef union {
    float number;
    uint32_t bits;
} float_bits;

/* By bits, since GCC leaves a loop scalar if a branch leads to arithmetic that could trap. */
static inline float choose(bool condition, float yes, float no)
{
    const uint32_t mask = -(uint32_t)condition;
    const uint32_t bits = ((float_bits){yes}.bits & mask) | ((float_bits){no}.bits & ~mask);
    return (float_bits){.bits = bits}.number;
}

static inline float smaller(float a, float b)
{
    return choose(a < b, a, b);
}

static inline float larger(float a, float b)
{
    return choose(a > b, a, b);
}

static void of_squares(const derivatives *job)
{
    for (int64_t i = 0; i < job->sums.columns; i++) {
        job->weights[i] = 1;
        job->sizes[i] = 0;
    }
    for (int64_t k = 0; k < job->sums.rows; k++) {
        const float *wanted = toise_floats_row(job->wanted, k);
        const float *sums = toise_floats_row(job->sums, k);
        float *gradients = toise_floats_row(job->gradients, k);
        float *sizes = job->sizes;
#pragma omp simd
        for (int64_t i = 0; i < job->sums.columns; i++) {
            gradients[i] = wanted[i] - sums[i];
            sizes[i] += fabsf(gradients[i]);
        }
    }
}

static void of_one_logit(const toise_context *context, derivatives job)
{
    const float start = (float)job.logits[0];
    float *gradients = job.gradients.data;
#pragma omp simd
    for (int64_t i = 0; i < job.sums.columns; i++) {
        gradients[i] = larger(-largest_logit, smaller(-start - job.sums.data[i], largest_logit));
    }
    toise_floats_exp(context, job.sums.columns, gradients);
#pragma omp simd
    for (int64_t i = 0; i < job.sums.columns; i++) {
        const float probability = 1 / (1 + gradients[i]);
        gradients[i] = job.wanted.data[i] - probability;
        job.weights[i] = larger(probability * (1 - probability), least_hessian);
        job.sizes[i] = fabsf(gradients[i]);
    }
}

/* For RUN rows from `first`, writes each class's exp(logit - the largest) as its gradient. */
static void exponentiate(const toise_context *context, const derivatives *job, int64_t first,
                         float *totals)
{
    float largest[RUN];
    for (int i = 0; i < RUN; i++) {
        largest[i] = -INFINITY;
        totals[i] = 0;
    }
    for (int64_t k = 0; k < job->sums.rows; k++) {
        const float start = (float)job->logits[k];
        const float *sums = toise_floats_row(job->sums, k) + first;
#pragma omp simd
        for (int i = 0; i < RUN; i++) {
            largest[i] = larger(largest[i], start + sums[i]);
        }
    }
    for (int64_t k = 0; k < job->sums.rows; k++) {
        const float start = (float)job->logits[k];
        const float *sums = toise_floats_row(job->sums, k) + first;
        float *powers = toise_floats_row(job->gradients, k) + first;
#pragma omp simd
        for (int i = 0; i < RUN; i++) {
            powers[i] = larger(start + sums[i] - largest[i], -largest_logit);
        }
        toise_floats_exp(context, RUN, powers);
#pragma omp simd
        for (int i = 0; i < RUN; i++) {
            totals[i] += powers[i];
        }
    }
}

static void of_logits(const toise_context *context, const derivatives *job)
{
    for (int64_t first = 0; first < job->sums.columns; first += RUN) {
        float totals[RUN];
        float weights[RUN] = {0};
        float sizes[RUN] = {0};
        exponentiate(context, job, first, totals);
        for (int64_t k = 0; k < job->sums.rows; k++) {
            const float *wanted = toise_floats_row(job->wanted, k) + first;
            float *gradients = toise_floats_row(job->gradients, k) + first;
            float *hessians = toise_floats_row(job->hessians, k) + first;
#pragma omp simd
            for (int i = 0; i < RUN; i++) {
                const float probability = gradients[i] / totals[i];
                gradients[i] = wanted[i] - probability;
                hessians[i] = probability * (1 - probability);
                weights[i] += hessians[i];
                sizes[i] += fabsf(gradients[i]);
            }
        }
        const float share = 1 / (float)job->sums.rows;
#pragma omp simd
        for (int i = 0; i < RUN; i++) {
            weights[i] = larger(share * weights[i], least_hessian);
        }
        memcpy(job->weights + first, weights, sizeof weights);
        memcpy(job->sizes + first, sizes, sizeof sizes);
    }
}

static void differentiate(const toise_context *context, const derivatives *job)
{
    if (!job->logits) {
        of_squares(job);
    } else if (job->sums.rows == 1) {
        of_one_logit(context, *job);
    } else {
        of_logits(context, job);
    }
}

/* The factor that brings the weighted sum of the values to `total`, or 0. */
static float factor_for(float total, int64_t count, const float *weights, const float *values)
{
    float sums[RUN] = {0};
    for (int64_t first = 0; first < count; first += RUN) {
#pragma omp simd
        for (int i = 0; i < RUN; i++) {
            sums[i] += weights[first + i] * values[first + i];
        }
    }
    float sum = 0;
    for (int i = 0; i < RUN; i++) {
        sum += sums[i];
    }
    return sum > 1e-20F ? total / sum : 0;
}

static void multiply(toise_floats values, const float *factors)
{
    for (int64_t k = 0; k < values.rows; k++) {
        float *row = toise_floats_row(values, k);
#pragma omp simd
        for (int64_t i = 0; i < values.columns; i++) {
            row[i] *= factors[i];
        }
    }
}

/* In (0, 1). Each number depends on the seed and the row alone, so that rows can draw together. */
static inline float uniform(uint32_t seed, uint32_t row)
{
    uint32_t bits = (seed + row) * 0x9E3779B1U;
    bits = (bits ^ bits >> 15) * 0x85EBCA77U;
    bits = (bits ^ bits >> 13) * 0xC2B2AE3DU;
    return (float)(int32_t)(bits >> 8 | 1) * 0x1p-24F;
}

static void sample(const derivatives *job, sampling draw)
{
    const int32_t count = (int32_t)job->sums.columns;
    float *weights = job->weights;
    float *factors = job->sizes;
    const float by_size = factor_for(draw.count / 2, count, draw.weights, job->sizes);
    const float by_hessian = factor_for(draw.count / 2, count, draw.weights, weights);
    const float base = draw.takes_all;
#pragma omp simd
    for (int32_t i = 0; i < count; i++) {
        const float chance =
            base + draw.weights[i] * (by_size * factors[i] + by_hessian * weights[i]);
        const float drawn = uniform(draw.seed, (uint32_t)i);
        const float factor = draw.weights[i] / smaller(larger(chance, drawn), 1);
        factors[i] = choose(drawn < chance, factor, 0);
        weights[i] *= factors[i];
    }
    multiply(job->gradients, factors);
    multiply(job->hessians, factors);
}

#endif
