/* How much work a fit does by default. It rises smoothly with the rows, and in proportion to the
 * effort. */
#ifndef KERNEL_RIDGE_WORK_H
#define KERNEL_RIDGE_WORK_H

#include <stdint.h>

/* The settings of Adam for one map. */
typedef struct {
    int64_t batch;
    int64_t steps;
    double rate;
} schedule;

/* Fewer steps must be longer, to get as far. */
double rate_for(int64_t steps);

/* Very many codes make each step slower, so the training gets only this much of the effort. */
double effort_for_width(int64_t codes, double effort);

/* For each of `maps` maps, which share the work. Each of several leaves out its share of the rows.
 */
schedule plan_training(int64_t rows, int maps, double effort);

/* For a map that learns only a scale. */
schedule plan_scaling(int64_t rows, double effort);

/* For the short training that finds out how much of the outcome can be explained. */
schedule plan_pilot(double effort);

/* The factor on the training's effort, if the pilot explains this share of the variance. */
double worth_of_training(double explained);

/* The most rows from which the codes and the map are learned. */
int64_t plan_sample(int64_t columns, double effort);

typedef struct {
    int64_t blocks;
    int64_t landmarks;
} partition;

/* `block` and `landmarks` are the options, and 0 if they were not given. */
partition plan_partition(int64_t rows, int64_t classes, double effort, int64_t block,
                         int64_t landmarks);

#endif
