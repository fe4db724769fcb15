#include "work.h"

#include <math.h>
#include <toise/kernel.h>

/* ---- Training. Its unit of work is one step on the usual batch. ---- */

enum {
    USUAL_BATCH = 384,
    SMALLEST_BATCH = 64,
    LARGEST_BATCH = 1536, /* A larger one is far outside the cache. */
    USUAL_STEPS = 60,
    FEWEST_STEPS = 8,
    SCALING_STEPS = 20, /* A scale and a ridge are found in so many. */
};

/* A step inverts a matrix and fills a kernel, so its time grows between a cube and a square. */
static const double cost_exponent = 2.4;
/* More work goes about two thirds into the batch's cost, and one third into steps. */
static const double batch_exponent = 0.27;

static const double usual_rate = 0.15;
static const double highest_rate = 0.3;

static double work_of_training(int64_t rows, double effort)
{
    const double least = 35;
    const double rows_for_a_step = 30;
    const double most = 900; /* A diagonal or full map has converged by then. */
    return effort * fmin(most, least + (double)rows / rows_for_a_step);
}

double effort_for_width(int64_t codes, double effort)
{
    const double codes_for_half = 4000;
    return effort / (1 + (double)codes / codes_for_half);
}

static int64_t whole_groups(double count)
{
    return (int64_t)round(count / TOISE_PADDING) * TOISE_PADDING;
}

static int64_t batch_for(double work)
{
    const double batch = USUAL_BATCH * pow(work / USUAL_STEPS, batch_exponent);
    return whole_groups(toise_clamp(batch, SMALLEST_BATCH, LARGEST_BATCH));
}

static double steps_for(double work, int64_t batch)
{
    return work / pow((double)batch / USUAL_BATCH, cost_exponent);
}

double rate_for(int64_t steps)
{
    return fmin(highest_rate, usual_rate * sqrt(fmax(1, USUAL_STEPS / (double)steps)));
}

static schedule with_rate(int64_t batch, double steps)
{
    const int64_t whole = (int64_t)fmax(FEWEST_STEPS, round(steps));
    return (schedule){batch, whole, rate_for(whole)};
}

/* Several maps take the batch that one would, and share its steps: their mean evens out what each
 * lacks. Fewer rows than a batch leave time for more steps, up to those of one map. */
schedule plan_training(int64_t rows, int maps, double effort)
{
    const double work = work_of_training(rows, effort);
    const int64_t batch = batch_for(work);
    const int64_t seen = maps > 1 ? rows - rows / maps : rows;
    const double affordable = steps_for(work / maps, seen < batch ? seen : batch);
    return with_rate(batch, fmin(affordable, steps_for(work, batch)));
}

schedule plan_scaling(int64_t rows, double effort)
{
    const schedule usual = plan_training(rows, 1, effort);
    return (schedule){usual.batch, usual.steps < SCALING_STEPS ? usual.steps : SCALING_STEPS,
                      highest_rate};
}

schedule plan_pilot(double effort)
{
    const double work = 2 * fmin(effort, 1);
    const int64_t batch = batch_for(work);
    return with_rate(batch, steps_for(work, batch));
}

/* Where most of the outcome is noise, a rough map predicts as well as a fine one. */
double worth_of_training(double explained)
{
    const double of_noise = 0.4;
    return of_noise + toise_clamp(explained, 0, 1);
}

/* The batches could not use more rows than this; wide data get fewer. */
int64_t plan_sample(int64_t columns, double effort)
{
    enum { MOST_ROWS = 40000, FEWEST_ROWS = 4000, MOST_CELLS = 8 * 1000 * 1000 };
    const double rows = fmin(MOST_ROWS, MOST_CELLS / (double)columns);
    return (int64_t)fmax(FEWEST_ROWS, rows * fmin(1, pow(effort, 0.75)));
}

/* ---- The solution. With blocks of b rows and m landmarks, a row takes
 * 2/3 b^2 + 3 b m + 3 m^2 operations. ---- */

/* What a row may take. Many classes gain more from it than a number or two classes do. On very many
 * rows it falls, so that the time grows only as their square root. */
static double operations_for_a_row(int64_t rows, int64_t classes, double effort)
{
    const double usual = 2e6;
    const double least = 2e4; /* Less saves nothing beside filling the kernel. */
    const double most = 5e7;  /* More would take gigabytes. */
    const double many_rows = 30000;
    const double most_for_classes = 7.5;
    const double for_classes = fmin(pow(fmax(1, (double)classes - 1), 2.0 / 3), most_for_classes);
    const double operations = effort * usual * for_classes / sqrt(1 + (double)rows / many_rows);
    return fmax(least, fmin(operations, most));
}

static int64_t count_blocks(int64_t rows, double size)
{
    return (int64_t)ceil((double)rows / size);
}

/* The rows are solved exactly if that is affordable. Otherwise a block has about three times as
 * many rows as there are landmarks, which take the operations that the blocks leave. */
partition plan_partition(int64_t rows, int64_t classes, double effort, int64_t block,
                         int64_t landmarks)
{
    const double operations = operations_for_a_row(rows, classes, effort);
    partition plan = {.blocks = 1};
    if (block > 0) {
        plan = (partition){count_blocks(rows, (double)block), block};
    } else if (2.0 / 3 * (double)rows * (double)rows > operations) {
        plan.blocks = count_blocks(rows, sqrt(operations / 2));
        const double size = (double)rows / (double)plan.blocks;
        plan.landmarks = whole_groups(sqrt(size * size / 36 + operations / 3) - size / 2);
    }
    if (landmarks > 0) {
        plan.landmarks = landmarks;
    }
    if (plan.landmarks > rows) {
        plan.landmarks = rows;
    }
    return plan.blocks == 1 ? (partition){.blocks = 1} : plan;
}
