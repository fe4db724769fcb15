/* The laws of a loss. */
#include "check.h"

#include <toise/loss.h>
#include <toise/random.h>
#include <toise/sort.h>
#include <toise/vector.h>

/* No multiple of a vector's width, so that a loop's tail runs too. */
enum { COUNT = 37 };

static const int64_t dimensions[] = {1, 4, 50};
enum { DIMENSIONS = sizeof dimensions / sizeof dimensions[0] };

static int64_t dimension_at(toise_context *context, int index)
{
    const check_own *own = check_own_rows(context);
    return own ? own->data->x.columns : dimensions[index];
}

/* Quantiles of the squared distances between distinct rows, from the least to the greatest. */
static toise_status measure_pairs(toise_context *context, toise_matrix x, double *distance2)
{
    double *all = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, all, x.rows * x.rows / 2);
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < i; j++) {
            all[count] = toise_distance2(context, x.columns, toise_row(x, i), toise_row(x, j));
            count += all[count] > 0;
        }
    }
    if (count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "the check of a loss needs rows that differ");
    }
    toise_sort_rising(count, all);
    for (int i = 0; i < COUNT; i++) {
        distance2[i] = all[i * (count - 1) / (COUNT - 1)];
    }
    return TOISE_OK;
}

/* The author's squared distances, or else some from 0.01 to 100 times the dimension, in a random
 * order. */
static toise_status draw(toise_context *context, int64_t dimension, double **distance2)
{
    const check_own *own = check_own_rows(context);
    TOISE_SCRATCH(context, *distance2, COUNT);
    if (own) {
        return measure_pairs(context, own->data->x, *distance2);
    }
    for (int i = 0; i < COUNT; i++) {
        const double exponent = 4 * toise_random_uniform(toise_stream(context)) - 2;
        (*distance2)[i] = (double)dimension * pow(10, exponent);
    }
    return TOISE_OK;
}

static toise_status evaluate(toise_context *context, const toise_part *loss, int64_t dimension,
                             const double *distance2, int64_t count, toise_loss_block *block)
{
    *block = (toise_loss_block){
        .size = sizeof *block, .count = count, .dimension = dimension, .distance2 = distance2};
    TOISE_TRY(check_room(context, count, &block->value));
    TOISE_TRY(check_room(context, count, &block->slope));
    TOISE_TRY(toise_loss_evaluate(context, loss, block));
    TOISE_TRY(check_filled(context, "evaluate's value", block->value, count));
    return check_filled(context, "evaluate's slope", block->slope, count);
}

static toise_status sample(toise_context *context, const toise_part *loss, int64_t dimension,
                           toise_loss_block *block)
{
    double *distance2 = NULL;
    TOISE_TRY(draw(context, dimension, &distance2));
    return evaluate(context, loss, dimension, distance2, COUNT, block);
}

static toise_status exercise(toise_context *context, const toise_part *loss, check_record *record)
{
    for (int d = 0; d < DIMENSIONS; d++) {
        double *distance2 = NULL;
        toise_loss_block block;
        TOISE_TRY(draw(context, dimension_at(context, d), &distance2));
        TOISE_TRY(check_watch(context, record, "distance2", distance2, COUNT * sizeof(double)));
        TOISE_TRY(evaluate(context, loss, dimension_at(context, d), distance2, COUNT, &block));
        check_note(record, block.value, COUNT);
        check_note(record, block.slope, COUNT);
    }
    return TOISE_OK;
}

typedef struct {
    const toise_part *loss;
    int64_t dimension;
    double distance2;
} ray;

static toise_status value_along(void *state, toise_context *context, double step, double *value)
{
    const ray *along = state;
    const double distance2 = along->distance2 * (1 + step);
    toise_loss_block block;
    TOISE_TRY(evaluate(context, along->loss, along->dimension, &distance2, 1, &block));
    *value = block.value[0];
    return TOISE_OK;
}

static toise_status slope_is_the_derivative(toise_context *context, const toise_part *loss)
{
    for (int d = 0; d < DIMENSIONS; d++) {
        toise_loss_block block;
        TOISE_TRY(sample(context, loss, dimension_at(context, d), &block));
        for (int i = 0; i < COUNT; i += 2) {
            ray along = {loss, block.dimension, block.distance2[i]};
            const check_curve curve = {value_along, &along, along.distance2 * block.slope[i], 0,
                                       false};
            const char *what = NULL;
            TOISE_TRY(toise_sprintf(context, &what,
                                    "the slope, which is the gradient rho'(t), is wrong at "
                                    "t = %.4g in dimension %d",
                                    along.distance2, (int)block.dimension));
            TOISE_TRY(check_taylor(context, what, &curve));
        }
    }
    return TOISE_OK;
}

static toise_status treats_items_alone(toise_context *context, const toise_part *loss)
{
    const char *what = "an item's result depends on the rest of its block: work item by item";
    toise_loss_block block;
    TOISE_TRY(sample(context, loss, dimension_at(context, 1), &block));
    for (int i = 0; i < COUNT; i++) {
        toise_loss_block alone;
        TOISE_TRY(evaluate(context, loss, block.dimension, &block.distance2[i], 1, &alone));
        TOISE_TRY(check_same(context, what, &block.value[i], alone.value, 1));
        TOISE_TRY(check_same(context, what, &block.slope[i], alone.slope, 1));
    }
    return TOISE_OK;
}

static toise_status never_falls(toise_context *context, const toise_part *loss)
{
    const double rounding = 1e-12; /* Of a slope that has died away. */
    for (int d = 0; d < DIMENSIONS; d++) {
        toise_loss_block block;
        TOISE_TRY(sample(context, loss, dimension_at(context, d), &block));
        for (int i = 0; i < COUNT; i++) {
            CHECK_THAT(context, block.slope[i] >= -rounding,
                       "rho falls at t = %.4g in dimension %d, with a slope of %.4g: a longer "
                       "distance must not cost less",
                       block.distance2[i], (int)block.dimension, block.slope[i]);
        }
    }
    return TOISE_OK;
}

static toise_status is_scale_invariant(toise_context *context, const toise_part *loss)
{
    for (int d = 0; d < DIMENSIONS; d++) {
        toise_loss_block block;
        double expected[COUNT];
        TOISE_TRY(sample(context, loss, dimension_at(context, d), &block));
        for (int i = 0; i < COUNT; i++) {
            const double factor = block.distance2[i] / block.distance2[0];
            expected[i] = block.value[0] + (double)block.dimension * log(factor);
        }
        TOISE_TRY(check_same(context,
                             "rho(c t) is not rho(t) + dimension log c: drop the flag "
                             "scale_invariant",
                             block.value, expected, COUNT));
    }
    return TOISE_OK;
}

static toise_status is_linear(toise_context *context, const toise_part *loss)
{
    toise_loss_block block;
    TOISE_TRY(sample(context, loss, 4, &block));
    return check_same(context, "rho(t) is not t: drop the flag linear", block.value,
                      block.distance2, COUNT);
}

static const check_law laws[] = {
    {.name = "it treats each item of a block alone", .run = treats_items_alone},
    {.name = "its slope is the derivative of its value", .run = slope_is_the_derivative},
    {.name = "it never falls", .run = never_falls},
    {.name = "it is scale-invariant, as it declares",
     .run = is_scale_invariant,
     .flag = TOISE_SCALE_INVARIANT},
    {.name = "it is linear, as it declares", .run = is_linear, .flag = TOISE_LINEAR},
    {0},
};

const check_suite check_loss = {"loss", exercise, laws};
